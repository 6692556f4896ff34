//! From decisions and deletions to operations, with all that each of them removes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::decision::Decision;
use super::deletions::Deletion;
use super::holdings::Holdings;
use super::inputs::Inputs;
use super::operation::{Obstacle, Operation, OperationKind, Removal, RemovalKind};
use super::{Op, Reason, Step};
use crate::id::ResourceId;
use crate::provider::{Note, ResourceType};
use crate::resource::Parts;
use crate::schema::{Existence, ResourceSchema};
use crate::stack::NodeId;
use crate::state::{Origin, Record, Status};
use crate::value::Value;

/// Collects the operations of a plan, step by step.
pub(super) struct Builder<'a> {
    inputs: &'a Inputs<'a>,
    holdings: Holdings<'a>,
    operations: Vec<Operation>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(inputs: &'a Inputs<'a>, holdings: Holdings<'a>) -> Self {
        Self { inputs, holdings, operations: Vec::new() }
    }

    /// Adds the operations of a declaration's step, which has the index `at`.
    pub(super) fn declared(
        &mut self,
        node: NodeId,
        decision: &Decision,
        at: usize,
        step: &mut Step,
    ) {
        let kind = match step.op {
            _ if !decision.writes() => OperationKind::Record,
            Op::Create | Op::Replace => OperationKind::Create,
            _ => OperationKind::Update,
        };
        let mut own = Operation {
            certain: !step.conditional,
            node: Some(node),
            record: decision.record.clone().filter(|_| step.op != Op::Replace),
            ..Operation::new(&step.key, kind, at, &decision.resource_type)
        };
        if own.is_write() {
            own.writes = decision.id();
            own.claim.clone_from(&decision.desired.claim);
            own.clears = decision.desired.clears.as_deref().map(ResourceId::path);
            if decision.may_be_refused && step.op == Op::Replace && step.delete_first && own.certain
            {
                own.obstacles.push(Obstacle::MayBeRefused);
            }
            own.inputs = decision.desired.inputs.clone();
            own.obstacles.extend(decision.erases.iter().cloned().map(Obstacle::Erases));
            let is_new = step.op == Op::Create
                || step.old_id.is_some()
                || matches!(step.reason, Some(Reason::TakenFrom(_)));
            let lister =
                own.writes.as_ref().filter(|_| is_new).and_then(|id| self.holdings.lister(id));
            own.obstacles.extend(lister.map(|other| Obstacle::AlsoListedBy(self.key(other))));
            let before = decision.record.as_ref().map(|record| {
                self.inputs.recorded_parts(&*own.resource_type, record, Some(decision))
            });
            let before = before.unwrap_or_default();
            own.obstacles.extend(self.holdings.rival(node, &before).map(|(other, part)| {
                Obstacle::AlsoDeclaredBy {
                    other: self.key(other),
                    part,
                    is_held: self.holdings.is_held(other),
                }
            }));
            if let Some(record) = own.record.clone() {
                self.remove_parts(&mut own, &record, before, self.holdings.parts_of(node));
            }
        }
        let old = decision.record.as_ref().filter(|_| step.op == Op::Replace);
        let old = old.map(|record| {
            let resource_type =
                self.inputs.type_of(record).unwrap_or_else(|_| own.resource_type.clone());
            let half = self.removal(record, &resource_type, (at, step), Some(node));
            let is_same_name =
                step.old_id.is_none() || (half.claim.is_some() && half.claim == own.claim);
            let left = self.inputs.describe(&*resource_type, record).leaves_behind;
            let needed = || {
                own.resource_type
                    .describe(&decision.settings, &decision.desired.inputs, &Value::Null)
                    .leaves_behind
            };
            let keeps_needed_name = half.kind == OperationKind::Delete
                && ((resource_type.schema().soft_deletes && is_same_name)
                    || (left.is_some() && left == needed()));
            Operation { certain: own.certain, node: Some(node), keeps_needed_name, ..half }
        });
        match step.delete_first {
            true => self.operations.extend(old.into_iter().chain([own])),
            false => self.operations.extend([own].into_iter().chain(old)),
        }
    }

    /// Adds the operation of a deletion's step, which has the index `at`.
    pub(super) fn deleted(&mut self, deletion: &Deletion, at: usize, step: &mut Step) {
        let mut operation =
            self.removal(&deletion.record, &deletion.resource_type, (at, step), None);
        if operation.kind == OperationKind::Delete {
            operation.maybe_renamed_to = deletion.maybe_renamed_to.map(|node| self.key(node));
        }
        self.operations.push(Operation {
            node: deletion.declared_as,
            key_holder: deletion.key_holder,
            ..operation
        });
    }

    fn key(&self, node: NodeId) -> String {
        self.inputs.stack.nodes[node].key.clone()
    }

    /// The delete of a record, unless the resource is retained or another declaration lists it.
    fn removal(
        &self,
        record: &Arc<Record>,
        resource_type: &Arc<dyn ResourceType>,
        (at, step): (usize, &mut Step),
        successor: Option<NodeId>,
    ) -> Operation {
        let schema = resource_type.schema();
        let mut operation = Operation::new(&step.key, OperationKind::Delete, at, resource_type);
        operation.record = Some(record.clone());
        let id = schema.id(&record.id);
        let is_given_up = schema.has_own_id() && (successor.is_none() || step.old_id.is_some());
        if let Some(id) = id.as_ref().filter(|_| is_given_up && step.op != Op::Forget) {
            let lister = self.holdings.lister(id).filter(|node| !self.holdings.is_replaced(*node));
            if let Some(lister) = lister {
                (step.retained, operation.hands_over) = (true, true);
                step.notes.retain(|_| successor.is_some());
                if successor.is_none() {
                    step.reason = Some(Reason::PassedTo(self.key(lister)));
                    step.notes.extend(self.dropped_by_list(record, schema, id, lister));
                }
            }
            operation.takers.extend(lister.or(self.holdings.possible_lister(id)));
        }
        let description = self.inputs.describe(&**resource_type, record);
        if step.retained {
            operation.kind = OperationKind::Forget;
            return operation;
        }
        operation.claim = description.claim;
        operation.inside = self.inputs.places.holders_of(record);
        operation.unguards = description.guards.as_deref().map(ResourceId::path);
        operation.loses_data = (schema.holds_data || description.holds_data)
            && !(successor.is_some()
                && (description.declares_content || matches!(record.status, Status::Creating(_))));
        if schema.existence != Existence::Local {
            let name = Some(record.id.clone());
            operation.removes.extend(id.map(|id| Removal { id, name, kind: RemovalKind::Itself }));
        }
        let parts = self.inputs.recorded_parts(&**resource_type, record, None);
        // A successor that is created first holds its entries by then, like any other declaration.
        operation.node = successor.filter(|_| step.delete_first);
        self.remove_parts(&mut operation, record, parts, &Parts::default());
        operation
    }

    /// The warning for a child whose item in a list lacks inputs that it has now.
    fn dropped_by_list(
        &self,
        record: &Record,
        schema: &ResourceSchema,
        id: &ResourceId,
        lister: NodeId,
    ) -> Option<Note> {
        let item = self.holdings.listed_child(lister, id)?;
        let has = if record.preserved.is_empty() { &record.inputs } else { &record.preserved };
        let is_own = |name: &&String| {
            schema.signature.inputs.properties.get(*name).is_some_and(|it| !it.in_id)
        };
        // An item that has none of the child's inputs is of another shape.
        item.keys().find(is_own)?;
        let lost =
            has.keys().filter(is_own).filter(|name| !item.contains_key(name) && *name != "name");
        let lost: Vec<_> = lost.map(|name| format!("`{name}`")).collect();
        let (lister, names) = (self.key(lister), lost.join(", "));
        (!lost.is_empty()).then(|| {
            Note::Warning(format!(
                "its item in `{lister}` leaves out {names}, so the update takes that away"
            ))
        })
    }

    /// Sorts the parts that a resource gives up into those that are removed and those that
    /// another declaration holds.
    fn remove_parts(
        &self,
        operation: &mut Operation,
        record: &Record,
        before: Parts,
        after: &Parts,
    ) {
        let is_delete = operation.kind == OperationKind::Delete;
        let unmanaged: HashSet<_> = record.unmanaged_children.iter().map(String::as_str).collect();
        for (id, part) in before.known.into_iter().filter(|(id, _)| !after.known.contains_key(id)) {
            // What goes with its parent cannot be handed over.
            let holder = self
                .holdings
                .holder(&id, operation.node)
                .filter(|_| part.is_child || !self.holdings.is_in_replaced(&id));
            operation.hands_over |= holder.is_some();
            let has_record = self.inputs.records_by_id.contains_key(&id);
            if part.is_child && is_delete && has_record {
                // Its own record accounts for it.
            } else if !(part.is_child && is_delete) && (holder.is_some() || has_record) {
                operation.takers.extend(holder.filter(|_| !part.is_child));
                operation.spared.push(id);
            } else if is_delete || part.is_removed_if_omitted {
                let is_foreign = unmanaged.contains(id.as_str())
                    || (record.origin == Origin::Imported && !is_delete);
                let kind = match (part.is_child, is_foreign) {
                    (true, true) => RemovalKind::Unmanaged,
                    (true, false) => RemovalKind::Child,
                    (false, _) => RemovalKind::Entry,
                };
                operation.removes.push(Removal { id, name: part.name, kind });
            }
        }
    }

    /// The operations, each delete with all that is inside its resource.
    pub(super) fn finish(mut self, steps: &[Step]) -> Vec<Operation> {
        self.mark_held_claims();
        self.add_cleared();
        let containers = self.operations.iter().enumerate().filter(|(_, it)| {
            it.kind == OperationKind::Delete && it.resource_type.schema().is_container()
        });
        let containers: HashMap<_, _> =
            containers.filter_map(|(at, it)| Some((it.recorded_id()?, at))).collect();
        if containers.is_empty() {
            return self.operations;
        }
        for (id, name, kind, is_new) in self.inventory() {
            let record = self.inputs.records_by_id.get(&id);
            let mut holders =
                record.map(|it| self.inputs.places.holders_of(it)).unwrap_or_default();
            holders.retain(|it| id.ancestors().all(|above| above != it.as_str()));
            let all_above = id.ancestors().chain(holders.iter().map(ResourceId::as_str));
            for above in all_above.filter_map(|above| containers.get(above)) {
                let operation = &mut self.operations[*above];
                let step = &steps[operation.step];
                let is_replaced = step.op == Op::Replace;
                // With its new ID unknown, the executor checks this once it can, but by IDs alone.
                let may_keep_id = is_replaced && step.id.is_none() && holders.is_empty();
                let is_remade = is_replaced && step.old_id.is_none();
                let is_kept = matches!(kind, RemovalKind::Kept(_));
                if !(is_kept && (may_keep_id || (is_new && is_remade))) {
                    operation.removes.push(Removal {
                        id: id.clone(),
                        name: name.clone(),
                        kind: kind.clone(),
                    });
                }
            }
        }
        self.operations
    }

    /// Adds to each write that clears a scope the resources there that are to stay. Its siblings
    /// are records of other such writes, which it leaves.
    fn add_cleared(&mut self) {
        if self.operations.iter().all(|it| it.clears.is_none()) {
            return;
        }
        let mut staying = self.inventory();
        staying.retain(|(_, _, kind, _)| {
            matches!(kind, RemovalKind::Kept(_) | RemovalKind::Unmanaged)
        });
        for operation in &mut self.operations {
            let Some(scope) = &operation.clears else { continue };
            let own = operation.writes.clone().or_else(|| operation.recorded_id());
            let collection = own.as_ref().and_then(|id| id.ancestors().next());
            let is_cleared = |id: &ResourceId| {
                id.ancestors().any(|above| above == scope.as_str())
                    && id.ancestors().next() != collection
            };
            let cleared = staying.iter().filter(|(id, ..)| is_cleared(id)).cloned();
            let cleared: Vec<_> =
                cleared.map(|(id, name, kind, _)| Removal { id, name, kind }).collect();
            operation.removes.extend(cleared);
        }
    }

    /// Marks each create whose claim is held by a resource that is retained, or that `--target`
    /// leaves alone.
    fn mark_held_claims(&mut self) {
        let forgotten =
            self.operations.iter().filter(|it| it.kind == OperationKind::Forget && !it.hands_over);
        let mut staying: Vec<_> = forgotten.filter_map(|it| it.record.as_ref()).collect();
        if !self.inputs.targets.is_empty() {
            let touched = self.operations.iter().filter_map(|it| it.record.as_ref());
            let touched: HashSet<_> = touched.map(|record| record.instance).collect();
            staying.extend(
                self.inputs.state.records.values().filter(|it| !touched.contains(&it.instance)),
            );
        }
        let claim = |record: &Arc<Record>| {
            let claim = self.inputs.describe(&*self.inputs.type_of(record).ok()?, record).claim?;
            Some((claim, (record.key.clone(), self.inputs.environment.id_of(record))))
        };
        let holders: HashMap<_, _> = staying.into_iter().filter_map(claim).collect();
        for create in
            self.operations.iter_mut().filter(|it| it.kind == OperationKind::Create && it.certain)
        {
            let holder = create.claim.as_ref().and_then(|claim| holders.get(claim));
            let holder = holder.filter(|(_, id)| *id != create.writes);
            create.obstacles.extend(holder.map(|(key, _)| Obstacle::ClaimHeldBy(key.clone())));
        }
    }

    /// Every resource that exists or is to be created, with what its removal would amount to, and
    /// whether it is one that is created.
    fn inventory(&self) -> Vec<(ResourceId, Option<String>, RemovalKind, bool)> {
        let dropping = self.operations.iter().filter(|it| it.drops_record());
        let dropped: HashMap<_, _> =
            dropping.filter_map(|it| Some((it.record.as_ref()?.instance, it))).collect();
        let recorded = self.holdings.records().filter_map(|(key, record)| {
            let kind = match dropped.get(&record.instance) {
                Some(it)
                    if it.kind == OperationKind::Forget
                        && self.inputs.stack.lets_go_of(&it.key) =>
                {
                    RemovalKind::Kept(it.key.clone())
                }
                Some(it) if it.kind == OperationKind::Forget && it.takers.is_empty() => {
                    RemovalKind::Unmanaged
                }
                Some(it) => RemovalKind::Managed(it.key.clone()),
                None => RemovalKind::Kept(key.to_owned()),
            };
            Some((self.inputs.environment.id_of(record)?, Some(record.id.clone()), kind, false))
        });
        let created = self.operations.iter().filter(|it| it.kind == OperationKind::Create);
        let created = created.filter_map(|it| {
            Some((it.writes.clone()?, None, RemovalKind::Kept(it.key.clone()), true))
        });
        recorded.chain(self.entries()).chain(created).collect()
    }

    /// What is kept inside another resource, and goes with that whoever holds it.
    fn entries(&self) -> impl Iterator<Item = (ResourceId, Option<String>, RemovalKind, bool)> {
        let entries = self.holdings.records().filter_map(|(_, record)| {
            let resource_type = self.inputs.type_of(record).ok()?;
            let is_shared = resource_type.schema().existence == Existence::Shared;
            is_shared.then(|| self.inputs.recorded_parts(&*resource_type, record, None).known)
        });
        entries.flatten().map(|(id, part)| (id, part.name, RemovalKind::Entry, false))
    }
}

