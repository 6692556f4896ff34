//! What a resource holds besides itself: the children in its lists, and its entries elsewhere.
//!
//! A part can pass from one declaration to another, or become a resource of its own. It then
//! must not be removed by the declaration that it leaves.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::id::{self, ResourceId};
use crate::provider::{Description, Entry};
use crate::schema::{ChildList, Existence, ResourceSchema};
use crate::value::{Map, Value};

/// One thing that a resource holds.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    /// How a plan names it. `None` if its name is secret.
    pub(crate) name: Option<String>,
    /// It is a resource in its own right, and not just an entry.
    pub(crate) is_child: bool,
    /// A write that no longer has it removes it.
    pub(crate) is_removed_if_omitted: bool,
    /// See [`Entry::content`].
    pub(crate) content: Value,
}

/// The parts of one resource.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parts {
    pub(crate) known: BTreeMap<ResourceId, Part>,
    /// There may be more, whose names are not known yet.
    pub(crate) is_open: bool,
}

/// Whether a resource of this type can have parts. Most cannot, and need not be asked.
pub(crate) fn has_parts(schema: &ResourceSchema) -> bool {
    !schema.child_lists.is_empty() || schema.existence == Existence::Shared
}

/// Whether `ignoreChanges` has taken an asset from `recorded`. That no longer knows its files, so
/// only the record's private state can tell the parts.
pub(crate) fn has_recorded_asset(inputs: &Map, recorded: &Map) -> bool {
    inputs.iter().any(|(name, new)| match (new.exposed(), recorded[name.as_str()].exposed()) {
        (Value::Asset(new), Value::Asset(old)) => Arc::ptr_eq(new, old),
        _ => false,
    })
}

impl Parts {
    /// Adds the parts that `inputs` give the resource `id`.
    pub(crate) fn add(
        &mut self,
        schema: &ResourceSchema,
        id: &str,
        inputs: &Map,
        description: &Description,
    ) {
        let children = inline_children(schema, id, inputs);
        self.known.extend(children.known);
        self.is_open |= children.is_open;
        let is_secret = inputs.values().any(Value::has_secret);
        for Entry { id, name, content } in description.all_entries() {
            let name = (!is_secret).then_some(name);
            self.known
                .insert(id, Part { name, is_child: false, is_removed_if_omitted: true, content });
        }
    }
}

/// The children that `inputs` list inside the resource `id`.
pub(crate) fn inline_children(schema: &ResourceSchema, id: &str, inputs: &Map) -> Parts {
    let mut parts = Parts::default();
    for list in &schema.child_lists {
        let around =
            || (1..=list.path.0.len()).filter_map(|depth| list.path.to(depth).find(inputs));
        parts.is_open |= around().any(Value::is_opaque);
        let is_secret = around().any(|value| matches!(value, Value::Secret(_)));
        for item in list.path.find(inputs).and_then(Value::as_list).unwrap_or_default() {
            let Some(child) = child_id(list, id, item) else {
                parts.is_open |= item.has_opaque();
                continue;
            };
            let has_secret_key =
                list.keys.iter().filter_map(|key| item.get(key)).any(Value::has_secret);
            let is_shown = !is_secret && !has_secret_key && !matches!(item, Value::Secret(_));
            let id = ResourceId::path(&child);
            let name = is_shown.then_some(child);
            parts.known.insert(
                id,
                Part {
                    name,
                    is_child: true,
                    is_removed_if_omitted: list.is_written,
                    content: Value::Null,
                },
            );
        }
    }
    parts
}

/// What a list in `inputs` says of one child, less the members that identify it.
pub(crate) fn listed_child(
    schema: &ResourceSchema,
    id: &str,
    inputs: &Map,
    child: &ResourceId,
) -> Option<Map> {
    let list = schema.list_of(child.as_str())?;
    let is_child =
        |item: &&Value| child_id(list, id, item).is_some_and(|it| ResourceId::path(&it) == *child);
    let items = list.path.find_marked(inputs)?;
    let item = items.as_list()?.iter().find(is_child)?;
    let is_secret = [&items, item].iter().any(|it| matches!(it, Value::Secret(_)));
    let mut members = item.as_object().filter(|_| !is_secret)?.clone();
    members.retain(|name, _| !list.keys.contains(&name.as_str()));
    Some(members)
}

/// An item that needs a further key to tell it apart has an ID that no resource of its own has.
fn child_id(list: &ChildList, parent: &str, item: &Value) -> Option<String> {
    let (first, others) = list.keys.split_first()?;
    let collection = list
        .collection_member
        .map_or(Some(list.collection), |it| Some(id::name(item.get(it)?.as_str()?)))?;
    let mut child = format!("{parent}/{collection}/{}", id::name(item.get(first)?.as_str()?));
    for other in others.iter().filter_map(|key| item.get(key)).filter(|it| !it.is_blank()) {
        child.extend([";", other.as_str()?]);
    }
    Some(child)
}

/// `inputs` less the listed children that `is_dropped` accepts.
pub(crate) fn without_children(
    schema: &ResourceSchema,
    id: &str,
    mut inputs: Map,
    is_dropped: impl Fn(&ResourceId) -> bool,
) -> Map {
    for list in &schema.child_lists {
        if let Some(items) = list.path.find_list(&mut inputs) {
            let child = |item: &Value| child_id(list, id, item).map(|it| ResourceId::path(&it));
            items.retain(|item| !child(item).is_some_and(|child| is_dropped(&child)));
        }
    }
    inputs
}
