//! From inputs to a request's body.

use cairn_catalog::{Object, Shape};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::{SELF, object_of_value};

/// The body that some inputs give, with secrets in the clear. `$self` stands for `id`.
pub(crate) fn body(object: &Object, inputs: &Map, id: &str) -> Json {
    let mut body = json!({});
    for (name, value) in inputs {
        let Some(member) = object.members.get(name) else { continue };
        let relative = value.as_str().filter(|_| name == "id").and_then(|it| it.strip_prefix(SELF));
        let json = match relative.filter(|rest| rest.starts_with('/')) {
            Some(rest) => format!("{id}{rest}").into(),
            None => encode(&member.shape, value, id),
        };
        put(&mut body, &member.wire, json);
    }
    for (name, above) in object.containers.iter().filter_map(|place| place.split_last()) {
        let parent = above.iter().try_fold(&mut body, |json, key| json.get_mut(key));
        if let Some(parent) = parent.and_then(Json::as_object_mut) {
            parent.entry(name).or_insert_with(|| json!({}));
        }
    }
    body
}

fn encode(shape: &Shape, value: &Value, id: &str) -> Json {
    match (shape, value.exposed()) {
        (Shape::StringSet, Value::List(items)) => {
            items.iter().filter_map(Value::as_str).map(|key| (key, json!({}))).collect()
        }
        (Shape::List(item), Value::List(items)) => {
            items.iter().map(|value| encode(item, value, id)).collect()
        }
        (Shape::Map(item), Value::Object(entries)) => {
            entries.iter().map(|(key, value)| (key, encode(item, value, id))).collect()
        }
        (_, Value::Object(members)) => match object_of_value(shape, value) {
            Some(object) => body(object, members, id),
            None => value.to_revealed_json(),
        },
        _ => value.to_revealed_json(),
    }
}

/// Sets a place in a body, making the objects above it. An empty place is not in the body.
pub(crate) fn put(body: &mut Json, place: &[impl AsRef<str>], value: Json) {
    let Some((last, above)) = place.split_last() else { return };
    let parent = above.iter().try_fold(body, |json, key| {
        Some(json.as_object_mut()?.entry(key.as_ref()).or_insert_with(|| json!({})))
    });
    if let Some(parent) = parent.and_then(Json::as_object_mut) {
        parent.insert(last.as_ref().to_owned(), value);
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
