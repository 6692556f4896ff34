//! JSON by dotted paths, which is how a table names places in a body.

use cairn_engine::value::Map;
use serde_json::Value as Json;

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split('.').filter(|step| !step.is_empty())
}

/// The value at a dotted path.
pub(crate) fn find<'a>(json: &'a Json, path: &str) -> Option<&'a Json> {
    cairn_arm::member_at(json, steps(path))
}

/// The text at a dotted path.
pub(crate) fn find_text<'a>(json: &'a Json, path: &str) -> Option<&'a str> {
    find(json, path)?.as_str()
}

/// Lays `value` over what stands at a dotted path.
pub(crate) fn put(json: &mut Json, path: &str, value: Json) {
    let nested = path.rsplit('.').filter(|step| !step.is_empty());
    overlay(json, nested.fold(value, |inner, step| Json::from_iter([(step, inner)])));
}

/// Takes away what stands at a dotted path.
pub(crate) fn remove(json: &mut Json, path: &str) {
    let (above, name) = path.rsplit_once('.').unwrap_or(("", path));
    if let Some(Json::Object(members)) =
        steps(above).try_fold(json, |json, step| json.get_mut(step))
    {
        members.remove(name);
    }
}

fn overlay(below: &mut Json, above: Json) {
    match (below, above) {
        (Json::Object(below), Json::Object(above)) => {
            for (key, member) in above {
                overlay(below.entry(key).or_insert(Json::Null), member);
            }
        }
        (below, above) => *below = above,
    }
}

/// Inputs as JSON, with their secrets in the clear.
pub(crate) fn revealed(inputs: &Map) -> Json {
    inputs.iter().map(|(name, value)| (name.as_str(), value.to_revealed_json())).collect()
}
