//! `cairn graph`: the plan as a diagram.

use std::sync::Arc;

use cairn_engine::files::Disk;
use clap::ValueEnum;

use super::planning::{Planner, Scope};
use crate::context::{Context, DEFAULT_PARALLEL};
use crate::error::Result;
use crate::view::graph::Graph;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn graph > stack.mmd
  cairn graph --format dot | dot -Tsvg > stack.svg")]
pub(crate) struct Args {
    /// The diagram's language
    #[arg(long, default_value = "mermaid")]
    format: Format,

    #[command(flatten)]
    scope: Scope,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Mermaid,
    Dot,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    let (workspace, ledger) =
        context.workspace_and_state(&context.load_options()?, Arc::new(Disk)).await?;
    let environment =
        workspace.environment(&ledger.state(), args.scope.reach(workspace.stack)).await?;
    let planner = Planner {
        workspace: &workspace,
        ledger: &ledger,
        environment: &environment,
        parallel: DEFAULT_PARALLEL,
    };
    let planned = planner.propose(&args.scope).await?.planned;
    let dependencies = planned.dependencies(workspace.stack);
    let graph = Graph::new(&planned.plan, &dependencies);
    context.console.print(match args.format {
        Format::Mermaid => graph.mermaid(),
        Format::Dot => graph.dot(),
    });
    Ok(())
}
