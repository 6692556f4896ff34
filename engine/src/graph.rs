//! A dependency graph in which some edges are only preferences.

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeRef};
use petgraph::{Direction, visit::Walker};

/// How much an edge matters. Where edges form a loop, the weakest give way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Strength {
    Slight,
    Weak,
    Firm,
    Strong,
    Required,
}

/// Nodes are numbered from 0, and an edge leads from a node to one that it waits for.
#[derive(Clone, Default)]
pub(crate) struct Graph(DiGraph<(), Strength>);

impl Graph {
    pub(crate) fn with_nodes(count: usize) -> Self {
        let mut graph = Self::default();
        (0..count).for_each(|_| _ = graph.add_node());
        graph
    }

    pub(crate) fn add_node(&mut self) -> usize {
        self.0.add_node(()).index()
    }

    /// Makes `node` wait for `need`.
    pub(crate) fn add_edge(&mut self, node: usize, need: usize, strength: Strength) {
        self.0.add_edge(NodeIndex::new(node), NodeIndex::new(need), strength);
    }

    pub(crate) fn needs(&self, node: usize) -> impl Iterator<Item = usize> {
        self.0.neighbors(NodeIndex::new(node)).map(NodeIndex::index)
    }

    pub(crate) fn dependents(&self, node: usize) -> impl Iterator<Item = usize> {
        self.0.neighbors_directed(NodeIndex::new(node), Direction::Incoming).map(NodeIndex::index)
    }

    /// Every node, each after what it needs and otherwise by number.
    pub(crate) fn order(&self) -> Vec<usize> {
        self.closure(0..self.0.node_count())
    }

    /// `roots` and all that they need, each after what it needs.
    pub(crate) fn closure(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut search = DfsPostOrder::empty(&self.0);
        let mut order = Vec::new();
        for root in roots {
            search.move_to(NodeIndex::new(root));
            order.extend((&mut search).iter(&self.0).map(NodeIndex::index));
        }
        order
    }

    /// Drops preferences that are part of a loop, and returns the loops that remain.
    pub(crate) fn untangle(&mut self) -> Vec<Vec<usize>> {
        for weakest in [Strength::Slight, Strength::Weak, Strength::Firm, Strength::Strong] {
            let knots = self.knots();
            if knots.is_empty() {
                return knots;
            }
            let knot_of = self.membership(&knots);
            self.0.retain_edges(|graph, edge| {
                let ends = graph
                    .edge_endpoints(edge)
                    .map(|(a, b)| (knot_of[a.index()], knot_of[b.index()]));
                graph[edge] > weakest || !matches!(ends, Some((Some(a), Some(b))) if a == b)
            });
        }
        let knots = self.knots();
        let knot_of = self.membership(&knots);
        knots.iter().filter_map(|knot| self.shortest_loop(*knot.iter().min()?, &knot_of)).collect()
    }

    /// The groups of nodes that all wait for each other.
    fn knots(&self) -> Vec<Vec<usize>> {
        let is_knot = |nodes: &Vec<NodeIndex>| match nodes.as_slice() {
            [only] => self.0.edges(*only).any(|edge| edge.target() == *only),
            _ => true,
        };
        let numbers = |nodes: Vec<NodeIndex>| nodes.into_iter().map(NodeIndex::index).collect();
        kosaraju_scc(&self.0).into_iter().filter(is_knot).map(numbers).collect()
    }

    fn membership(&self, knots: &[Vec<usize>]) -> Vec<Option<usize>> {
        let mut knot_of = vec![None; self.0.node_count()];
        for (number, knot) in knots.iter().enumerate() {
            knot.iter().for_each(|node| knot_of[*node] = Some(number));
        }
        knot_of
    }

    /// A loop through `start`, in which each node waits for the next.
    fn shortest_loop(&self, start: usize, knot_of: &[Option<usize>]) -> Option<Vec<usize>> {
        let mut came_from = std::collections::HashMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for need in self.needs(node).filter(|need| knot_of[*need] == knot_of[start]) {
                if need == start {
                    let back = |at: &usize| came_from.get(at).copied();
                    let mut path: Vec<_> = std::iter::successors(Some(node), back).collect();
                    path.reverse();
                    return Some(path);
                }
                came_from.entry(need).or_insert_with(|| {
                    queue.push_back(need);
                    node
                });
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weakest_edge_of_a_loop_gives_way() {
        let mut graph = Graph::with_nodes(4);
        graph.add_edge(0, 1, Strength::Required);
        graph.add_edge(1, 2, Strength::Firm);
        graph.add_edge(2, 0, Strength::Weak);
        graph.add_edge(2, 3, Strength::Weak);
        assert!(graph.untangle().is_empty());
        assert_eq!(graph.order(), [3, 2, 1, 0]);
    }

    #[test]
    fn a_long_required_loop_is_reported_whole() {
        let count = 50_000;
        let mut graph = Graph::with_nodes(count);
        (0..count).for_each(|node| graph.add_edge(node, (node + 1) % count, Strength::Required));
        assert_eq!(graph.untangle(), [(0..count).collect::<Vec<_>>()]);
    }
}