/// Fills in what each step says of its operations.
pub(crate) fn summarize(operations: &[Operation], steps: &mut [Step]) {
    let sorted = |names: &mut dyn Iterator<Item = String>| {
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    };
    for operation in operations.iter().filter(|it| it.loses_data || !it.removes.is_empty()) {
        let step = &mut steps[operation.step];
        let is_hidden = step.changes.iter().any(|change| change.hidden);
        let name = |removal: &Removal| {
            let is_declared = matches!(removal.kind, RemovalKind::Child | RemovalKind::Entry);
            let name = removal.name.clone().filter(|_| !(is_declared && is_hidden));
            name.unwrap_or_else(|| "[hidden]".to_owned())
        };
        let mut keys = operation.removes.iter().filter_map(|removal| match &removal.kind {
            RemovalKind::Managed(key) | RemovalKind::Kept(key) => Some(key.clone()),
            _ => None,
        });
        step.loses_data = operation.loses_data;
        step.takes = sorted(&mut keys);
        step.takes.dedup();
        step.unmanaged =
            sorted(&mut operation.removed(|it| *it == RemovalKind::Unmanaged).map(name));
        if operation.is_write() {
            step.removes = sorted(&mut operation.removed(|it| *it == RemovalKind::Child).map(name));
            step.removes_entries =
                sorted(&mut operation.removed(|it| *it == RemovalKind::Entry).map(name));
        }
    }
}
