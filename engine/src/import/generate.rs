//! From a record's inputs to the properties that a person would have written.

use crate::path::{PropertyPath, Segment};
use crate::schema::{ObjectShape, Property, Shape, Signature};
use crate::value::{Map, Value};

/// Properties for a stack, and the places of what no stack file should or can hold.
pub(super) struct Generated {
    pub(super) properties: Map,
    pub(super) unwritten: Vec<PropertyPath>,
}

/// `inputs` less defaults, blanks, secrets and content.
pub(super) fn tidy(signature: &Signature, inputs: &Map) -> Generated {
    let mut walk = Walk { signature, path: PropertyPath::default(), unwritten: Vec::new() };
    let properties = walk.members(inputs, Some(&signature.inputs), &Shape::Any);
    Generated { properties, unwritten: walk.unwritten }
}

struct Walk<'a> {
    signature: &'a Signature,
    path: PropertyPath,
    unwritten: Vec<PropertyPath>,
}

impl Walk<'_> {
    fn members(&mut self, members: &Map, object: Option<&ObjectShape>, others: &Shape) -> Map {
        let mut kept = Map::new();
        for (name, member) in members {
            let property = object.and_then(|object| object.properties.get(name));
            // Deeper in free-form data, such as a template, a null may be meant.
            let is_stray_null = *member == Value::Null && self.path.0.len() <= 1;
            if is_stray_null || property.is_some_and(|property| goes_unsaid(property, member)) {
                continue;
            }
            let shape = property.map_or(others, |property| &property.shape);
            self.path.0.push(Segment::Key(name.clone()));
            if is_unwritable(member) {
                self.unwritten.push(self.path.clone());
            } else {
                let tidied = self.value(member, shape);
                let is_clouds = property.is_some_and(|it| it.cloud_default && !it.required);
                if !(is_clouds && is_hollow(&tidied) && !member.has_secret()) {
                    kept.insert(name.clone(), tidied);
                }
            }
            self.path.0.pop();
        }
        kept
    }

    fn value(&mut self, value: &Value, shape: &Shape) -> Value {
        match value {
            Value::Object(members) => {
                let object = self.signature.object_for(shape, value);
                self.members(members, object, shape.element()).into()
            }
            Value::List(items) => {
                let item = |(at, item)| {
                    self.path.0.push(Segment::Index(at));
                    let item = self.value(item, shape.element());
                    self.path.0.pop();
                    item
                };
                Value::List(items.iter().enumerate().map(item).collect())
            }
            other => other.clone(),
        }
    }
}

/// Whether leaving a property out means the same as giving it this value.
fn goes_unsaid(property: &Property, value: &Value) -> bool {
    // A constant tells which variant of a union its object is.
    let is_constant = property.limits.as_ref().is_some_and(|limits| limits.allowed.len() == 1);
    match &property.default {
        _ if property.in_id => false,
        Some(default) => default == value && !is_constant,
        None => !property.required && value.is_blank(),
    }
}

/// Whether nothing is left of a block, or of a list of one, once its defaults are gone.
fn is_hollow(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.is_empty(),
        Value::List(items) => matches!(&items[..], [only] if is_hollow(only)),
        _ => false,
    }
}

/// A list with a gap would say something else, so one such item keeps the whole list out.
fn is_unwritable(value: &Value) -> bool {
    match value {
        Value::Secret(_) | Value::Sealed(_) | Value::Asset(_) => true,
        Value::List(items) => items.iter().any(is_unwritable),
        _ => false,
    }
}
