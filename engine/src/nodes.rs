//! The values that references see of resources, providers and calls, while planning and while
//! executing alike.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::mask::SecretTexts;
use crate::mask::evidence;
use crate::provider::Observed;
use crate::provider::Timeouts;
use crate::schema::FunctionSchema;
use crate::stack::{Builtin, ExprKind};
use crate::stack::{Declaration, Node, NodeId, NodeKind, Stack};
use crate::value::{Map, ResourceValue, Symbol, Value};

/// A resource whose outputs are all there is.
pub(crate) fn existing(node: NodeId, id: &str, outputs: Map) -> Value {
    // An ID that holds a secret is only among the outputs, and the record has a stand-in.
    let id = outputs.get("id").filter(|it| it.has_secret()).map_or_else(|| id.into(), Value::clone);
    Value::Resource(Arc::new(ResourceValue { node, id, outputs, rest: Value::Null }))
}

/// A resource whose other outputs are unknown.
pub(crate) fn to_come(node: NodeId, id: Value, outputs: Map, rest: Symbol) -> Value {
    Value::Resource(Arc::new(ResourceValue { node, id, outputs, rest: Value::Unknown(rest) }))
}

/// Marks the outputs that the stack asks to be secret.
pub(crate) fn mark_additional(declaration: &Declaration, outputs: &mut Map) {
    for name in &declaration.options.additional_secret_outputs {
        if let Some(output) = outputs.get_mut(name) {
            *output = Value::secret(std::mem::take(output));
        }
    }
}

/// A resource that was read for `get`.
pub(crate) fn got(
    node: NodeId,
    declaration: &Declaration,
    observed: Observed,
    secrets: &mut SecretTexts,
) -> Value {
    let Observed { id, mut outputs, .. } = observed;
    let signature = &declaration.resource_type.schema().signature;
    secrets.mark(&mut outputs, signature, &signature.outputs, &Map::new());
    mark_additional(declaration, &mut outputs);
    secrets.learn(outputs.values());
    existing(node, &id, outputs)
}

pub(crate) fn call_result(
    schema: &FunctionSchema,
    arguments: &Map,
    mut result: Value,
    secrets: &mut SecretTexts,
) -> Value {
    if let Value::Object(members) = &mut result {
        secrets.mark(members, &schema.signature, &schema.signature.outputs, &Map::new());
    }
    secrets.learn([&result]);
    as_secret_as(arguments, result)
}

/// What is derived from a secret is secret.
pub(crate) fn as_secret_as(arguments: &Map, result: Value) -> Value {
    if arguments.values().any(Value::has_secret) { Value::secret(result) } else { result }
}

/// The stack's outputs, less the null ones. One that is still unknown keeps its `earlier` value,
/// if those are given.
pub(crate) fn outputs(stack: &Stack, values: &[Value], earlier: Option<&Map>) -> Map {
    let outputs = stack
        .nodes
        .iter()
        .enumerate()
        .zip(values)
        .filter(|((_, node), _)| matches!(node.kind, NodeKind::Output(_)));
    let entry = |((id, node), value): ((NodeId, &Node), &Value)| {
        let mut is_revealed = false;
        node.expressions().for_each(|it| {
            it.visit(&mut |part| {
                is_revealed |= matches!(part.kind, ExprKind::Builtin(Builtin::Unsecret, _))
            })
        });
        let mut value = value.clone().settled();
        if value != Value::Null {
            stack
                .file_reads
                .encrypted(id)
                .paths
                .iter()
                .for_each(|path| value.mark_secret_at(&path.0));
        }
        let value = if is_revealed { value } else { evidence::marked_output(&node.key, value) };
        let value = match earlier {
            Some(earlier) if value.has_unknown() => earlier.get(&node.key)?.clone(),
            _ => value,
        };
        (value != Value::Null).then(|| (node.key.clone(), value))
    };
    outputs.filter_map(entry).collect()
}

impl Stack {
    /// See [`crate::provider::Environment::timeouts`].
    pub fn timeouts(&self) -> BTreeMap<String, Timeouts> {
        let declared = self
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(node, it)| Some((&it.key, self.declaration(node)?.options.timeouts)));
        declared
            .filter(|(_, it)| *it != Timeouts::default())
            .map(|(key, it)| (key.clone(), it))
            .collect()
    }

    /// The declaration of a node that is a resource.
    pub(crate) fn declaration(&self, node: NodeId) -> Option<&Declaration> {
        match &self.nodes.get(node)?.kind {
            NodeKind::Resource(declaration) => Some(declaration),
            _ => None,
        }
    }
}
