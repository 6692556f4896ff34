//! What `plan`, `apply`, `destroy` and `graph` share: making a plan, printing it and gating it.

use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::events::Controls;
use cairn_engine::plan::{self, Op, Plan, PlanOptions, Planned};
use cairn_engine::provider::Environment;
use cairn_engine::refresh::{Refreshed, refresh};
use cairn_engine::stack::Stack;
use cairn_engine::state::Ledger;
use clap::ValueEnum;
use tokio_util::sync::CancellationToken;

use crate::console::Console;
use crate::console::text::{counted, one_line};
use crate::context::{Context, Reach, Workspace};
use crate::error::{Error, Result};
use crate::view::{self, Review};

/// What to plan.
#[derive(clap::Args, Clone, Default)]
pub(super) struct Scope {
    /// Read Azure first, and take in what changed outside cairn
    #[arg(long)]
    pub(super) refresh: bool,

    /// Delete everything that is in state
    #[arg(long)]
    pub(super) destroy: bool,

    /// Keep to this resource and what it needs; may be repeated
    #[arg(long = "target", value_name = "KEY")]
    pub(super) targets: Vec<String>,

    /// Replace this resource even if nothing forces it; may be repeated
    #[arg(long, value_name = "KEY", conflicts_with = "destroy")]
    pub(super) replace: Vec<String>,
}

/// How a plan is shown, and what it must not hold.
#[derive(clap::Args, Clone)]
pub(super) struct Presentation {
    /// How to print the plan
    #[arg(long, default_value = "text")]
    pub(super) format: Format,

    /// Print the plan, then fail if it has a step of these kinds
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    deny: Vec<Kind>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    Text,
    Markdown,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Create,
    Update,
    Replace,
    Delete,
    Import,
    Move,
}

impl Scope {
    /// What it takes to make the plan, short of applying it.
    pub(super) fn reach(&self, stack: &Stack) -> Reach {
        if self.refresh { Reach::Azure } else { Reach::to_plan(stack) }
    }

    pub(super) fn options(&self) -> PlanOptions {
        let Self { destroy, targets, replace, .. } = self.clone();
        PlanOptions { destroy, targets, replace, drift: Vec::new() }
    }
}

/// Makes plans against one state. It shows their errors and warnings, and writes nothing.
pub(super) struct Planner<'a> {
    pub(super) workspace: &'a Workspace<'a>,
    pub(super) ledger: &'a Ledger,
    pub(super) environment: &'a Environment,
    /// How many reads may run at once.
    pub(super) parallel: u16,
}

/// A plan, with the refresh that it rests on. State takes that in only if the plan is applied.
pub(super) struct Proposal {
    pub(super) planned: Planned,
    pub(super) refreshed: Refreshed,
}

impl Planner<'_> {
    /// The plan of a command that only shows it.
    pub(super) async fn preview(&self, scope: &Scope) -> Result<Proposal> {
        let proposal = self.propose(scope).await?;
        if scope.refresh { self.with_unmanaged(proposal).await } else { Ok(proposal) }
    }

    /// Adds what else lies in the groups that the plan deletes.
    pub(super) async fn with_unmanaged(&self, mut proposal: Proposal) -> Result<Proposal> {
        plan::list_unmanaged(&mut proposal.planned, self.environment).await?;
        Ok(proposal)
    }

    pub(super) async fn propose(&self, scope: &Scope) -> Result<Proposal> {
        // A stack with errors is not worth the wait for a refresh.
        let is_sound =
            scope.destroy || !self.workspace.stack.diagnostics.iter().any(Diagnostic::is_error);
        let refreshed = if scope.refresh && is_sound {
            self.refresh(None).await?
        } else {
            Refreshed::default()
        };
        self.propose_after(refreshed, scope).await
    }

    /// Reads every resource in state, or those with these keys.
    pub(super) async fn refresh(&self, only: Option<&[String]>) -> Result<Refreshed> {
        let (console, state) = (&self.workspace.context.console, self.ledger.state());
        let read =
            async |controls: &Controls<'_>| refresh(&state, self.environment, only, controls).await;
        console.watched(self.parallel, CancellationToken::new(), read).await.map_err(|failures| {
            console.failures(&failures);
            Error::Reported
        })
    }

    pub(super) async fn propose_after(
        &self,
        refreshed: Refreshed,
        scope: &Scope,
    ) -> Result<Proposal> {
        let Workspace { context: Context { console, .. }, stack, .. } = self.workspace;
        let mut state = self.ledger.state();
        refreshed.edits.iter().for_each(|edit| state.apply(edit.clone()));
        let options = PlanOptions { drift: refreshed.drift.clone(), ..scope.options() };
        self.workspace.assume_groups();
        let planned = plan::plan(stack, &state, self.environment, &options).await;
        let planned = planned.map_err(|diagnostics| console.rejected(stack, &diagnostics))?;
        if stack.is_blank && !scope.destroy && planned.plan.count(Op::Delete) > 0 {
            return Err(Error::new("the stack file is empty, but state holds resources").hint(
                "restore the file; to delete them, run `cairn destroy` or write `resources: {}`",
            ));
        }
        console.diagnostics(stack, &planned.plan.warnings);
        self.workspace.declare(&planned);
        self.workspace.report_assumed_groups()?;
        Ok(Proposal { planned, refreshed })
    }
}

impl Presentation {
    /// Prints the plan, and then holds it to `--deny`.
    pub(super) fn show(&self, review: &Review, console: &Console) -> Result<()> {
        match self.format {
            Format::Text => {
                let mut text = console.result_text();
                view::terminal::render(review, &mut text);
                console.show(&text);
            }
            Format::Markdown => console.print(view::markdown::render(review)),
            Format::Json => console.print_json(&view::json::document(review)),
        }
        self.gate(review.plan)
    }

    /// Fails if the plan has a step that `--deny` names.
    pub(super) fn gate(&self, plan: &Plan) -> Result<()> {
        let is_denied = |op| self.deny.iter().any(|kind| kind.op() == op);
        let denied = plan.steps.iter().filter(|step| is_denied(step.op));
        let denied: Vec<_> =
            denied.map(|step| format!("{} {}", step.op.name(), step.key)).collect();
        if denied.is_empty() {
            return Ok(());
        }
        Err(Error::new(format!(
            "--deny forbids {}:\n{}",
            counted(denied.len(), "step"),
            some_of(&denied)
        )))
    }
}

impl Kind {
    fn op(self) -> Op {
        match self {
            Self::Create => Op::Create,
            Self::Update => Op::Update,
            Self::Replace => Op::Replace,
            Self::Delete => Op::Delete,
            Self::Import => Op::Import,
            Self::Move => Op::Move,
        }
    }
}

/// The IDs of what a plan deletes and cairn does not manage.
pub(super) fn unmanaged(plan: &Plan) -> Vec<String> {
    plan.steps.iter().flat_map(|step| step.unmanaged.clone()).collect()
}

/// The first lines of a list for a message, and how many more there are.
pub(super) fn some_of(lines: &[String]) -> String {
    const MOST: usize = 20;
    let shown = lines.iter().take(MOST).map(|line| format!("- {}", one_line(line)));
    let rest = (lines.len() > MOST).then(|| format!("- and {} more", lines.len() - MOST));
    shown.chain(rest).collect::<Vec<_>>().join("\n")
}
