//! From inputs to a request body, and from a response back to inputs.

use cairn_engine::path::PropertyPath;
use cairn_engine::schema::Order;
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::{Block, Field, Kind};

impl Block {
    /// The JSON for these inputs.
    pub(crate) fn encode(&self, inputs: &Json) -> Json {
        let mut wire = if self.base.is_null() { json!({}) } else { self.base.clone() };
        for field in &self.fields {
            if let (Some(path), Some(value)) = (&field.wire, field.encode(inputs)) {
                put(&mut wire, path, value);
            }
        }
        wire
    }

    /// The inputs that give this JSON, defaults included and write-only ones left out.
    pub(crate) fn decode(&self, wire: &Json) -> Json {
        let readable = self.fields.iter().filter(|field| !field.property.write_only);
        readable.filter_map(|field| Some((field.name.as_str(), field.decode(wire)?))).collect()
    }

    /// Adds the write-only inputs that the block `read`, at `path`, evidently has.
    pub(crate) fn unreadable(
        &self,
        read: &Json,
        written: Option<&Value>,
        path: &PropertyPath,
        found: &mut Vec<PropertyPath>,
    ) {
        for field in &self.fields {
            let Field { name, property, evidence, .. } = field;
            if property.write_only
                && (property.required || evidence.is_some_and(|shows| shows(read, written)))
            {
                found.push(path.key(name));
            }
            let Some(block) = field.members() else { continue };
            let written = written.and_then(|written| written.get(name));
            match &read[name] {
                Json::Array(items) => {
                    for (index, item) in items.iter().enumerate() {
                        let written = field.counterpart(item, index, written);
                        block.unreadable(item, written, &path.key(name).index(index), found);
                    }
                }
                object @ Json::Object(_) => {
                    block.unreadable(object, written, &path.key(name), found)
                }
                _ => {}
            }
        }
    }

    /// The block `read`, with the write-only inputs of the block as it was last written.
    pub(crate) fn restore(&self, read: &Json, written: Option<&Value>) -> Map {
        let restored = |field: &Field| {
            let written = written.and_then(|written| written.get(&field.name));
            Some(match (field.members(), read.get(&field.name)) {
                _ if field.property.write_only => written?.clone(),
                (Some(block), Some(Json::Array(items))) => {
                    let item = |(index, item)| {
                        block.restore(item, field.counterpart(item, index, written)).into()
                    };
                    Value::List(items.iter().enumerate().map(item).collect())
                }
                (Some(block), Some(object)) => block.restore(object, written).into(),
                (_, leaf) => leaf?.clone().into(),
            })
        };
        self.fields
            .iter()
            .filter_map(|field| Some((field.name.clone(), restored(field)?)))
            .collect()
    }
}

impl Field {
    fn encode(&self, siblings: &Json) -> Option<Json> {
        let input = siblings.get(&self.name).filter(|input| !is_empty(input))?;
        match &self.kind {
            Kind::Leaf(codec) => (codec.encode)(&self.respelled(input.clone()), siblings),
            Kind::Block(block) => Some(block.encode(input)),
            Kind::Blocks(block) => {
                Some(input.as_array()?.iter().map(|item| block.encode(item)).collect())
            }
            Kind::ListOfOne(block) => Some(block.encode(input.get(0)?)),
        }
    }

    fn decode(&self, parent: &Json) -> Option<Json> {
        let reported = find(parent, self.wire.as_ref()?).and_then(|wire| match &self.kind {
            Kind::Leaf(codec) => (codec.decode)(wire).map(|input| self.respelled(input)),
            Kind::Block(block) => block.decode_present(wire),
            Kind::Blocks(block) => {
                Some(wire.as_array()?.iter().map(|item| block.decode(item)).collect())
            }
            Kind::ListOfOne(block) => Some(json!([block.decode_present(wire)?])),
        });
        let reported = reported.filter(|input| !is_empty(input));
        let meant = || self.unreported.clone();
        reported.or_else(meant).or_else(|| Some(self.property.default.as_ref()?.to_revealed_json()))
    }

    /// Words of an enumeration, in the case that Azure's specification has them.
    fn respelled(&self, value: Json) -> Json {
        let Some(limits) = &self.property.limits else { return value };
        match value {
            Json::Array(items) => items.into_iter().map(|item| self.respelled(item)).collect(),
            Json::String(text) => {
                let word = limits.allowed.iter().find(|word| word.eq_ignore_ascii_case(&text));
                word.cloned().unwrap_or(text).into()
            }
            other => other,
        }
    }

    /// The member that tells its items apart.
    pub(super) fn key(&self) -> Option<&str> {
        match &self.property.order {
            Order::Keyed(members) => members.first().map(String::as_str),
            _ => None,
        }
    }

    /// The item of the list `written` that was read back as `item`, at `index`.
    fn counterpart<'a>(
        &self,
        item: &Json,
        index: usize,
        written: Option<&'a Value>,
    ) -> Option<&'a Value> {
        let written = written?.as_list()?;
        let Some(key) = self.key() else { return written.get(index) };
        let matches =
            |other: &&Value| other.get(key).is_some_and(|its| its.to_revealed_json() == item[key]);
        written.get(index).filter(matches).or_else(|| written.iter().find(matches))
    }
}

impl Block {
    /// Azure shows a block that is not set as an object that lacks what the block requires.
    fn decode_present(&self, wire: &Json) -> Option<Json> {
        let inputs = wire.is_object().then(|| self.decode(wire))?;
        let mut required = self.fields.iter().filter(|field| field.property.required).peekable();
        let present =
            required.peek().is_none() || required.any(|field| inputs.get(&field.name).is_some());
        present.then_some(inputs)
    }
}

/// The ways in which a value is "not set". An empty object is set: it asks for its defaults.
fn is_empty(value: &Json) -> bool {
    value.is_null() || value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty)
}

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
