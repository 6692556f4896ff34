//! A resource about to be stored.

use cairn_catalog::Resource as Entry;
use serde_json::Value;

use crate::id::Id;
use crate::kinds;
use crate::store::{Resource, Store};

pub(crate) struct Draft<'a> {
    pub(crate) id: &'a Id,
    pub(crate) sent: Value,
    pub(crate) old: Option<&'a Resource>,
    pub(crate) entry: Option<&'static Entry>,
    /// What its made-up values come from. It lasts as long as the resource.
    pub(crate) seed: String,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(store: &Store, id: &'a Id, sent: Value, old: Option<&'a Resource>) -> Self {
        let seed = old.map_or_else(|| store.fresh_seed(&id.key), |old| old.seed.clone());
        Self { entry: kinds::entry(id, &sent), id, sent, old, seed }
    }
}
