//! Values between a stack's names and shapes and Terraform's.

use cairn_engine::asset::Asset;
use cairn_engine::path::PropertyPath;
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::signature::Side;
use crate::diagnostic::AttributePath;
use crate::protocol::{Block, Field, Form, Type};

/// With no secret marks. A sealed secret is unknown, and an asset is the name of its file.
pub(crate) fn to_terraform(block: &Block, members: &Map) -> Map {
    let member = |(name, field): (&String, &Field)| {
        let value = match to_value(field.visible_type(), &members[name]) {
            Value::Null => return None,
            item if field.is_single && !item.is_opaque() => Value::List(vec![item]),
            value => value,
        };
        Some((field.name.clone(), value))
    };
    block.properties().filter_map(member).collect()
}

fn to_value(kind: &Type, value: &Value) -> Value {
    match (value.exposed(), kind) {
        (Value::Unknown(_) | Value::Sealed(_), _) => Value::UNKNOWN,
        (Value::Null, _) => Value::Null,
        (Value::Asset(asset), _) => file_name(asset).into(),
        (_, Type::Dynamic) => Map::from([
            ("type".to_owned(), type_of(value).into()),
            ("value".to_owned(), value.revealed()),
        ])
        .into(),
        (Value::Object(members), Type::Object(block)) => to_terraform(block, members).into(),
        (Value::Object(entries), _) => entries
            .iter()
            .map(|(key, it)| (key.clone(), to_value(kind.element(0), it)))
            .collect::<Map>()
            .into(),
        (Value::List(items), _) => Value::List(
            items.iter().enumerate().map(|(at, it)| to_value(kind.element(at), it)).collect(),
        ),
        (scalar, _) => scalar.clone(),
    }
}

/// It changes with the content, and is the same on every machine.
pub(crate) fn file_name(asset: &Asset) -> String {
    format!("asset-{}", asset.sha256())
}

fn type_of(value: &Value) -> Json {
    match value.exposed() {
        Value::Bool(_) => json!("bool"),
        Value::Number(_) => json!("number"),
        Value::List(items) => json!(["tuple", items.iter().map(type_of).collect::<Json>()]),
        Value::Object(members) => {
            json!(["object", members.iter().map(|(key, it)| (key, type_of(it))).collect::<Json>()])
        }
        Value::String(_) => json!("string"),
        _ => json!("dynamic"),
    }
}

/// The first place in settings that the block has no use for. The engine checks a resource's inputs.
pub(crate) fn stray(block: &Block, members: &Map) -> Option<PropertyPath> {
    members.iter().find_map(|(name, value)| {
        let found = block.properties().find(|(known, _)| *known == name);
        let inner = found
            .map_or(Some(PropertyPath::default()), |(_, it)| stray_in(it.visible_type(), value))?;
        Some(PropertyPath([PropertyPath::of(name).0, inner.0].concat()))
    })
}

fn stray_in(kind: &Type, value: &Value) -> Option<PropertyPath> {
    match (value.exposed(), kind) {
        (Value::Object(members), Type::Object(block)) => stray(block, members),
        (Value::Object(entries), Type::Map(element)) => {
            entries.values().find_map(|it| stray_in(element, it))
        }
        (Value::List(items), Type::List(element) | Type::Set(element)) => {
            items.iter().find_map(|it| stray_in(element, it))
        }
        (Value::Null, _) | (_, Type::Dynamic | Type::Tuple(_)) => None,
        (Value::String(_), Type::String)
        | (Value::Number(_), Type::Number)
        | (Value::Bool(_), Type::Bool) => None,
        _ => Some(PropertyPath::default()),
    }
}

/// With what the schema calls sensitive marked secret.
pub(crate) fn from_terraform(block: &Block, object: &Map, side: Side) -> Map {
    let wanted = block.properties().filter(|(_, it)| side == Side::Outputs || it.is_input());
    let members =
        wanted.map(|(name, field)| (name.clone(), from_field(field, &object[&field.name], side)));
    members.filter(|(_, value)| *value != Value::Null).collect()
}

pub(crate) fn from_field(field: &Field, value: &Value, side: Side) -> Value {
    let value = match value {
        Value::List(items) if field.is_single => items.first().unwrap_or(&Value::Null),
        other => other,
    };
    // Some providers split an empty text into a list of one empty text.
    let is_empty = |it: &Value| it.as_str() == Some("");
    let is_unset =
        is_empty(value) || value.as_list().is_some_and(|items| items.iter().all(is_empty));
    match from_value(field.visible_type(), value, side) {
        _ if is_unset && side == Side::Inputs => Value::Null,
        value if field.sensitive && !value.is_blank() => Value::secret(value),
        value => value,
    }
}

