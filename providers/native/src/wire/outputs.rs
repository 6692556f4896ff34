//! From a response to outputs.

use cairn_catalog::{Object, Shape};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::{find, object_of_json};

/// The outputs that a response holds, with secrets marked. What the object lacks is dropped.
pub(crate) fn outputs(object: &Object, response: &Json) -> Map {
    let members = object.members.iter().filter_map(|(name, member)| {
        let is_whole = member.whole_body || (name == "value" && !response.is_object());
        let json = if is_whole { response } else { find(response, &member.wire)? };
        let value = decode(&member.shape, json);
        Some((name.clone(), if member.sensitive { Value::secret(value) } else { value }))
    });
    members.collect()
}

fn decode(shape: &Shape, json: &Json) -> Value {
    match (shape, json) {
        (Shape::StringSet, Json::Object(keys)) => {
            Value::List(keys.keys().map(|key| key.as_str().into()).collect())
        }
        (Shape::List(item), Json::Array(items)) => {
            Value::List(items.iter().map(|json| decode(item, json)).collect())
        }
        (Shape::Map(item), Json::Object(entries)) => Value::Object(
            entries.iter().map(|(key, json)| (key.clone(), decode(item, json))).collect(),
        ),
        _ => match object_of_json(shape, json) {
            Some(object) => outputs(object, json).into(),
            None => json.clone().into(),
        },
    }
}
