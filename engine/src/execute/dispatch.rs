//! Starts each task the moment that all it waits for has ended.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::Report;
use super::run::Run;
use super::{Turn, finalize};
use crate::events::Failure;
use crate::plan::Op;
use crate::plan::{Schedule, Task};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Open,
    Done,
    Failed,
}

pub(super) async fn dispatch(
    run: &Run<'_>,
    schedule: &Schedule<'_>,
    turn: Option<&Turn<'_>>,
) -> Report {
    let count = schedule.tasks.len();
    let waits: Vec<usize> = (0..count).map(|task| schedule.graph.needs(task).count()).collect();
    let ready = (0..count).rev().filter(|task| waits[*task] == 0).collect();
    let (outcomes, report) = (vec![Outcome::Open; count], Report::default());
    let mut dispatcher = Dispatcher {
        run,
        schedule,
        turn,
        remaining: schedule.remaining(),
        waits,
        ready,
        outcomes,
        report,
    };
    let mut blocker = None;
    if let Some(turn) = turn {
        let is_last = schedule.last_deletes();
        dispatcher.drain(&|task| is_last[task]).await;
        finalize::record_outputs(run, run.context.ledger.state());
        let is_done =
            (0..count).all(|task| is_last[task] || dispatcher.outcomes[task] == Outcome::Done);
        blocker = (turn.before_last_deletes)(is_done).await.err();
    }
    if blocker.is_none() {
        dispatcher.drain(&|_| false).await;
    }
    let Dispatcher { outcomes, mut report, .. } = dispatcher;
    report.skipped = skipped(run, schedule, &outcomes, &report.failed);
    let unexplained = report
        .skipped
        .iter_mut()
        .filter(|(_, cause)| cause.is_none() && !run.context.controls.stop.is_cancelled());
    unexplained.for_each(|(_, cause)| cause.clone_from(&blocker));
    report
}

struct Dispatcher<'a, 'r, 't> {
    run: &'a Run<'r>,
    schedule: &'a Schedule<'a>,
    turn: Option<&'a Turn<'t>>,
    remaining: Vec<std::time::Duration>,
    /// By task: how many of those that it needs have not ended yet.
    waits: Vec<usize>,
    ready: Vec<usize>,
    outcomes: Vec<Outcome>,
    report: Report,
}

impl Dispatcher<'_, '_, '_> {
    /// Runs all that can be run. The tasks that are held back stay ready.
    async fn drain(&mut self, is_held: &dyn Fn(usize) -> bool) {
        let (run, turn, Schedule { tasks, graph, .. }) = (self.run, self.turn, self.schedule);
        let controls = run.context.controls;
        let (mut queued, mut running, mut held) =
            (BinaryHeap::new(), FuturesUnordered::new(), Vec::new());
        let perform = async |task: usize| {
            let _slot =
                futures::future::OptionFuture::from(turn.map(|it| it.slots.acquire())).await;
            if turn.is_some() && controls.stop.is_cancelled() {
                return None;
            }
            Some((task, Box::pin(run.perform(&tasks[task])).await))
        };
        loop {
            // What needs no call is done on the spot, and takes no place among the parallel steps.
            let (task, result) = match self.ready.pop() {
                Some(task) if is_held(task) => {
                    held.push(task);
                    continue;
                }
                Some(task) if run.calls_out(&tasks[task]) => {
                    queued.push((self.remaining[task], Reverse(task)));
                    continue;
                }
                Some(task) => (task, run.perform(&tasks[task]).await),
                None => {
                    while running.len() < controls.parallel.max(1) && !controls.stop.is_cancelled()
                    {
                        let Some((_, Reverse(task))) = queued.pop() else { break };
                        running.push(perform(task));
                    }
                    match running.next().await {
                        Some(Some(ended)) => ended,
                        Some(None) => continue,
                        None => break,
                    }
                }
            };
            match result {
                Ok(done) => {
                    self.outcomes[task] = Outcome::Done;
                    self.report
                        .done
                        .extend(done.map(|op: Op| (run.key_of(&tasks[task]).to_owned(), op)));
                    for next in graph.dependents(task) {
                        self.waits[next] -= 1;
                        self.ready.extend((self.waits[next] == 0).then_some(next));
                    }
                }
                Err(failure) => {
                    self.outcomes[task] = Outcome::Failed;
                    self.report.failed.push(failure);
                }
            }
        }
        self.ready = held;
    }
}

/// The steps that never started, each with the failure that it waited for.
fn skipped(
    run: &Run<'_>,
    schedule: &Schedule<'_>,
    outcomes: &[Outcome],
    failed: &[Failure],
) -> Vec<(String, Option<String>)> {
    let mut blame: Vec<Option<usize>> = vec![None; outcomes.len()];
    let mut listed: std::collections::HashSet<&str> =
        failed.iter().map(|it| it.key.as_str()).collect();
    let mut skipped = Vec::new();
    for task in schedule.graph.order() {
        blame[task] = match outcomes[task] {
            Outcome::Done => continue,
            Outcome::Failed => Some(task),
            Outcome::Open => schedule.graph.needs(task).find_map(|need| blame[need]),
        };
        let has_step = match &schedule.tasks[task] {
            Task::Node(node) => run.work.decisions[*node].as_ref().is_some_and(|it| it.writes()),
            Task::Remove(_) => true,
            Task::Gate(_) | Task::Join => false,
        };
        let key = run.key_of(&schedule.tasks[task]);
        if has_step && listed.insert(key) {
            let culprit =
                blame[task].map(|culprit| run.key_of(&schedule.tasks[culprit]).to_owned());
            skipped.push((key.to_owned(), culprit));
        }
    }
    skipped
}
