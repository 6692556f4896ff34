//! Everything in a resource group, children included.
//!
//! A group's own list has only what Resource Manager tracks. The rest is found by listing each
//! collection that the catalog knows under each resource.

use std::collections::HashSet;

use cairn_arm::children::{ChildCollection, Item, child_collections};
use cairn_arm::{Connections, Request, managed};
use cairn_catalog::facts;
use cairn_engine::id;
use cairn_engine::provider::{Call, ProviderError};
use futures::StreamExt;
use serde_json::Value as Json;

use super::{Discovered, body_of, respelled};
use crate::address;

const LIST_VERSION: &str = "2022-09-01";
const REQUESTS_AT_ONCE: usize = 32;
/// Types that attach to any resource. A list of them at a group also has those further down.
const GROUP_EXTENSIONS: [&str; 3] = [
    "Microsoft.Authorization/locks",
    "Microsoft.Authorization/policyAssignments",
    "Microsoft.Authorization/roleAssignments",
];
/// These are listed at each resource.
const RESOURCE_EXTENSIONS: [&str; 1] = ["Microsoft.Insights/diagnosticSettings"];

/// What a walk found.
#[derive(Debug, Default)]
pub struct Inventory {
    /// The group, and then the rest.
    pub found: Vec<Discovered>,
    /// What Azure manages itself, each with the reason.
    pub left_out: Vec<(Discovered, String)>,
    /// The paths that could not be read.
    pub failed: Vec<(String, ProviderError)>,
}

struct Walk<'a> {
    connections: &'a Connections,
    call: Call<'a>,
    is_excluded: &'a dyn Fn(&Discovered) -> bool,
    /// Folded IDs.
    seen: HashSet<String>,
    /// The folded IDs of what is passed over together with its children.
    pruned: HashSet<String>,
    inventory: Inventory,
}

/// Walks the group with this ID. What `is_excluded` accepts is passed over with its children.
/// `progress` hears how many requests have been made, and how many are known to be needed.
pub async fn walk_group(
    connections: &Connections,
    call: Call<'_>,
    group: &str,
    is_excluded: &dyn Fn(&Discovered) -> bool,
    progress: &dyn Fn(usize, usize),
) -> Result<Inventory, ProviderError> {
    let session = connections.open(call)?;
    let body = body_of(&session, group).await?.ok_or_else(|| {
        ProviderError::refused(format!("{group} does not exist"))
            .hint("check the name and the subscription")
    })?;
    let group = Discovered::new(respelled(group, &body), None);
    let listed =
        session.list(&Request::new(format!("{}/resources", group.id), LIST_VERSION)).await?;
    let (seen, pruned, inventory) = Default::default();
    let mut walk = Walk { connections, call, is_excluded, seen, pruned, inventory };
    let tracked = walk.read_tracked(&group.id, listed).await;
    let mut collections = extensions(&group.id, &GROUP_EXTENSIONS);
    walk.inventory.found.extend((!is_excluded(&group)).then(|| group.clone()));
    collections.extend(walk.take_in(tracked));
    let mut done = 0;
    while !collections.is_empty() {
        let total = done + collections.len();
        let count_one = || {
            done += 1;
            progress(done, total);
        };
        let seen = walk.list_all(collections, &group.id, count_one).await;
        collections = walk.take_in(seen);
    }
    Ok(walk.inventory)
}

