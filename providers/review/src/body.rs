//! Reading a body as Resource Manager does: in any case, and through `properties`.

use std::borrow::Cow;

use cairn_engine::value::{Value, has_gap};

/// A member of an object. That of an unknown is unknown, and may be absent.
pub(crate) fn member<'a>(value: &'a Value, name: &str) -> &'a Value {
    match value.exposed() {
        unknown @ Value::Unknown(_) => unknown,
        Value::Object(members) => members
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map_or(&Value::Null, |(_, it)| it),
        _ => &Value::Null,
    }
}

/// A member of an object, or else of its `properties`.
pub(crate) fn flattened<'a>(value: &'a Value, name: &str) -> &'a Value {
    match member(value, name) {
        Value::Null => member(member(value, "properties"), name),
        found => found,
    }
}

/// What a path such as `network.publicNetworkAccess` leads to.
pub(crate) fn at<'a>(value: &'a Value, path: &str) -> &'a Value {
    path.split('.').fold(value, flattened)
}

/// The items of a list. An unknown stands for its own.
pub(crate) fn items(value: &Value) -> &[Value] {
    match value {
        Value::List(items) => items,
        unknown if unknown.is_opaque() => std::slice::from_ref(unknown),
        _ => &[],
    }
}

/// A scalar as text, with a gap for an unknown. Anything else is empty.
pub(crate) fn text(value: &Value) -> Cow<'_, str> {
    match value.exposed() {
        Value::String(text) => text.into(),
        Value::Bool(flag) => if *flag { "true" } else { "false" }.into(),
        Value::Number(number) => number.to_string().into(),
        Value::Unknown(symbol) => symbol.gap().into(),
        _ => "".into(),
    }
}

/// The text at a path, in lower case.
pub(crate) fn word(value: &Value, path: &str) -> String {
    text(at(value, path)).trim().to_lowercase()
}

/// Whether any of a scalar is unknown.
pub(crate) fn is_unknown(value: &Value) -> bool {
    value.is_opaque() || value.as_str().is_some_and(has_gap)
}
