//! `cairn completions`: a completion script for a shell.

use clap_complete::Shell;

use super::Cli;
use crate::context::Context;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(cairn completions bash)
  cairn completions zsh > ~/.zfunc/_cairn
  cairn completions fish > ~/.config/fish/completions/cairn.fish")]
pub(crate) struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub(crate) fn run(args: &Args, context: &Context) {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::grammar(), "cairn", &mut script);
    context.console.print(String::from_utf8_lossy(&script));
}
