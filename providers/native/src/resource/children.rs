//! Children that are both items of a list in their parent's body and resources of their own.
//!
//! A parent's PUT deletes the items that it leaves out. So an update sends back each live item
//! that the parent's declaration does not name and did not name before.

use std::collections::HashSet;

use cairn_catalog::Object;
use cairn_catalog::facts::InlineChildren;
use cairn_engine::id;
use cairn_engine::path::{PropertyPath, Segment};
use cairn_engine::plan::Change;
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use crate::{address, wire};

const PROPERTIES: &str = "properties";
/// A cluster's answer lists all of its pools here, though its PUT neither adds nor deletes one.
const POOL_PROFILES: &str = "agentPoolProfiles";

/// Where the list is among the inputs: flattened, or inside `properties`.
pub(super) fn input_path(list: &InlineChildren, inputs: &Object) -> PropertyPath {
    if inputs.members.contains_key(list.property) {
        PropertyPath::of(list.property)
    } else {
        PropertyPath::of(PROPERTIES).key(list.property)
    }
}

/// The input of a parent whose items include the child with this ID.
pub(super) fn list_of(
    child: &str,
    lists: &[InlineChildren],
    inputs: &Object,
) -> Option<PropertyPath> {
    let collection = match id::name(address::collection_of(child)) {
        pools if id::same(pools, "agentPools") && inputs.members.contains_key(POOL_PROFILES) => {
            return Some(PropertyPath::of(POOL_PROFILES));
        }
        // An access policy has no URL, and the ID made up for it has the singular.
        "accessPolicy" => "accessPolicies",
        other => other,
    };
    let list = lists.iter().find(|list| list.collection.eq_ignore_ascii_case(collection))?;
    Some(input_path(list, inputs))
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
    if !merged.is_empty() || !ours.is_empty() || list.required {
        wire::put(body, &place, merged.into());
    }
}

/// The name of each item that `changes` take out of the list, or `None` where it must not be shown.
pub(super) fn removed<'a>(
    list: &InlineChildren,
    shape: &Object,
    changes: &'a [Change],
) -> Vec<Option<&'a str>> {
    let path = input_path(list, shape);
    let name = |item: &'a Value| item.get(list.keys.first()?);
    let folded = |item: &'a Value| Some(name(item)?.as_str()?.to_lowercase());
    let mut removed = Vec::new();
    for change in changes.iter().filter(|change| change.path.overlaps(&path)) {
        let items = |side: &'a Option<Value>| items_in(side.as_ref(), &change.path, &path);
        // What is not known yet may turn out to be any of them.
        let (Some(before), Some(after)) = (items(&change.old), items(&change.new)) else {
            continue;
        };
        let Some(kept) = after.iter().map(folded).collect::<Option<HashSet<_>>>() else { continue };
        let is_hidden = change.hidden || change.old.as_ref().is_some_and(Value::has_secret);
        let gone = before.iter().filter(|item| folded(item).is_none_or(|it| !kept.contains(&it)));
        removed.extend(gone.map(|item| name(item)?.as_str().filter(|_| !is_hidden)));
    }
    removed
}

/// The whole items of the list at `list` that one side of a change at `place` holds, if known. A
/// change is above the list where a secret hides what changed inside it.
fn items_in<'a>(
    side: Option<&'a Value>,
    place: &PropertyPath,
    list: &PropertyPath,
) -> Option<&'a [Value]> {
    let Some(value) = side else { return Some(&[]) };
    let Some(further) = list.0.get(place.0.len()..) else {
        return (place.0.len() == list.0.len() + 1).then_some(std::slice::from_ref(value));
    };
    let found = further.iter().try_fold(value, |value, step| match step {
        Segment::Key(key) if !value.is_opaque() => value.get(key),
        _ => Some(value),
    });
    found.map_or(Some(&[]), Value::as_list)
}
