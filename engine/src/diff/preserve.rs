//! Carries into a write what others have set on a resource and the stack does not declare.
//!
//! A write sends the whole resource, so whatever it leaves out may be reset. This is a three-way
//! merge: the last inputs, those inputs with what others have added, and the new inputs.

use super::align::align;
use super::rule::Rule;
use crate::schema::{ObjectShape, Signature};
use crate::value::{Map, Value};

/// `desired`, with each value that `preserved` has and neither `last` nor `desired` has.
pub(crate) fn with_preserved(
    signature: &Signature,
    last: &Map,
    preserved: &Map,
    desired: &Map,
) -> Map {
    let rule = Rule::root(signature);
    members(rule, rule.inputs(), [last, preserved, desired], false)
}

/// The members of a flat object often follow from each other, as a SKU's tier does from its name.
/// If the stack edits one, the object `is_derived`, and the cloud chooses the others again.
fn members<'a>(
    rule: Rule<'a>,
    object: Option<&'a ObjectShape>,
    [last, preserved, desired]: [&Map; 3],
    is_derived: bool,
) -> Map {
    let carried = preserved.iter().filter_map(|(name, theirs)| {
        let member = rule.member(object, name);
        let value = match (last.get(name), desired.get(name)) {
            (before, Some(ours)) => place(member, before.unwrap_or(&Value::Null), theirs, ours),
            // Anything else that the stack leaves out is a change, which the plan shows.
            (None, None) if !member.cloud_default => return None,
            (None, None) if is_derived || theirs.is_blank() => return None,
            (None, None) if is_scalar(theirs) && goes_stale(object, name) => return None,
            (None, None) => theirs.clone(),
            (Some(_), None) => return None,
        };
        Some((name.clone(), value))
    });
    desired.clone().into_iter().chain(carried).collect()
}

fn place(rule: Rule<'_>, last: &Value, preserved: &Value, desired: &Value) -> Value {
    let merged = match (preserved.exposed(), desired.exposed()) {
        (Value::Object(theirs), Value::Object(ours)) => {
            let none = Map::new();
            let before = last.as_object().unwrap_or(&none);
            let is_edited = ours.iter().any(|(name, value)| {
                let differs = |side: &Map| side[name].exposed() != value.exposed();
                is_scalar(value) && differs(before) && differs(theirs)
            });
            let is_derived = is_edited && theirs.values().all(is_scalar);
            members(rule, rule.object(desired), [before, theirs, ours], is_derived).into()
        }
        (Value::List(theirs), Value::List(ours)) => {
            let before = last.as_list().unwrap_or_default();
            let mut theirs_of_before = vec![None; before.len()];
            for (item, from) in theirs.iter().zip(align(rule, before, theirs)) {
                from.into_iter().for_each(|from| theirs_of_before[from] = Some(item));
            }
            let item = |(ours, from): (&Value, Option<usize>)| match from
                .and_then(|from| Some((&before[from], theirs_of_before[from]?)))
            {
                Some((before, theirs)) => place(rule.element(), before, theirs, ours),
                None => ours.clone(),
            };
            Value::List(ours.iter().zip(align(rule, before, ours)).map(item).collect())
        }
        _ => return desired.clone(),
    };
    let is_secret = [preserved, desired].iter().any(|side| matches!(side, Value::Secret(_)));
    if is_secret { Value::secret(merged) } else { merged }
}

/// A hash or an ETag describes the resource as it was, so a write must not send it back.
fn goes_stale(object: Option<&ObjectShape>, name: &str) -> bool {
    let property = object.and_then(|object| object.properties.get(name));
    property.is_some_and(|property| property.volatile || property.digest_of.is_some())
}

fn is_scalar(value: &Value) -> bool {
    value.as_list().is_none() && value.as_object().is_none()
}
