//! What a run changed, from the states before and after it.

use std::collections::HashMap;

use super::hiding;
use crate::diff::{self, Change};
use crate::mask::evidence;
use crate::path::PropertyPath;
use crate::plan::{Op, Plan, Reason, Step};
use crate::provider::{Note, Packages};
use crate::schema::Signature;
use crate::state::{Move, Origin, Record, State, Status};
use crate::value::{Map, Value};

/// The steps that lead from one state to the next, as far as those tell. No key is needed.
/// `is_forgotten` tells the keys whose records were dropped with no delete.
pub fn changes_between(
    before: &State,
    after: &State,
    packages: &Packages,
    is_forgotten: impl Fn(&str) -> bool,
) -> Plan {
    let places = after.private_places.clone().and(&before.private_places);
    // A record's number may be used again once it is free, and a replacement gets a new one.
    let is_same = |old: &Record, new: &Record| old.id == new.id || old.key == new.key;
    let successor = |old: &Record| after.records.get(&old.instance).filter(|new| is_same(old, new));
    let gone = before.records.values().filter(|old| successor(old).is_none());
    let mut gone: HashMap<_, _> = gone.map(|old| ((&old.key, old.retired), &**old)).collect();
    let mut plan = Plan::default();
    for new in after.records.values() {
        let continued = before.records.get(&new.instance).filter(|old| is_same(old, new));
        let old = continued.map(|it| &**it).or_else(|| gone.remove(&(&new.key, false)));
        let resource_type = packages.resource(&new.token, new.version.as_deref());
        let unknown = Signature::default();
        let signature = resource_type.as_ref().map_or(&unknown, |it| &it.schema().signature);
        let mut changes =
            compared(signature, old.map_or(&Map::new(), |it| &it.inputs), &new.inputs);
        let keys = old.iter().map(|it| &it.key).chain([&new.key]);
        hiding::hide(
            &mut changes,
            &keys.flat_map(|key| places.inputs.get(key)).flatten().cloned().collect::<Vec<_>>(),
        );
        match step(old, new, changes) {
            Some(step) => plan.steps.push(match (old, after.moves.get(&new.key)) {
                (None, Some(Move::From(project))) => {
                    moved(step, Reason::MovesFrom(project.clone()))
                }
                _ => step,
            }),
            None => plan.same += 1,
        }
    }
    let mut gone: Vec<_> = gone.into_values().collect();
    gone.sort_by_key(|old| old.instance);
    plan.steps.extend(gone.into_iter().map(|old| match after.moves.get(&old.key) {
        _ if is_forgotten(&old.key) => about(old, Op::Forget),
        Some(Move::To(project)) => moved(about(old, Op::Move), Reason::MovesTo(project.clone())),
        _ => about(old, Op::Delete),
    }));
    for step in plan.steps.iter_mut().filter(|it| places.inputs.contains_key(&it.key)) {
        (step.id, step.old_id) = (None, None);
    }
    plan.outputs = compared(&Signature::default(), &before.outputs, &after.outputs);
    hiding::hide(&mut plan.outputs, &places.outputs);
    plan
}

/// A secret that has not changed keeps its ciphertext, so that is what is compared.
fn compared(signature: &Signature, old: &Map, new: &Map) -> Vec<Change> {
    let [old, new] = [old, new].map(|side| {
        let mut side = side.map_leaves(&|leaf| match leaf {
            Value::Sealed(ciphertext) => Value::secret(&**ciphertext),
            other => other.clone(),
        });
        evidence::mark(signature, &mut side);
        side
    });
    let changes = diff::between_inputs(signature, &old, &new).into_iter();
    changes.map(|change| Change { forces_replacement: false, ..change }).collect()
}

fn moved(step: Step, reason: Reason) -> Step {
    Step { op: Op::Move, reason: Some(reason), changes: Vec::new(), ..step }
}

fn about(record: &Record, op: Op) -> Step {
    let id = Some(record.id.clone()).filter(|id| id.starts_with('/'));
    Step { key: record.key.clone(), token: record.token.clone(), op, id, ..Step::default() }
}

fn step(old: Option<&Record>, new: &Record, changes: Vec<Change>) -> Option<Step> {
    let flags = |it: &Record| [("protect", it.protect), ("retainOnDelete", it.retain_on_delete)];
    let options =
        old.map(flags).into_iter().flatten().zip(flags(new)).filter(|(old, new)| old != new);
    let options: Vec<_> = options
        .map(|((name, old), (_, new))| Change {
            path: PropertyPath::of("options").key(name),
            old: Some(old.into()),
            new: Some(new.into()),
            ..Change::default()
        })
        .collect();
    let is_unfinished =
        new.status != Status::Ready && old.is_none_or(|old| old.status != new.status);
    let op = match old {
        None if new.origin == Origin::Imported => Op::Import,
        None => Op::Create,
        Some(old) if old.instance != new.instance || (old.id != new.id && !old.id.is_empty()) => {
            Op::Replace
        }
        Some(old) if !changes.is_empty() || !options.is_empty() || old.status != new.status => {
            Op::Update
        }
        Some(old) if old.key != new.key => Op::Move,
        Some(_) => return None,
    };
    Some(Step {
        changes,
        options,
        moved_from: old.map(|it| it.key.clone()).filter(|key| *key != new.key),
        old_id: old.and_then(|it| about(it, op).id).filter(|id| *id != new.id),
        notes: is_unfinished
            .then(|| Note::Warning("its write failed, or its end was not seen".to_owned()))
            .into_iter()
            .collect(),
        ..about(new, op)
    })
}
