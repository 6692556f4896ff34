//! Children that are also a list in their parent, such as a network's subnets.
//!
//! Each is stored as a resource of its own. The parent's stored list only gives their order.

use std::collections::{BTreeMap, BTreeSet};

use axum::http::Method;
use cairn_catalog::facts::{self, InlineChildren};
use serde_json::Value;

use super::Cloud;
use crate::bodies;
use crate::draft::Draft;
use crate::http::{Answer, Call};
use crate::id::Id;
use crate::json::{items, remove, set};
use crate::kinds::VAULT;
use crate::services::clusters::{self, CLUSTER};
use crate::store::Resource;

/// From this API version on, a network written without `subnets` keeps them.
const KEEPS_SUBNETS: &str = "2023-09-01";

fn lists_of(id: &Id) -> Vec<InlineChildren> {
    // A vault's policies have no names, and so no IDs.
    let mut lists = facts::of(&id.kind).inline_children;
    lists.retain(|list| id.kind != VAULT && list.collection_member.is_none());
    lists
}

fn child_id(collection: &Id, item: &Value) -> Option<Id> {
    item["name"]
        .as_str()
        .filter(|name| !name.is_empty() && !name.contains('/'))
        .map(|name| collection.child(name))
}

impl Cloud {
    /// The body that a read returns.
    pub(crate) fn show(&self, id: &Id, resource: &Resource) -> Value {
        let mut body = resource.body.clone();
        if id.kind == CLUSTER {
            clusters::show_pools(&self.store, id, &mut body);
        }
        for list in lists_of(id) {
            let (collection, path) =
                (id.child(list.collection), format!("properties.{}", list.property));
            let mut children: BTreeMap<_, _> =
                self.store.of_kind(&collection.kind, &collection.key, "").collect();
            let ordered = items(&resource.body, &path).iter().filter_map(|item| {
                match child_id(&collection, item) {
                    Some(child) => {
                        children.remove(child.key.as_str()).map(|child| child.body.clone())
                    }
                    None => Some(item.clone()),
                }
            });
            let mut shown: Vec<Value> = ordered.collect();
            shown.extend(children.values().map(|child| child.body.clone()));
            shown.iter_mut().for_each(|child| drop(remove(child, "systemData")));
            set(&mut body, &path, shown);
        }
        body
    }

    /// Writes the children that a request to their parent lists.
    pub(crate) fn write_inline_children(&mut self, call: &Call, author: &str) -> Answer<()> {
        if lists_of(&call.id).is_empty() {
            return Ok(());
        }
        let kept = |list: &str| {
            call.method == Method::PATCH || list == "subnets" && call.api_version() >= KEEPS_SUBNETS
        };
        for (child, item) in self.replace_inline_children(&call.id, &call.object()?, kept) {
            self.write_unchecked(&child, item, author);
        }
        Ok(())
    }

    /// Stores a resource that the write of another brings about.
    pub(crate) fn write_unchecked(&mut self, id: &Id, sent: Value, author: &str) {
        let old = self.store.get(&id.key);
        let resource = bodies::build(
            Draft::new(&self.store, id, sent, old.as_deref()),
            &self.store,
            Some(author),
        );
        self.store.insert(&id.key, resource);
    }

    /// Removes the children that `sent` does not list, and returns those that it does.
    /// `kept` tells whether a list that is left out altogether stays as it is.
    pub(crate) fn replace_inline_children(
        &mut self,
        id: &Id,
        sent: &Value,
        kept: impl Fn(&str) -> bool,
    ) -> Vec<(Id, Value)> {
        let mut listed = Vec::new();
        for list in lists_of(id) {
            if sent["properties"].get(list.property).is_none() && kept(list.property) {
                continue;
            }
            let collection = id.child(list.collection);
            let stored = self.store.of_kind(&collection.kind, &collection.key, "");
            let mut unlisted: BTreeSet<String> = stored.map(|(key, _)| key.to_owned()).collect();
            for item in items(&sent["properties"], list.property) {
                if let Some(child) = child_id(&collection, item) {
                    unlisted.remove(&child.key);
                    listed.push((child, item.clone()));
                }
            }
            unlisted.iter().for_each(|key| self.store.remove(key));
        }
        listed
    }
}
