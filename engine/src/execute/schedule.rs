//! The order of a plan's work, as a graph of tasks.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use crate::graph::Graph;
use crate::graph::Strength::{self, Firm, Required, Slight, Strong, Weak};
use crate::id;
use crate::plan::decide::Decision;
use crate::plan::{Step, Work};
use crate::provider::ResourceType;
use crate::schema::Existence;
use crate::stack::NodeId;
use crate::state::Record;

pub(super) enum Task<'a> {
    /// Gives a node its value; for a resource, by carrying out its step.
    Node(NodeId),
    Delete(Doomed<'a>),
    /// Stands for a group, so that many can wait for many.
    Join,
}

/// A record that a task of its own deletes.
#[derive(Clone, Copy)]
pub(super) struct Doomed<'a> {
    pub(super) record: &'a Arc<Record>,
    pub(super) resource_type: &'a dyn ResourceType,
    pub(super) step: &'a Step,
    /// The declaration that replaces it.
    pub(super) successor: Option<NodeId>,
}

impl Doomed<'_> {
    fn goes_first(&self) -> bool {
        self.successor.is_some() && self.step.delete_first
    }
}

/// A node's task has the node's number.
pub(super) struct Schedule<'a> {
    pub(super) tasks: Vec<Task<'a>>,
    pub(super) graph: Graph,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(work: &'a Work, key_of: impl Fn(NodeId) -> &'a str) -> Self {
        let tasks = (0..work.decisions.len()).map(Task::Node).collect();
        let mut schedule = Self { tasks, graph: work.dag.graph.clone() };
        let decisions: Vec<_> = (work.decisions.iter().enumerate())
            .filter_map(|(node, it)| Some((node, &**it.as_ref()?)))
            .collect();
        for (node, decision) in &decisions {
            schedule.wait(*node, decision.cause, Firm);
        }
        let replaced = decisions.iter().filter_map(|(node, decision)| {
            // One that deletes first, and only perhaps, waits to know; it then deletes in its own task.
            let step =
                decision.replacement().filter(|step| !(step.conditional && step.delete_first))?;
            let (record, resource_type) = (decision.record.as_ref()?, &*decision.resource_type);
            Some(Doomed { record, resource_type, step, successor: Some(*node) })
        });
        let deleted = work.deletions.iter().map(|deletion| Doomed {
            record: &deletion.record,
            resource_type: &*deletion.resource_type,
            step: &deletion.step,
            successor: None,
        });
        let doomed: Vec<_> =
            replaced.chain(deleted).map(|it| (schedule.add(Task::Delete(it)), it)).collect();
        if !doomed.is_empty() {
            let node_of_key = decisions.iter().map(|(node, _)| (key_of(*node), *node)).collect();
            schedule.order_halves(work, &doomed, &node_of_key);
            schedule.order_deletes(&doomed, &decisions);
            schedule.order_claims(&doomed, &decisions);
        }
        schedule.graph.untangle();
        schedule
    }

    fn add(&mut self, task: Task<'a>) -> usize {
        self.tasks.push(task);
        self.graph.add_node()
    }

    fn wait(&mut self, task: usize, needs: impl IntoIterator<Item = usize>, strength: Strength) {
        needs
            .into_iter()
            .filter(|need| *need != task)
            .for_each(|need| self.graph.add_edge(task, need, strength));
    }

    /// Orders the two halves of each replacement. Nothing is deleted first until all that its
    /// replacement needs is in place, so that a failure there costs nothing.
    fn order_halves(
        &mut self,
        work: &Work,
        doomed: &[(usize, Doomed<'a>)],
        node_of_key: &HashMap<&str, NodeId>,
    ) {
        let first = doomed.iter().filter(|(_, it)| it.goes_first());
        let gates: HashMap<NodeId, usize> =
            first.filter_map(|(_, it)| Some((it.successor?, self.add(Task::Join)))).collect();
        for (task, doomed) in doomed {
            match doomed.successor {
                Some(node) if doomed.goes_first() => {
                    self.wait(node, [*task], Required);
                    let Some(gate) = gates.get(&node).copied() else { continue };
                    self.wait(*task, [gate], Required);
                    let cause = work.decisions[node].as_ref().and_then(|decision| decision.cause);
                    match cause.and_then(|cause| gates.get(&cause)) {
                        Some(gate_of_cause) => self.wait(gate, [*gate_of_cause], Weak),
                        None => self.wait(gate, work.dag.graph.needs(node), Weak),
                    }
                }
                // This gives way only where a parent that is deleted first takes the old half.
                Some(node) => self.wait(*task, [node], Strong),
                None if doomed.record.retired => {
                    self.wait(*task, node_of_key.get(doomed.record.key.as_str()).copied(), Weak);
                }
                None => {}
            }
        }
    }

    /// A delete waits for those of its children and dependents, and for what stops depending on it.
    fn order_deletes(
        &mut self,
        doomed: &[(usize, Doomed<'a>)],
        decisions: &[(NodeId, &'a Decision)],
    ) {
        let mut by_key: HashMap<&str, Vec<(usize, Doomed<'a>)>> = HashMap::new();
        doomed.iter().for_each(|entry| by_key.entry(&entry.1.record.key).or_default().push(*entry));
        let with_key = |key: &String| by_key.get(key.as_str()).into_iter().flatten();
        let containers = doomed
            .iter()
            .filter(|(_, it)| it.resource_type.schema().existence == Existence::Created);
        let mut by_id: HashMap<_, _> =
            containers.map(|(task, it)| (id::fold(&it.record.id), *task)).collect();
        for (node, decision) in decisions.iter().filter(|(_, it)| it.replacement().is_some()) {
            by_id.extend(
                decision
                    .record
                    .iter()
                    .map(|it| (id::fold(&it.id), *node))
                    .filter(|(id, _)| !by_id.contains_key(id))
                    .collect::<Vec<_>>(),
            );
        }
        let container_of = |record: &Record| {
            id::ancestors(&id::fold(&record.id)).find_map(|id| by_id.get(id)).copied()
        };

        for (task, doomed) in doomed {
            let record = doomed.record;
            let taker =
                record.deleted_with.iter().flat_map(with_key).find(|(_, it)| !it.step.retained);
            if let Some((taker, _)) = taker {
                self.wait(*task, [*taker], Firm);
                continue;
            }
            if let Some(container) = container_of(record) {
                let is_own_task = matches!(self.tasks[container], Task::Delete(_));
                self.wait(container, [*task], if is_own_task { Required } else { Weak });
            }
            for (need, needed) in record.dependencies.iter().flat_map(with_key) {
                // An old half that goes last usually waits for what replaces its dependency.
                let goes_last = doomed.successor.is_some() && !doomed.goes_first();
                self.wait(
                    *need,
                    [*task],
                    if goes_last && needed.goes_first() { Slight } else { Firm },
                );
            }
        }
        for (node, decision) in decisions.iter().filter(|(_, it)| it.writes()) {
            let needs = decision.record.iter().flat_map(|record| &record.dependencies);
            for (need, _) in needs.flat_map(with_key).filter(|(_, it)| !it.goes_first()) {
                self.wait(*need, [*node], Weak);
            }
        }
    }

    /// A create waits for the deletion of whatever holds what it will hold.
    fn order_claims(
        &mut self,
        doomed: &[(usize, Doomed<'a>)],
        decisions: &[(NodeId, &'a Decision)],
    ) {
        let mut joins: HashMap<Claim<'a>, usize> = HashMap::new();
        for (task, doomed) in
            doomed.iter().filter(|(_, it)| it.successor.is_none() || it.goes_first())
        {
            let Record { id, inputs, token, .. } = &**doomed.record;
            let named = doomed.resource_type.exclusive_claim(id, inputs).map(Claim::Named);
            let is_local = doomed.resource_type.schema().existence == Existence::Local;
            let any = (doomed.successor.is_none() && !is_local).then_some(Claim::AnyIdOf(token));
            for claim in named.into_iter().chain(any).chain([Claim::Id(id::fold(id))]) {
                let join = *joins.entry(claim).or_insert_with(|| self.add(Task::Join));
                self.wait(join, [*task], Required);
            }
        }
        for (node, decision) in decisions.iter().filter(|(_, it)| it.is_made_anew()) {
            let resource_type = &decision.resource_type;
            let claims = match decision.desired.id() {
                Some(id) => {
                    let named = resource_type.exclusive_claim(id, &decision.desired.inputs);
                    [Some(Claim::Id(id::fold(id))), named.map(Claim::Named)]
                }
                None => [Some(Claim::AnyIdOf(&resource_type.schema().token)), None],
            };
            self.wait(
                *node,
                claims.iter().flatten().filter_map(|claim| joins.get(claim).copied()),
                Strong,
            );
        }
    }

    /// For each task, how long the longest chain of work is that starts with it.
    pub(super) fn remaining(&self, work: &Work) -> Vec<Duration> {
        let own = |task: &Task<'_>| {
            let resource_type = match task {
                Task::Node(node) => work.decisions[*node]
                    .as_ref()
                    .filter(|it| it.writes())
                    .map(|it| &*it.resource_type),
                Task::Delete(doomed) => Some(doomed.resource_type),
                Task::Join => None,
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

#[derive(PartialEq, Eq, Hash)]
enum Claim<'a> {
    Id(String),
    Named(String),
    /// An ID that is not known yet may turn out to be that of any resource of its type.
    AnyIdOf(&'a str),
}
