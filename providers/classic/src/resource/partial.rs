//! The body of a request whose inputs are not all known.

use cairn_engine::value::{Map, Value};

/// The table's codecs need whole values. So a value of each kind is tried in place of the unknowns,
/// and wherever that changes the body, the body is unknown.
pub(super) fn body(inputs: &Map, encode: impl Fn(&Map) -> Value) -> Value {
    if !inputs.values().any(|it| it.has_unknown() || it.has_sealed()) {
        return encode(inputs);
    }
    let stand_ins =
        [Value::Null, true.into(), false.into(), "?".into(), 1.into(), vec!["?".into()].into()];
    let bodies = stand_ins.map(|stand_in| {
        encode(
            &inputs
                .map_leaves(&|leaf| if leaf.is_opaque() { stand_in.clone() } else { leaf.clone() }),
        )
    });
    bodies.into_iter().reduce(|one, other| common(&one, &other)).unwrap_or_default()
}

fn common(one: &Value, other: &Value) -> Value {
    match (one, other) {
        _ if one == other => one.clone(),
        (Value::Object(one), Value::Object(other)) => {
            let keys = one.keys().chain(other.keys().filter(|key| !one.contains_key(key)));
            keys.map(|key| (key.clone(), common(&one[key.as_str()], &other[key.as_str()])))
                .collect::<Map>()
                .into()
        }
        (Value::List(one), Value::List(other)) if one.len() == other.len() => {
            Value::List(one.iter().zip(other).map(|(one, other)| common(one, other)).collect())
        }
        _ => Value::UNKNOWN,
    }
}
