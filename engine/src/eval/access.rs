//! Follows a reference's path into a value.

use std::borrow::Cow;

use super::absent_keys::Lookup;
use super::{Fault, fault, fault_with_hint};
use crate::path::{PropertyPath, Segment};
use crate::stack::{ExprKind, NodeId, NodeKind, Reference, Stack};
use crate::value::scalar::{kind_of, reading_of};
use crate::value::{ResourceValue, Symbol, Value};

/// The value that a reference names, and whether the way to it led through a secret.
pub(super) fn follow<'a>(
    reference: &Reference,
    stack: &Stack,
    values: &'a [Value],
) -> Result<(Cow<'a, Value>, bool), Fault> {
    let start = values.get(reference.node).map_or(Cow::Owned(Value::UNKNOWN), Cow::Borrowed);
    descend(start, reference, stack)
}

/// The same from `value`, which need not be that of any node.
pub(super) fn descend<'a>(
    mut value: Cow<'a, Value>,
    reference: &Reference,
    stack: &Stack,
) -> Result<(Cow<'a, Value>, bool), Fault> {
    // The last resource on the way, and how many steps led to it.
    let mut owner = (reference.node, 0);
    let mut secret = false;
    for (depth, segment) in reference.path.iter().enumerate() {
        secret |= matches!(*value, Value::Secret(_));
        if *value.exposed() == Value::Null
            && reference.lenient
            && is_from_cloud(reference.node, stack)
        {
            break;
        }
        if let Value::Resource(resource) = value.exposed() {
            owner = (resource.node, depth);
        }
        let respelled = reference.strict.then(|| as_key_of(value.exposed(), segment)).flatten();
        let segment = respelled.as_ref().unwrap_or(segment);
        let lookup = Lookup { reference, depth, owner, secret, stack };
        lookup.check(value.exposed(), segment)?;
        let next = match &value {
            Cow::Borrowed(value) => step(value.exposed(), segment, stack),
            Cow::Owned(value) => step(value.exposed(), segment, stack).map(owned),
        };
        value =
            next.ok_or_else(|| explain(&lookup.reached(), &reading_of(value.exposed()), segment))?;
    }
    Ok((value, secret))
}

/// An expression may give a list's index as a string, and an object's key as a number.
fn as_key_of(value: &Value, segment: &Segment) -> Option<Segment> {
    match (&*reading_of(value), segment) {
        (Value::List(_), Segment::Key(key)) => key.parse().ok().map(Segment::Index),
        (Value::Object(_), Segment::Index(index)) => Some(Segment::Key(index.to_string())),
        _ => None,
    }
}

fn owned(value: Cow<'_, Value>) -> Cow<'static, Value> {
    Cow::Owned(value.into_owned())
}

fn step<'a>(value: &'a Value, segment: &Segment, stack: &Stack) -> Option<Cow<'a, Value>> {
    let or_null = |member: Option<&'a Value>| member.map_or(Cow::Owned(Value::Null), Cow::Borrowed);
    match (value, segment) {
        (Value::Object(members), Segment::Key(key)) => Some(or_null(members.get(key))),
        (Value::List(items), Segment::Index(index)) => items.get(*index).map(Cow::Borrowed),
        (Value::Resource(resource), Segment::Key(key)) => Some(output(resource, key, stack)),
        (Value::Sealed(_), _) => Some(Cow::Owned(Value::Sealed("".into()))),
        (Value::Unknown(_), _) => Some(Cow::Owned(part_of_unknown(value, segment))),
        (Value::Spelled(_), _) => match reading_of(value) {
            Cow::Borrowed(reading) => step(reading, segment, stack),
            Cow::Owned(reading) => step(&reading, segment, stack).map(owned),
        },
        _ => None,
    }
}

