//! `cairn apply`: lock, recover, plan, show, ask, execute.

use std::time::Instant;

use cairn_engine::execute::{self, Controls, Report};
use cairn_engine::plan::{self, Op, Plan, Planned};
use cairn_engine::provider::Environment;

use super::planning::{self, Format, Presentation, Scope, some_of};
use crate::console::Console;
use crate::console::progress::elapsed;
use crate::console::text::{BOLD, GREEN, PLAIN, RED, counted, grouped};
use crate::context::{Context, DEFAULT_PARALLEL, Locked, Reach, Workspace, Writing};
use crate::error::{Error, Result};
use crate::view::{self, Review};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  cairn apply
  cairn apply --sandbox --yes
  cairn apply release.plan --yes --lock-timeout 10m")]
pub(crate) struct Args {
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
    plan_and_apply(&args.scope, &args.execution, context).await
}

pub(super) async fn plan_and_apply(
    scope: &Scope,
    execution: &Execution,
    context: &Context,
) -> Result<()> {
    let workspace = context.workspace()?;
    let work = async |locked: &Locked<'_>| {
        let environment = workspace.environment(&locked.ledger.state(), Reach::Azure).await?;
        locked.recover(&environment, execution.parallel).await?;
        let (state, options) = (locked.ledger.state(), scope.options());
        let planned = locked
            .unless_stopped(planning::make(&workspace, &state, &environment, &options))
            .await?;
        execution.carry_out(planned, &workspace, locked, &environment).await
    };
    workspace.locked(execution.writing.lock_timeout, work).await
}

impl Execution {
    async fn carry_out(
        &self,
        mut planned: Planned,
        workspace: &Workspace<'_>,
        locked: &Locked<'_>,
        environment: &Environment,
    ) -> Result<()> {
        let (context, stack) = (workspace.context, workspace.stack);
        let console = &context.console;
        locked
            .unless_stopped(async { Ok(plan::list_unmanaged(&mut planned, environment).await?) })
            .await?;
        let plan = &planned.plan;
        self.presentation.show(&Review::new(plan, stack, context.options.sandbox), console)?;
        self.refuse_unsafe(plan)?;
        if plan.has_changes() {
            console.tell(console.message_text().end());
            locked.confirm("Apply this plan?", self.writing.yes).await?;
        }

        // Even an empty plan is executed: state may have options such as `protect` to record.
        let started = Instant::now();
        let execute = async |controls: &Controls<'_>| {
            execute::execute(&planned, stack, locked.ledger, environment, controls).await
        };
        let report = locked.watched(self.parallel, execute).await?;
        for (key, warning) in &report.warnings {
            console.warn(format!("{key}: {warning}"));
        }
        let took = elapsed(started.elapsed());
        if !report.failed.is_empty() || !report.skipped.is_empty() {
            return Err(incomplete(&report, &took, console));
        }
        if plan.has_changes() && self.presentation.format == Format::Text {
            let mut text = console.result_text();
            text.end()
                .add(GREEN.bold(), format!("Applied in {took}: "))
                .add(PLAIN, tally(&report))
                .end();
            for (name, value) in &locked.ledger.state().outputs {
                text.add(PLAIN, "  · ")
                    .add(BOLD, name)
                    .add(PLAIN, ": ")
                    .add(PLAIN, view::inline(value))
                    .end();
            }
            console.show(&text);
        }
        std::mem::forget(planned);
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
        let unmanaged: Vec<_> = plan.steps.iter().flat_map(|step| step.unmanaged.clone()).collect();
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

/// Says what failed, what was skipped for it, and what to do.
fn incomplete(report: &Report, took: &str, console: &Console) -> Error {
    console.tell(console.message_text().end());
    console.failures(&report.failed);
    let skipped = report.skipped.iter().map(|(key, cause)| match cause {
        Some(cause) => format!("{key}, which needs {cause}"),
        None => format!("{key}, as the run was stopped"),
    });
    let skipped: Vec<_> = skipped.collect();
    let mut text = console.message_text();
    if !skipped.is_empty() {
        text.end().add(BOLD, "Skipped:").paragraph(2, &format!("\n{}", some_of(&skipped)));
    }
    let (failed, skipped) = (grouped(report.failed.len()), grouped(skipped.len()));
    text.end().add(RED.bold(), format!("Incomplete after {took}: "));
    text.add(PLAIN, format!("{}; {failed} failed, {skipped} skipped", tally(report))).end();
    let first = if report.failed.is_empty() { "Run" } else { "Fix what failed, then run" };
    text.add(
        PLAIN,
        format!("State holds what was done. {first} cairn again: it plans only what is left."),
    )
    .end();
    console.tell(&text);
    Error::Reported
}

fn tally(report: &Report) -> String {
    let kinds = [
        (Op::Delete, "deleted"),
        (Op::Replace, "replaced"),
        (Op::Update, "updated"),
        (Op::Create, "created"),
        (Op::Import, "imported"),
        (Op::Move, "moved"),
    ];
    let count = |op| report.done.iter().filter(|(_, done)| *done == op).count();
    let done =
        kinds.into_iter().map(|(op, verb)| (count(op), verb)).filter(|(count, _)| *count > 0);
    let done: Vec<_> = done.map(|(count, verb)| format!("{} {verb}", grouped(count))).collect();
    if done.is_empty() { "no resource changed".to_owned() } else { done.join(", ") }
}
