//! From a response to the inputs that would describe it.
//!
//! The result must pass the engine's checks, since import writes it into a stack. So a value is
//! converted where Azure changed its type, and left out where no stack could state it.

use cairn_catalog::{Limits, Member, Object, Shape};
use cairn_engine::id;
use cairn_engine::path::{PropertyPath, Segment};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::{SELF, find, object_of_json};

/// Inputs of some types that only Azure sets.
const BOOKKEEPING: &[&str] = &["etag", "provisioningState", "resourceGuid"];

pub(crate) struct Live {
    pub(crate) inputs: Map,
    /// What the resource evidently has and the response does not show.
    pub(crate) unreadable: Vec<PropertyPath>,
}

/// Reads the body of the resource `id`. `declared` decides how IDs under its own are spelled.
pub(crate) fn live(object: &Object, body: &Json, id: &str, declared: Option<&Map>) -> Live {
    let mut reader = Reader { id, declared, path: PropertyPath::default(), unreadable: Vec::new() };
    let inputs = reader.members(object, body);
    Live { inputs, unreadable: reader.unreadable }
}

struct Reader<'a> {
    id: &'a str,
    declared: Option<&'a Map>,
    path: PropertyPath,
    unreadable: Vec<PropertyPath>,
}

impl Reader<'_> {
    fn members(&mut self, object: &Object, json: &Json) -> Map {
        let mut found = Map::new();
        for (name, member) in &object.members {
            let Some(part) = find(json, &member.wire) else { continue };
            if member.required || !self.is_azures_own(name, member, json) {
                let value = self.at(Segment::Key(name.clone()), |it| it.member(name, member, part));
                found.extend(value.map(|value| (name.clone(), value)));
            }
        }
        let withheld = object
            .members
            .iter()
            .filter(|(name, member)| !found.contains_key(name) && is_evident(name, member, &found));
        self.unreadable.extend(withheld.map(|(name, _)| self.path.key(name)));
        found
    }

    /// Reads one step down. What is left out there has nothing unreadable in it.
    fn at(
        &mut self,
        step: Segment,
        read: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let count = self.unreadable.len();
        self.path.0.push(step);
        let value = read(self);
        self.path.0.pop();
        if value.is_none() {
            self.unreadable.truncate(count);
        }
        value
    }

    fn is_azures_own(&self, name: &str, member: &Member, json: &Json) -> bool {
        let is_envelope = |json: &Json| match json.get("id").and_then(Json::as_str) {
            // An inline child has an ID under the resource's own, and a name to go by.
            Some(own) => self.relative(own).is_some() && json.get("name").is_some(),
            None => false,
        };
        match (name, member.wire.len()) {
            _ if member.constant.is_some() => false,
            _ if BOOKKEEPING.iter().any(|known| known.eq_ignore_ascii_case(name)) => true,
            ("id" | "name" | "type", 1) if self.path.0.is_empty() => true,
            ("id" | "type", 1) if is_envelope(json) => true,
            // The ID of another resource is how a stack refers to it.
            ("id", _) => false,
            ("name", _) if is_envelope(json) => false,
            _ => member.read_only,
        }
    }

    fn member(&mut self, name: &str, member: &Member, json: &Json) -> Option<Value> {
        let mut value = self.value(&member.shape, json)?;
        if let Some(limits) = &member.limits {
            value = within(limits, value)?;
        }
        if let Some(constant) = &member.constant {
            value = constant.as_str().into();
        }
        let text = value.as_str();
        let is_masked = member.sensitive && text.is_some_and(|it| it.chars().all(|c| c == '*'));
        let is_empty = text == Some("") || value.as_object().is_some_and(Map::is_empty);
        let is_block = matches!(member.shape, Shape::Object(_));
        if is_masked
            || (is_empty && !member.required && (is_block || text.is_some()) && !self.is_declared())
        {
            return None;
        }
        if let Some(rest) = text.filter(|_| name == "id").and_then(|text| self.self_relative(text))
        {
            value = format!("{SELF}{rest}").into();
        }
        Some(if member.sensitive { Value::secret(value) } else { value })
    }

    fn value(&mut self, shape: &Shape, json: &Json) -> Option<Value> {
        match (shape, json) {
            (_, Json::Null) => None,
            (Shape::Any, _) | (Shape::String, Json::String(_)) | (Shape::Bool, Json::Bool(_)) => {
                Some(json.clone().into())
            }
            (Shape::String, Json::Bool(_) | Json::Number(_)) => Some(json.to_string().into()),
            (Shape::Bool, Json::String(text)) => {
                text.to_ascii_lowercase().parse::<bool>().ok().map(Value::from)
            }
            (Shape::Integer | Shape::Number, _) => number(shape, json),
            (Shape::StringSet, Json::Object(keys)) => {
                let present = keys.iter().filter(|(_, value)| !value.is_null());
                Some(Value::List(present.map(|(key, _)| key.as_str().into()).collect()))
            }
            (Shape::List(item), Json::Array(items)) => {
                let mut values = Vec::new();
                for json in items {
                    values.extend(self.at(Segment::Index(values.len()), |it| it.value(item, json)));
                }
                Some(values.into())
            }
            (Shape::Map(item), Json::Object(entries)) => {
                let entries = entries.iter().filter_map(|(key, json)| {
                    Some((
                        key.clone(),
                        self.at(Segment::Key(key.clone()), |it| it.value(item, json))?,
                    ))
                });
                Some(Value::Object(entries.collect()))
            }
            _ => Some(self.members(object_of_json(shape, json)?, json).into()),
        }
    }

    fn is_declared(&self) -> bool {
        self.declared.is_some_and(|declared| self.path.find(declared).is_some())
    }

    /// What an ID under the resource's own adds to it.
    fn relative<'t>(&self, other: &'t str) -> Option<&'t str> {
        let (start, rest) = other.split_at_checked(self.id.len())?;
        (rest.starts_with('/') && id::same(start, self.id)).then_some(rest)
    }

    /// [`Self::relative`], unless the stack spells that ID out.
    fn self_relative<'t>(&self, other: &'t str) -> Option<&'t str> {
        let rest = self.relative(other)?;
        let mut is_it = |value: &Value| value.as_str().is_some_and(|text| id::same(text, other));
        let mut declared = self.declared.into_iter().flat_map(Map::values);
        (!declared.any(|value| value.any(&mut is_it))).then_some(rest)
    }
}