impl Walk<'_> {
    /// The items of all these collections. One that cannot be listed is noted as failed.
    async fn list_all(
        &mut self,
        collections: Vec<ChildCollection>,
        group: &str,
        mut count_one: impl FnMut(),
    ) -> Vec<Item> {
        let (connections, call) = (self.connections, self.call);
        let list = async |it: ChildCollection| (list(connections, call, &it, group).await, it);
        let mut lists = futures::stream::iter(collections).map(list).buffered(REQUESTS_AT_ONCE);
        let mut seen = Vec::new();
        while let Some((items, collection)) = lists.next().await {
            count_one();
            match items {
                Ok(items) => seen.extend(items),
                Err(error) => self.inventory.failed.push((collection.path, error.into())),
            }
        }
        seen
    }

    /// The items of a group's list, with their whole bodies where a summary does not do.
    async fn read_tracked(&mut self, group: &str, listed: Vec<Json>) -> Vec<Item> {
        let (connections, call) = (self.connections, self.call);
        let complete = async |Item { id, body, .. }| {
            let arm_type = cairn_catalog::arm_type_of(&id).unwrap_or_default().to_lowercase();
            let has_kinds = cairn_catalog::resources_at(&id).iter().any(|it| it.tag.is_some());
            let body = match has_kinds || managed::NEEDS_BODY.contains(&arm_type.as_str()) {
                true => async { body_of(&connections.open(call)?, &id).await }.await,
                false => Ok(Some(body)),
            };
            (id, body)
        };
        let listed = listed.into_iter().filter_map(|body| Item::within(group, body, false));
        let bodies: Vec<_> =
            futures::stream::iter(listed).map(complete).buffered(REQUESTS_AT_ONCE).collect().await;
        let mut seen = Vec::new();
        for (id, body) in bodies {
            match body {
                Ok(body) => seen.extend(body.map(|body| Item { id, body, is_singleton: false })),
                Err(error) => self.inventory.failed.push((id, error.into())),
            }
        }
        seen
    }

    /// Sorts what was seen into the inventory, and gives the collections under it.
    fn take_in(&mut self, mut seen: Vec<Item>) -> Vec<ChildCollection> {
        seen.sort_by_cached_key(|item| id::fold(&item.id));
        let mut collections = Vec::new();
        for Item { id, body, is_singleton } in seen {
            let folded = id::fold(&id);
            let is_pruned = id::ancestors(&folded).any(|above| self.pruned.contains(above));
            if is_pruned || !self.seen.insert(folded.clone()) {
                continue;
            }
            let found = Discovered::new(id, Some(&body));
            if (self.is_excluded)(&found) {
                self.pruned.insert(folded);
                continue;
            }
            let is_pool = found.arm_type.to_lowercase().ends_with("/managedclusters/agentpools");
            let reason =
                managed::reason(&found.id, &found.arm_type, &body, is_singleton).or_else(|| {
                    is_pool.then(|| "declared in its cluster's `agentPoolProfiles`".to_owned())
                });
            if reason.is_none() || is_singleton {
                collections.extend(collections_under(&found, &body));
            } else {
                self.pruned.insert(folded);
            }
            match reason {
                Some(reason) => self.inventory.left_out.push((found, reason)),
                None => self.inventory.found.push(found),
            }
        }
        collections
    }
}

fn collections_under(found: &Discovered, body: &Json) -> Vec<ChildCollection> {
    let mut collections = child_collections(&found.id);
    // Items that the parent's own settings name must be written together with it.
    for list in facts::of(&found.arm_type).inline_children {
        let path = format!("{}/{}", found.id, list.collection);
        let start = id::fold(&path) + "/";
        let mut others = body["properties"].as_object().into_iter().flatten();
        if others.any(|(name, it)| {
            name != list.property && it.to_string().to_lowercase().contains(&start)
        }) {
            collections.retain(|collection| !id::same(&collection.path, &path));
        }
    }
    // A storage account's services have no region, and logs of their own.
    let is_service =
        found.arm_type.starts_with("Microsoft.Storage/") && found.arm_type.ends_with("Services");
    if body["location"].is_string() || is_service {
        collections.extend(extensions(&found.id, &RESOURCE_EXTENSIONS));
    }
    collections
}

fn extensions(scope: &str, types: &[&str]) -> Vec<ChildCollection> {
    let collection = |arm_type: &&str| {
        let path = format!("{scope}/providers/{arm_type}");
        let entry = *cairn_catalog::resources_at(&format!("{path}/any")).first()?;
        Some(ChildCollection { singletons: false, ..ChildCollection::new(path, &[entry])? })
    };
    types.iter().filter_map(collection).collect()
}

/// The items of a collection that are in `group`.
async fn list(
    connections: &Connections,
    call: Call<'_>,
    collection: &ChildCollection,
    group: &str,
) -> cairn_arm::Result<Vec<Item>> {
    let parent = address::collection_of(&collection.path);
    let scope = if cairn_arm::id::parse(parent).is_some() { parent } else { group };
    match connections.open(call)?.list_children(collection, scope).await {
        // A parent that is stopped, or of another tier, has nothing here to import.
        Err(error) if error.status() == Some(409) => Ok(Vec::new()),
        items => items,
    }
}
