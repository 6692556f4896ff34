//! `cairn state move`: passes records to another project.

use std::path::PathBuf;

use cairn_engine::deployment::Source;
use cairn_engine::load::LoadOptions;
use cairn_engine::state::{HandOver, Owner};

use crate::context::{Locked, Reach, Workspace, Writing, canonical};
use crate::error::{Error, Result};
use crate::text::counted;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The key or ID of each resource
    #[arg(value_name = "KEY", required = true)]
    names: Vec<String>,
    /// The folder of the project that takes them
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    #[command(flatten)]
    writing: Writing,
}

pub(super) async fn run(args: &Args, source: &Workspace<'_>) -> Result<()> {
    let (context, console, folder) = (source.context, &source.context.console, args.to.display());
    let other = context.within(&args.to);
    let target = other.workspace_from(
        &LoadOptions { file: None, overrides: Vec::new(), ..context.load_options()? },
        Source::Disk,
    )?;
    if target.stack.program_file.is_none() {
        return Err(Error::new(format!("there is no Pulumi.yaml or cairn.yaml in `{folder}`")));
    } else if !target.stack.is_read {
        return Err(other.console.rejected(target.stack, &target.stack.diagnostics));
    } else if canonical(&source.place()?) == canonical(&target.place()?) {
        return Err(Error::new(format!(
            "`{folder}` keeps its state in the same place as this project"
        ))
        .hint("to give a resource another key, use `cairn state mv`"));
    }
    let work = async |locks: &[Locked<'_>]| {
        let (from, to) = (locks[0].ledger, locks[1].ledger);
        let mut after = to.state();
        target.refuse_misspelt_instance(&after)?;
        let owner =
            Owner { project: target.stack.project.clone(), stack: target.stack.instance.clone() };
        let hand_over =
            HandOver::new(&args.names, (&from.state(), &source.stack.project), (&after, owner))?;
        let count = hand_over.records.len();
        if count > 0 {
            hand_over.arrival.iter().for_each(|edit| after.apply(edit.clone()));
            let environment = target.environment(&after, Reach::Offline).await?;
            environment
                .admit(&after)
                .map_err(|error| other.console.rejected(target.stack, &[error]))?;
            hand_over
                .records
                .iter()
                .for_each(|record| console.print(format!("{}  {}", record.key, record.id)));
            locks[0]
                .confirm(
                    &format!("Move {} to `{folder}`?", counted(count, "resource")),
                    args.writing.yes,
                )
                .await?;
            context.share_sandbox_with(&other)?;
            hand_over.carry_out(from, to).await?;
        }
        Ok(count)
    };
    console.print(match context.locked(&[source, &target], args.writing.lock_timeout, work).await? {
        0 => format!("`{folder}` has them already."),
        count => format!("Moved {} to `{folder}`. Nothing was sent to Azure.\nMove the declarations too, if you have not: until then neither project can be applied.", counted(count, "resource")),
    });
    Ok(())
}
