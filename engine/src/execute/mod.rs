//! Execution: carries out a plan's operations, and nothing that is not among them.

mod begin;
mod context;
mod create;
mod delete;
mod dispatch;
mod finalize;
mod job;
mod pending_create;
mod recover;
mod resource;
mod review;
mod run;
mod unforeseen;
mod update;
mod verify;
mod working_state;

use std::collections::HashMap;
use std::collections::HashSet;
use std::time::Duration;

use tokio::time::Instant;

pub(crate) use self::begin::require_key;
use self::context::Context;
pub(crate) use self::recover::{Unrecovered, recover};
use self::run::Run;
use crate::events::{Controls, Failure};
use crate::findings::Finding;
use crate::plan::{Op, Planned, Schedule};
use crate::provider::Environment;
use crate::stack::{NodeId, Stack};
use crate::state::Ledger;

/// How a run ended.
#[derive(Debug, Default)]
pub struct Report {
    /// The steps that were completed, as what they turned out to be. A replacement that got no
    /// further than its delete is a delete.
    pub done: Vec<(String, Op)>,
    /// The steps that were tried and failed, and the resources that did not end up as declared.
    pub failed: Vec<Failure>,
    /// The steps that were not tried, each with the key of the failure that it waited for.
    /// With none, the run was stopped.
    pub skipped: Vec<(String, Option<String>)>,
}

/// How a run keeps in step with those of other stacks.
pub struct Turn<'a> {
    /// One for each step that may run at once, in all of them together.
    pub slots: &'a tokio::sync::Semaphore,
    /// Called once the outputs are recorded, with whether every write has succeeded. The deletes
    /// that no write needs wait for it, since other stacks may still use what they remove. They
    /// are skipped if it fails with the name of such a stack.
    pub before_last_deletes:
        &'a dyn Fn(bool) -> futures::future::LocalBoxFuture<'a, Result<(), String>>,
}

/// The creates whose IDs a read has found free, which need not read again while that is fresh.
#[derive(Default)]
pub(crate) struct Vacancies(HashMap<NodeId, Instant>);

impl Vacancies {
    const FRESH_FOR: Duration = Duration::from_secs(5);

    pub(crate) fn note(&mut self, node: NodeId, at: Instant) {
        self.0.insert(node, at);
    }

    fn has(&self, node: NodeId) -> bool {
        self.0.get(&node).is_some_and(|at| at.elapsed() < Self::FRESH_FOR)
    }
}

/// Carries out a plan that was made from the ledger's present state, and that no finding blocks.
pub(crate) async fn execute(
    planned: &Planned,
    findings: &[Finding],
    preflight: (&Vacancies, &Unrecovered),
    stack: &Stack,
    ledger: &Ledger,
    environment: &Environment,
    (controls, turn): (&Controls<'_>, Option<&Turn<'_>>),
) -> Report {
    let context = Context::new(ledger, &planned.work.state, environment, controls);
    let run = Run::new(context, planned, findings, preflight, stack);
    begin::record_what_needs_no_call(&run, &ledger.state().providers);
    let schedule = Schedule::new(planned, |node| &stack.nodes[node].key);
    let mut report = dispatch::dispatch(&run, &schedule, turn).await;
    finalize::record_outputs(&run, ledger.state());
    report.done.extend(run.half_replaced().map(|key| (key.to_owned(), Op::Delete)));
    let stayed = run
        .left_to_parents
        .take()
        .into_iter()
        .filter(|it| run.context.state.get(it.instance).is_some());
    let stayed: HashSet<_> = stayed.map(|record| record.key.clone()).collect();
    report.done.retain(|(key, op)| *op != Op::Delete || !stayed.contains(key));
    report.failed.extend(run.shortfalls.take());

    report
}
