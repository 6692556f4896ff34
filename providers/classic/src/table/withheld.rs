//! Write-only inputs, which a response lacks: where they evidently are, and what they last were.

use cairn_engine::path::PropertyPath;
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::{Block, Field};

impl Block {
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
                _ if field.property.write_only => {
                    written.or(field.property.default.as_ref())?.clone()
                }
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
