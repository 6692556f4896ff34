//! `cairn new`: starts a stack from an example.

use std::io::Write;
use std::path::{Path, PathBuf};

use cairn_examples::Example;
use clap::builder::{PossibleValue, PossibleValuesParser};

use crate::context::Context;
use crate::error::{Error, Result};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn new
  cairn new batch --into render-farm")]
pub(crate) struct Args {
    /// The example to start from
    #[arg(default_value = "quickstart", value_parser = examples())]
    example: String,

    /// Make the stack in this folder, not in the working directory
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
}

fn examples() -> PossibleValuesParser {
    let value = |example: &Example| PossibleValue::new(example.name).help(example.summary);
    PossibleValuesParser::new(cairn_examples::ALL.iter().map(value))
}

pub(crate) fn run(args: &Args, context: &Context) -> Result<()> {
    let folder = args.into.as_deref().unwrap_or(Path::new(""));
    let chosen = cairn_examples::ALL.iter().filter(|example| example.name == args.example);
    let files: Vec<_> = chosen.flat_map(|example| example.files).collect();
    let names = files.iter().map(|(name, _)| *name).chain(["cairn.yaml"]);
    if let Some(taken) = names.map(|name| folder.join(name)).find(|path| path.exists()) {
        return Err(Error::new(format!("{} exists already; nothing was written", taken.display()))
            .hint("choose an empty folder with --into DIR"));
    }
    fs_err::create_dir_all(folder)?;
    for (name, content) in files {
        let path = folder.join(name);
        fs_err::File::create_new(&path)?.write_all(content)?;
        context.console.print(format!("Wrote {}", path.display()));
    }
    let there = if args.into.is_some() { " in that folder" } else { "" };
    context.console.note(format!("try it with no Azure account{there}: cairn apply --sandbox"));
    Ok(())
}
