//! Edits of JSON bodies that cannot panic, whatever shape the caller sent.

use serde_json::{Map, Value};

/// The member at a dotted path, or null.
pub(crate) fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, name| &value[name])
}

/// The string at a dotted path, or an empty one.
pub(crate) fn text<'a>(value: &'a Value, path: &str) -> &'a str {
    at(value, path).as_str().unwrap_or_default()
}

/// The items of the list at a dotted path, if there is one.
pub(crate) fn items<'a>(value: &'a Value, path: &str) -> &'a [Value] {
    at(value, path).as_array().map_or(&[], Vec::as_slice)
}

/// The members of the object at a dotted path, if there is one.
pub(crate) fn members<'a>(
    value: &'a Value,
    path: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    at(value, path).as_object().into_iter().flatten()
}

/// Sets the member at a dotted path, in place of anything that is in the way.
pub(crate) fn set(value: &mut Value, path: &str, member: impl Into<Value>) {
    let slot = path.split('.').fold(value, |value, name| {
        if !value.is_object() {
            *value = Value::Object(Map::new());
        }
        &mut value[name]
    });
    *slot = member.into();
}

/// Removes the member at a dotted path, and returns it or null. `*` stands for every item of a
/// list.
pub(crate) fn remove(value: &mut Value, path: &str) -> Value {
    let removed = match (path.split_once('.'), value) {
        (None, Value::Object(members)) => members.remove(path),
        (Some(("*", rest)), Value::Array(items)) => {
            Some(items.iter_mut().map(|item| remove(item, rest)).collect())
        }
        (Some((name, rest)), Value::Object(members)) => {
            members.get_mut(name).map(|member| remove(member, rest))
        }
        _ => None,
    };
    removed.unwrap_or_default()
}

/// Applies a JSON merge patch (RFC 7396).
pub(crate) fn merge(target: &mut Value, patch: Value) {
    let Value::Object(members) = patch else {
        *target = patch;
        return;
    };
    let mut merged = match target.take() {
        Value::Object(old) => old,
        _ => Map::new(),
    };
    for (name, member) in members {
        if member.is_null() {
            merged.remove(&name);
        } else {
            merge(merged.entry(name).or_insert(Value::Null), member);
        }
    }
    *target = Value::Object(merged);
}

/// Fills in, at every depth, what `target` leaves out.
pub(crate) fn underlay(target: &mut Value, defaults: Value) {
    match (target, defaults) {
        (Value::Object(members), Value::Object(defaults)) => {
            for (name, default) in defaults {
                underlay(members.entry(name).or_insert(Value::Null), default);
            }
        }
        (target @ Value::Null, defaults) => *target = defaults,
        _ => {}
    }
}

/// Whether a value says nothing: null, `""`, or a list or an object of such.
pub(crate) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(members) => members.values().all(is_blank),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Whether two values say different things about something that both speak of, spelling aside.
pub(crate) fn contradicts(old: &Value, new: &Value) -> bool {
    match (old, new) {
        _ if is_blank(old) || is_blank(new) => false,
        (Value::Object(old), _) => old.iter().any(|(name, member)| contradicts(member, &new[name])),
        (Value::Array(old), Value::Array(new)) => {
            old.len() != new.len()
                || new.iter().any(|item| old.iter().all(|other| contradicts(other, item)))
        }
        (Value::String(old), Value::String(new)) => {
            !old.replace(' ', "").eq_ignore_ascii_case(&new.replace(' ', ""))
        }
        (Value::Number(old), Value::Number(new)) => old.as_f64() != new.as_f64(),
        _ => old != new,
    }
}
