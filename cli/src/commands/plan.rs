//! `cairn plan`: what an apply would do. It takes no lock and changes nothing.

use std::process::ExitCode;

use cairn_engine::plan;

use super::planning::{self, Presentation, Scope};
use crate::context::{Context, Reach};
use crate::error::Result;
use crate::view::Review;

/// The exit code that means "there are changes", and nothing else.
const CHANGES: u8 = 2;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn plan
  cairn plan --refresh --detailed-exitcode
  cairn plan --base origin/main --format markdown
  cairn plan --deny replace,delete --out release.plan")]
pub(crate) struct Args {
    #[command(flatten)]
    presentation: Presentation,

    #[command(flatten)]
    scope: Scope,

    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<ExitCode> {
    let workspace = context.workspace()?;
    let state = workspace.read_state().await?.state();
    let reach = if args.scope.refresh { Reach::Azure } else { Reach::Offline };
    let environment = workspace.environment(&state, reach).await?;
    let mut planned =
        planning::make(&workspace, &state, &environment, &args.scope.options()).await?;
    if args.scope.refresh {
        plan::list_unmanaged(&mut planned, &environment).await?;
    }
    let review = Review::new(&planned.plan, workspace.stack, context.options.sandbox);
    args.presentation.show(&review, &context.console)?;
    let differs = args.detailed_exitcode && planned.plan.has_changes();
    // Freeing a large plan takes longer than leaving.
    std::mem::forget((planned, state));
    Ok(if differs { ExitCode::from(CHANGES) } else { ExitCode::SUCCESS })
}