/// Whether a member that a response lacks must have a value all the same.
fn is_evident(name: &str, member: &Member, siblings: &Map) -> bool {
    let has = |part: &str| siblings.keys().any(|name| name.to_ascii_lowercase().contains(part));
    let lies_elsewhere = || has("keyvault") || has("secretref") || has("linuxconfiguration");
    let name = name.to_ascii_lowercase();
    let is_paired = || match name.as_str() {
        "value" => has("name"),
        "securevalue" => !has("value"),
        _ => name.ends_with("password") && (has("user") || has("login")),
    };
    member.required || (member.sensitive && is_paired() && !lies_elsewhere())
}

fn number(shape: &Shape, json: &Json) -> Option<Value> {
    let value = match json {
        Json::String(text) => text.parse::<Json>().ok()?.into(),
        other => Value::from(other.clone()),
    };
    let is_whole = value.as_number()?.as_i64().is_some();
    (is_whole || *shape == Shape::Number).then_some(value)
}

/// The value as the limits spell it, unless it breaks them.
fn within(limits: &Limits, value: Value) -> Option<Value> {
    fn between<T: PartialOrd>(least: Option<T>, actual: T, most: Option<T>) -> bool {
        least.is_none_or(|least| least <= actual) && most.is_none_or(|most| actual <= most)
    }
    match value {
        Value::List(items) => {
            let items: Vec<_> = items.into_iter().filter_map(|item| within(limits, item)).collect();
            between(limits.min_items, items.len(), limits.max_items).then(|| items.into())
        }
        Value::String(text) if !limits.values.is_empty() => {
            let known = limits.values.iter().find(|known| known.eq_ignore_ascii_case(&text));
            known.cloned().or(limits.open.then_some(text)).map(Value::from)
        }
        Value::String(ref text) => {
            between(limits.min_length, text.chars().count(), limits.max_length).then_some(value)
        }
        Value::Number(number) => {
            let [least, most] = [limits.minimum, limits.maximum].map(|it| it.map(|it| it as f64));
            between(least, number.as_f64(), most).then_some(value)
        }
        other => Some(other),
    }
}
