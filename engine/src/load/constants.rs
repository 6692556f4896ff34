//! Evaluation during loading, for options, loops and conditions, which must be settled before
//! anything is planned.

use super::loader::{Constants, Loader};
use crate::check::conform;
use crate::eval::evaluate;
use crate::nodes;
use crate::path::PropertyPath;
use crate::stack::{Expr, Invoke, NodeId, NodeKind, Stack};
use crate::value::{Map, Symbol, Value};
use crate::yaml::Yaml;

impl Loader<'_> {
    /// The value of `yaml`, in which all that comes from a resource or the cloud is unknown.
    /// `None` if something in it is wrong, which is reported here or by the planner.
    pub(super) fn constant(&mut self, yaml: &Yaml) -> Option<Value> {
        let expr = self.compile(yaml);
        self.checked_constant(&expr)
    }

    /// The same, of an expression.
    pub(super) fn checked_constant(&mut self, expr: &Expr) -> Option<Value> {
        self.settle(expr.references_at(&PropertyPath::default()));
        let mut diagnostics = Vec::new();
        let value = evaluate(expr, &self.stack, &self.constants.values, &mut diagnostics);
        self.stack.diagnostics.extend(diagnostics);
        (!value.any(&mut |part| *part == Value::UNKNOWN)).then_some(value)
    }

    /// The value of an expression whose faults the planner reports.
    pub(super) fn constant_of(&mut self, expr: &Expr) -> Value {
        self.settle(expr.references_at(&PropertyPath::default()));
        evaluate(expr, &self.stack, &self.constants.values, &mut Vec::new())
    }

    /// Gives `nodes` their values, each after those that it names. A node in a cycle is unknown.
    pub(super) fn settle(&mut self, nodes: Vec<NodeId>) {
        let later = Symbol::derive("later", []);
        let mut work: Vec<_> = nodes.into_iter().map(|node| (node, false)).collect();
        while let Some((id, is_ready)) = work.pop() {
            self.complete(id);
            let Constants { values, reached } = &mut self.constants;
            values.resize(self.stack.nodes.len(), Value::UNKNOWN);
            reached.resize(self.stack.nodes.len(), false);
            if !is_ready && std::mem::replace(&mut reached[id], true) {
                continue;
            }
            let node = &self.stack.nodes[id];
            let resource = || nodes::to_come(id, Value::Unknown(later), Map::new(), later);
            values[id] = match &node.kind {
                NodeKind::Call(_) if self.stack_references.contains(&id) => resource(),
                NodeKind::Value(expr) if is_ready => {
                    evaluate(expr, &self.stack, values, &mut vec![])
                }
                NodeKind::Call(invoke) if is_ready => {
                    computed(invoke, &self.stack, values).unwrap_or(Value::Unknown(later))
                }
                NodeKind::Value(_) | NodeKind::Call(_) => {
                    work.push((id, true));
                    work.extend(node.references.iter().map(|(named, _)| (*named, false)));
                    continue;
                }
                NodeKind::Invalid if self.pending.get(id).is_some_and(Option::is_some) => {
                    resource()
                }
                NodeKind::Invalid | NodeKind::Output(_) => continue,
                NodeKind::Provider { .. } | NodeKind::Resource(_) => resource(),
            };
        }
    }
}

/// The result of a function that needs no network.
fn computed(invoke: &Invoke, stack: &Stack, values: &[Value]) -> Option<Value> {
    let schema = invoke.function.schema();
    let arguments = evaluate(&invoke.arguments, stack, values, &mut Vec::new());
    let (arguments, problems) = conform(arguments, &schema.signature, &schema.token, &|_| false);
    if problems.iter().any(|it| it.is_error()) {
        return Some(Value::UNKNOWN);
    } else if arguments.values().any(Value::has_unknown) {
        return None;
    } else if arguments.values().any(Value::has_sealed) {
        return Some(Value::Sealed("".into()));
    }
    Some(stack.compute(invoke, &arguments)?.unwrap_or(Value::UNKNOWN))
}
