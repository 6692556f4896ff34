//! Values to and from plain JSON.

use serde_json::{Value as Json, json};

use super::Value;

impl Value {
    /// JSON for people and their tools: a secret is `{"$secret": true}` and an unknown is
    /// `{"$unknown": true}`.
    pub fn to_masked_json(&self) -> Json {
        self.to_json(false)
    }

    /// JSON with secrets in the clear: for the wire, or because the user asked.
    pub fn to_revealed_json(&self) -> Json {
        self.to_json(true)
    }

    fn to_json(&self, reveal: bool) -> Json {
        match self {
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Number(number) => {
                number.as_i64().map_or_else(|| number.as_f64().into(), Json::from)
            }
            Self::String(text) => Json::String(text.clone()),
            Self::List(items) => items.iter().map(|item| item.to_json(reveal)).collect(),
            Self::Object(members) => {
                members.iter().map(|(key, member)| (key.clone(), member.to_json(reveal))).collect()
            }
            Self::Asset(asset) => json!({ "$asset": asset.sha256() }),
            Self::Secret(inner) if reveal => inner.to_json(reveal),
            Self::Secret(_) | Self::Sealed(_) => json!({ "$secret": true }),
            Self::Unknown(_) => json!({ "$unknown": true }),
            Self::Spelled(spelled) => spelled.value.to_json(reveal),
            Self::Resource(resource) => resource.id.to_json(reveal),
        }
    }
}

impl From<Json> for Value {
    fn from(json: Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(flag),
            Json::Number(number) => match number.as_i64() {
                Some(whole) => whole.into(),
                None => number.as_f64().map_or(Self::Null, Self::from),
            },
            Json::String(text) => Self::String(text),
            Json::Array(items) => Self::List(items.into_iter().map(Self::from).collect()),
            Json::Object(members) => Self::Object(
                members.into_iter().map(|(key, member)| (key, member.into())).collect(),
            ),
        }
    }
}
