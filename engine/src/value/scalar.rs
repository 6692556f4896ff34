//! What a piece of text means: as a YAML scalar, and as a config value.

use std::borrow::Cow;
use std::sync::Arc;

use crate::value::{Spelled, Value};

/// The value of an unquoted scalar, unless it is a string. The rules are those of Pulumi's parser.
pub(crate) fn resolve(text: &str) -> Option<Value> {
    let value = match text {
        _ if is_null(text) => return Some(Value::Null),
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            let digits = text.replace('_', "");
            integer(&digits).map(Value::from).or_else(|| float(&digits))?
        }
        _ => return None,
    };
    Some(spelled(value, text))
}

pub(crate) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ if unsigned.starts_with('0') => (8, unsigned),
        _ => return text.parse().ok(),
    };
    let magnitude =
        i64::from_str_radix(digits, radix).ok().filter(|_| !digits.contains(['+', '-']))?;
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

/// JSON has no infinity and no NaN, so their spellings stay text.
fn float(text: &str) -> Option<Value> {
    text.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from)
}

/// What Pulumi takes the text of a config value for, unless that is a string.
pub(crate) fn guess(text: &str) -> Option<Value> {
    match text {
        "true" | "True" | "TRUE" | "t" | "T" => Some(Value::Bool(true)),
        "false" | "False" | "FALSE" | "f" | "F" => Some(Value::Bool(false)),
        _ if text.len() > 1 && text.starts_with('0') && !text.starts_with("0.") => None,
        _ if text.trim_start().starts_with(['[', '{']) => {
            serde_json::from_str::<serde_json::Value>(text).ok().map(Value::from)
        }
        _ => text.parse::<i64>().ok().map(Value::from).or_else(|| float(text)),
    }
}

/// [`guess`], where nothing of the text but layout is lost by it.
pub(crate) fn guess_without_loss(text: &str) -> Option<Value> {
    guess(text).filter(|value| text_of(value).is_none_or(|canonical| canonical == text))
}

/// `value`, remembering `text` if that is not how it would be printed.
pub(crate) fn spelled(value: Value, text: &str) -> Value {
    if text_of(&value).is_some_and(|canonical| canonical == text) {
        return value;
    }
    Value::Spelled(Arc::new(Spelled { value, text: text.to_owned() }))
}

/// Config text that is a string, but still fits where what it reads as is wanted.
pub(crate) fn config_string(text: &str) -> Value {
    match guess(text) {
        Some(_) => Value::Spelled(Arc::new(Spelled { value: text.into(), text: text.to_owned() })),
        None => text.into(),
    }
}

/// The text that stands for a scalar where a string is wanted.
pub(crate) fn text_of(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Spelled(spelled) => Some(spelled.text.as_str().into()),
        Value::Bool(flag) => Some(flag.to_string().into()),
        Value::Number(number) => Some(number.to_string().into()),
        Value::Resource(resource) => text_of(&resource.id),
        _ => None,
    }
}

/// What a value stands for where anything but a string is wanted.
pub(crate) fn reading_of(value: &Value) -> Cow<'_, Value> {
    match value {
        Value::Spelled(spelled) => match &spelled.value {
            Value::String(text) => guess(text).map_or(Cow::Borrowed(&spelled.value), Cow::Owned),
            other => Cow::Borrowed(other),
        },
        other => Cow::Borrowed(other),
    }
}

/// A value's kind, as messages name it. It tells nothing of the content.
pub(crate) fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(number) if number.as_i64().is_some() => "an integer",
        Value::Number(_) => "a fractional number",
        Value::String(_) => "a string",
        Value::List(_) => "a list",
        Value::Object(_) => "an object",
        Value::Asset(_) => "an asset",
        Value::Secret(inner) => kind_of(inner),
        Value::Sealed(_) => "a secret",
        Value::Unknown(_) => "not known until apply",
        Value::Spelled(spelled) => kind_of(&spelled.value),
        Value::Resource(_) => "a resource",
    }
}
