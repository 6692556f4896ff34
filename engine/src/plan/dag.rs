//! The order of a stack's nodes.

use crate::graph::{Edge, Graph};
use crate::stack::{NodeId, Stack};

/// The stack's graph, with the edges that IDs imply.
#[derive(Default)]
pub(crate) struct Dag {
    pub(crate) graph: Graph,
    pub(crate) order: Vec<NodeId>,
}

impl Dag {
    /// The graph, and the loops in it.
    pub(super) fn new(
        stack: &Stack,
        implied: &[(NodeId, NodeId, Edge)],
    ) -> (Self, Vec<Vec<NodeId>>) {
        let mut graph = Graph::with_nodes(stack.nodes.len());
        for (node, found) in stack.nodes.iter().enumerate() {
            found
                .references
                .iter()
                .for_each(|(need, _)| graph.add_edge(node, *need, Edge::Required));
        }
        implied.iter().for_each(|(node, need, reason)| graph.add_edge(*node, *need, *reason));
        let mut dag = Self { order: graph.order(), graph };
        if dag.respects(&dag.graph) {
            return (dag, Vec::new());
        }
        let loops = dag.graph.break_cycles();
        dag.order = dag.graph.order();
        (dag, loops)
    }

    /// Whether this order puts each node after all that it needs in `graph`.
    pub(super) fn respects(&self, graph: &Graph) -> bool {
        let mut done = vec![false; self.order.len()];
        self.order.iter().all(|node| {
            let is_ready = graph.needs(*node).all(|need| done[need]);
            done[*node] = true;
            is_ready
        })
    }
}
