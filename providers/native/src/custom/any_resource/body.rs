//! Between a stack's values and the body of a type that nothing is known of.

use cairn_engine::provider::LOCATION;
use cairn_engine::schema::{Compare, ForceNew, ObjectShape, Property, Shape, Signature};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use crate::properties::{object, string, string_map};
use crate::resource::API_VERSION;
use crate::wire;

const ASSIGNED: &str = "userAssignedIdentities";

/// The members that any resource's body may have.
pub(super) fn shape() -> ObjectShape {
    // Nothing is known of the type, so whatever Azure adds is taken for a default.
    let free = || Property { cloud_default: true, ..Property::new(Shape::Any) };
    let location = Property { compare: Compare::Location, force_new: ForceNew::Always, ..string() };
    object([
        ("extendedLocation", free()),
        ("identity", free()),
        ("kind", Property { cloud_default: true, ..string() }),
        (LOCATION, Property { cloud_default: true, ..location }),
        ("managedBy", Property { cloud_default: true, ..string() }),
        ("plan", free()),
        ("properties", Property { volatile: true, ..free() }),
        ("sku", free()),
        ("tags", string_map()),
    ])
}

pub(super) fn from_inputs(inputs: &Map) -> Value {
    let (members, mut body) = (shape().properties, inputs.clone());
    body.retain(|name, _| members.contains_key(name));
    if let Some(Value::Object(identity)) = body.get_mut("identity").map(Value::exposed_mut)
        && let Some(assigned) = identity.get_mut(ASSIGNED)
    {
        *assigned = wire::string_set(assigned);
    }
    body.into()
}

fn members(body: &Json, shape: &ObjectShape) -> Map {
    let set = shape.properties.keys().filter(|name| !body[*name].is_null());
    set.map(|name| (name.clone(), body[name].clone().into())).collect()
}

pub(super) fn outputs(signature: &Signature, body: &Json, version: &str) -> Map {
    let mut outputs = members(body, &signature.outputs);
    outputs.insert(API_VERSION.to_owned(), version.into());
    outputs
}

/// A body as a stack would declare it.
pub(super) fn to_inputs(mut body: Json) -> Map {
    let mut drop = |object: &str, names: &[&str]| {
        if let Some(Json::Object(members)) = body.get_mut(object) {
            members.retain(|name, _| !names.contains(&name.as_str()));
        }
    };
    drop("properties", &["provisioningState"]);
    drop("identity", &["principalId", "tenantId"]);
    if let Some(assigned) = body.get_mut("identity").and_then(|it| it.get_mut(ASSIGNED))
        && let Some(ids) = assigned.as_object()
    {
        *assigned = ids.keys().cloned().collect();
    }
    members(&body, &shape())
}
