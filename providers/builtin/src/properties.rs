//! The vocabulary in which these packages' schemas are written.

use cairn_engine::schema::{Limits, ObjectShape, Property, Shape};
use cairn_engine::value::Value;

pub(crate) fn object<'a>(properties: impl IntoIterator<Item = (&'a str, Property)>) -> ObjectShape {
    let properties = properties.into_iter().map(|(name, property)| (name.to_owned(), property));
    ObjectShape { properties: properties.collect(), ..ObjectShape::default() }
}

pub(crate) fn required(property: Property) -> Property {
    Property { required: true, ..property }
}

pub(crate) fn defaulted(property: Property, default: impl Into<Value>) -> Property {
    Property { default: Some(default.into()), ..property }
}

pub(crate) fn string() -> Property {
    Property::new(Shape::String)
}

pub(crate) fn secret_string() -> Property {
    Property { secret: true, ..string() }
}

pub(crate) fn between(minimum: u32, maximum: u32) -> Property {
    let (minimum, maximum) = (Some(minimum.into()), Some(maximum.into()));
    let limits = Limits { minimum, maximum, ..Limits::default() };
    Property { limits: Some(Box::new(limits)), ..Property::new(Shape::Integer) }
}

pub(crate) fn one_of(shape: Shape, allowed: &[&str]) -> Property {
    let allowed = allowed.iter().map(|value| (*value).to_owned()).collect();
    let limits = Limits { allowed, ..Limits::default() };
    Property { limits: Some(Box::new(limits)), ..Property::new(shape) }
}
