//! What a plan deletes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::annotate::delete_notes;
use super::inputs::Inputs;
use super::operation::KeyHolder;
use super::pass::Outcome;
use super::{Op, Reason, Step, renames};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::{Span, near_miss};
use crate::error::{EngineError, ErrorKind};
use crate::graph::{Edge, Graph};
use crate::id::ResourceId;
use crate::id::key_and_groups;
use crate::provider::ResourceType;
use crate::resource::has_parts;
use crate::schema::Existence;
use crate::stack::{NodeId, NodeKind};
use crate::state::{Record, Status};

/// A record that no declaration continues.
pub(super) struct Deletion {
    pub(super) record: Arc<Record>,
    pub(super) resource_type: Arc<dyn ResourceType>,
    pub(super) step: Step,
    /// For a destroy, its declaration. Otherwise one that has gone back to the original which
    /// this was to replace.
    pub(super) declared_as: Option<NodeId>,
    /// The declaration that has its key now.
    pub(super) key_holder: Option<KeyHolder>,
    /// A new declaration that may be its own, under another key.
    pub(super) maybe_renamed_to: Option<NodeId>,
}

/// The deletions, each before what it needed.
pub(super) fn find(inputs: &Inputs<'_>, found: &mut Outcome) -> Vec<Deletion> {
    let decisions = found.decisions.iter().flatten();
    let kept: HashSet<_> = decisions.filter_map(|it| Some(it.record.as_ref()?.instance)).collect();
    let unclaimed = inputs.state.records.values().filter(|record| !kept.contains(&record.instance));
    let mut unclaimed: Vec<_> = unclaimed.collect();
    unclaimed.sort_by_key(|record| (&record.key, record.instance));
    let replaced = replaced_ids(inputs, found);
    let goes_with_parent = |id: &ResourceId| id.ancestors().any(|above| replaced.contains(above));
    // A resource that moves into a list stays until that list is applied, unless its parent goes.
    unclaimed.retain(|record| {
        let id = inputs.environment.id_of(record).filter(|id| found.held_parts.contains(id));
        id.is_none_or(|id| goes_with_parent(&id))
    });
    // An old half stays until its successor is there, and `--target` may leave that unfinished.
    let held = found.decisions.iter().flatten().filter(|it| it.held);
    let unfinished =
        held.filter_map(|it| it.record.as_ref()).filter(|it| it.status != Status::Ready);
    let unfinished: HashSet<_> = unfinished.map(|record| &record.key).collect();
    unclaimed.retain(|record| {
        !(record.retired && unfinished.contains(&record.key))
            || inputs.environment.id_of(record).is_some_and(|id| goes_with_parent(&id))
    });
    if unclaimed.is_empty() {
        return Vec::new();
    }
    let keys = DeclaredKeys::new(inputs, found);
    let given_up = read_only(inputs, found);
    let reverted = reverted_keys(found);
    let doomed: Vec<_> =
        unclaimed.iter().copied().filter(|it| !inputs.stack.lets_go_of(&it.key)).collect();
    found.diagnostics.extend(misspelt_removals(inputs, &doomed));
    let doubts = renames::doubtful(inputs, &found.decisions, &doomed);
    let mut deletions = Vec::new();
    for record in in_order(inputs, &unclaimed, &replaced, &taken_parts(inputs, found)) {
        let found_type =
            inputs.environment.packages.resource(&record.token, record.version.as_deref());
        match found_type.map(|it| inputs.asked(it)) {
            Ok(resource_type) => {
                let reverter = reverted.get(&record.key).copied().filter(|_| !record.retired);
                let declared_as = found.declared_as.get(&record.instance).copied();
                let is_retained = |node: NodeId| {
                    inputs.stack.declaration(node).is_some_and(|it| it.options.retain_on_delete)
                };
                let key_holder = keys.holder(record).filter(|_| reverter.is_none());
                let id = resource_type.schema().id(&record.id);
                let reason = match record {
                    _ if id.is_some_and(|id| given_up.contains(&id)) => Some(Reason::ReadOnly),
                    _ if inputs.stack.lets_go_of(&record.key) => Some(Reason::Removed),
                    _ if reverter.is_some() => Some(Reason::Reverted),
                    _ if record.status.pending().is_some() => Some(Reason::Unfinished),
                    _ if record.retired => Some(Reason::Leftover),
                    _ => (!inputs.options.destroy).then_some(Reason::Undeclared),
                };
                let retained = record.retain_on_delete
                    || matches!(reason, Some(Reason::ReadOnly | Reason::Removed))
                    || declared_as.is_some_and(is_retained)
                    || key_holder.is_some_and(|it| it.is_successor && is_retained(it.node));
                let step = step(record, &*resource_type, reason, retained);
                let declared_as = declared_as.or(reverter);
                deletions.push(Deletion {
                    record: record.clone(),
                    resource_type,
                    step,
                    declared_as,
                    key_holder,
                    maybe_renamed_to: doubts.get(&record.instance).copied(),
                });
            }
            // It is the same for every record, and no reason to give one up.
            Err(EngineError { kind: ErrorKind::Package, message, hint }) => {
                found.diagnostics.push(Diagnostic { hint, ..Diagnostic::error(None, message) })
            }
            Err(error) => found.diagnostics.push(
                Diagnostic::error(None, format!("cannot delete `{}`: {error}", record.key))
                    .hint(format!("delete it by hand, then run `cairn state rm {}`", record.key)),
            ),
        }
    }

    deletions
}

