//! What the delete of a resource deletes with it.

use cairn_engine::id;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value as Json;

use super::Session;
use crate::children::{ChildCollection, Item, child_collections};
use crate::error::Result;
use crate::managed;
use crate::request::Request;

const GROUP_API_VERSION: &str = "2022-09-01";
const LISTS_AT_ONCE: usize = 8;

impl Session<'_> {
    /// The IDs of the outermost resources inside this one, less those that Azure made by itself.
    pub async fn contents(&self, id: &str) -> Result<Vec<String>> {
        let parts = crate::id::parse(id);
        match parts.is_some_and(|it| it.resource_type == crate::id::GROUP_TYPE) {
            true => self.group_contents(id).await,
            false => self.descendants(id).await,
        }
    }

    async fn group_contents(&self, id: &str) -> Result<Vec<String>> {
        let request = Request::new(format!("{id}/resources"), GROUP_API_VERSION);
        let items = match self.list(&request).await {
            Err(error) if error.is_not_found() => Vec::new(),
            items => items?,
        };
        let in_group = |owner: &str| id::ancestors(owner).any(|above| id::same(above, id));
        // What a resource in another group manages, such as a disk of its machine, would be lost.
        let unmanaged =
            items.iter().filter(|item| !item["managedBy"].as_str().is_some_and(in_group));
        let somebodys = |item: &Json| {
            let id = item["id"].as_str()?;
            let arm_type = cairn_catalog::arm_type_of(id).unwrap_or_default();
            (!managed::is_made_by_azure(id, &arm_type, item) && !is_copy(&arm_type))
                .then(|| id.to_owned())
        };
        Ok(unmanaged.filter_map(somebodys).collect())
    }

    /// A singleton, such as an account's Blob service, is looked through and not counted.
    async fn descendants(&self, id: &str) -> Result<Vec<String>> {
        let (mut found, mut parents) = (Vec::new(), vec![id.to_owned()]);
        while !parents.is_empty() {
            let collections: Vec<_> = parents.iter().flat_map(|it| worth_listing(it)).collect();
            let lists: Vec<_> = collections.iter().map(|it| self.list_children(it, id)).collect();
            let items: Vec<Item> = stream::iter(lists).buffered(LISTS_AT_ONCE).try_concat().await?;
            parents.clear();
            for Item { id, body, is_singleton } in items {
                let arm_type = cairn_catalog::arm_type_of(&id).unwrap_or_default();
                if managed::reason(&id, &arm_type, &body, is_singleton).is_none() {
                    found.push(id);
                } else if is_singleton {
                    parents.push(id);
                }
            }
        }
        Ok(found)
    }
}

/// The collections under a resource that can hold something that somebody made.
fn worth_listing(id: &str) -> Vec<ChildCollection> {
    let mut collections = child_collections(id);
    collections.retain(|it| {
        let item = format!("{}/default", it.path);
        let arm_type = cairn_catalog::arm_type_of(&item).unwrap_or_default();
        let is_made = it.deletable && !is_copy(&arm_type);
        managed::is_always_made(&arm_type)
            || if it.singletons { !worth_listing(&item).is_empty() } else { is_made }
    });
    collections
}

/// A registry's replications hold nothing of their own, and Azure makes the first.
fn is_copy(arm_type: &str) -> bool {
    id::same(arm_type, "Microsoft.ContainerRegistry/registries/replications")
}
