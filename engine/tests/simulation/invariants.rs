//! What must hold of every run, and of the cloud once a run is complete.

use std::collections::BTreeSet;

use cairn_engine::id;
use cairn_engine::plan::{Op, Operation, Plan, RemovalKind, Step};
use cairn_engine::state::{State, Status};
use cairn_engine::value::Value;

use crate::cloud::{Things, canonical, parent};
use crate::design::{Declared, Design, Holder, IGNORE_SIZE};
use crate::package::Kind;

/// Whatever vanished or changed was in the plan, and what is a stranger's went only with consent.
pub(crate) fn only_as_planned(
    (plan, operations): (&Plan, &[Operation]),
    delete_unmanaged: bool,
    [before, after]: [&Things; 2],
) -> Result<(), String> {
    let written: BTreeSet<_> = plan
        .steps
        .iter()
        .filter(|it| it.sends() && it.op != Op::Delete)
        // A conditional replacement may turn out to be an update.
        .flat_map(|step| step.id.iter().chain(step.old_id.iter().filter(|_| step.conditional)))
        .map(|id| canonical(id))
        .collect();
    for (id, old) in before {
        let Some(new) = after.get(id).filter(|new| new.uid == old.uid) else {
            shown_going(id, old.is_foreign, (plan, operations), delete_unmanaged)?;
            continue;
        };
        let holder = parent(id).map(|item| {
            if id.contains("/files/") { format!("{item}/folder") } else { item.to_owned() }
        });
        let is_written = written.contains(id) || holder.is_some_and(|it| written.contains(&it));
        if new.inputs != old.inputs && !is_written {
            return Err(format!("{id} was changed unannounced"));
        }
    }
    Ok(())
}

fn shown_going(
    id: &str,
    is_foreign: bool,
    (plan, operations): (&Plan, &[Operation]),
    delete_unmanaged: bool,
) -> Result<(), String> {
    let removals = operations.iter().flat_map(|it| it.removes.iter().map(move |gone| (it, gone)));
    // A file is its item's data, and what is inside an unmanaged resource is not listed.
    let mut covering = removals.filter(|(_, gone)| {
        let is_whole =
            gone.kind == RemovalKind::Unmanaged || (is_foreign && id.contains("/files/"));
        id::and_ancestors(id)
            .take(if is_whole { usize::MAX } else { 1 })
            .any(|it| it == gone.id.as_str())
    });
    let is_shown = covering.any(|(operation, gone)| {
        let step = &plan.steps[operation.step];
        let is_in = |names: &[String]| gone.name.as_ref().is_some_and(|name| names.contains(name));
        match &gone.kind {
            RemovalKind::Unmanaged => delete_unmanaged && is_in(&step.unmanaged),
            RemovalKind::Child | RemovalKind::Entry
                if !matches!(step.op, Op::Delete | Op::Replace) =>
            {
                is_in(&step.removes) || is_in(&step.removes_entries)
            }
            RemovalKind::Managed(key) => step.takes.contains(key),
            RemovalKind::Kept(_) => false,
            _ => matches!(step.op, Op::Delete | Op::Replace) && !step.retained,
        }
    });
    if is_shown { Ok(()) } else { Err(format!("{id} was deleted unannounced")) }
}

/// `plan --base` has each step of the real plan, with its halves in the same order.
pub(crate) fn foretells(base: &Plan, real: &Plan) -> Result<(), String> {
    let is_like = |real: &Step, step: &Step| {
        (&step.key, step.op, step.delete_first) == (&real.key, real.op, real.delete_first)
    };
    match real.steps.iter().find(|real| !base.steps.iter().any(|step| is_like(real, step))) {
        Some(step) => {
            Err(format!("--base lacks `{} {}`:\n{}", step.op.name(), step.key, describe(base)))
        }
        None => Ok(()),
    }
}