fn from_value(kind: &Type, value: &Value, side: Side) -> Value {
    match (value, kind) {
        (Value::Object(typed), Type::Dynamic) => typed["value"].clone(),
        (Value::Object(members), Type::Object(block)) => {
            from_terraform(block, members, side).into()
        }
        (Value::Object(entries), _) => entries
            .iter()
            .map(|(key, it)| (key.clone(), from_value(kind.element(0), it, side)))
            .collect::<Map>()
            .into(),
        (Value::List(items), _) => Value::List(
            items
                .iter()
                .enumerate()
                .map(|(at, it)| from_value(kind.element(at), it, side))
                .collect(),
        ),
        (other, _) => other.clone(),
    }
}

/// An object in which each number and flag is set. Terraform's older SDK gives null for one after
/// a create and zero after the next read, which must not look like drift.
pub(crate) fn with_zeros(block: &Block, object: &Map) -> Map {
    let member = |field: &Field| {
        let value = match (&object[&field.name], &field.kind, field.kind.block()) {
            (Value::Null, Type::Bool, _) => false.into(),
            (Value::Null, Type::Number, _) => 0.into(),
            (Value::List(items), _, Some(inner)) => Value::List(
                items
                    .iter()
                    .map(|it| it.as_object().map_or(it.clone(), |it| with_zeros(inner, it).into()))
                    .collect(),
            ),
            (other, ..) => other.clone(),
        };
        (field.name.clone(), value)
    };
    block.fields.iter().map(member).collect()
}

/// The place in a stack that a provider means, as far as it can be followed. An item of a set has
/// no index.
pub(crate) fn path(block: &Block, path: &AttributePath) -> PropertyPath {
    let (mut place, mut members, mut kind) = (PropertyPath::default(), Some(block), &Type::Dynamic);
    let mut is_single = false;
    for step in &path.steps {
        let field = members.zip(step.name.as_ref()).and_then(|(block, name)| block.field(name));
        (place, kind) = match (field, kind, &step.key, step.index) {
            (Some(field @ Field { property: Some(name), .. }), ..) => {
                (place.key(name), &field.kind)
            }
            (None, Type::List(element) | Type::Set(element), ..) if is_single => {
                (place, &**element)
            }
            (None, Type::List(element), _, Some(at)) => {
                (place.index(at.unsigned_abs() as usize), &**element)
            }
            (None, Type::Map(element), Some(key), _) => (place.key(key), &**element),
            _ => break,
        };
        is_single = field.is_some_and(|it| it.is_single);
        members = if let Type::Object(inner) = kind { Some(inner) } else { None };
    }
    place
}

/// The type and the value at a provider's path in an object, as far as it can be followed.
pub(crate) fn at<'a>(
    block: &'a Block,
    object: &'a Map,
    path: &AttributePath,
) -> Option<(&'a Type, &'a Value)> {
    let (first, rest) = path.steps.split_first()?;
    let field = block.field(first.name.as_ref()?)?;
    let (mut kind, mut value) = (&field.kind, &object[&field.name]);
    for step in rest {
        let inner = match (kind, step.name.as_ref().or(step.key.as_ref()), step.index) {
            _ if value.is_opaque() => break,
            (Type::Object(block), Some(name), _) => (&block.field(name)?.kind, value.get(name)),
            (Type::Map(element), Some(key), _) => (&**element, value.get(key)),
            (Type::List(element), _, Some(at)) => {
                (&**element, value.as_list().and_then(|it| it.get(usize::try_from(at).ok()?)))
            }
            _ => break,
        };
        (kind, value) = (inner.0, inner.1.unwrap_or(&Value::Null));
    }
    Some((kind, value))
}

/// Whether a field is a block, or has any, whose members a provider may fill in unannounced.
pub(crate) fn is_structured(field: &Field) -> bool {
    field.form != Form::Attribute || field.kind.block().is_some()
}

/// Whether a text is what [`file_name`] gives.
pub(crate) fn is_file_name(text: &str) -> bool {
    text.strip_prefix("asset-")
        .is_some_and(|hash| hash.len() == 64 && hash.bytes().all(|it| it.is_ascii_hexdigit()))
}
