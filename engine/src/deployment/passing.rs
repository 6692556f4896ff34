//! A declaration that has left one stack and turned up in another.

use std::collections::HashMap;

use super::Peer;
use crate::findings::shell_word;
use crate::plan::{Obstacle, Op, Operation, OperationKind, Planned, Reason, Step};
use crate::provider::Note;
use crate::value::{Value, has_gap};

/// What a resource is known by in both stacks.
#[derive(PartialEq, Eq, Hash)]
enum Mark {
    Id(String),
    /// Its type and its key, since the new stack would draw another name or value for it.
    Key(String, String),
}

/// Says of each such resource that it needs `state move`. A comparison of revisions cannot tell
/// whether that has been run, so there it shows the move itself, and blocks nothing.
pub(super) fn mark(peers: &mut [Peer<'_>], is_comparison: bool) {
    let mut leaving = HashMap::<_, Vec<_>>::new();
    for (peer, Peer { planned, .. }) in peers.iter().enumerate() {
        for (at, operation) in planned.operations.iter().enumerate() {
            if planned.plan.steps[operation.step].reason == Some(Reason::Undeclared) {
                let marks = id_of(operation).into_iter().chain([key_of(operation)]);
                marks.for_each(|mark| leaving.entry(mark).or_default().push((peer, at)));
            }
        }
    }
    if leaving.is_empty() {
        return;
    }
    let mut pairs = Vec::new();
    for (peer, Peer { planned, .. }) in peers.iter().enumerate() {
        for operation in &planned.operations {
            let Some(mark) = arriving(planned, operation) else { continue };
            let is_certain = matches!(mark, Mark::Id(_));
            let found = leaving.get(&mark).into_iter().flatten().filter(|it| it.0 != peer);
            pairs.extend(found.map(|from| (*from, (peer, operation.step), is_certain)));
        }
    }
    for ((from, at), (to, arrival), is_certain) in pairs {
        let (source, target) = (peers[from].name, peers[to].name);
        let Planned { plan, operations, .. } = &mut *peers[from].planned;
        let operation = &mut operations[at];
        let (step, command) =
            (&mut plan.steps[operation.step], command(&operation.key, source, target));
        if is_certain && is_comparison {
            depart(operation, step, target, &command);
            arrive(&mut peers[to].planned.plan.steps[arrival], source);
        } else if !is_certain && !is_comparison && is_irreplaceable(operation) {
            operation.obstacles.push(Obstacle::MayHaveMoved { to: target.to_owned(), command });
        } else if !is_certain {
            step.notes.push(Note::Warning(format!(
                "if it changes project, to `{target}`, it needs `{command}`, or a new one is made there"
            )));
        }
    }
}

fn id_of(operation: &Operation) -> Option<Mark> {
    let id = operation.writes.clone().or_else(|| operation.recorded_id())?;
    (operation.resource_type.schema().has_own_id() && !has_gap(id.as_str()))
        .then(|| Mark::Id(id.as_str().to_owned()))
}

fn key_of(operation: &Operation) -> Mark {
    Mark::Key(operation.token().to_owned(), operation.key.clone())
}

fn arriving(planned: &Planned, operation: &Operation) -> Option<Mark> {
    let decision = planned.work.decisions[operation.node?].as_ref()?;
    match planned.plan.steps[operation.step].op {
        Op::Create => {
            id_of(operation).filter(|_| !decision.name_omitted).or_else(|| Some(key_of(operation)))
        }
        Op::Import => id_of(operation),
        _ => None,
    }
}

fn is_irreplaceable(operation: &Operation) -> bool {
    let mut outputs = operation.record.iter().flat_map(|it| it.outputs.values());
    operation.kind == OperationKind::Delete
        && (operation.loses_data || outputs.any(Value::has_secret))
}

/// To be run in the folder `source`. Both folders are given from the same one.
fn command(key: &str, source: &str, target: &str) -> String {
    let back = "../".repeat(source.split('/').filter(|it| *it != ".").count());
    format!("cairn state move {} --to {}", shell_word(key), shell_word(&(back + target)))
}

fn depart(operation: &mut Operation, step: &mut Step, target: &str, command: &str) {
    let alone = if step.retained { "" } else { ", and an apply of this project alone deletes it" };
    let note = format!(
        "it needs `{command}`. Only state can tell whether that has been run; until then \
         `apply --all` is blocked{alone}"
    );
    *step = Step {
        key: step.key.clone(),
        token: step.token.clone(),
        op: Op::Move,
        id: step.id.take(),
        reason: Some(Reason::MovesTo(target.to_owned())),
        notes: vec![Note::Warning(note)],
        ..Step::default()
    };
    (operation.kind, operation.loses_data, operation.maybe_renamed_to) =
        (OperationKind::Record, false, None);
    operation.removes.clear();
}

/// Its operation stays a create, so that its new declaration is reviewed.
fn arrive(step: &mut Step, source: &str) {
    step.adopted.append(&mut step.changes);
    (step.op, step.reason) = (Op::Move, Some(Reason::MovesFrom(source.to_owned())));
}
