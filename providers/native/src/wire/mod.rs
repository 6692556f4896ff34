//! Between Pulumi's shapes and the bodies on the wire.

mod live;
mod outputs;
mod request;

use cairn_catalog::{Object, Shape};
use cairn_engine::value::Value;
pub(crate) use live::{Live, live};
pub(crate) use outputs::outputs;
pub(crate) use request::{body, empty_removed_maps, string_set};
use serde_json::Value as Json;

/// Starts an `id` that is relative to the resource being written.
const SELF: &str = "$self";

/// What a body has at a member's place. An empty place is not in the body.
pub(crate) fn find<'a>(body: &'a Json, place: &[impl AsRef<str>]) -> Option<&'a Json> {
    cairn_arm::member_at(body, place).filter(|_| !place.is_empty())
}

/// Every object that a shape can be.
pub(crate) fn objects(shape: &Shape) -> Vec<&'static Object> {
    match shape {
        Shape::Object(object) => vec![object.get()],
        Shape::Tagged { variants, .. } => variants.iter().map(|(_, it)| it.get()).collect(),
        Shape::OneOf(shapes) => shapes.iter().flat_map(objects).collect(),
        _ => Vec::new(),
    }
}

/// The object that a value in a stack is.
fn object_of_value(shape: &Shape, value: &Value) -> Option<&'static Object> {
    match shape {
        Shape::Object(object) => Some(object.get()),
        Shape::Tagged { tag, variants } => {
            let chosen = value.get(tag)?.as_str()?;
            Some(variants.iter().find(|(name, _)| name.eq_ignore_ascii_case(chosen))?.1.get())
        }
        _ => {
            let names = value.as_object()?.keys();
            let fits = |object: &&Object| names.clone().all(|it| object.members.contains_key(it));
            objects(shape).into_iter().find(fits)
        }
    }
}

/// The object that a part of a response is.
fn object_of_json(shape: &Shape, json: &Json) -> Option<&'static Object> {
    match shape {
        _ if !json.is_object() => None,
        Shape::Object(object) => Some(object.get()),
        Shape::Tagged { tag, variants } => {
            let chosen = find(json, &variants.first()?.1.get().members.get(tag)?.wire)?.as_str()?;
            Some(variants.iter().find(|(name, _)| name.eq_ignore_ascii_case(chosen))?.1.get())
        }
        _ => objects(shape).into_iter().rev().max_by_key(|object| {
            object.members.values().filter(|member| find(json, &member.wire).is_some()).count()
        }),
    }
}
