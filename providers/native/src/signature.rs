//! The catalog's shapes as the engine's schema.

use std::collections::HashMap;
use std::net::Ipv4Addr;

use cairn_catalog::{self as catalog, Member, Template};
use cairn_engine::id;
use cairn_engine::schema::{
    Compare, ForceNew, Limits, ObjectRef, ObjectShape, Order, Property, Shape, Signature,
};

/// Members that hold regions.
const REGIONS: &[&str] = &[
    "dataCenterLocation",
    "endpointLocation",
    "location",
    "locationName",
    "locations",
    "region",
    "regionName",
    "regions",
];
/// Members that are not enumerations, and that Azure returns in a case of its own.
const CASELESS: &[&str] = &[
    "clientId",
    "objectId",
    "offer",
    "principalId",
    "publisher",
    "sku",
    "skuName",
    "tenantId",
    "vmSize",
];
/// Parts of the names of members whose case matters, though they may hold a path like an ID.
const VERBATIM: &[&str] = &["path", "pattern", "url"];
/// Members that hold a document of another language, in which null is a value.
const DOCUMENTS: &[&str] = &["definition", "mainTemplate", "policyRule", "template"];

/// Lists whose order means nothing.
const SETS: &[&str] = &["availabilityZones", "zones"];
/// Maps of text at the top of a resource whose entries are all the user's own.
const OWNED_MAPS: &[&str] = &["metadata", "properties", "tags"];
/// Parts of the names of outputs that any update may change.
const VOLATILE: &[&str] =
    &["changed", "current", "etag", "latest", "modified", "revision", "systemdata", "updated"];

/// The signature of an entry. `exact` says that it is used at the API version that it describes.
pub(crate) fn signature(
    path: &Template,
    inputs: catalog::ObjectRef,
    outputs: catalog::ObjectRef,
    exact: bool,
) -> Signature {
    let mut builder = Builder { exact, ..Builder::default() };
    let mut inputs_shape = builder.object(inputs, Case::Kept);
    let mut outputs_shape = builder.object(outputs, Case::Kept);
    for (name, property) in &mut inputs_shape.properties {
        let is_text_map = property.shape == Shape::Map(Box::new(Shape::String));
        property.cloud_default = !(is_text_map && OWNED_MAPS.contains(&name.as_str()));
        if !property.cloud_default {
            property.compare = Compare::Verbatim;
        }
        if let Some(member) = inputs.get().members.get(name).filter(|_| path.names(name)) {
            put_in_id(property, member);
        }
    }
    for (name, property) in &mut outputs_shape.properties {
        let name = name.to_ascii_lowercase();
        property.volatile = VOLATILE.iter().any(|part| name.contains(part));
    }
    let is_id = Some(cairn_arm::id::is_id as _);
    Signature {
        objects: builder.finish(),
        inputs: inputs_shape,
        outputs: outputs_shape,
        is_id,
        is_derived: false,
    }
}

/// Whether a member holds text that is the user's own, even where that looks like an ID.
fn is_verbatim(name: &str, member: &Member) -> bool {
    let name = name.to_ascii_lowercase();
    let names_a_resource = name.contains("resource") || name.ends_with("id");
    (VERBATIM.iter().any(|part| name.contains(part)) && !names_a_resource)
        || (name == "value" && member.shape == catalog::Shape::String)
}

fn put_in_id(property: &mut Property, member: &Member) {
    property.in_id = true;
    property.force_new = ForceNew::Always;
    property.secret = false;
    property.write_only = false;
    if matches!(property.compare, Compare::Exact | Compare::Verbatim) {
        property.compare = Compare::Caseless;
    }
    // What Azure lets a name be does not depend on the API version.
    if let Some(limits) = member.limits.as_deref().filter(|limits| limits.values.is_empty()) {
        let pattern = limits.pattern.clone();
        property.limits = Some(Box::new(Limits { pattern, ..bounds(limits) }));
    }
}

/// Whether Azure keeps the case of the text in an object.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Case {
    Kept,
    Respelled,
}

#[derive(Default)]
struct Builder {
    exact: bool,
    /// The objects that have been referred to.
    wanted: Vec<(catalog::ObjectRef, Case)>,
    positions: HashMap<(catalog::ObjectRef, Case), ObjectRef>,
}

impl Builder {
    fn finish(mut self) -> Vec<ObjectShape> {
        let mut objects = Vec::new();
        while let Some(&(object, case)) = self.wanted.get(objects.len()) {
            objects.push(self.object(object, case));
        }
        objects
    }

    fn refer(&mut self, object: catalog::ObjectRef, case: Case) -> ObjectRef {
        *self.positions.entry((object, case)).or_insert_with(|| {
            self.wanted.push((object, case));
            ObjectRef(self.wanted.len() - 1)
        })
    }