/// The declarations, by the keys that they have and that they had.
struct DeclaredKeys<'a> {
    present: HashMap<&'a str, KeyHolder>,
    former: HashMap<String, NodeId>,
}

impl<'a> DeclaredKeys<'a> {
    fn new(inputs: &Inputs<'a>, found: &Outcome) -> Self {
        let (mut present, mut former) = (HashMap::new(), HashMap::new());
        for (node, decision) in found.decisions.iter().enumerate() {
            if inputs.stack.declaration(node).is_some() {
                let key = inputs.stack.nodes[node].key.as_str();
                let record = decision.as_ref().and_then(|it| it.record.as_ref());
                let moved = record.filter(|it| it.key != key);
                present.insert(key, KeyHolder { node, is_successor: moved.is_none() });
                former.extend(moved.filter(|it| !it.retired).map(|it| (it.key.clone(), node)));
            }
        }
        Self { present, former }
    }

    /// An old half stays with its successor, under whatever key.
    fn holder(&self, record: &Record) -> Option<KeyHolder> {
        let present = self.present.get(record.key.as_str()).copied();
        if !record.retired {
            return present;
        }
        let node = self.former.get(&record.key).copied().or(present.map(|it| it.node))?;
        Some(KeyHolder { node, is_successor: true })
    }
}

/// The parts that the writes under `--target` have. A record of one is handed over with them.
fn taken_parts(inputs: &Inputs<'_>, found: &Outcome) -> HashSet<ResourceId> {
    let writes =
        found.decisions.iter().flatten().filter(|it| !inputs.targets.is_empty() && it.writes());
    let holders = writes.filter(|it| has_parts(it.resource_type.schema()));
    holders.flat_map(|it| inputs.declared_parts(it).known.into_keys()).collect()
}

/// A key that state lacks may stay in `cairn.removed`, but not one slip from a key that is deleted.
fn misspelt_removals(inputs: &Inputs<'_>, doomed: &[&Arc<Record>]) -> Vec<Diagnostic> {
    if inputs.stack.removed.is_empty() {
        return Vec::new();
    }
    let recorded: HashSet<_> =
        inputs.state.records.values().flat_map(|it| key_and_groups(&it.key)).collect();
    let absent = inputs.stack.removed.iter().filter(|(key, _)| !recorded.contains(key.as_str()));
    let slip = |(key, span): (&String, &Span)| {
        let meant = near_miss(key, doomed.iter().flat_map(|it| key_and_groups(&it.key)))?;
        let error = Diagnostic::error(
            *span,
            format!("there is no `{key}` to let go of, and `{meant}` would be deleted"),
        );
        Some(error.hint(format!("did you mean `{meant}`? If not, take this one off the list")))
    };
    absent.filter_map(slip).collect()
}

