//! What a plan deletes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::decide::Decision;
use super::inputs::Inputs;
use super::pass::Findings;
use super::{Note, Op, Reason, Step};
use crate::diagnostic::Diagnostic;
use crate::graph::{Graph, Strength};
use crate::id;
use crate::provider::ResourceType;
use crate::schema::Existence;
use crate::stack::NodeKind;
use crate::state::{Origin, Record};

/// A record that no declaration continues.
pub(crate) struct Deletion {
    pub(crate) record: Arc<Record>,
    pub(crate) resource_type: Arc<dyn ResourceType>,
    pub(crate) step: Step,
}

/// The deletions, each before what it needed.
pub(super) fn find(inputs: &Inputs<'_>, found: &mut Findings) -> Vec<Deletion> {
    let decisions = found.decisions.iter().flatten();
    let kept: HashSet<_> = decisions.filter_map(|it| Some(it.record.as_ref()?.instance)).collect();
    let unclaimed = inputs.state.records.values().filter(|record| !kept.contains(&record.instance));
    let mut unclaimed: Vec<_> = unclaimed.collect();
    unclaimed.sort_by_key(|record| (&record.key, record.instance));
    let wiped = replaced_ids(found);
    let given_up = read_only(inputs, found);
    let mut deletions = Vec::new();
    for record in in_order(inputs, &unclaimed, &wiped) {
        match inputs.environment.type_of(record) {
            Ok(resource_type) => {
                let is_read = given_up.contains(&id::fold(&record.id));
                let step = step(inputs, record, &*resource_type, is_read);
                deletions.push(Deletion { record: record.clone(), resource_type, step });
            }
            Err(error) => found.diagnostics.push(
                Diagnostic::error(None, format!("cannot delete `{}`: {error}", record.key))
                    .hint(format!("delete it by hand, then run `cairn state rm {}`", record.key)),
            ),
        }
    }
    point_out_renames(found, &mut deletions);
    deletions
}

/// The folded IDs that the stack reads with `get`.
fn read_only(inputs: &Inputs<'_>, found: &Findings) -> HashSet<String> {
    let is_get = |node: usize| matches!(&inputs.stack.nodes[node].kind, NodeKind::Resource(it) if it.get.is_some());
    found.anchors.iter().filter(|(node, _)| is_get(*node)).map(|(_, id)| id.clone()).collect()
}

fn replaced_ids(found: &Findings) -> HashSet<String> {
    let replaced = found.decisions.iter().flatten().filter(|it| it.replacement().is_some());
    replaced.filter_map(|it| Some(id::fold(&it.record.as_ref()?.id))).collect()
}

/// The records to delete, dependents first. With `--target`, that is the targets, whatever goes
/// with a replacement, and all that needs any of those.
fn in_order<'a>(
    inputs: &Inputs<'_>,
    records: &[&'a Arc<Record>],
    replaced: &HashSet<String>,
) -> Vec<&'a Arc<Record>> {
    let by_key: HashMap<_, _> =
        records.iter().enumerate().map(|(at, it)| (it.key.as_str(), at)).collect();
    let ids: Vec<_> = records.iter().map(|record| id::fold(&record.id)).collect();
    let by_id: HashMap<_, _> = ids.iter().enumerate().map(|(at, id)| (id.as_str(), at)).collect();
    let mut graph = Graph::with_nodes(records.len());
    for (at, (record, id)) in records.iter().zip(&ids).enumerate() {
        let needs = record.dependencies.iter().filter_map(|key| by_key.get(key.as_str()));
        for need in needs.chain(id::ancestors(id).find_map(|above| by_id.get(above))) {
            graph.add_edge(*need, at, Strength::Weak);
        }
    }
    let targets = &inputs.options.targets;
    let is_wanted = |at: &usize| {
        targets.is_empty()
            || targets.contains(&records[*at].key)
            || id::ancestors(&ids[*at]).any(|above| replaced.contains(above))
    };
    graph.closure((0..records.len()).filter(is_wanted)).into_iter().map(|at| records[at]).collect()
}

fn step(
    inputs: &Inputs<'_>,
    record: &Record,
    resource_type: &dyn ResourceType,
    is_read: bool,
) -> Step {
    let schema = resource_type.schema();
    let retained = record.retain_on_delete || is_read;
    let destroy = inputs.options.destroy;
    let reason = match record {
        _ if record.status.pending().is_some() => Some(Reason::Unfinished),
        Record { retired: true, .. } => Some(Reason::Leftover),
        _ => (!destroy).then_some(Reason::Undeclared),
    };
    let blocked = if record.protect && !is_read {
        Some(format!(
            "it is protected; apply its declaration with `protect: false` first, or keep the \
             resource and forget it with `cairn state rm {}`",
            record.key
        ))
    } else if record.origin == Origin::Imported && !destroy && !retained {
        Some(format!(
            "it was imported, and the stack does not declare it yet; add its declaration, or \
             forget it with `cairn state rm {}`",
            record.key
        ))
    } else {
        None
    };
    let mut step = Step {
        key: record.key.clone(),
        token: record.token.clone(),
        op: Op::Delete,
        id: Some(record.id.clone())
            .filter(|id| !id.is_empty() && schema.existence != Existence::Local),
        reason,
        retained,
        loses_data: schema.holds_data && !retained,
        blocked,
        ..Step::default()
    };
    if !retained {
        step.notes = resource_type.advise(&step, &record.inputs);
    }
    step
}

/// A resource with a generated name or value cannot be found by its ID, so renaming its key
/// looks like a delete and a create.
fn point_out_renames(found: &mut Findings, deletions: &mut [Deletion]) {
    let likeness = |resource_type: &dyn ResourceType, inputs: &crate::value::Map| {
        let schema = resource_type.schema();
        let name = schema.naming.as_ref().map(|naming| naming.property.as_str());
        let telling = |(key, _): &(&String, _)| {
            Some(key.as_str()) != name && *key != crate::provider::LOCATION
        };
        format!("{} {:?}", schema.token, inputs.iter().filter(telling).collect::<Vec<_>>())
    };
    let mut alike: HashMap<String, Vec<&mut Step>> = HashMap::new();
    for deletion in deletions.iter_mut().filter(|it| it.step.reason == Some(Reason::Undeclared)) {
        let key = likeness(&*deletion.resource_type, &deletion.record.inputs);
        alike.entry(key).or_default().push(&mut deletion.step);
    }
    if alike.is_empty() {
        return;
    }
    for decision in found.decisions.iter_mut().flatten() {
        let Decision {
            resource_type, desired, step: Some(create), record: None, name_omitted, ..
        } = &mut **decision
        else {
            continue;
        };
        if !*name_omitted && resource_type.schema().existence != Existence::Local {
            continue;
        }
        if let Some(delete) =
            alike.get_mut(&likeness(&**resource_type, &desired.inputs)).and_then(Vec::pop)
        {
            let (old, new) = (&delete.key, &create.key);
            let note = Note::Warning(format!(
                "`{old}` seems to have been renamed to `{new}`; to keep the resource, run `cairn state mv {old} {new}` first"
            ));
            create.notes.push(note.clone());
            delete.notes.push(note);
        }
    }
}
