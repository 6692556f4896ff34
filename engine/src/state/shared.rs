//! A map that may be a record's own. Most resources of a large stack do not change, and a copy
//! of their inputs and outputs would nearly double what a plan holds.

use std::ops::Deref;
use std::sync::Arc;

use super::Record;
use crate::value::Map;

/// Reads as a [`Map`], and is copied out of its record only to be changed.
#[derive(Clone)]
pub(crate) enum SharedMap {
    Own(Map),
    InputsOf(Arc<Record>),
    OutputsOf(Arc<Record>),
}

impl SharedMap {
    pub(crate) fn into_owned(self) -> Map {
        match self {
            Self::Own(members) => members,
            shared => Map::clone(&shared),
        }
    }

    pub(crate) fn edit(&mut self, change: impl FnOnce(&mut Map)) {
        let mut members = std::mem::replace(self, Self::Own(Map::new())).into_owned();
        change(&mut members);
        *self = Self::Own(members);
    }

    /// Lets go of its own copy, if `recorded` says the same.
    pub(crate) fn share(&mut self, recorded: Self) {
        if matches!(self, Self::Own(_)) && *self == recorded {
            *self = recorded;
        }
    }
}

impl Deref for SharedMap {
    type Target = Map;

    fn deref(&self) -> &Map {
        match self {
            Self::Own(members) => members,
            Self::InputsOf(record) => &record.inputs,
            Self::OutputsOf(record) => &record.outputs,
        }
    }
}

impl PartialEq for SharedMap {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl From<Map> for SharedMap {
    fn from(members: Map) -> Self {
        Self::Own(members)
    }
}
