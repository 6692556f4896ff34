//! Reading many resources by listing their collections.

use std::collections::{BTreeMap, HashMap, HashSet};

use cairn_engine::id;
use futures::StreamExt;
use serde_json::Value as Json;

use crate::request::Request;
use crate::session::Session;
use cairn_engine::provider::{Listed, Observed};

/// A list can have many pages, so it has to spare several reads.
const FEWEST_FOR_A_LIST: usize = 4;
const LISTS_AT_ONCE: usize = 16;

impl Session<'_> {
    /// Lists each collection that holds several of `ids`, and tells what that showed of each ID.
    /// `observe` gives the whole resource at an index of `ids`, if its item in a list is enough.
    pub async fn read_listed(
        &self,
        ids: &[&str],
        api_version: &str,
        observe: impl Fn(usize, &Json) -> Option<Observed>,
    ) -> Vec<Listed> {
        let mut counts = BTreeMap::new();
        for collection in ids.iter().filter_map(|id| id::ancestors(id).next()) {
            counts.entry(id::fold(collection)).or_insert((collection, 0)).1 += 1;
        }
        counts.retain(|_, (_, count)| *count >= FEWEST_FOR_A_LIST);
        let requests: Vec<_> =
            counts.values().map(|(path, _)| Request::new(*path, api_version)).collect();
        let lists: Vec<_> = requests.iter().map(|request| self.list(request)).collect();
        let lists: Vec<_> = futures::stream::iter(lists).buffered(LISTS_AT_ONCE).collect().await;
        let answered: HashSet<_> =
            counts.keys().zip(&lists).filter(|(_, it)| it.is_ok()).map(|(it, _)| &**it).collect();
        let items: HashMap<_, _> = (lists.iter().flatten().flatten())
            .filter_map(|item| Some((id::fold(item.get("id")?.as_str()?), item)))
            .collect();
        let listed = |(at, id): (usize, &&str)| {
            let id = id::fold(id);
            let was_listed = id::ancestors(&id).next().is_some_and(|it| answered.contains(it));
            match items.get(&id) {
                Some(item) => {
                    observe(at, item).map_or(Listed::Present, |it| Listed::Whole(it.into()))
                }
                None if was_listed => Listed::Missing,
                None => Listed::Unknown,
            }
        };
        ids.iter().enumerate().map(listed).collect()
    }
}