/// The declarations that continue the old half of a replacement, by that half's key.
fn reverted_keys(found: &Outcome) -> HashMap<String, NodeId> {
    let records = found.decisions.iter().map(|decision| decision.as_ref()?.record.as_ref());
    let old_halves =
        records.enumerate().filter_map(|(node, it)| Some((node, it.filter(|it| it.retired)?)));
    old_halves.map(|(node, record)| (record.key.clone(), node)).collect()
}

/// The IDs that the stack reads with `get`.
fn read_only(inputs: &Inputs<'_>, found: &Outcome) -> HashSet<ResourceId> {
    let is_get = |node: usize| matches!(&inputs.stack.nodes[node].kind, NodeKind::Resource(it) if it.get.is_some());
    found.anchors.iter().filter(|(node, _)| is_get(*node)).map(|(_, id)| id.clone()).collect()
}

fn replaced_ids(inputs: &Inputs<'_>, found: &Outcome) -> HashSet<ResourceId> {
    let replaced = found.decisions.iter().flatten().filter(|it| it.replacement().is_some());
    replaced.filter_map(|it| inputs.environment.id_of(it.record.as_ref()?)).collect()
}

/// The records to delete, dependents first. With `--target`, that is the targets, whatever goes
/// with a replacement or is `taken` over, and all that needs any of those.
fn in_order<'a>(
    inputs: &Inputs<'_>,
    records: &[&'a Arc<Record>],
    replaced: &HashSet<ResourceId>,
    taken: &HashSet<ResourceId>,
) -> Vec<&'a Arc<Record>> {
    let lists = &inputs.state.dependency_lists;
    let names = records.iter().map(|it| &it.key).chain(lists.keys());
    let by_key: HashMap<_, _> = names.enumerate().map(|(at, name)| (name.as_str(), at)).collect();
    let ids: Vec<_> = records.iter().map(|record| inputs.environment.id_of(record)).collect();
    let by_id: HashMap<_, _> =
        ids.iter().enumerate().filter_map(|(at, id)| Some((id.as_ref()?.as_str(), at))).collect();
    let ancestors = |at: usize| ids[at].iter().flat_map(ResourceId::ancestors);
    let mut graph = Graph::with_nodes(records.len() + lists.len());
    for (at, keys) in (records.len()..).zip(lists.values()) {
        keys.iter()
            .filter_map(|key| by_key.get(key.as_str()))
            .for_each(|need| graph.add_edge(*need, at, Edge::Dependency));
    }
    for (at, record) in records.iter().enumerate() {
        let needs = record.dependencies.iter().filter_map(|key| by_key.get(key.as_str()));
        for need in needs.chain(ancestors(at).find_map(|above| by_id.get(above))) {
            graph.add_edge(*need, at, Edge::Dependency);
        }
    }
    let is_wanted = |at: &usize| {
        inputs.targets.is_empty()
            || inputs.targets.contains(records[*at].key.as_str())
            || ids[*at].as_ref().is_some_and(|id| taken.contains(id))
            || ancestors(*at).any(|above| replaced.contains(above))
    };
    graph
        .closure((0..records.len()).filter(is_wanted))
        .into_iter()
        .filter_map(|at| records.get(at).copied())
        .collect()
}

fn step(
    record: &Record,
    resource_type: &dyn ResourceType,
    reason: Option<Reason>,
    retained: bool,
) -> Step {
    let is_local = resource_type.schema().existence == Existence::Local;
    let mut step = Step {
        key: record.key.clone(),
        token: record.token.clone(),
        op: if matches!(reason, Some(Reason::ReadOnly | Reason::Removed)) {
            Op::Forget
        } else {
            Op::Delete
        },
        id: Some(record.id.clone()).filter(|id| !id.is_empty() && !is_local),
        reason,
        retained,
        ..Step::default()
    };
    if !retained {
        step.notes = delete_notes(resource_type, record);
    }
    step
}
