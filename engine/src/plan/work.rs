//! What a plan holds beyond its views: the decisions that the executor follows.

use std::collections::HashSet;
use std::sync::Arc;

use super::dag::Dag;
use super::decision::Decision;
use super::needs::Needs;
use super::{Operation, PlanOptions, Planned};
use crate::stack::{Declaration, NodeId, Stack};
use crate::state::{Origin, Record, State};
use crate::value::{Map, Value};

/// The plan by node and by record, as the executor follows it.
pub(crate) struct Work {
    /// What it was planned against, with the present settings of explicit providers.
    pub(crate) state: State,
    pub(crate) seed: String,
    pub(crate) options: PlanOptions,
    pub(crate) dag: Dag,
    pub(crate) values: Vec<Value>,
    pub(crate) decisions: Vec<Option<Box<Decision>>>,

    /// The nodes whose reads were made while planning.
    pub(crate) answered: HashSet<NodeId>,
    pub(crate) outputs: Map,
    pub(crate) needs: Needs,
    /// A write is refused if it turns out to be a high risk.
    pub(crate) denies_risk: bool,
}

impl Work {
    /// Each decision, with its node.
    pub(crate) fn declared(&self) -> impl Iterator<Item = (NodeId, &Decision)> + Clone {
        self.decisions.iter().enumerate().filter_map(|(node, it)| Some((node, &**it.as_ref()?)))
    }

    /// For each node, whether `test` holds for a resource that it needs.
    pub(crate) fn needing(&self, test: impl Fn(&Decision) -> bool) -> Vec<bool> {
        let mut needing = vec![false; self.values.len()];
        for node in &self.dag.order {
            needing[*node] = self
                .dag
                .graph
                .needs(*node)
                .any(|need| self.decisions[need].as_deref().map_or(needing[need], &test));
        }
        needing
    }

    /// `record`, under a declaration's names and options.
    pub(crate) fn declared_record(
        &self,
        record: Record,
        stack: &Stack,
        node: NodeId,
        declaration: &Declaration,
    ) -> Record {
        let key_of = |node: &NodeId| stack.nodes[*node].key.clone();
        let options = &declaration.options;
        let dependencies = self.needs.of(node, stack);
        Record {
            key: key_of(&node),
            name: declaration.name.clone(),
            token: declaration.resource_type.schema().token.clone(),
            provider: options.provider.as_ref().map(key_of),
            retired: false,
            origin: Origin::Declared,
            dependencies,
            protect: options.protect == Some(true),
            retain_on_delete: options.retain_on_delete,
            deleted_with: options.deleted_with.as_ref().map(key_of),
            delete_timeout: options.timeouts.delete,
            ..record
        }
    }
}

impl Planned {
    /// Each resource's key, with the keys of those that it needs.
    pub fn dependencies(&self, stack: &Stack) -> Vec<(String, Vec<String>)> {
        let key = |node: &NodeId| stack.nodes[*node].key.clone();
        let work = &self.work;
        let declared = work.dag.order.iter().filter(|node| work.decisions[**node].is_some());
        let planned = State { dependency_lists: work.needs.lists(stack), ..State::default() };
        let declared =
            declared.map(|node| (key(node), planned.keys_in(&work.needs.of(*node, stack))));
        let deleted = self
            .deleted()
            .map(|(_, record)| (record.key.clone(), work.state.keys_in(&record.dependencies)));
        declared.chain(deleted).collect()
    }

    /// The operations and the records of its delete steps.
    pub(crate) fn deleted(&self) -> impl Iterator<Item = (&Operation, &Arc<Record>)> {
        let deletes = self.operations.iter().filter(|it| self.plan.steps[it.step].op.ends_record());
        deletes.filter_map(|operation| Some((operation, operation.record.as_ref()?)))
    }

    /// Whether any value of the stack is secret, in resources that do not change too.
    pub(crate) fn has_secrets(&self) -> bool {
        let work = &self.work;
        let inputs = work
            .decisions
            .iter()
            .flatten()
            .flat_map(|it| it.desired.inputs.values().chain([&it.trigger]));
        let settings = work.state.providers.values().flat_map(Map::values);
        work.values.iter().chain(inputs).chain(settings).any(Value::has_secret)
    }

    /// The ID of each declared resource, where that is known, whether or not it changes.
    pub fn declared_ids(&self) -> impl Iterator<Item = &str> {
        self.work.decisions.iter().flatten().filter_map(|decision| decision.desired.id())
    }
}
