//! A declaration to paste, with each required input and nothing else.

use cairn_engine::diagnostic::Problem;
use cairn_engine::edit::Fragment;
use cairn_engine::provider::{LOCATION, ResourceType};
use cairn_engine::schema::{
    FunctionSchema, ObjectShape, Property, ResourceSchema, Shape, Signature,
};
use cairn_engine::value::{Map, Value};

use super::objects_in;

/// Required members can require each other in a loop.
const DEEPEST: usize = 8;

/// How an omitted top-level input gets its value, if cairn gives it one.
pub(in crate::commands) fn filled_in(schema: &ResourceSchema, name: &str) -> Option<&'static str> {
    if schema.naming.as_ref().is_some_and(|naming| naming.property == name) {
        Some("generated if omitted")
    } else {
        (schema.inherits_location && name == LOCATION).then_some("inherited if omitted")
    }
}

/// What the schema cannot choose, such as one of two inputs, is left as a comment.
pub(super) fn resource(resource_type: &dyn ResourceType) -> String {
    let schema = resource_type.schema();
    let is_shown = |name: &str| filled_in(schema, name).is_some();
    let inputs = members(&schema.signature, &schema.signature.inputs, &is_shown, DEEPEST);
    let comment = |problem: Problem| match problem.path.root() {
        Some(_) => format!("      # {}: {}\n", problem.path, problem.message),
        None => format!("      # {}\n", problem.message),
    };
    let problems = resource_type.describe(&Map::new(), &inputs, &Value::Null).problems;
    let comments: String = problems.into_iter().map(comment).collect();
    let declaration = entries([("type", data(&*schema.token)), ("properties", data(inputs))]);
    entries([("example", declaration)]).block_entry("resources", 0) + &comments
}

pub(super) fn function(schema: &FunctionSchema) -> String {
    let arguments = members(&schema.signature, &schema.signature.inputs, &|_| false, DEEPEST);
    let invoke = entries([("function", data(&*schema.token)), ("arguments", data(arguments))]);
    entries([("example", entries([("fn::invoke", invoke)]))]).block_entry("variables", 0)
}

fn entries<const N: usize>(entries: [(&str, Fragment); N]) -> Fragment {
    Fragment::Map(entries.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn data(value: impl Into<Value>) -> Fragment {
    Fragment::Data(value.into())
}

fn members(
    signature: &Signature,
    object: &ObjectShape,
    also: &dyn Fn(&str) -> bool,
    depth: usize,
) -> Map {
    let is_shown = |(name, property): &(&String, &Property)| {
        depth > 0 && (also(name) || (property.required && property.default.is_none()))
    };
    let member = |(name, property): (&String, &Property)| {
        (name.clone(), sample(signature, name, property, &property.shape, depth - 1))
    };
    object.properties.iter().filter(is_shown).map(member).collect()
}

fn sample(
    signature: &Signature,
    name: &str,
    property: &Property,
    shape: &Shape,
    depth: usize,
) -> Value {
    let limits = property.limits.as_deref();
    match shape {
        Shape::Bool => false.into(),
        Shape::Integer | Shape::Number => limits.and_then(|it| it.minimum).unwrap_or(1.0).into(),
        Shape::String if name == LOCATION => "westeurope".into(),
        Shape::String => {
            limits.and_then(|it| it.allowed.first()).map_or("example", String::as_str).into()
        }
        Shape::Asset => Map::from([("fn::stringAsset".to_owned(), "example".into())]).into(),
        Shape::List(element) => vec![sample(signature, name, property, element, depth)].into(),
        Shape::OneOf(shapes) => {
            sample(signature, name, property, shapes.first().unwrap_or(&Shape::Any), depth)
        }
        Shape::Any | Shape::Map(_) => Map::new().into(),
        Shape::Object(_) | Shape::Tagged { .. } => {
            let is_tag = |member: &str| matches!(shape, Shape::Tagged { tag, .. } if tag == member);
            let first = objects_in(signature, shape).into_iter().next();
            first
                .map(|(_, object)| members(signature, object, &is_tag, depth))
                .unwrap_or_default()
                .into()
        }
    }
}
