//! Picks the alternative of a union that a value is meant as. It looks one level deep, so nested
//! unions cost no backtracking.

use super::Checker;
use crate::schema::{ObjectRef, ObjectShape, Shape, Signature};
use crate::value::scalar::{reading_of, text_of};
use crate::value::{Map, Value};

pub(super) fn is_of_kind(value: &Value, shape: &Shape) -> bool {
    match (value, shape) {
        (Value::Spelled(spelled), _) => is_of_kind(&spelled.value, shape),
        (Value::Number(number), Shape::Integer) => number.as_f64().fract() == 0.0,
        (_, Shape::OneOf(shapes)) => shapes.iter().any(|shape| is_of_kind(value, shape)),
        (_, Shape::Any)
        | (Value::Bool(_), Shape::Bool)
        | (Value::Number(_), Shape::Number)
        | (Value::String(_), Shape::String)
        | (Value::Asset(_), Shape::Asset)
        | (Value::List(_), Shape::List(_))
        | (Value::Object(_), Shape::Map(_) | Shape::Object(_) | Shape::Tagged { .. }) => true,
        _ => false,
    }
}

/// The closest shape of the value's own kind, or else one that it converts to.
pub(super) fn choose<'s>(
    value: &Value,
    shapes: &'s [Shape],
    signature: &Signature,
) -> Option<&'s Shape> {
    let own_kind = shapes.iter().filter(|shape| is_of_kind(value, shape));
    own_kind
        .min_by_key(|shape| distance(value, shape, signature))
        .or_else(|| shapes.iter().find(|shape| is_of_kind(&reading_of(value), shape)))
        .or_else(|| {
            shapes.iter().find(|shape| **shape == Shape::String && text_of(value).is_some())
        })
}

/// How many of the value's own members or items do not fit.
fn distance(value: &Value, shape: &Shape, signature: &Signature) -> usize {
    let misfits = |part: &&Value| !part.is_opaque() && !is_of_kind(part.exposed(), shape.element());
    match (value, shape) {
        (Value::List(items), Shape::List(_)) => items.iter().filter(misfits).count(),
        (Value::Object(members), Shape::Map(_)) => members.values().filter(misfits).count(),
        (Value::Object(members), Shape::Object(_) | Shape::Tagged { .. }) => signature
            .object_for(shape, value)
            .map_or(usize::MAX, |object| object_distance(members, object)),
        _ => 0,
    }
}

fn object_distance(members: &Map, object: &ObjectShape) -> usize {
    let misfits = members.iter().filter(|(name, member)| match object.properties.get(*name) {
        Some(property) => property
            .limits
            .as_ref()
            .is_some_and(|limits| super::violation(member, limits, true).is_some()),
        None => true,
    });
    let missing = object.properties.iter().filter(|(name, property)| {
        property.required && property.default.is_none() && !members.contains_key(name)
    });
    misfits.count() + missing.count()
}

impl Checker<'_> {
    pub(super) fn tagged(
        &mut self,
        members: Map,
        tag: &str,
        variants: &[(String, ObjectRef)],
    ) -> Value {
        let given = members.get(tag).filter(|given| **given != Value::Null);
        if given.is_some_and(Value::is_opaque) {
            return self.values(members, &Shape::Any);
        }
        let chosen = match (given.and_then(|given| text_of(given.exposed())), variants) {
            (Some(name), _) => variants.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name)),
            (None, [only]) => Some(only),
            (None, _) => None,
        };
        if let Some((_, variant)) = chosen {
            return self.value(members.into(), &Shape::Object(*variant));
        }
        let fault =
            if given.is_some() { "names no known kind" } else { "is needed to tell the kind" };
        let names: Vec<_> = variants.iter().map(|(name, _)| name.as_str()).collect();
        let hint = format!("the kinds are {}", names.join(", "));
        self.under(tag.to_owned(), |this| this.report(fault, Some(hint)));
        Value::UNKNOWN
    }
}
