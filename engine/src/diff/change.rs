//! What the diff finds. Plans and drift are made of it.

use crate::path::PropertyPath;
use crate::value::Value;

/// One difference. `None` is "not set".
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    /// An index is the item's place in the new list; for a removed item, in the old one.
    pub path: PropertyPath,
    /// The value before.
    pub old: Option<Value>,
    /// The value after.
    pub new: Option<Value>,
    /// It cannot be made in place.
    pub forces_replacement: bool,
    /// `hideDiffs` covers it: views show the path alone.
    pub hidden: bool,
    /// For an item added to or removed from a list: what stands around it.
    pub neighbours: Option<Box<Neighbours>>,
}

/// The unchanged items next to a changed one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Neighbours {
    /// The item before it, if that is unchanged.
    pub before: Option<Value>,
    /// The item after it, if that is unchanged.
    pub after: Option<Value>,
    /// How many items of the whole list are unchanged.
    pub unchanged: usize,
}

/// What happened to one resource outside cairn.
#[derive(Clone, Debug, Default)]
pub struct Drift {
    /// Its key in state.
    pub key: String,
    /// Its type's canonical token.
    pub token: String,
    /// Its ID.
    pub id: String,
    /// It no longer exists.
    pub vanished: bool,
    /// Who changed it last, if the cloud says.
    pub changed_by: Option<String>,
    /// When that was.
    pub changed_at: Option<jiff::Timestamp>,
    /// From the last answer to the present one.
    pub changes: Vec<Change>,
}
