//! What the hand-written types have in common: schemas, IDs and reading values.

use cairn_arm::id;
use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Effect, Identity, ProviderError, SUBSCRIPTION, Settings};
use cairn_engine::schema::{Compare, ForceNew, Limits, ObjectShape, Property, Shape, Signature};
use cairn_engine::value::{Map, Value};

pub(super) fn object<const N: usize>(properties: [(&str, Property); N]) -> ObjectShape {
    let properties = properties.into_iter().map(|(name, property)| (name.to_owned(), property));
    ObjectShape { properties: properties.collect(), ..ObjectShape::default() }
}

pub(super) fn string() -> Property {
    Property::new(Shape::String)
}

pub(super) fn string_map() -> Property {
    Property::new(Shape::Map(Box::new(Shape::String)))
}

pub(super) fn required(property: Property) -> Property {
    Property { required: true, ..property }
}

pub(super) fn one_of(allowed: &[&str]) -> Property {
    let allowed = allowed.iter().map(|value| (*value).to_owned()).collect();
    Property { limits: Some(Box::new(Limits { allowed, ..Limits::default() })), ..string() }
}

/// An input that is part of the ID.
pub(super) fn in_id() -> Property {
    Property {
        required: true,
        in_id: true,
        force_new: ForceNew::Always,
        compare: Compare::Caseless,
        ..string()
    }
}

/// A member of an input that is an object.
pub(super) fn inner_input<'a>(
    signature: &'a mut Signature,
    input: &str,
    member: &str,
) -> Option<&'a mut Property> {
    let Shape::Object(object) = signature.inputs.properties.get(input)?.shape else { return None };
    signature.objects.get_mut(object.0)?.properties.get_mut(member)
}

pub(super) fn text<'a>(members: &'a Map, name: &str) -> Option<&'a str> {
    members.get(name)?.as_str()
}

/// The members that have a value.
pub(super) fn present<const N: usize>(members: [(&str, Option<Value>); N]) -> Map {
    let set = |(name, value): (&str, Option<Value>)| {
        Some((name.to_owned(), value.filter(|value| *value != Value::Null)?))
    };
    members.into_iter().filter_map(set).collect()
}

/// `None` for what Azure says does not exist.
pub(super) fn found<T>(outcome: cairn_arm::Result<T>) -> cairn_arm::Result<Option<T>> {
    match outcome {
        Err(error) if error.is_not_found() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// For a failure that follows a write which succeeded.
pub(super) fn after_write(error: impl Into<ProviderError>) -> ProviderError {
    ProviderError { effect: Effect::Uncertain, ..error.into() }
}

/// The read-back of a write.
pub(super) fn written<T>(
    id: &str,
    read: Result<Option<T>, ProviderError>,
) -> Result<T, ProviderError> {
    let missing =
        || ProviderError::refused(format!("{id} was written, but Azure does not find it"));
    read.and_then(|read| read.ok_or_else(missing)).map_err(after_write)
}

/// The template of an ID, whose parameters are inputs.
#[derive(Clone, Copy)]
pub(super) struct Address(pub(super) &'static str);

/// An ID taken apart.
pub(super) struct Located {
    /// With its fixed parts in their usual case.
    pub(super) id: String,
    pub(super) inputs: Map,
}

impl Address {
    pub(super) fn identify(self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        let value_of =
            |name: &str| text(if name == SUBSCRIPTION { settings } else { inputs }, name);
        id::fill(self.0, value_of)
            .map_err(|bad| Problem::error(PropertyPath::of(&bad.parameter), bad.to_string()))
    }

    pub(super) fn locate(self, id: &str) -> Result<Located, ProviderError> {
        let values = id::capture(self.0, id).ok_or_else(|| self.misfit(id))?;
        let mut inputs: Map =
            values.into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
        let Ok(Identity::Known(id)) = self.identify(&inputs, &inputs) else {
            return Err(self.misfit(id));
        };
        inputs.remove(SUBSCRIPTION);
        Ok(Located { id, inputs })
    }

    pub(super) fn misfit(self, id: &str) -> ProviderError {
        ProviderError::refused(format!("`{id}` is not an ID of this type"))
            .hint(format!("it starts like {}", self.0))
    }
}

impl Located {
    /// The top-level resource that it lies under: a storage account or a vault.
    pub(super) fn owner(&self) -> &str {
        const SEGMENTS: usize = 8;
        self.id.match_indices('/').nth(SEGMENTS).map_or(&self.id, |(at, _)| &self.id[..at])
    }

    pub(super) fn input(&self, name: &str) -> &str {
        text(&self.inputs, name).unwrap_or_default()
    }
}
