//! Edits of JSON bodies that cannot panic, whatever shape the caller sent.

use serde_json::{Map, Value};

/// The member at a dotted path, made (as null) if missing, in place of anything that is in the way.
pub(crate) fn slot<'a>(value: &'a mut Value, path: &str) -> &'a mut Value {
    path.split('.').fold(value, |value, name| {
        if !value.is_object() {
            *value = Value::Object(Map::new());
        }
        &mut value[name]
    })
}

/// The member at a dotted path, or null.
pub(crate) fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, |value, name| &value[name])
}

/// The string at a dotted path, or an empty one.
pub(crate) fn text<'a>(value: &'a Value, path: &str) -> &'a str {
    at(value, path).as_str().unwrap_or_default()
}

pub(crate) fn set(value: &mut Value, path: &str, member: impl Into<Value>) {
    *slot(value, path) = member.into();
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
