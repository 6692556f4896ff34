//! `cairn plan`: what an apply would do. It takes no lock and changes nothing.

mod all;
mod base;
mod unmanaged;

use std::path::PathBuf;
use std::process::ExitCode;

use cairn_engine::deployment::{CheckedPlan, Source};
use cairn_engine::events::Controls;
use cairn_engine::findings;
use tokio_util::sync::CancellationToken;

use super::planning::{Format, Presentation, Scope};
use crate::context::{Context, DEFAULT_PARALLEL, Reach, Runner};
use crate::error::Result;
use crate::view::{self, Review};

/// The exit code that means "there are changes", and nothing else.
const CHANGES: u8 = 2;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn plan
  cairn plan --refresh --detailed-exitcode
  cairn plan --base origin/main --format markdown
  cairn plan --all -s prod
  cairn plan --policy policy --deny risk
  cairn plan --deny replace,delete --out release.plan")]
pub(crate) struct Args {
    #[command(flatten)]
    presentation: Presentation,

    #[command(flatten)]
    scope: Scope,

    /// Save the plan, for `cairn apply FILE` to do exactly this
    #[arg(long, value_name = "FILE", conflicts_with = "all")]
    out: Option<PathBuf>,

    /// Compare with the stack at this git revision; needs no state, credentials or network
    #[arg(long, value_name = "GIT_REF", conflicts_with_all = ["out", "refresh"])]
    base: Option<String>,

    /// Refresh, and list what lies in the stack's groups or under its resources and is in no state
    #[arg(long, conflicts_with_all = ["base", "destroy", "targets"])]
    unmanaged: bool,

    /// Exit with 2 if there are changes, unmanaged resources, or inputs that could not be compared
    #[arg(long)]
    detailed_exitcode: bool,

    /// How many reads of a refresh may run at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    parallel: u16,
}

pub(crate) async fn run(mut args: Args, context: &Context) -> Result<ExitCode> {
    args.scope.refresh |= args.unmanaged;
    let has_changes = if args.scope.all {
        all::run(&args, context).await?
    } else {
        plan_one(&args, context).await?
    };
    Ok(if args.detailed_exitcode && has_changes { CHANGES.into() } else { ExitCode::SUCCESS })
}

/// Shows the plan, and gives whether it has changes.
async fn plan_one(args: &Args, context: &Context) -> Result<bool> {
    if args.presentation.format == Format::Markdown {
        context.console.comment_on_errors();
    }
    let checked = match &args.base {
        Some(reference) => base::compare(reference, args, context).await?,
        None => plan_from_state(args, context).await?,
    };
    // Freeing a large plan takes longer than leaving.
    let checked = std::mem::ManuallyDrop::new(checked);
    findings::refuse_denied(&checked.findings)?;
    Ok(may_change(&checked.planned.plan))
}

fn may_change(plan: &cairn_engine::plan::Plan) -> bool {
    plan.has_changes()
        || !plan.uncompared.is_empty()
        || plan.strays.iter().flatten().next().is_some()
}

async fn plan_from_state(args: &Args, context: &Context) -> Result<CheckedPlan> {
    let source = if args.out.is_some() { Source::Recorded } else { Source::Disk };
    let (workspace, ledger) =
        context.workspace_and_state(&args.presentation.load_options(context)?, source).await?;
    workspace.refuse_misspelt_instance(&ledger.state())?;
    let workspace = workspace.expanded(&ledger.state(), true).await?;
    // A plan with a placeholder in its IDs could never be applied.
    let reach = if args.out.is_some() { Reach::Azure } else { args.scope.reach(workspace.stack) };
    let environment = workspace.environment(&ledger.state(), reach).await?;
    let runner = Runner::new(&workspace, &ledger, &environment, args.parallel);
    let mut checked = args.scope.preview(&runner, &args.presentation.policy()).await?;
    if args.unmanaged {
        let state = ledger.state();
        let find = async |controls: &Controls<'_>| {
            unmanaged::find(&checked.planned, (&state, &[]), &workspace, &environment, controls)
                .await
        };
        checked.planned.plan.strays =
            Some(context.console.watched(args.parallel, CancellationToken::new(), find).await?);
    }
    let review = Review::new(&checked.planned.plan, workspace.stack, context.options.sandbox);

    // What is denied is shown and not saved.
    let file = args.out.as_ref().filter(|_| findings::refuse_denied(&checked.findings).is_ok());
    let mut digest = None;
    if let Some(file) = file {
        let document = serde_json::to_value(view::json::document(&review))?;
        let saved = workspace.deployment.save(&checked, document, &ledger, &environment)?;
        saved.write(file)?;
        digest = Some(saved.digest);
    }
    args.presentation.show(&Review { digest: digest.as_deref(), ..review }, &context.console);
    std::mem::forget(ledger);
    Ok(checked)
}
