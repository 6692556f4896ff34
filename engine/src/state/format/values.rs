//! Values as JSON, without loss.
//!
//! What JSON cannot say is an object with one marker as its key. A user's key that looks like a
//! marker is written with one more `$`.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeSeed, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::{Error as _, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::asset::Asset;
use crate::value::{Key, Map, Value};

/// The deepest nesting that is written, and so the deepest that is read.
const MAX_DEPTH: usize = 400;
/// serde_json stops at 128 levels, so a fresh parser takes over after each so many.
const LEVELS_PER_PARSER: usize = 100;
const TOO_DEEP: &str = "a value is nested more than 400 levels deep";

const ASSET: &str = "$asset";
const NUMBER: &str = "$number";
const SEALED: &str = "$sealed";
/// A secret inside a secret. It is met only in plaintext.
const SECRET: &str = "$secret";
const UNKNOWN: &str = "$unknown";

/// Whether a key is a marker, with any number of `$` before it.
fn resembles_marker(key: &str) -> bool {
    let name = key.trim_start_matches('$');
    name.len() < key.len()
        && [ASSET, NUMBER, SEALED, SECRET, UNKNOWN]
            .iter()
            .any(|marker| marker.strip_prefix('$') == Some(name))
}

/// Where in a stored value the reader or writer is.
#[derive(Clone, Copy, Default)]
struct Level {
    depth: usize,
    in_secret: bool,
}

impl Level {
    fn deeper(self) -> Self {
        Self { depth: self.depth + 1, ..self }
    }
}

struct At<'a, T>(&'a T, Level);

impl Serialize for At<'_, Value> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(value, level) = *self;
        if level.depth > MAX_DEPTH {
            return Err(S::Error::custom(TOO_DEEP));
        }
        match value {
            Value::Null => out.serialize_unit(),
            Value::Bool(flag) => out.serialize_bool(*flag),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => out.serialize_i64(whole),
                None if number.as_f64().is_finite() => out.serialize_f64(number.as_f64()),
                None => out.collect_map([(NUMBER, number.to_string())]),
            },
            Value::String(text) => out.serialize_str(text),
            Value::List(items) => {
                out.collect_seq(items.iter().map(|item| At(item, level.deeper())))
            }
            Value::Object(members) => At(members, level).serialize(out),
            Value::Asset(asset) => out.collect_map([(ASSET, asset.sha256())]),
            Value::Secret(inner) if level.in_secret => {
                out.collect_map([(SECRET, At(&**inner, level.deeper()))])
            }
            Value::Secret(_) => Err(S::Error::custom("a secret was not encrypted")),
            Value::Sealed(ciphertext) => out.collect_map([(SEALED, ciphertext)]),
            Value::Unknown(_) => out.collect_map([(UNKNOWN, true)]),
            Value::Spelled(spelled) => At(&spelled.value, level).serialize(out),
            Value::Resource(resource) => At(&resource.id, level).serialize(out),
        }
    }
}

impl Serialize for At<'_, Map> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_map(Some(self.0.len()))?;
        for (key, member) in self.0 {
            let key = if resembles_marker(key) { format!("${key}").into() } else { Cow::from(key) };
            object.serialize_entry(&key, &At(member, self.1.deeper()))?;
        }
        object.end()
    }
}

impl<'de> DeserializeSeed<'de> for Level {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        if self.depth > MAX_DEPTH {
            return Err(D::Error::custom(TOO_DEEP));
        }
        if self.depth == 0 || !self.depth.is_multiple_of(LEVELS_PER_PARSER) {
            return input.deserialize_any(self);
        }
        let text = <&RawValue>::deserialize(input)?.get();
        serde_json::Deserializer::from_str(text).deserialize_any(self).map_err(D::Error::custom)
    }
}

impl<'de> Visitor<'de> for Level {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(i64::try_from(number).map_or(Value::from(number as f64), Value::from))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element_seed(self.deeper())? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let mut members = Vec::new();
        while let Some(mut key) = input.next_key_seed(MemberName)? {
            if resembles_marker(&key) {
                if !key.starts_with("$$") {
                    return self.marked(&key, members.is_empty(), input);
                }
                key = Key::new(&key[1..]);
            }
            members.push((key, input.next_value_seed(self.deeper())?));
        }
        let twice = |_| A::Error::custom("an object has the same key twice");
        Map::from_distinct_keys(members).map(Value::from).map_err(twice)
    }
}

/// Reads a key without a copy of its text.
struct MemberName;

impl<'de> DeserializeSeed<'de> for MemberName {
    type Value = Key;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Key, D::Error> {
        input.deserialize_str(self)
    }
}

impl Visitor<'_> for MemberName {
    type Value = Key;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E>(self, text: &str) -> Result<Key, E> {
        Ok(Key::new(text))
    }
}

impl Level {
    fn marked<'de, A: MapAccess<'de>>(
        self,
        marker: &str,
        is_first: bool,
        mut input: A,
    ) -> Result<Value, A::Error> {
        let value = match marker {
            ASSET => Value::Asset(Arc::new(Asset::from_sha256(input.next_value()?))),
            NUMBER => {
                input.next_value::<String>()?.parse::<f64>().map_err(A::Error::custom)?.into()
            }
            SEALED => Value::Sealed(input.next_value()?),
            SECRET if self.in_secret => Value::secret(input.next_value_seed(self.deeper())?),
            UNKNOWN => input.next_value::<bool>().map(|_| Value::UNKNOWN)?,
            _ => return Err(A::Error::custom("a secret is not encrypted")),
        };
        if !is_first || input.next_key::<IgnoredAny>()?.is_some() {
            return Err(A::Error::custom(format!("`{marker}` is not alone in its object")));
        }
        Ok(value)
    }
}

const PLAINTEXT: Level = Level { depth: 0, in_secret: true };

/// What is encrypted for the content of a secret.
pub(in crate::state) fn to_plaintext(value: &Value) -> serde_json::Result<Vec<u8>> {
    serde_json::to_vec(&At(value, PLAINTEXT))
}

pub(in crate::state) fn from_plaintext(plaintext: &[u8]) -> Option<Value> {
    PLAINTEXT.deserialize(&mut serde_json::Deserializer::from_slice(plaintext)).ok()
}

/// For `#[serde(with)]` on a [`Value`].
pub(super) mod value {
    use super::{At, DeserializeSeed, Deserializer, Level, Serialize, Serializer, Value};

    pub(crate) fn serialize<S: Serializer>(value: &Value, out: S) -> Result<S::Ok, S::Error> {
        At(value, Level::default()).serialize(out)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Value, D::Error> {
        Level::default().deserialize(input)
    }
}

/// For `#[serde(with)]` on a [`Map`].
pub(super) mod map {
    use super::{At, Deserializer, Level, Map, Serialize, Serializer, Value};

    pub(crate) fn serialize<S: Serializer>(members: &Map, out: S) -> Result<S::Ok, S::Error> {
        At(members, Level::default()).serialize(out)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Map, D::Error> {
        match super::value::deserialize(input)? {
            Value::Object(members) => Ok(members),
            _ => Err(serde::de::Error::custom("expected an object")),
        }
    }
}
