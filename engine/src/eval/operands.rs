//! Conversions of operands and arguments, which are HCL's: text and numbers pass for each other.

use super::{Fault, fault, secret_if};
use crate::value::scalar::{kind_of, reading_of, text_of};
use crate::value::{Number, Symbol, Value};

pub(super) fn mismatch(what: &str, wanted: &str, given: &Value) -> Fault {
    fault(format!("{what} must be {wanted}, but this is {}", kind_of(given)))
}

pub(super) fn text(value: &Value, what: &str) -> Result<String, Fault> {
    text_of(value.exposed()).map(String::from).ok_or_else(|| mismatch(what, "a string", value))
}

pub(super) fn number(value: &Value, what: &str) -> Result<Number, Fault> {
    let value = value.exposed().clone().settled();
    let parsed = |text: &str| {
        text.parse::<i64>()
            .map(Number::from)
            .ok()
            .or_else(|| text.parse::<f64>().ok().filter(|it| it.is_finite()).map(Number::from))
    };
    value
        .as_number()
        .or_else(|| parsed(value.as_str()?))
        .ok_or_else(|| mismatch(what, "a number", &value))
}

pub(super) fn flag(value: &Value, what: &str) -> Result<bool, Fault> {
    let value = value.exposed().clone().settled();
    value
        .as_bool()
        .or_else(|| value.as_str()?.parse().ok())
        .ok_or_else(|| mismatch(what, "true or false", &value))
}

/// A value without its own secret mark, and whether it had one. Config text that spells a list
/// or an object is that, and a component's instance is its outputs.
pub(super) fn opened(value: Value) -> (Value, bool) {
    match value {
        Value::Secret(inner) => (opened(*inner).0, true),
        Value::Spelled(_) => {
            let reading = reading_of(&value);
            let is_collection = matches!(*reading, Value::List(_) | Value::Object(_));
            (if is_collection { reading.into_owned() } else { value.clone() }, false)
        }
        Value::Resource(resource) if resource.id.as_object().is_some() => {
            (resource.outputs.clone().into(), false)
        }
        other => (other, false),
    }
}

/// Whether not even the kind of a value is known, or it is a resource whose ID is not.
pub(super) fn is_undecided(value: &Value) -> bool {
    match value.exposed() {
        Value::Resource(resource) => resource.id.is_opaque(),
        other => other.is_opaque(),
    }
}

/// The result of an operation that has to wait for one of its operands, or for the key to it.
pub(super) fn undecided(operation: &str, operands: &[Value]) -> Value {
    if operands.iter().any(Value::has_sealed) && !operands.iter().any(Value::has_unknown) {
        return Value::Sealed("".into());
    }
    secret_if(
        operands.iter().any(Value::has_secret),
        Value::Unknown(Symbol::derive(operation, operands)),
    )
}
