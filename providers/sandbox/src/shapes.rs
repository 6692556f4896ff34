//! What the catalog's description of a body means for a server.
//!
//! Members that the description lacks pass untouched, since another API version may have them.

use std::collections::HashMap;

use cairn_catalog::{Object, Shape};
use serde_json::{Map, Value};

use crate::invent::Inventor;
use crate::json::contradicts;

/// The description of an object, chosen by its tag if there are several.
pub(crate) fn object_of(shape: &Shape, value: &Value) -> Option<&'static Object> {
    match shape {
        Shape::Object(object) => Some(object.get()),
        Shape::Tagged { tag, variants } => {
            let tag = value[tag].as_str()?;
            variants
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(tag))
                .map(|(_, object)| object.get())
        }
        Shape::OneOf(shapes) => shapes.iter().find_map(|shape| object_of(shape, value)),
        _ => None,
    }
}

/// Calls `visit` on each described object within `value`, innermost first, with its dotted path.
fn walk(
    shape: &Shape,
    path: &str,
    value: &mut Value,
    visit: &impl Fn(&Object, &str, &mut Map<String, Value>),
) {
    let object = object_of(shape, value);
    match (shape, value, object) {
        (Shape::List(item), Value::Array(items), _) => {
            for (index, value) in items.iter_mut().enumerate() {
                walk(item, &format!("{path}{index}"), value, visit);
            }
        }
        (Shape::Map(item), Value::Object(members), _) => {
            for (name, value) in members {
                walk(item, &format!("{path}[{}]", name.replace('.', "")), value, visit);
            }
        }
        (_, Value::Object(members), Some(object)) => {
            for (name, value) in
                members.iter_mut().filter(|(_, value)| value.is_object() || value.is_array())
            {
                if let Some(member) = object.members.get(name) {
                    walk(&member.shape, &format!("{path}.{name}"), value, visit);
                }
            }
            visit(object, path, members);
        }
        _ => {}
    }
}

/// Removes secrets and write-only members. Specifications mark few passwords, so names count too.
pub(crate) fn withhold(shape: &Shape, body: &mut Value) {
    walk(shape, "", body, &|object, _, members| {
        members.retain(|name, value| {
            let marked = object
                .members
                .get(name)
                .is_some_and(|member| member.write_only || member.sensitive);
            !(marked || value.is_string() && name.to_lowercase().ends_with("password"))
        });
    });
}

/// Gives a value to each read-only member that has none.
pub(crate) fn fill(shape: &Shape, body: &mut Value, inventor: &Inventor) {
    walk(shape, "", body, &|object, path, members| {
        for (name, member) in object.members.iter().filter(|(_, member)| member.read_only) {
            if !members.contains_key(name)
                && let Some(value) = inventor.member(&format!("{path}.{name}"), member)
            {
                members.insert(name.clone(), value);
            }
        }
    });
}

/// The dotted path of a create-only member to which `new` gives another value than `old`.
pub(crate) fn changed_create_only(shape: &Shape, old: &Value, new: &Value) -> Option<String> {
    if let (Shape::List(item), Value::Array(old), Value::Array(new)) = (shape, old, new) {
        // Only a name tells that an item is the one that was there before.
        let old: HashMap<_, _> =
            old.iter().filter_map(|item| Some((item["name"].as_str()?, item))).collect();
        return new
            .iter()
            .find_map(|new| changed_create_only(item, old.get(new["name"].as_str()?)?, new));
    }
    let object = object_of(shape, old)?;
    new.as_object()?.iter().find_map(|(name, new)| {
        let (member, old) = (object.members.get(name)?, old.get(name)?);
        if member.create_only {
            return contradicts(old, new).then(|| name.clone());
        }
        changed_create_only(&member.shape, old, new).map(|path| format!("{name}.{path}"))
    })
}
