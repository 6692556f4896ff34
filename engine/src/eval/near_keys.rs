//! Tells a misspelt key from one that may be absent. A key that an object lacks gives null, and
//! a null input is left out, so a slip would drop that input unseen.

use crate::diagnostic::near_miss;
use crate::path::Segment;
use crate::stack::{ExprKind, NodeKind, Place, Reference, Stack};
use crate::value::Value;
use crate::value::scalar::reading_of;

/// How many keys are compared, so that many absent keys of a large map stay linear.
const MOST_COMPARED: usize = 4096;
/// How many variables lie between a reference and the schema that is asked.
const HOPS: usize = 8;

/// The key of `value` that step `depth` of `reference` is a slip for.
pub(super) fn misspelt_key(
    reference: &Reference,
    depth: usize,
    value: &Value,
    stack: &Stack,
) -> Option<String> {
    let Segment::Key(key) = reference.path.get(depth)? else { return None };
    let value = reading_of(value.exposed());
    let members = value.as_object().filter(|members| !members.contains_key(key))?;
    let meant = near_miss(key, members.keys().take(MOST_COMPARED).map(String::as_str))?;
    let path = reference.path.get(..depth)?.to_vec();
    let is_listed = place_of(reference.node, path, stack)
        .is_some_and(|place| place.names().any(|name| name == key));
    (!is_listed).then(|| meant.to_owned())
}

/// Where a path from a node leads in the outputs of a resource or a function.
fn place_of(mut node: usize, mut path: Vec<Segment>, stack: &Stack) -> Option<Place<'_>> {
    for _ in 0..HOPS {
        let signature = match &stack.nodes.get(node)?.kind {
            NodeKind::Resource(own) => &own.resource_type.schema().signature,
            NodeKind::Call(call) => &call.function.schema().signature,
            NodeKind::Value(expr) => {
                let (mut expr, mut rest) = (expr, &path[..]);
                while let Some((_, child)) = rest.first().and_then(|step| expr.child(step)) {
                    (expr, rest) = (child, rest.get(1..)?);
                }
                let ExprKind::Reference(inner) = &expr.kind else { return None };
                (node, path) = (inner.node, [&inner.path, rest].concat());
                continue;
            }
            _ => return None,
        };
        let outputs = Place::of(&signature.outputs);
        return Some(path.iter().fold(outputs, |place, step| place.step(step, signature)));
    }
    None
}
