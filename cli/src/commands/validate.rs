//! `cairn validate`: every check that needs no credentials or network.

use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::plan;
use cairn_engine::state::{Part, State};

use super::state::read_sealed;
use crate::context::{Context, Reach, Workspace, is_shared};
use crate::error::Result;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn validate
  cairn validate -s prod -f network.yaml")]
pub(crate) struct Args {}

pub(crate) async fn run(_: Args, context: &Context) -> Result<()> {
    let loaded = context.workspace()?;
    let (mut workspace, mut diagnostics) = check(&loaded, &State::default()).await?;
    // State excuses some errors, such as the lack of a password that an import could not read.
    if has_errors(&diagnostics)
        && workspace.stack.is_read
        && let Some(state) = local_state(&workspace).await
    {
        (workspace, diagnostics) = check(&loaded, &state).await?;
    }
    if has_errors(&diagnostics) {
        return Err(context.console.rejected(workspace.stack, &diagnostics));
    }
    context.console.diagnostics(workspace.stack, &diagnostics);
    context.console.print("The stack is valid.");
    Ok(())
}

async fn check<'a>(
    workspace: &Workspace<'a>,
    state: &State,
) -> Result<(Workspace<'a>, Vec<Diagnostic>)> {
    let workspace = workspace.expanded(state, false).await?;
    let environment = workspace.environment(state, Reach::Offline).await?;
    let diagnostics = plan::validate(workspace.stack, state, &environment);
    Ok((workspace, diagnostics))
}

fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

/// State, if it is a file that holds any resource. What is wrong with it is no fault of the stack.
async fn local_state(workspace: &Workspace<'_>) -> Option<State> {
    let store = workspace.store().ok()?;
    if is_shared(&store.describe(Part::State)) {
        let note = "shared state is not read; `cairn plan` excuses what an import could not read";
        workspace.context.console.note(note);
        return None;
    }
    read_sealed(store).await.ok().filter(|state| !state.records.is_empty())
}
