//! `cairn graph`: the plan as a diagram.

use cairn_engine::deployment::Source;
use cairn_engine::findings::Policy;
use clap::ValueEnum;

use super::planning::Scope;
use crate::context::{Context, DEFAULT_PARALLEL, Runner};
use crate::error::{Error, Result};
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
        context.workspace_and_state(&context.load_options()?, Source::Disk).await?;
    let workspace = workspace.expanded(&ledger.state(), true).await?;
    let environment =
        workspace.environment(&ledger.state(), args.scope.reach(workspace.stack)).await?;
    let runner = Runner::new(&workspace, &ledger, &environment, DEFAULT_PARALLEL);
    // What needs a target is outside its plan, and belongs in the picture.
    let whole = Scope { targets: Vec::new(), ..args.scope.clone() };
    let planned = whole.preview(&runner, &Policy::default()).await?.planned;
    let dependencies = planned.dependencies(workspace.stack);
    let graph = Graph::new(&planned.plan, &dependencies).around(&args.scope.targets).map_err(
        |(key, known)| {
            Error::new(format!("--target names `{key}`, which is not a resource of this stack"))
                .or_meant(key, known.into_iter())
        },
    )?;
    context.console.print(match args.format {
        Format::Mermaid => graph.mermaid(),
        Format::Dot => graph.dot(),
    });
    Ok(())
}
