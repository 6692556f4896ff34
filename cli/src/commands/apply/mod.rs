//! `cairn apply`: lock, recover, plan, show, ask, execute.

mod all;
mod saved;
mod summary;

use std::path::PathBuf;
use std::time::Instant;

use cairn_engine::deployment::{PreparedPlan, Session, Source};
use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::findings::{self, Policy};
use cairn_engine::plan;
use cairn_engine::state::{Part, State};

use super::planning::{Format, Presentation, Scope, admit};
use crate::console::progress::elapsed;
use crate::context::{Context, DEFAULT_PARALLEL, Locked, Reach, Runner, Workspace, Writing};
use crate::error::Error;
use crate::error::Result;
use crate::view::{self, Review};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn apply
  cairn apply --sandbox --yes
  cairn apply --all -s prod
  cairn apply release.plan --yes --lock-timeout 10m")]
pub(crate) struct Args {
    /// A plan that `cairn plan --out` saved: do those steps, or refuse
    #[arg(conflicts_with_all = ["refresh", "destroy", "targets", "policy_folders", "all"])]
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

    /// Consent to deleting what the stack never declared, along with its parent
    #[arg(long)]
    delete_unmanaged: bool,

    #[command(flatten)]
    presentation: Presentation,
}

pub(crate) async fn run(args: Args, context: &Context) -> Result<()> {
    match &args.plan_file {
        Some(file) => saved::run(file, &args, context).await,
        None => plan_and_apply(&args.scope, &args.execution, context).await,
    }
}

pub(super) async fn plan_and_apply(
    scope: &Scope,
    execution: &Execution,
    context: &Context,
) -> Result<()> {
    if scope.all {
        return all::run(scope, execution, context).await;
    }
    let workspace =
        context.workspace_from(&execution.presentation.load_options(context)?, Source::Disk)?;
    refuse_broken_stack(&workspace, scope).await?;
    let work = async |locked: &Locked<'_>| {
        workspace.refuse_misspelt_instance(&locked.ledger.state())?;
        if scope.destroy {
            refuse_missing_state(&workspace, &locked.ledger.state())?;
        }
        let workspace =
            locked.unless_stopped(workspace.expanded(&locked.ledger.state(), true)).await?;
        let environment = workspace.environment(&locked.ledger.state(), Reach::Azure).await?;
        let runner = locked.runner(&workspace, &environment, execution.parallel);
        let (scope, policy) = (scope.to_engine(), execution.policy());
        let later = workspace.reverted_state(locked.ledger)?;
        let prepare =
            async |it: Session<'_>| workspace.deployment.prepare(it, &scope, &policy, later).await;
        execution.carry_out(runner.run(prepare).await?, None, &runner, locked).await
    };
    workspace.locked(execution.writing.lock_timeout, work).await
}

/// A destroy leaves a state behind, so none at all means that the state is elsewhere, or lost.
fn refuse_missing_state(workspace: &Workspace<'_>, state: &State) -> Result<()> {
    if *state != State::default() {
        return Ok(());
    }
    let place = workspace.store()?.describe(Part::State);
    let error = Error::new(format!(
        "nothing was destroyed: `{}` has no state at {place}",
        workspace.stack.instance
    ));
    Err(error.hint(
        "check -s and the place of state; an instance that was never applied needs no destroy",
    ))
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
    fn policy(&self) -> Policy {
        Policy { delete_unmanaged: self.delete_unmanaged, ..self.presentation.policy() }
    }

    /// Shows the plan, asks, and applies it. `digest` is that of the saved plan, if it is one.
    async fn carry_out(
        &self,
        mut prepared: PreparedPlan,
        digest: Option<&str>,
        runner: &Runner<'_>,
        locked: &Locked<'_>,
    ) -> Result<()> {
        let Workspace { context, deployment, stack, .. } = *runner.workspace;
        let (console, checked) = (&context.console, &prepared.checked);
        admit(checked, runner.workspace)?;
        let plan = &checked.planned.plan;
        let review = Review { digest, ..Review::new(plan, stack, context.options.sandbox) };
        let mut document = (self.presentation.format == Format::Json)
            .then(|| serde_json::to_value(view::json::document(&review)))
            .transpose()?;
        match document {
            None => self.presentation.show(&review, console),
            // The JSON waits for the results, and nobody can agree to what they have not seen.
            Some(_) if !self.writing.yes => {
                let mut text = console.message_text();
                view::terminal::render(&review, &mut text);
                console.tell(&text);
            }
            Some(_) => {}
        }
        let has_changes = plan.has_changes();
        let needs_consent = has_changes || !plan.drift.is_empty();
        // The engine refuses it too, but nobody should be asked to agree to it first.
        let admitted = findings::refuse_blocked(&checked.findings);
        let execute = async {
            admitted?;
            if needs_consent {
                console.tell(console.message_text().end());
                locked.confirm("Apply this plan?", self.writing.yes).await?;
            }
            // Even an empty plan is applied: state may have new dependencies or marks to record.
            let started = Instant::now();
            let report =
                runner.run(async |it| Ok(deployment.apply(it, &mut prepared).await?)).await?;
            Ok::<_, Error>((report, elapsed(started.elapsed())))
        };
        let outcome = execute.await;
        if let Some(document) = &mut document {
            summary::add_results(document, outcome.as_ref().ok().map(|(report, _)| report));
            console.print_json(document);
        }
        let (report, took) = outcome?;
        if !report.failed.is_empty() || !report.skipped.is_empty() {
            return Err(summary::incomplete(&report, &took, console));
        }
        if has_changes && self.presentation.format == Format::Text {
            let state = locked.ledger.state();
            let outputs = state.private_places.hide_outputs(&state.outputs);
            summary::complete(&report, &took, &outputs, console);
        }
        Ok(())
    }
}
