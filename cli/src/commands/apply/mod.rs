//! `cairn apply`: lock, recover, plan, show, ask, execute.

mod saved;
mod summary;

use std::path::PathBuf;
use std::time::Instant;

use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::events::Controls;
use cairn_engine::execute::{self};
use cairn_engine::plan::{self, Plan};
use cairn_engine::provider::Environment;

use super::planning::{Format, Planner, Presentation, Proposal, Scope, some_of, unmanaged};
use crate::console::progress::elapsed;
use crate::console::text::counted;
use crate::context::{Context, DEFAULT_PARALLEL, Locked, Reach, Workspace, Writing};
use crate::error::{Error, Result};
use crate::view::Review;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn apply
  cairn apply --sandbox --yes
  cairn apply release.plan --yes --lock-timeout 10m")]
pub(crate) struct Args {
    /// A plan that `cairn plan --out` saved: do those steps, or refuse
    #[arg(conflicts_with_all = ["refresh", "destroy", "targets", "replace"])]
    plan_file: Option<PathBuf>,

    /// Refuse a saved plan unless it has this digest
    #[arg(long, requires = "plan_file", value_name = "sha256:HEX")]
    digest: Option<String>,

    #[command(flatten)]
    scope: Scope,

    #[command(flatten)]
    execution: Execution,
}

/// How a plan is carried out.
#[derive(clap::Args)]
pub(super) struct Execution {
    #[command(flatten)]
    writing: Writing,

    /// How many steps may run at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PARALLEL)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    parallel: u16,

    /// Consent to deleting, with a resource group, what is in it and not in state
    #[arg(long)]
    delete_unmanaged: bool,

    #[command(flatten)]
    presentation: Presentation,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    match &args.plan_file {
        Some(file) => saved::run(file, args.digest.as_deref(), &args.execution, context).await,
        None => plan_and_apply(&args.scope, &args.execution, context).await,
    }
}

pub(super) async fn plan_and_apply(
    scope: &Scope,
    execution: &Execution,
    context: &Context,
) -> Result<()> {
    let workspace = context.workspace()?;
    refuse_broken_stack(&workspace, scope).await?;
    let work = async |locked: &Locked<'_>| {
        let environment = workspace.environment(&locked.ledger.state(), Reach::Azure).await?;
        locked.recover(&environment, execution.parallel).await?;
        let planner = execution.planner(&workspace, locked, &environment);
        let proposal =
            async { execution.with_unmanaged(planner.propose(scope).await?, &planner).await };
        let proposal = locked.unless_stopped(proposal).await?;
        execution.carry_out(proposal, None, &planner, locked).await
    };
    workspace.locked(execution.writing.lock_timeout, work).await
}

/// A stack that cannot be planned takes no lock and leaves no files. What is in state can be
/// destroyed without one.
async fn refuse_broken_stack(workspace: &Workspace<'_>, scope: &Scope) -> Result<()> {
    let stack = workspace.stack;
    if !stack.diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(());
    }
    let state = workspace.read_state().await?.state();
    if scope.destroy && !state.records.is_empty() {
        return Ok(());
    }
    let environment = workspace.environment(&state, Reach::Offline).await?;
    Err(workspace.context.console.rejected(stack, &plan::validate(stack, &state, &environment)))
}

impl Execution {
    fn planner<'a>(
        &self,
        workspace: &'a Workspace,
        locked: &'a Locked,
        environment: &'a Environment,
    ) -> Planner<'a> {
        Planner { workspace, ledger: locked.ledger, environment, parallel: self.parallel }
    }

    /// Adds what else lies in the groups to be deleted. With consent, it need not be known.
    async fn with_unmanaged(
        &self,
        mut proposal: Proposal,
        planner: &Planner<'_>,
    ) -> Result<Proposal> {
        match plan::list_unmanaged(&mut proposal.planned, planner.environment).await {
            Ok(()) => {}
            Err(error) if self.delete_unmanaged => planner.workspace.context.console.warn(format!(
                "{error}\nthe plan may not show all that --delete-unmanaged deletes"
            )),
            Err(error) => {
                let ways = error.hint.iter().map(String::as_str);
                let ways: Vec<_> =
                    ways.chain(["--delete-unmanaged deletes whatever is there, unseen"]).collect();
                return Err(Error::new(error.message).hint(ways.join("; ")));
            }
        }
        Ok(proposal)
    }

    /// `digest` is that of the saved plan that is being applied.
    async fn carry_out(
        &self,
        Proposal { mut planned, refreshed }: Proposal,
        digest: Option<&str>,
        &Planner { workspace, environment, .. }: &Planner<'_>,
        locked: &Locked<'_>,
    ) -> Result<()> {
        let (context, stack) = (workspace.context, workspace.stack);
        let console = &context.console;
        let plan = &planned.plan;
        let review = Review { digest, ..Review::new(plan, stack, context.options.sandbox) };
        self.presentation.show(&review, console)?;
        self.refuse_unsafe(plan)?;
        let has_changes = plan.has_changes();
        if has_changes || !plan.drift.is_empty() {
            console.tell(console.message_text().end());
            locked.confirm("Apply this plan?", self.writing.yes).await?;
        }

        // The changes were only for printing, and their memory serves the new records.
        planned.plan.steps.iter_mut().for_each(|step| step.changes = Vec::new());
        refreshed.record(locked.ledger)?;
        // Even an empty plan is executed: state may have options such as `protect` to record.
        let started = Instant::now();
        let execute = async |controls: &Controls<'_>| {
            execute::execute(&planned, stack, locked.ledger, environment, controls).await
        };
        let report = locked.watched(self.parallel, execute).await?;
        workspace.report_assumed_groups()?;
        for (key, warning) in &report.warnings {
            console.warn(format!("{key}: {warning}"));
        }
        let took = elapsed(started.elapsed());
        if !report.failed.is_empty() || !report.skipped.is_empty() {
            return Err(summary::incomplete(&report, &took, console));
        }
        if has_changes && self.presentation.format == Format::Text {
            summary::complete(&report, &took, &locked.ledger.state().outputs, console);
        }
        Ok(())
    }

    fn refuse_unsafe(&self, plan: &Plan) -> Result<()> {
        let blocked = plan
            .steps
            .iter()
            .filter_map(|it| Some(format!("{}: {}", it.key, it.blocked.as_ref()?)));
        let blocked: Vec<_> = blocked.collect();
        if !blocked.is_empty() {
            return Err(Error::new(format!(
                "nothing was changed: the plan is blocked\n{}",
                some_of(&blocked)
            )));
        }
        let unmanaged = unmanaged(plan);
        if !unmanaged.is_empty() && !self.delete_unmanaged {
            let (count, ids) = (counted(unmanaged.len(), "resource"), some_of(&unmanaged));
            let message = format!(
                "nothing was changed: the plan would delete {count} that cairn does not manage\n{ids}"
            );
            return Err(Error::new(message)
                .hint("move them away, or pass --delete-unmanaged to delete them too"));
        }
        Ok(())
    }
}
