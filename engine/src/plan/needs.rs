//! Which resources each resource needs, as records say it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::Decision;
use super::dag::Dag;
use crate::stack::{NodeId, Stack};

/// A variable or a call that needs more resources than this gets a list of its own in state.
/// Otherwise N resources that use it would each repeat its N needs.
const MOST_REPEATED: usize = 32;

pub(crate) struct Needs {
    /// By node: resources, and nodes that have a list.
    by_node: Vec<Arc<[NodeId]>>,
    list_names: HashMap<NodeId, String>,
}

impl Needs {
    pub(super) fn new(dag: &Dag, decisions: &[Option<Box<Decision>>], stack: &Stack) -> Self {
        let mut needs =
            Self { by_node: vec![Arc::default(); dag.order.len()], list_names: HashMap::new() };
        for node in &dag.order {
            let mut all = BTreeSet::new();
            for need in dag.graph.needs(*node) {
                match decisions[need].is_some() || needs.list_names.contains_key(&need) {
                    true => _ = all.insert(need),
                    false => all.extend(needs.by_node[need].iter()),
                }
            }
            let is_shared = decisions[*node].is_none()
                && all.len() > MOST_REPEATED
                && dag.graph.dependents(*node).next().is_some();
            needs.by_node[*node] = all.into_iter().collect();
            if is_shared {
                // Named by its content, so that a record which is not rewritten keeps its meaning.
                let hash = Sha256::digest(needs.of(*node, stack).join("\n"));
                needs.list_names.insert(*node, format!("${{{}}}", hex::encode(&hash[..8])));
            }
        }
        needs
    }

    /// See [`crate::state::Record::dependencies`].
    pub(crate) fn of(&self, node: NodeId, stack: &Stack) -> Vec<String> {
        let name =
            |need: &NodeId| self.list_names.get(need).unwrap_or(&stack.nodes[*need].key).clone();
        let mut names: Vec<_> =
            self.by_node.get(node).into_iter().flat_map(|it| it.iter()).map(name).collect();
        names.sort();
        names
    }

    /// See [`crate::state::State::dependency_lists`].
    pub(crate) fn lists(&self, stack: &Stack) -> BTreeMap<String, Vec<String>> {
        self.list_names.iter().map(|(node, name)| (name.clone(), self.of(*node, stack))).collect()
    }
}
