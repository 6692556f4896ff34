//! A dependency graph in which some edges are only preferences.

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, EdgeRef};
use petgraph::{Direction, visit::Walker};

/// Why one node waits for another. In a cycle, the edges of the lowest priority give way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edge {
    /// It cannot start before the other has ended.
    Required,
    /// It needs an ID or a name that the other gives up.
    Claim,
    /// It deletes the old half of a replacement that creates first.
    CreateFirst,
    /// The other brings its step about.
    Cause,
    /// It deletes what the other depends on, or is deleted with the other.
    Dependency,
    /// It reads what the other writes.
    Read,
    /// It removes something, which is better left until the other has succeeded.
    Caution,
    /// An import would like to turn an ID into a reference.
    InferredReference,
    /// It deletes first what an old half, which goes last, depends on.
    OldHalfDependency,
}

impl Edge {
    const HIGHEST_OPTIONAL: u8 = 4;

    fn priority(self) -> u8 {
        match self {
            Self::OldHalfDependency => 0,
            Self::Read | Self::Caution | Self::InferredReference => 1,
            Self::Cause | Self::Dependency => 2,
            Self::CreateFirst => 3,
            Self::Claim => Self::HIGHEST_OPTIONAL,
            Self::Required => u8::MAX,
        }
    }
}

/// Nodes are numbered from 0, and an edge leads from a node to one that it waits for.
#[derive(Clone, Default)]
pub(crate) struct Graph(DiGraph<(), Edge>);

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
    pub(crate) fn add_edge(&mut self, node: usize, need: usize, reason: Edge) {
        self.0.add_edge(NodeIndex::new(node), NodeIndex::new(need), reason);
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

    /// Drops optional edges that are part of a cycle, and returns the cycles that remain.
    pub(crate) fn break_cycles(&mut self) -> Vec<Vec<usize>> {
        for lowest in 0..=Edge::HIGHEST_OPTIONAL {
            let sccs = self.sccs();
            if sccs.is_empty() {
                return sccs;
            }
            let scc_of = self.membership(&sccs);
            self.0.retain_edges(|graph, edge| {
                let ends =
                    graph.edge_endpoints(edge).map(|(a, b)| (scc_of[a.index()], scc_of[b.index()]));
                graph[edge].priority() > lowest
                    || !matches!(ends, Some((Some(a), Some(b))) if a == b)
            });
        }
        let sccs = self.sccs();
        let scc_of = self.membership(&sccs);
        sccs.iter().filter_map(|scc| self.shortest_cycle(*scc.iter().min()?, &scc_of)).collect()
    }

    /// The strongly connected components that hold a cycle.
    fn sccs(&self) -> Vec<Vec<usize>> {
        let is_cyclic = |nodes: &Vec<NodeIndex>| match nodes.as_slice() {
            [only] => self.0.edges(*only).any(|edge| edge.target() == *only),
            _ => true,
        };
        let numbers = |nodes: Vec<NodeIndex>| nodes.into_iter().map(NodeIndex::index).collect();
        kosaraju_scc(&self.0).into_iter().filter(is_cyclic).map(numbers).collect()
    }

    fn membership(&self, sccs: &[Vec<usize>]) -> Vec<Option<usize>> {
        let mut scc_of = vec![None; self.0.node_count()];
        for (number, scc) in sccs.iter().enumerate() {
            scc.iter().for_each(|node| scc_of[*node] = Some(number));
        }
        scc_of
    }

    /// A cycle through `start`, in which each node waits for the next.
    fn shortest_cycle(&self, start: usize, scc_of: &[Option<usize>]) -> Option<Vec<usize>> {
        let mut came_from = std::collections::HashMap::new();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for need in self.needs(node).filter(|need| scc_of[*need] == scc_of[start]) {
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
        graph.add_edge(0, 1, Edge::Required);
        graph.add_edge(1, 2, Edge::Cause);
        graph.add_edge(2, 0, Edge::Caution);
        graph.add_edge(2, 3, Edge::Caution);
        assert!(graph.break_cycles().is_empty());
        assert_eq!(graph.order(), [3, 2, 1, 0]);
    }

    #[test]
    fn a_long_required_loop_is_reported_whole() {
        let count = 50_000;
        let mut graph = Graph::with_nodes(count);
        (0..count).for_each(|node| graph.add_edge(node, (node + 1) % count, Edge::Required));
        assert_eq!(graph.break_cycles(), [(0..count).collect::<Vec<_>>()]);
    }
}
