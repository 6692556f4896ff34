//! From inputs to a request's body.

use cairn_catalog::{Object, Shape};
use cairn_engine::value::{Map, Value};

use super::{SELF, object_of_value};

/// The body that some inputs give, with their unknowns and secret marks. `$self` stands for `id`.
pub(crate) fn body(object: &Object, inputs: &Map, id: Option<&str>) -> Value {
    let mut body = Value::from(Map::new());
    for (name, value) in inputs {
        let Some(member) = object.members.get(name) else { continue };
        let relative = value.as_str().filter(|_| name == "id").and_then(|it| it.strip_prefix(SELF));
        let encoded = match relative.filter(|rest| rest.starts_with('/')) {
            Some(rest) => {
                id.map_or(Value::UNKNOWN, |id| as_secret_as(value, format!("{id}{rest}").into()))
            }
            None => encode(&member.shape, value, id),
        };
        put(&mut body, &member.wire, encoded);
    }
    for (name, above) in object.containers.iter().filter_map(|place| place.split_last()) {
        let parent = above.iter().try_fold(&mut body, |at, key| members(at)?.get_mut(key));
        if let Some(parent) = parent.and_then(members) {
            parent.get_or_insert_with(name, || Map::new().into());
        }
    }
    body
}

fn encode(shape: &Shape, value: &Value, id: Option<&str>) -> Value {
    let encoded = match (shape, value.exposed()) {
        (Shape::StringSet, _) => return string_set(value),
        (Shape::List(item), Value::List(items)) => {
            Value::List(items.iter().map(|value| encode(item, value, id)).collect())
        }
        (Shape::Map(item), Value::Object(entries)) => {
            let entry = |(key, value): (&String, _)| (key.clone(), encode(item, value, id));
            Value::Object(entries.iter().map(entry).collect())
        }
        (_, Value::Object(members)) => match object_of_value(shape, value) {
            Some(object) => body(object, members, id),
            None => return value.clone(),
        },
        _ => return value.clone(),
    };
    as_secret_as(value, encoded)
}

/// A list of names as Azure takes it: an object with an empty one under each name.
pub(crate) fn string_set(names: &Value) -> Value {
    let Some(items) = names.as_list() else { return names.clone() };
    if items.iter().any(Value::is_opaque) {
        return Value::UNKNOWN;
    }
    let keys = items.iter().filter_map(Value::as_str);
    let set: Map = keys.map(|key| (key.to_owned(), Map::new().into())).collect();
    if names.has_secret() { Value::secret(set) } else { set.into() }
}

fn as_secret_as(original: &Value, encoded: Value) -> Value {
    if matches!(original, Value::Secret(_)) { Value::secret(encoded) } else { encoded }
}

fn members(value: &mut Value) -> Option<&mut Map> {
    if let Value::Object(members) = value.exposed_mut() { Some(members) } else { None }
}

/// Sets a place in a body, making the objects above it. An empty place is not in the body.
fn put(body: &mut Value, place: &[String], value: Value) {
    let Some((last, above)) = place.split_last() else { return };
    let parent = above
        .iter()
        .try_fold(body, |at, key| Some(members(at)?.get_or_insert_with(key, || Map::new().into())));
    if let Some(parent) = parent.and_then(members) {
        parent.insert(last.clone(), value);
    }
}

/// Gives `inputs` an empty map wherever `previous` had a map of text and it has none. Some
/// providers keep what a write leaves out, so the last tag would stay.
pub(crate) fn empty_removed_maps(object: &Object, inputs: &mut Map, previous: &Map) {
    for (name, before) in previous {
        let (Some(member), Some(entries)) = (object.members.get(name), before.as_object()) else {
            continue;
        };
        match (&member.shape, inputs.get_mut(name)) {
            (Shape::Map(item), None) if **item == Shape::String => {
                inputs.insert(name.clone(), Map::new().into());
            }
            (shape, Some(value)) => {
                if let (Some(inner), Value::Object(now)) = (object_of_value(shape, value), value) {
                    empty_removed_maps(inner, now, entries);
                }
            }
            _ => {}
        }
    }
}
