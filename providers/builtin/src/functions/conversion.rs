//! Functions that convert between types.

use cairn_engine::value::{Map, Value};

use super::Parameter::{Any, List, Moved, Object};
use super::{Arguments, Definition, Outcome};

pub(super) const ALL: &[Definition] = &[
    ("tobool", &[Any("input")], |a| {
        unless_null(a, "true or false", |it| flag_of(it).map(Value::from))
    }),
    ("tolist", &[Moved(&List("input"))], |a| {
        of_one_type(a.list("input").to_vec()).map(Value::List)
    }),
    ("tomap", &[Moved(&Object("input"))], to_map),
    ("tonumber", &[Any("input")], |a| unless_null(a, "a number", number_of)),
    ("tostring", &[Moved(&Any("input"))], |a| {
        unless_null(a, "a string", |it| text_of(it).map(Value::from))
    }),
];

fn unless_null(
    arguments: &Arguments,
    wanted: &str,
    convert: fn(&Value) -> Option<Value>,
) -> Outcome {
    match arguments.value("input") {
        Value::Null => Ok(Value::Null),
        value => convert(value).ok_or_else(|| format!("`input` does not read as {wanted}")),
    }
}

pub(super) fn flag_of(value: &Value) -> Option<bool> {
    match value.as_str() {
        Some("true" | "1") => Some(true),
        Some("false" | "0") => Some(false),
        _ => value.as_bool(),
    }
}

fn number_of(value: &Value) -> Option<Value> {
    let Some(text) = value.as_str() else { return value.as_number().map(Value::Number) };
    text.parse::<i64>()
        .map(Value::from)
        .ok()
        .or_else(|| text.parse::<f64>().ok().filter(|it| it.is_finite()).map(Value::from))
}

pub(super) fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Spelled(spelled) => Some(spelled.text().to_owned()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The items of a Terraform list have one type. A string among them makes strings of the numbers
/// and booleans.
pub(super) fn of_one_type(items: Vec<Value>) -> Result<Vec<Value>, String> {
    let has_text = items.iter().any(|it| matches!(it, Value::String(_)));
    let convert = |item: Value| text_of(&item).filter(|_| has_text).map_or(item, Value::from);
    let items: Vec<_> = items.into_iter().map(convert).collect();
    let is_plain = |it: &&Value| {
        matches!(
            it,
            Value::Bool(_)
                | Value::Number(_)
                | Value::String(_)
                | Value::List(_)
                | Value::Object(_)
        )
    };
    let mut kinds = items.iter().filter(is_plain).map(std::mem::discriminant);
    let first = kinds.next();
    if kinds.all(|kind| Some(kind) == first) {
        Ok(items)
    } else {
        Err("the items must be of one type".to_owned())
    }
}

fn to_map(arguments: &Arguments) -> Outcome {
    let (keys, values): (Vec<_>, Vec<_>) =
        arguments.value("input").as_object().cloned().unwrap_or_default().into_iter().unzip();
    Ok(keys.into_iter().zip(of_one_type(values)?).collect::<Map>().into())
}
