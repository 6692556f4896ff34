//! What is known of a resource: from state, and from the cloud.

use jiff::Timestamp;

use crate::id::ResourceId;
use crate::path::PropertyPath;
use crate::value::{Map, Value};

/// What state holds of a resource.
#[derive(Clone, Copy)]
pub struct PriorState<'a> {
    /// What was last sent. After a write that did not finish, all that it may hold of either.
    pub inputs: &'a Map,
    /// What the cloud last returned.
    pub outputs: &'a Map,
    /// The last [`Observed::private`] or [`super::Forecast::private`].
    pub private: &'a Value,
    /// Its [`super::Description::entries`] that have passed to another declaration, in order. A write
    /// or a delete leaves these in place.
    pub spared: &'a [ResourceId],
}

impl PriorState<'_> {
    /// Whether an entry is among [`Self::spared`].
    pub fn spares(&self, entry: &ResourceId) -> bool {
        self.spared.binary_search(entry).is_ok()
    }
}

/// A resource as the cloud returned it.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// Its ID. For a path, the one that was asked for, with its fixed parts in their usual case.
    pub id: String,
    /// Its writable fields, in the shape of inputs, the ones in its ID included.
    pub live: Map,
    /// The part of `live` that a declaration needs, where the schema cannot tell.
    pub declarable: Option<Map>,
    /// What references see of it.
    pub outputs: Map,
    /// Kept in state for the provider. The engine does not look inside.
    pub private: Value,
    /// Inputs that it evidently has, and that the cloud did not return.
    pub unreadable: Vec<PropertyPath>,
    /// Its last operation failed, so it needs another write.
    pub failed: bool,
    /// Why it is not as declared, though its last write was accepted. It needs another.
    pub fault: Option<String>,
    /// It exists with its parent, and somebody has set what a write of the declared inputs erases.
    pub would_be_overwritten: bool,
    /// The cloud has dropped its record of it, which undoes nothing. No other member is set.
    pub is_forgotten: bool,
    /// Who changed it last, if the cloud says.
    pub modified_by: Option<String>,
    /// When that was.
    pub modified_at: Option<Timestamp>,
    /// When it was created, if the cloud says.
    pub created_at: Option<Timestamp>,
    /// Who created it, if the cloud shows that it was not the identity that cairn runs as.
    pub created_by_other: Option<String>,
}
