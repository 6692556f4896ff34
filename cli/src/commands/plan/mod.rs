//! `cairn plan`: what an apply would do. It takes no lock and changes nothing.

mod base;
mod save;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use cairn_engine::files::Disk;
use cairn_engine::plan::{Plan, Planned};

use super::planning::{Planner, Presentation, Scope};
use crate::context::{Context, DEFAULT_PARALLEL};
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

    /// Save the plan, for `cairn apply FILE` to do exactly this
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Compare with the stack at this git revision; needs no state, credentials or network
    #[arg(long, value_name = "GIT_REF", conflicts_with_all = ["out", "refresh"])]
    base: Option<String>,

    /// Exit with 2 if there are changes
    #[arg(long)]
    detailed_exitcode: bool,

    /// How many reads of a refresh may run at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    parallel: u16,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<ExitCode> {
    let plan = match (&args.base, &args.out) {
        (Some(reference), _) => {
            let (plan, stack) = base::compare(reference, &args.scope.options(), context).await?;
            let review = Review { base: Some(reference), ..Review::new(&plan, stack, false) };
            args.presentation.show(&review, &context.console)?;
            return Ok(args.exit_code(&plan));
        }
        (None, Some(file)) => save::plan_and_save(&args, file, context).await?,
        (None, None) => plan_only(&args, context).await?,
    };
    let code = args.exit_code(&plan.plan);
    // Freeing a large plan takes longer than leaving.
    std::mem::forget(plan);
    Ok(code)
}

impl Args {
    fn exit_code(&self, plan: &Plan) -> ExitCode {
        if self.detailed_exitcode && plan.has_changes() {
            CHANGES.into()
        } else {
            ExitCode::SUCCESS
        }
    }
}

async fn plan_only(args: &Args, context: &Context) -> Result<Planned> {
    let (workspace, ledger) =
        context.workspace_and_state(&context.load_options()?, Arc::new(Disk)).await?;
    let environment =
        workspace.environment(&ledger.state(), args.scope.reach(workspace.stack)).await?;
    let planner = Planner {
        workspace: &workspace,
        ledger: &ledger,
        environment: &environment,
        parallel: args.parallel,
    };
    let planned = planner.preview(&args.scope).await?.planned;
    let review = Review::new(&planned.plan, workspace.stack, context.options.sandbox);
    args.presentation.show(&review, &context.console)?;
    std::mem::forget(ledger);
    Ok(planned)
}
