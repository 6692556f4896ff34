//! The order of a plan's operations, as a graph of tasks.

use std::collections::HashMap;
use std::time::Duration;

use super::{Op, Operation, OperationKind, Planned};
use crate::graph::{Edge, Graph};
use crate::id::{IdFormat, ResourceId};
use crate::schema::Existence;
use crate::stack::NodeId;
use crate::state::Record;
use crate::value::Map;

pub(crate) enum Task<'a> {
    /// Gives a node its value; for a resource, by carrying out its write.
    Node(NodeId),
    /// Deletes or forgets a record.
    Remove(&'a Operation),
    /// Makes sure that a replacement can be created, before anything is deleted for it.
    Gate(NodeId),
    /// Stands for a group, so that many can wait for many.
    Join,
}

/// A node's task has the node's number.
pub(crate) struct Schedule<'a> {
    pub(crate) tasks: Vec<Task<'a>>,
    pub(crate) graph: Graph,
    planned: &'a Planned,
}

/// A [`Task::Remove`].
#[derive(Clone, Copy)]
struct PlannedDelete<'a> {
    task: usize,
    operation: &'a Operation,
    record: &'a Record,
    /// The declaration that replaces it.
    successor: Option<NodeId>,
    goes_first: bool,
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(planned: &'a Planned, key_of: impl Fn(NodeId) -> &'a str) -> Self {
        let work = &planned.work;
        let tasks = (0..work.decisions.len()).map(Task::Node).collect();
        let mut schedule = Self { tasks, graph: work.dag.graph.clone(), planned };
        for (node, decision) in work.declared() {
            schedule.wait(node, decision.cause, Edge::Cause);
        }
        for (node, write) in schedule.writes() {
            schedule.wait(node, write.takers.iter().copied(), Edge::Caution);
        }
        let deletes = schedule.add_deletes();
        if !deletes.is_empty() {
            schedule.order_halves(&deletes);
            schedule.order_leftovers(&deletes, key_of);
            schedule.order_deletes(&deletes);
            schedule.order_claims(&deletes);
            schedule.order_guards(&deletes);
        }
        schedule.graph.break_cycles();
        schedule
    }

    fn add(&mut self, task: Task<'a>) -> usize {
        self.tasks.push(task);
        self.graph.add_node()
    }

    fn wait(&mut self, task: usize, needs: impl IntoIterator<Item = usize>, reason: Edge) {
        let needs = needs.into_iter().filter(|need| *need != task);
        needs.for_each(|need| self.graph.add_edge(task, need, reason));
    }

    fn writes(&self) -> impl Iterator<Item = (NodeId, &'a Operation)> + use<'a> {
        let writes = self.planned.operations.iter().filter(|it| it.is_write());
        writes.filter_map(|operation| Some((operation.node?, operation)))
    }

    fn add_deletes(&mut self) -> Vec<PlannedDelete<'a>> {
        let Planned { plan, operations, .. } = self.planned;
        let mut deletes = Vec::new();
        for operation in operations.iter().filter(|it| it.drops_record()) {
            let step = &plan.steps[operation.step];
            let successor = operation.node.filter(|_| step.op == Op::Replace);
            let goes_first = successor.is_some() && step.delete_first;
            // A delete that goes first, and only perhaps, is made by its successor's own task.
            let Some(record) =
                operation.record.as_ref().filter(|_| operation.certain || !goes_first)
            else {
                continue;
            };
            let task = self.add(Task::Remove(operation));
            self.wait(task, operation.takers.iter().copied(), Edge::Caution);
            deletes.push(PlannedDelete { task, operation, record, successor, goes_first });
        }
        deletes
    }

    /// Orders the two halves of each replacement. Nothing is deleted first until all that its
    /// replacement needs is in place, so that a failure there costs nothing.
    fn order_halves(&mut self, deletes: &[PlannedDelete<'a>]) {
        let work = &self.planned.work;
        let first = deletes.iter().filter(|it| it.goes_first).filter_map(|it| it.successor);
        let gates: HashMap<_, _> = first.map(|node| (node, self.add(Task::Gate(node)))).collect();
        for delete in deletes {
            let Some(node) = delete.successor else { continue };
            let Some(gate) = gates.get(&node).copied() else {
                // This gives way only where a parent that is deleted first takes the old half.
                self.wait(delete.task, [node], Edge::CreateFirst);
                continue;
            };
            self.wait(node, [delete.task], Edge::Required);
            self.wait(delete.task, [gate], Edge::Required);
            let cause = work.decisions[node].as_ref().and_then(|decision| decision.cause);
            match cause.and_then(|cause| gates.get(&cause)) {
                Some(gate_of_cause) => self.wait(gate, [*gate_of_cause], Edge::Caution),
                None => self.wait(gate, work.dag.graph.needs(node), Edge::Caution),
            }
        }
    }

    /// The old half of an earlier replacement stays until its successor exists. If nothing links
    /// the two any more, any new resource of its type may be that successor.
    fn order_leftovers(
        &mut self,
        deletes: &[PlannedDelete<'a>],
        key_of: impl Fn(NodeId) -> &'a str,
    ) {
        let leftovers: Vec<_> =
            deletes.iter().filter(|it| it.successor.is_none() && it.record.retired).collect();
        if leftovers.is_empty() {
            return;
        }
        let mut successors = HashMap::<&str, Vec<NodeId>>::new();
        for (node, decision) in self.planned.work.declared() {
            let former = decision.record.as_ref().map(|record| record.key.as_str());
            former
                .into_iter()
                .chain([key_of(node)])
                .for_each(|key| successors.entry(key).or_default().push(node));
        }
        let mut creates = HashMap::new();
        for (node, create) in self.writes().filter(|(_, it)| it.kind == OperationKind::Create) {
            let join = *creates.entry(create.token()).or_insert_with(|| self.add(Task::Join));
            self.wait(join, [node], Edge::Required);
        }
        for PlannedDelete { task, operation, record, .. } in leftovers {
            match successors.get(record.key.as_str()) {
                Some(nodes) => self.wait(*task, nodes.iter().copied(), Edge::CreateFirst),
                None => self.wait(*task, creates.get(operation.token()).copied(), Edge::Caution),
            }
        }
    }

    /// A delete waits for those of its children and dependents, and for what stops depending on it.
    fn order_deletes(&mut self, deletes: &[PlannedDelete<'a>]) {
        let mut by_key: HashMap<&str, Vec<PlannedDelete<'a>>> = HashMap::new();
        deletes.iter().for_each(|it| by_key.entry(&it.record.key).or_default().push(*it));
        let with_key = |key: &String| by_key.get(key.as_str()).into_iter().flatten();
        let containers = self.containers(deletes);
        let mut dependents = Vec::new();

        for delete in deletes {
            let PlannedDelete { task, operation, record, .. } = *delete;
            let mut takers = record.deleted_with.iter().flat_map(with_key);
            if let Some(taker) = takers.find(|it| it.operation.kind == OperationKind::Delete) {
                self.wait(task, [taker.task], Edge::Dependency);
                continue;
            }
            let id = operation.recorded_id();
            let holders = operation.inside.iter().map(ResourceId::as_str);
            let mut above = holders.chain(id.iter().flat_map(ResourceId::ancestors));
            let container = above.find_map(|it| containers.get(it));
            if let Some(&container) = container {
                let is_own_task = matches!(self.tasks[container], Task::Remove(_));
                // What hands something over waits for the taker, and that for the container.
                let reason = if is_own_task { Edge::Required } else { Edge::Caution };
                self.wait(
                    container,
                    (is_own_task || !operation.hands_over).then_some(task),
                    reason,
                );
            }
            let goes_last = delete.successor.is_some() && !delete.goes_first;
            dependents.push((
                task,
                &record.dependencies,
                if goes_last { Dependent::OldHalf } else { Dependent::Deleted },
            ));
        }
        for (node, decision) in self.planned.work.declared().filter(|(_, it)| it.writes()) {
            dependents.extend(
                decision.record.iter().map(|it| (node, &it.dependencies, Dependent::Written)),
            );
        }
        // A list that records share is one more dependent, which waits for all of those records.
        let mut joins = HashMap::new();
        while let Some((task, names, kind)) = dependents.pop() {
            for (name, list) in names
                .iter()
                .filter_map(|it| self.planned.work.state.dependency_lists.get_key_value(it))
            {
                let join = *joins.entry((name, kind)).or_insert_with(|| {
                    let join = self.add(Task::Join);
                    dependents.push((join, list, kind));
                    join
                });
                self.wait(join, [task], Edge::Dependency);
            }
            for needed in names.iter().flat_map(with_key) {
                let reason = match (kind, needed.goes_first) {
                    // An old half that goes last usually waits for what replaces its dependency.
                    (Dependent::OldHalf, true) => Edge::OldHalfDependency,
                    (Dependent::OldHalf | Dependent::Deleted, _) => Edge::Dependency,
                    (Dependent::Written, true) => continue,
                    (Dependent::Written, false) => Edge::Caution,
                };
                self.wait(needed.task, [task], reason);
            }
        }
    }

    /// The task that deletes each resource which may have others under it.
    fn containers(&self, deletes: &[PlannedDelete<'a>]) -> HashMap<ResourceId, usize> {
        let removals = self.planned.operations.iter().filter(|it| it.drops_record());
        let by_successor = removals.filter_map(|operation| Some((operation, operation.node?)));
        let by_own_task = deletes.iter().map(|delete| (delete.operation, delete.task));
        let all = by_successor
            .chain(by_own_task)
            .filter(|(it, _)| it.resource_type.schema().is_container());
        all.filter_map(|(operation, task)| Some((operation.recorded_id()?, task))).collect()
    }

    /// A write waits for the deletion of whatever holds what it will hold.
    fn order_claims(&mut self, deletes: &[PlannedDelete<'a>]) {
        let mut joins: HashMap<Claim<'a>, usize> = HashMap::new();
        for delete in deletes.iter().filter(|it| it.successor.is_none() || it.goes_first) {
            let PlannedDelete { operation, record, successor, .. } = *delete;
            let schema = operation.resource_type.schema();
            let is_foreseeable = schema.plans_itself
                || (schema.existence != Existence::Local && schema.id_format != IdFormat::Opaque);
            let any = successor.is_none() && !record.retired && is_foreseeable;
            let claims = [
                operation.claim.as_deref().map(Claim::Named),
                operation.recorded_id().filter(|_| operation.takers.is_empty()).map(Claim::Id),
                any.then_some(Claim::AnyIdOf(operation.token(), None)),
                any.then(|| {
                    Claim::AnyIdOf(operation.token(), telling_name(operation, &record.inputs))
                }),
            ];
            for claim in claims.into_iter().flatten() {
                let join = *joins.entry(claim).or_insert_with(|| self.add(Task::Join));
                self.wait(join, [delete.task], Edge::Required);
            }
        }
        for (node, write) in self.writes() {
            let id = (write.kind == OperationKind::Create).then(|| {
                write.writes.clone().map_or_else(
                    || Claim::AnyIdOf(write.token(), telling_name(write, &write.inputs)),
                    Claim::Id,
                )
            });
            let claims = id.into_iter().chain(write.claim.as_deref().map(Claim::Named));
            self.wait(node, claims.filter_map(|claim| joins.get(&claim).copied()), Edge::Claim);
        }
    }

    /// A guard that is deleted for good goes before anything in its scope is changed.
    fn order_guards(&mut self, deletes: &[PlannedDelete<'a>]) {
        let mut guards = HashMap::<&str, Vec<usize>>::new();
        for delete in deletes.iter().filter(|it| it.successor.is_none()) {
            delete
                .operation
                .unguards
                .iter()
                .for_each(|scope| guards.entry(scope.as_str()).or_default().push(delete.task));
        }
        if guards.is_empty() {
            return;
        }
        let guarded = deletes.iter().filter(|it| it.operation.unguards.is_none());
        let guarded = guarded.map(|it| (it.task, it.operation.recorded_id()));
        for (task, id) in guarded.chain(self.writes().map(|(node, it)| (node, it.writes.clone()))) {
            let above =
                id.iter().flat_map(ResourceId::and_ancestors).filter_map(|scope| guards.get(scope));
            self.wait(task, above.flatten().copied(), Edge::Claim);
        }
    }

    /// For each task, whether it can wait until every node has its value. A guard is lifted
    /// before that, since it may stand in the way of other stacks.
    pub(crate) fn last_deletes(&self) -> Vec<bool> {
        let is_early = |task: &usize| match self.tasks[*task] {
            Task::Node(_) => true,
            Task::Remove(operation) => operation.unguards.is_some(),
            Task::Gate(_) | Task::Join => false,
        };
        let mut is_last = vec![true; self.tasks.len()];
        self.graph
            .closure((0..self.tasks.len()).filter(is_early))
            .into_iter()
            .for_each(|task| is_last[task] = false);
        is_last
    }

    /// For each task, how long the longest chain of work is that starts with it.
    pub(crate) fn remaining(&self) -> Vec<Duration> {
        let own = |task: &Task<'_>| {
            let resource_type = match task {
                Task::Node(node) => {
                    let decision = self.planned.work.decisions[*node].as_ref();
                    decision.filter(|it| it.writes()).map(|it| &it.resource_type)
                }
                Task::Remove(operation) => Some(&operation.resource_type),
                Task::Gate(_) | Task::Join => None,
            };
            resource_type.map_or(Duration::ZERO, |it| {
                it.schema().typical_duration.max(Duration::from_secs(1))
            })
        };
        let mut remaining = vec![Duration::ZERO; self.tasks.len()];
        for task in self.graph.order().into_iter().rev() {
            let after = self.graph.dependents(task).map(|next| remaining[next]).max();
            remaining[task] = after.unwrap_or_default().saturating_add(own(&self.tasks[task]));
        }
        remaining
    }
}

/// What happens to a record that depends on one which is deleted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Dependent {
    Deleted,
    /// It is deleted once its replacement exists.
    OldHalf,
    Written,
}

#[derive(PartialEq, Eq, Hash)]
enum Claim<'a> {
    Id(ResourceId),
    Named(&'a str),
    /// An ID that is not known yet may turn out to be that of any resource of its type, or of any
    /// with this name.
    AnyIdOf(&'a str, Option<String>),
}

/// Where the provider chooses the ID, two names that differ give two IDs.
fn telling_name(operation: &Operation, inputs: &Map) -> Option<String> {
    inputs["name"]
        .as_str()
        .filter(|_| operation.resource_type.schema().plans_itself)
        .map(str::to_lowercase)
}
