//! Values that are spelled one way in a stack and another on the wire.

use serde_json::{Value as Json, json};

/// A translation in both directions. `None` is "not set".
#[derive(Clone, Copy)]
pub(crate) struct Codec {
    /// From the input, which stands in the block `siblings`.
    pub(crate) encode: fn(input: &Json, siblings: &Json) -> Option<Json>,
    pub(crate) decode: fn(wire: &Json) -> Option<Json>,
}

pub(crate) const SAME: Codec =
    Codec { encode: |input, _| Some(input.clone()), decode: |wire| Some(wire.clone()) };

/// `West Europe` as `westeurope`.
pub(crate) const LOCATION: Codec = Codec {
    encode: |input, _| Some(canonical_location(input.as_str()?).into()),
    decode: |wire| Some(canonical_location(wire.as_str()?).into()),
};

/// A boolean as `Enabled` or `Disabled`.
pub(crate) const SWITCH: Codec = Codec {
    encode: |input, _| Some(if input.as_bool()? { "Enabled" } else { "Disabled" }.into()),
    decode: |wire| Some(wire.as_str()?.eq_ignore_ascii_case("Enabled").into()),
};

/// JSON text as the JSON itself.
pub(crate) const JSON_TEXT: Codec = Codec {
    encode: |input, _| serde_json::from_str(input.as_str()?).ok(),
    decode: |wire| Some(wire.to_string().into()),
};

/// A map as a list of names and values.
pub(crate) const PAIRS: Codec = Codec {
    encode: |input, _| {
        let pair = |(name, value)| json!({ "name": name, "value": value });
        Some(input.as_object()?.iter().map(pair).collect())
    },
    decode: |wire| {
        let member = |pair: &Json| {
            Some((
                pair["name"].as_str()?.to_owned(),
                Json::from(pair["value"].as_str().unwrap_or("")),
            ))
        };
        Some(wire.as_array()?.iter().filter_map(member).collect())
    },
};

/// A list of strings as the keys of a map.
pub(crate) const KEYS: Codec = Codec {
    encode: |input, _| {
        let keys = input.as_array()?.iter().filter_map(Json::as_str);
        Some(keys.map(|key| (key, json!({}))).collect())
    },
    decode: |wire| {
        let present = wire.as_object()?.iter().filter(|(_, member)| !member.is_null());
        Some(present.map(|(key, _)| key.as_str()).collect())
    },
};

pub(crate) fn canonical_location(location: &str) -> String {
    location.replace(' ', "").to_lowercase()
}
