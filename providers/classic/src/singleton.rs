//! Inputs that Resource Manager keeps apart from the resource, in a child named `default`.
//!
//! A table treats such a child as one more member of the body, named after its collection. The
//! member is taken out before a write, and put in after a read. A resource that does not declare
//! the input leaves the child alone, so that another declaration can have it.

use cairn_engine::id::ResourceId;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::Entry;
use cairn_engine::schema::ChildList;
use serde_json::Value as Json;

use crate::table::{Block, Field, block};

/// A child that exists as long as its parent does, and the input that declares it.
pub(crate) struct Singleton {
    pub(crate) input: &'static str,
    pub(crate) collection: &'static str,
    /// The type that declares the same child by itself.
    pub(crate) counterpart: &'static str,
    /// The input that puts it back as Azure makes it, given the resource's other inputs.
    pub(crate) initial: fn(inputs: &Json) -> Json,
    /// A write that must come first for Azure to take the step from one body to another.
    pub(crate) first_write: fn(current: &Json, wanted: &Json) -> Option<Json>,
}

impl Singleton {
    pub(crate) fn field(&self, members: Block) -> Field {
        block(self.input, members).at(&format!("{}.properties", self.collection))
    }

    /// Its path below its parent.
    pub(crate) fn path(&self) -> String {
        format!("{}/default", self.collection)
    }

    /// Tells the engine that the input holds a child. It has no items: [`Self::entry`] names it.
    pub(crate) fn child_list(&self) -> ChildList {
        ChildList {
            path: PropertyPath::of(self.input),
            collection: self.collection,
            collection_member: None,
            keys: &[],
            is_written: false,
        }
    }

    /// The child of the resource `parent`, as a part that can pass to another declaration.
    pub(crate) fn entry(&self, parent: &str) -> Entry {
        let path = self.path();
        Entry {
            id: ResourceId::path(&format!("{parent}/{path}")),
            name: format!("the settings in {path}"),
            content: cairn_engine::value::Value::Null,
        }
    }
}
