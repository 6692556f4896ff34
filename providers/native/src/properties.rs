//! Schemas, as they are written or amended by hand.

use cairn_engine::schema::{Compare, ForceNew, Limits, ObjectShape, Property, Shape, Signature};

pub(crate) fn object<const N: usize>(properties: [(&str, Property); N]) -> ObjectShape {
    let properties = properties.into_iter().map(|(name, property)| (name.to_owned(), property));
    ObjectShape { properties: properties.collect(), ..ObjectShape::default() }
}

pub(crate) fn string() -> Property {
    Property::new(Shape::String)
}

pub(crate) fn string_map() -> Property {
    Property::new(Shape::Map(Box::new(Shape::String)))
}

pub(crate) fn required(property: Property) -> Property {
    Property { required: true, ..property }
}

pub(crate) fn one_of(allowed: &[&str]) -> Property {
    let allowed = allowed.iter().map(|value| (*value).to_owned()).collect();
    Property { limits: Some(Box::new(Limits { allowed, ..Limits::default() })), ..string() }
}

/// An input that is part of the ID.
pub(crate) fn in_id() -> Property {
    Property {
        required: true,
        in_id: true,
        force_new: ForceNew::Always,
        compare: Compare::Caseless,
        ..string()
    }
}

/// A member of an input that is an object.
pub(crate) fn inner_input<'a>(
    signature: &'a mut Signature,
    input: &str,
    member: &str,
) -> Option<&'a mut Property> {
    let Shape::Object(object) = signature.inputs.properties.get(input)?.shape else { return None };
    signature.objects.get_mut(object.0)?.properties.get_mut(member)
}
