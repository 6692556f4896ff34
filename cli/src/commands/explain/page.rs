//! The page for a type, a function or a property.

use std::collections::HashSet;

use cairn_engine::provider::{Function, Identity, ResourceType, SUBSCRIPTION, Settings};
use cairn_engine::schema::{
    Existence, ForceNew, Limits, ObjectShape, Property, ResourceSchema, Shape, Signature,
};
use cairn_engine::value::{Map, Value};

use super::{objects_in, skeleton};
use crate::text::{BOLD, CYAN, DIM, PLAIN, Text};
use crate::view;

/// A longer enumeration is cut in a list of properties, and whole on its own page.
const MOST_VALUES_LISTED: usize = 8;

pub(super) fn resource(resource_type: &dyn ResourceType, text: &mut Text) {
    let schema = resource_type.schema();
    text.add(BOLD, &schema.token).end();
    if let Some(version) = &schema.version {
        text.add(PLAIN, format!("API version: {version}")).end();
    }
    if let Some(id) = id_form(resource_type) {
        text.add(PLAIN, format!("Import ID: {id}")).end();
    }
    both_sides(&schema.signature, Some(schema), "Inputs", text);
    closing(&schema.token, &skeleton::resource(resource_type), text);
}

pub(super) fn function(function: &dyn Function, text: &mut Text) {
    let schema = function.schema();
    text.add(BOLD, &schema.token).add(PLAIN, " (function)").end();
    if let Some(version) = function.version() {
        text.add(PLAIN, format!("API version: {version}")).end();
    }
    both_sides(&schema.signature, None, "Arguments", text);
    closing(&schema.token, &skeleton::function(schema), text);
}

/// `side` says whether it is an input or an output.
pub(super) fn property(
    name: &str,
    side: &str,
    found: &Property,
    signature: &Signature,
    text: &mut Text,
) {
    text.add(BOLD, name).add(PLAIN, format!(" ({side})")).end();
    let mut facts = vec![kind(&found.shape)];
    facts.extend(marks(signature, found, None, usize::MAX));
    text.add(PLAIN, facts.join("; ")).end();
    for (variant, object) in objects_in(signature, &found.shape) {
        let title =
            variant.map_or("Members".to_owned(), |variant| format!("Members, with {variant}"));
        table(&title, signature, object, None, text);
    }
}

fn both_sides(
    signature: &Signature,
    schema: Option<&ResourceSchema>,
    inputs: &str,
    text: &mut Text,
) {
    table(inputs, signature, &signature.inputs, schema, text);
    if !signature.inputs.refused.is_empty() {
        let names: Vec<_> = signature.inputs.refused.keys().map(String::as_str).collect();
        text.add(DIM, format!("  Refused: {}", names.join(", "))).end();
    }
    text.end().add(BOLD, "Outputs").end();
    let width = name_width(&signature.outputs);
    for (name, output) in &signature.outputs.properties {
        let secret = if output.secret { "; secret" } else { "" };
        text.add(CYAN, format!("  {name:width$}  ")).add(PLAIN, kind(&output.shape) + secret).end();
    }
}

fn closing(token: &str, skeleton: &str, text: &mut Text) {
    text.end().add(BOLD, "Skeleton").end().paragraph(0, skeleton).end();
    text.add(DIM, format!("For an object's members: cairn explain {token}.PROPERTY")).end();
}

fn name_width(object: &ObjectShape) -> usize {
    object.properties.keys().map(String::len).max().unwrap_or(0)
}

fn table(
    title: &str,
    signature: &Signature,
    object: &ObjectShape,
    schema: Option<&ResourceSchema>,
    text: &mut Text,
) {
    text.end().add(BOLD, title).end();
    let width = name_width(object);
    for (name, property) in &object.properties {
        let mut facts = vec![kind(&property.shape)];
        let filled_in = schema.and_then(|schema| skeleton::filled_in(schema, name));
        facts.extend(marks(signature, property, filled_in, MOST_VALUES_LISTED));
        text.add(CYAN, format!("  {name:width$}  ")).add(PLAIN, facts.join("; ")).end();
    }
}