fn part_of_unknown(whole: &Value, segment: &Segment) -> Value {
    let part = match segment {
        Segment::Key(key) => Value::from(key.as_str()),
        Segment::Index(index) => Value::from(*index as i64),
        Segment::Any => Value::Null,
    };
    Value::Unknown(Symbol::derive("part", [whole, &part]))
}

fn output<'a>(resource: &'a ResourceValue, name: &str, stack: &Stack) -> Cow<'a, Value> {
    let is_instance =
        matches!(stack.nodes.get(resource.node).map(|it| &it.kind), Some(NodeKind::Value(_)));
    match (name, resource.outputs.get(name)) {
        (_, Some(output)) if is_instance => Cow::Borrowed(output),
        ("id", _) => Cow::Borrowed(&resource.id),
        ("urn", _) => Cow::Owned(urn(resource.node, stack).into()),
        (_, Some(output)) => Cow::Borrowed(output),
        (_, None) if resource.rest.has_unknown() => {
            let unknown = part_of_unknown(&resource.rest, &Segment::Key(name.to_owned()));
            Cow::Owned(super::secret_if(is_secret_output(resource.node, name, stack), unknown))
        }
        (_, None) => Cow::Borrowed(&resource.rest),
    }
}

/// PriorState from the schema, so that a secret in the wrong place is refused before it exists.
fn is_secret_output(node: NodeId, name: &str, stack: &Stack) -> bool {
    let Some(NodeKind::Resource(declaration)) = stack.nodes.get(node).map(|node| &node.kind) else {
        return false;
    };
    let outputs = &declaration.resource_type.schema().signature.outputs;
    outputs.properties.get(name).is_some_and(|property| property.secret)
        || declaration.options.additional_secret_outputs.iter().any(|marked| marked == name)
}

/// The token and the logical name of a resource or a provider.
pub(super) fn identity(node: NodeId, stack: &Stack) -> (String, &str) {
    match stack.nodes.get(node).map(|node| (&node.kind, node.key.as_str())) {
        Some((NodeKind::Resource(own), _)) => (own.resource_type.schema().token.clone(), &own.name),
        Some((NodeKind::Provider { package, .. }, key)) => {
            (format!("pulumi:providers:{package}"), key)
        }
        _ => Default::default(),
    }
}

fn urn(node: NodeId, stack: &Stack) -> String {
    let parent = |node: &NodeId| match &stack.nodes.get(*node)?.kind {
        NodeKind::Resource(declaration) => declaration.options.parent,
        _ => None,
    };
    // The bound ends a cycle of parents.
    let line = std::iter::successors(Some(node), parent).take(crate::limits::DEPTH);
    let mut types: Vec<_> = line.map(|node| identity(node, stack).0).collect();
    types.reverse();
    let Stack { instance, project, .. } = stack;
    format!("urn:pulumi:{instance}::{project}::{}::{}", types.join("$"), identity(node, stack).1)
}

/// Whether a node is a resource, a call, or a variable that only names one.
fn is_from_cloud(node: NodeId, stack: &Stack) -> bool {
    let kind = |node: NodeId| stack.nodes.get(node).map(|node| &node.kind);
    match kind(node) {
        Some(NodeKind::Value(expr)) => matches!(&expr.kind, ExprKind::Reference(inner)
            if !matches!(kind(inner.node), Some(NodeKind::Value(_)))),
        _ => true,
    }
}

fn explain(reached: &str, value: &Value, segment: &Segment) -> Fault {
    let wanted = PropertyPath(vec![segment.clone()]);
    let message = format!("{reached} is {}, so it has no `{wanted}`", kind_of(value));
    match (value, segment) {
        (Value::List(items), Segment::Index(_)) => {
            fault(format!("{reached} has {} items, so it has no `{wanted}`", items.len()))
        }
        (Value::List(_), _) => fault_with_hint(message, "pick an item first, as in `[0]`"),
        (Value::Object(_), _) => fault_with_hint(message, "quote a key made of digits: `[\"0\"]`"),
        _ => fault(message),
    }
}
