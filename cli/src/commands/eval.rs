//! `cairn eval`: the value of one expression.

use std::sync::Arc;

use cairn_engine::deployment::Source;
use cairn_engine::load::LoadOptions;
use cairn_engine::plan;
use cairn_engine::state::State;

use super::print_values::PrintOptions;
use crate::context::{Context, Reach};
use crate::error::Result;
use crate::sources::EmptyStack;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn eval 'cidrsubnet(\"10.0.0.0/16\", 8, 3)'
  cairn -s prod eval '{for name, it in spoke : name => it.id}'")]
pub(crate) struct Args {
    /// An expression, as it would stand inside `${...}`
    #[arg(allow_hyphen_values = true)]
    expression: String,
    /// Print secrets in the clear
    #[arg(long)]
    show_secrets: bool,
}

pub(crate) async fn run(Args { expression, show_secrets }: Args, context: &Context) -> Result<()> {
    let options = LoadOptions { query: Some(expression), ..context.load_options()? };
    let mut workspace = context.workspace_from(&options, Source::Disk)?;
    let mut state = State::default();
    if workspace.stack.program_file.is_none() && options.file.is_none() {
        let options = LoadOptions { file: Some(EmptyStack::FILE.into()), ..options };
        workspace = workspace.reloaded(&options, Source::Other(Arc::new(EmptyStack(None))));
    } else {
        state = workspace.read_state().await?.state();
    }
    let workspace = workspace.expanded(&state, true).await?;
    let environment = workspace.environment(&state, Reach::to_plan(workspace.stack)).await?;
    let value = plan::query(workspace.stack, &state, &environment).await;
    let value = value.map_err(|errors| context.console.rejected(workspace.stack, &errors))?;
    let printing = PrintOptions { json: true, show_secrets };
    printing.print(&printing.shown(value)?, &context.console);
    Ok(())
}
