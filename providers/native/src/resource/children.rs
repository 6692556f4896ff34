//! Children that are both items of a list in their parent's body and resources of their own.
//!
//! A parent's PUT deletes the items that it leaves out. So an update sends back each live item
//! that the parent's declaration does not name and did not name before.

use std::collections::HashSet;

use cairn_catalog::Object;
use cairn_catalog::facts::InlineChildren;
use cairn_engine::path::PropertyPath;
use cairn_engine::schema::ChildList;
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use crate::wire;

const PROPERTIES: &str = "properties";
/// A cluster's answer lists all of its pools here, though its PUT neither adds nor deletes one.
pub(super) const POOL_PROFILES: &str = "agentPoolProfiles";

/// Where the list is among the inputs: flattened, or inside `properties`.
fn input_path(list: &InlineChildren, inputs: &Object) -> PropertyPath {
    if inputs.members.contains_key(list.property) {
        PropertyPath::of(list.property)
    } else {
        PropertyPath::of(PROPERTIES).key(list.property)
    }
}

/// The inputs of a parent whose items are its children.
pub(super) fn lists(inline: &[InlineChildren], inputs: &Object) -> Vec<ChildList> {
    let list = |list: &InlineChildren| ChildList {
        path: input_path(list, inputs),
        // An access policy has no URL, and the ID made up for it has the singular.
        collection: if list.collection == "accessPolicies" {
            "accessPolicy"
        } else {
            list.collection
        },
        collection_member: list.collection_member,
        keys: list.keys,
        is_written: true,
    };
    let pools = inputs.members.contains_key(POOL_PROFILES).then(|| ChildList {
        path: PropertyPath::of(POOL_PROFILES),
        collection: "agentPools",
        collection_member: None,
        keys: &["name"],
        is_written: false,
    });
    inline.iter().map(list).chain(pools).collect()
}

/// Takes out of `live` a list that the declaration leaves to others.
pub(super) fn hide_undeclared(
    list: &InlineChildren,
    shape: &Object,
    live: &mut Map,
    declared: &Map,
) {
    let items = input_path(list, shape).find(declared);
    if items.is_some_and(|items| !items.is_blank()) {
        return;
    }
    let holder = match live.get_mut(PROPERTIES) {
        Some(Value::Object(properties)) => properties,
        _ => live,
    };
    match items {
        Some(empty) => holder.insert(list.property.to_owned(), empty.clone()),
        None => holder.remove(list.property),
    };
}

/// Adds to `body` the items of `live` that are not the declaration's to remove. `previous` is the
/// body that the earlier declaration gave.
pub(super) fn carry_over(list: &InlineChildren, body: &mut Json, previous: &Json, live: &Json) {
    let place = [PROPERTIES, list.property];
    let items = |body| wire::find(body, &place).and_then(Json::as_array).into_iter().flatten();
    let key = |item: &Json| -> Vec<String> {
        let part = |name| wire::find(item, &[name]).and_then(Json::as_str).unwrap_or_default();
        list.keys.iter().map(|name| part(name).to_lowercase()).collect()
    };
    let ours: HashSet<_> = items(body).chain(items(previous)).map(key).collect();
    let others = items(live).filter(|item| !ours.contains(&key(item)));
    let merged: Vec<Json> = items(body).chain(others).cloned().collect();
    // An empty list is how the last item goes: some API versions keep a list that is left out.
    if (!merged.is_empty() || !ours.is_empty() || list.required)
        && let Json::Object(body) = body
        && let Json::Object(properties) = body.entry(PROPERTIES).or_insert_with(|| json!({}))
    {
        properties.insert(list.property.to_owned(), merged.into());
    }
}