    fn object(&mut self, object: catalog::ObjectRef, case: Case) -> ObjectShape {
        let members = object.get().members.iter();
        let is_parameter = object.get().members.contains_key("reference");
        let properties = members.map(|(name, it)| {
            let is_data = DOCUMENTS.contains(&name.as_str()) || (is_parameter && name == "value");
            (
                name.clone(),
                Property {
                    keeps_nulls: is_data && it.shape == catalog::Shape::Any,
                    ..self.property(name, it, case)
                },
            )
        });
        ObjectShape { properties: properties.collect(), ..ObjectShape::default() }
    }

    fn property(&mut self, name: &str, member: &Member, outer: Case) -> Property {
        let is_enum = member.limits.as_ref().is_some_and(|limits| !limits.values.is_empty());
        let case = if CASELESS.contains(&name) { Case::Respelled } else { Case::Kept };
        let is_respelled = [case, outer].contains(&Case::Respelled);
        Property {
            shape: self.shape(&member.shape, case),
            required: member.required,
            default: member.constant.as_deref().map(Into::into),
            force_new: if member.create_only { ForceNew::Always } else { ForceNew::No },
            secret: member.sensitive,
            write_only: member.write_only || member.wire.is_empty(),
            cloud_default: true,
            volatile: ["etag", "provisioningState"].iter().any(|it| name.eq_ignore_ascii_case(it)),

            compare: if REGIONS.contains(&name) {
                Compare::Location
            } else if is_respelled || is_enum || member.constant.is_some() {
                Compare::Caseless
            } else if is_verbatim(name, member) {
                Compare::Verbatim
            } else {
                Compare::Exact
            },
            order: if member.shape == catalog::Shape::StringSet || SETS.contains(&name) {
                Order::Set
            } else if member.keys.is_empty() {
                Order::Significant
            } else {
                Order::Keyed(member.keys.clone())
            },
            limits: self.limits(member).or_else(|| range_limits(name)).map(Box::new),
            respelled_as: (name == "roleDefinitionId").then_some(is_same_role),
            ..Property::default()
        }
    }

    fn limits(&self, member: &Member) -> Option<Limits> {
        if let Some(constant) = &member.constant {
            return Some(Limits { allowed: vec![constant.clone()], ..Limits::default() });
        }
        let limits = member.limits.as_deref()?;
        // Another API version may allow more.
        let bounds = if self.exact { bounds(limits) } else { Limits::default() };
        Some(Limits { allowed: limits.values.clone(), open: limits.open || !self.exact, ..bounds })
    }

    fn shape(&mut self, shape: &catalog::Shape, case: Case) -> Shape {
        match shape {
            catalog::Shape::Any => Shape::Any,
            catalog::Shape::Bool => Shape::Bool,
            catalog::Shape::Integer => Shape::Integer,
            catalog::Shape::Number => Shape::Number,
            catalog::Shape::String => Shape::String,
            catalog::Shape::StringSet => Shape::List(Box::new(Shape::String)),
            catalog::Shape::List(item) => Shape::List(Box::new(self.shape(item, case))),
            catalog::Shape::Map(item) => Shape::Map(Box::new(self.shape(item, case))),
            catalog::Shape::Object(object) => Shape::Object(self.refer(*object, case)),
            catalog::Shape::Tagged { tag, variants } => {
                let variants =
                    variants.iter().map(|(name, it)| (name.clone(), self.refer(*it, Case::Kept)));
                Shape::Tagged { tag: tag.clone(), variants: variants.collect() }
            }
            catalog::Shape::OneOf(shapes) => {
                Shape::OneOf(shapes.iter().map(|shape| self.shape(shape, Case::Kept)).collect())
            }
        }
    }
}

/// Azure puts a subscription in front of a built-in role's ID.
fn is_same_role(declared: &str, answer: &str) -> bool {
    id::same(id::name(declared), id::name(answer))
}

/// The limits of a member that holds address ranges. It may also hold a service tag or `*`.
fn range_limits(name: &str) -> Option<Limits> {
    let name = name.to_ascii_lowercase();
    let is_range =
        ["addressprefix", "addressprefixes", "cidr", "cidrs"].iter().any(|end| name.ends_with(end));
    is_range.then(|| Limits { fault_of: Some(range_fault), ..Limits::default() })
}

fn range_fault(text: &str) -> Option<&'static str> {
    let (address, bits) = text.split_once('/')?;
    let is_numeric = address.contains('.')
        && address.bytes().all(|it| it.is_ascii_digit() || it == b'.')
        && !bits.contains(',');
    let is_valid = address.parse::<Ipv4Addr>().is_ok()
        && bits.trim().parse::<u8>().is_ok_and(|bits| bits <= 32);
    (is_numeric && !is_valid).then_some("must be an address range, such as 10.0.1.0/24")
}

/// Patterns are left out: in bodies, Azure accepts and returns much that they would refuse.
fn bounds(limits: &catalog::Limits) -> Limits {
    Limits {
        minimum: limits.minimum.map(|bound| bound as f64),
        maximum: limits.maximum.map(|bound| bound as f64),
        min_length: limits.min_length,
        max_length: limits.max_length,
        min_items: limits.min_items,
        max_items: limits.max_items,
        ..Limits::default()
    }
}
