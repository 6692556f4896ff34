//! Reading many resources by listing their collections.

use std::collections::{BTreeMap, HashMap};

use cairn_engine::id;
use futures::StreamExt;
use serde_json::Value as Json;

use crate::request::Request;
use crate::session::Session;

/// A list can have many pages, so it has to spare several reads.
const FEWEST_FOR_A_LIST: usize = 4;
const LISTS_AT_ONCE: usize = 16;

impl Session<'_> {
    /// Lists each collection that holds several of `ids`, and gives the items by their folded IDs.
    /// An ID that is missing proves nothing: its list may have failed, or not been worth making.
    pub async fn read_listed(&self, ids: &[&str], api_version: &str) -> HashMap<String, Json> {
        let mut counts = BTreeMap::new();
        for collection in ids.iter().filter_map(|id| id::ancestors(id).next()) {
            counts.entry(id::fold(collection)).or_insert((collection, 0)).1 += 1;
        }
        let worthwhile = counts.into_values().filter(|(_, count)| *count >= FEWEST_FOR_A_LIST);
        let requests: Vec<_> =
            worthwhile.map(|(path, _)| Request::new(path, api_version)).collect();
        let lists: Vec<_> = requests.iter().map(|request| self.list(request)).collect();
        let lists: Vec<_> =
            futures::stream::iter(lists).buffer_unordered(LISTS_AT_ONCE).collect().await;
        let items = lists.into_iter().flatten().flatten();
        items.filter_map(|item| Some((id::fold(item.get("id")?.as_str()?), item))).collect()
    }
}
