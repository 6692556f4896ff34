//! Starts each task the moment that all it waits for has ended.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::Report;
use super::run::Run;
use crate::events::Failure;
use crate::plan::Op;
use crate::plan::{Schedule, Task};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Open,
    Done,
    Failed,
}

pub(super) async fn dispatch(run: &Run<'_>, schedule: &Schedule<'_>) -> Report {
    let Schedule { tasks, graph, .. } = schedule;
    let controls = run.context.controls;
    let remaining = schedule.remaining();
    let mut waits: Vec<usize> = (0..tasks.len()).map(|task| graph.needs(task).count()).collect();
    let mut ready: Vec<usize> = (0..tasks.len()).rev().filter(|task| waits[*task] == 0).collect();
    let mut queued = BinaryHeap::new();
    let mut running = FuturesUnordered::new();
    let mut outcomes = vec![Outcome::Open; tasks.len()];
    let mut report = Report::default();
    loop {
        // What needs no call is done on the spot, and takes no place among the parallel steps.
        let (task, result) = if let Some(task) = ready.pop() {
            if run.calls_out(&tasks[task]) {
                queued.push((remaining[task], Reverse(task)));
                continue;
            }
            (task, run.perform(&tasks[task]).await)
        } else {
            while running.len() < controls.parallel.max(1) && !controls.stop.is_cancelled() {
                let Some((_, Reverse(task))) = queued.pop() else { break };
                running.push(async move { (task, Box::pin(run.perform(&tasks[task])).await) });
            }
            let Some(ended) = running.next().await else { break };
            ended
        };
        match result {
            Ok(done) => {
                outcomes[task] = Outcome::Done;
                report.done.extend(done.map(|op: Op| (run.key_of(&tasks[task]).to_owned(), op)));
                for next in graph.dependents(task) {
                    waits[next] -= 1;
                    ready.extend((waits[next] == 0).then_some(next));
                }
            }
            Err(failure) => {
                outcomes[task] = Outcome::Failed;
                report.failed.push(failure);
            }
        }
    }
    report.skipped = skipped(run, schedule, &outcomes, &report.failed);
    report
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