/// What is declared exists as declared, state agrees, and nothing else of ours is left.
pub(crate) fn as_designed(design: &Design, state: &State, things: &Things) -> Result<(), String> {
    if state.records.len() != design.blocks().count() + design.folders().count()
        || state.records.values().any(|it| it.status != Status::Ready || it.retired)
    {
        let records = state.records.values().map(|it| (&it.key, &it.id, &it.status, it.retired));
        return Err(format!(
            "state has {:#?}",
            records.map(|it| format!("{it:?}")).collect::<Vec<_>>()
        ));
    }
    let declared: BTreeSet<_> =
        design.resources.iter().map(|it| canonical(&id_of(it, design, state))).collect();
    let left = things.iter().find(|(id, it)| !it.is_foreign && !declared.contains(*id));
    if let Some(id) = left.map(|it| it.0).or(declared.iter().find(|id| !things.contains_key(*id))) {
        return Err(format!(
            "{id}: the stack has {declared:#?}, but the cloud has {:#?}",
            things.keys()
        ));
    }
    design.resources.iter().try_for_each(|it| matches(it, design, state, things))
}

pub(crate) fn id_of(it: &Declared, design: &Design, state: &State) -> String {
    match (it.holder, it.parent, &it.name) {
        (Holder::Parent | Holder::Folder(_), Some(item), Some(name)) => {
            let list = if it.kind == Kind::Part { "parts" } else { "files" };
            format!("{}/{list}/{name}", id_of(design.find(item), design, state))
        }
        _ => state
            .records
            .values()
            .find(|own| own.key == it.key)
            .map(|it| it.id.clone())
            .unwrap_or_default(),
    }
}

fn matches(it: &Declared, design: &Design, state: &State, things: &Things) -> Result<(), String> {
    let id = |serial: u32| id_of(design.find(serial), design, state);
    let thing = &things[&canonical(&id(it.serial))];
    let record =
        state.records.values().find(|own| own.key == it.key && it.holder == Holder::Itself);
    let stamp = it.stamp.map(|(serial, output)| match output {
        "uid" => things[&canonical(&id(serial))].uid.clone(),
        _ => format!("t{}", design.find(serial).note),
    });
    let live = |name: &str| thing.inputs.get(name).and_then(Value::as_str).map(str::to_owned);
    let checks = [
        ("uid", record.is_none_or(|record| record.outputs["uid"].as_str() == Some(&thing.uid))),
        ("size", it.option == Some(IGNORE_SIZE) || live("size") == Some(format!("s{}", it.size))),
        ("note", live("note") == Some(format!("t{}", it.note))),
        ("name", it.name.is_none() || live("name") == it.name),
        ("link", live("link") == it.link.map(id)),
        ("anchor", live("anchor") == it.anchor.map(id)),
        ("stamp", live("stamp") == stamp),
        ("parent", parent(&id(it.serial)) == it.parent.map(id).as_deref()),
    ];
    match checks.iter().find(|(_, holds)| !holds) {
        Some((name, _)) => Err(format!("the {name} of {} is wrong: {thing:?} {record:?}", it.key)),
        None => Ok(()),
    }
}

pub(crate) fn describe(plan: &Plan) -> String {
    let line = |step: &Step| {
        let Step {
            key,
            id,
            old_id,
            delete_first,
            conditional,
            retained,
            reason,
            caused_by,
            blocked,
            ..
        } = step;
        let paths: Vec<_> = step.changes.iter().map(|change| change.path.to_string()).collect();
        let flags =
            [("first ", delete_first), ("conditional ", conditional), ("retained ", retained)];
        let flags: String = flags.iter().filter(|it| *it.1).map(|it| it.0).collect();
        let rest =
            [&step.moved_from, old_id, caused_by, blocked].map(|it| it.as_deref().unwrap_or("-"));
        format!("{} {key} {id:?} {paths:?} {flags}{reason:?} {rest:?}\n", step.op.name())
    };
    plan.steps.iter().map(line).collect()
}
