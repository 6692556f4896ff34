//! `cairn validate`: every check that needs no state, credentials or network.

use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::plan;
use cairn_engine::state::State;

use crate::context::{Context, Reach};
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn validate
  cairn validate -s prod -f network.yaml")]
pub(crate) struct Args {}

pub(crate) async fn run(_: Args, context: &Context) -> Result<()> {
    let workspace = context.workspace()?;
    let state = State::default();
    let environment = workspace.environment(&state, Reach::Offline).await?;
    let diagnostics = plan::validate(workspace.stack, &state, &environment);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(context.console.rejected(workspace.stack, &diagnostics));
    }
    context.console.diagnostics(workspace.stack, &diagnostics);
    context.console.print("The stack is valid.");
    Ok(())
}
