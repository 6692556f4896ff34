//! From inputs to a request body, and from a response back to inputs.

use serde_json::{Value as Json, json};

use super::{Block, Field, Kind};
use crate::json::{find, put};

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

    /// Azure shows a block that is not set as an object that lacks what the block requires.
    fn decode_present(&self, wire: &Json) -> Option<Json> {
        let is_on = self.is_present.is_none_or(|test| test(wire));
        let inputs = (is_on && wire.is_object()).then(|| self.decode(wire))?;
        let mut required = self.fields.iter().filter(|field| field.property.required).peekable();
        let present =
            required.peek().is_none() || required.any(|field| inputs.get(&field.name).is_some());
        present.then_some(inputs)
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
}

/// The ways in which a value is "not set". An empty object is set: it asks for its defaults.
fn is_empty(value: &Json) -> bool {
    value.is_null() || value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty)
}
