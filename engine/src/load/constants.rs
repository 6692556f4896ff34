//! Evaluation during loading, for options, which must be settled before anything is planned.

use super::loader::Loader;
use crate::eval::evaluate;
use crate::nodes;
use crate::path::PropertyPath;
use crate::stack::{NodeId, NodeKind};
use crate::value::{Map, Symbol, Value};
use crate::yaml::Yaml;

/// The values of the nodes that options have needed so far.
#[derive(Default)]
pub(super) struct Constants {
    values: Vec<Value>,
    reached: Vec<bool>,
}

impl Loader<'_> {
    /// The value of `yaml`, in which all that comes from a resource or a call is unknown.
    /// `None` if something in it is wrong, which is reported here or by the planner.
    pub(super) fn constant(&mut self, yaml: &Yaml) -> Option<Value> {
        let expr = self.compile(yaml);
        self.settle(expr.references_at(&PropertyPath::default()));
        let mut diagnostics = Vec::new();
        let value = evaluate(&expr, &self.stack, &self.constants.values, &mut diagnostics);
        self.stack.diagnostics.extend(diagnostics);
        (!value.any(&mut |part| *part == Value::UNKNOWN)).then_some(value)
    }

    /// Gives `nodes` their values, each after those that it names. A node in a cycle is unknown.
    fn settle(&mut self, nodes: Vec<NodeId>) {
        let Constants { values, reached } = &mut self.constants;
        values.resize(self.stack.nodes.len(), Value::UNKNOWN);
        reached.resize(self.stack.nodes.len(), false);
        let later = Symbol::derive("later", []);
        let mut work: Vec<_> = nodes.into_iter().map(|node| (node, false)).collect();
        while let Some((id, is_ready)) = work.pop() {
            if !is_ready && std::mem::replace(&mut reached[id], true) {
                continue;
            }
            let node = &self.stack.nodes[id];
            values[id] = match &node.kind {
                NodeKind::Value(expr) if is_ready => {
                    evaluate(expr, &self.stack, values, &mut vec![])
                }
                NodeKind::Value(_) => {
                    work.push((id, true));
                    work.extend(node.references.iter().map(|(named, _)| (*named, false)));
                    continue;
                }
                NodeKind::Invalid | NodeKind::Output(_) => continue,
                NodeKind::Call(_) if !self.stack_references.contains(&id) => Value::Unknown(later),
                NodeKind::Call(_) | NodeKind::Provider { .. } | NodeKind::Resource(_) => {
                    nodes::to_come(id, Value::Unknown(later), Map::new(), later)
                }
            };
        }
    }
}