fn kind(shape: &Shape) -> String {
    match shape {
        Shape::Any => "any".to_owned(),
        Shape::Bool => "boolean".to_owned(),
        Shape::Integer => "integer".to_owned(),
        Shape::Number => "number".to_owned(),
        Shape::String => "string".to_owned(),
        Shape::Asset => "asset or archive".to_owned(),
        Shape::List(element) => format!("list of {}", kind(element)),
        Shape::Map(element) => format!("map of {}", kind(element)),
        Shape::Object(_) => "object".to_owned(),
        Shape::Tagged { tag, .. } => format!("object, by `{tag}`"),
        Shape::OneOf(shapes) => {
            let mut kinds: Vec<_> = shapes.iter().map(kind).collect();
            kinds.dedup();
            kinds.join(" or ")
        }
    }
}

fn marks(
    signature: &Signature,
    property: &Property,
    filled_in: Option<&str>,
    most_values: usize,
) -> Vec<String> {
    let force_new = match property.force_new {
        ForceNew::Always => Some("force-new"),
        _ if property.in_id => Some("force-new"),
        ForceNew::Removal => Some("force-new when removed"),
        ForceNew::Presence => Some("force-new when added or removed"),
        ForceNew::No if property.replaces_when.is_some() => Some("force-new for some changes"),
        ForceNew::No => {
            has_force_new_member(signature, &property.shape).then_some("has force-new members")
        }
    };
    let flags = [
        filled_in.or((property.required && property.default.is_none()).then_some("required")),
        force_new,
        property.secret.then_some("secret"),
        property.write_only.then_some("write-only"),
    ];
    let default = property.default.as_ref().map(|value| format!("default {}", view::inline(value)));
    let limits = property.limits.iter().flat_map(|limits| describe(limits, most_values));
    flags.into_iter().flatten().map(str::to_owned).chain(default).chain(limits).collect()
}

fn has_force_new_member(signature: &Signature, shape: &Shape) -> bool {
    let mut seen = HashSet::new();
    let mut objects = objects_in(signature, shape);
    while let Some((_, object)) = objects.pop() {
        for property in object.properties.values() {
            if property.force_new != ForceNew::No {
                return true;
            }
            let inner = objects_in(signature, &property.shape).into_iter();
            objects.extend(inner.filter(|(_, it)| seen.insert(std::ptr::from_ref(*it))));
        }
    }
    false
}

fn describe(limits: &Limits, most_values: usize) -> Vec<String> {
    let mut values: Vec<_> = limits.allowed.iter().take(most_values).map(String::as_str).collect();
    values.extend((limits.allowed.len() > most_values).then_some("..."));
    let lead = if limits.open { "such as" } else { "one of" };
    let facts = [
        (!values.is_empty()).then(|| format!("{lead} {}", values.join(", "))),
        range(limits.minimum, limits.maximum),
        range(limits.min_length, limits.max_length).map(|range| format!("length {range}")),
        range(limits.min_items, limits.max_items).map(|range| format!("count {range}")),
        limits.pattern.as_ref().map(|pattern| format!("matches {pattern}")),
    ];
    facts.into_iter().flatten().collect()
}

fn range<T: std::fmt::Display>(least: Option<T>, most: Option<T>) -> Option<String> {
    match (least, most) {
        (Some(least), Some(most)) => Some(format!("{least} to {most}")),
        (Some(least), None) => Some(format!("at least {least}")),
        (None, Some(most)) => Some(format!("at most {most}")),
        (None, None) => None,
    }
}

/// The ID that comes of giving each input its own name in braces.
fn id_form(resource_type: &dyn ResourceType) -> Option<String> {
    let schema = resource_type.schema();
    if schema.existence == Existence::Local {
        return None;
    }
    let settings =
        Settings::from([(SUBSCRIPTION.to_owned(), format!("{{{SUBSCRIPTION}}}").into())]);
    let inputs = schema.signature.inputs.properties.iter().filter(|(_, input)| input.in_id);
    let inputs: Map =
        inputs.map(|(name, _)| (name.clone(), format!("{{{name}}}").into())).collect();
    match resource_type.describe(&settings, &inputs, &Value::Null).identity.ok()? {
        Identity::Known(id) => Some(id),
        Identity::Under(_) | Identity::Unknown => None,
    }
}
