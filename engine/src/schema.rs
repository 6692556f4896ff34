//! What a provider says about a type. The engine checks, compares and masks from this alone.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::value::Value;

/// The inputs and outputs of a resource type or a function.
#[derive(Clone, Debug, Default)]
pub struct Signature {
    /// Every object shape. Shapes refer to each other by index, because some are recursive.
    pub objects: Vec<ObjectShape>,
    /// A resource's properties, or a function's arguments.
    pub inputs: ObjectShape,
    /// What references can name.
    pub outputs: ObjectShape,
}

/// An index into [`Signature::objects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectRef(pub usize);

/// An object with named properties.
#[derive(Clone, Debug, Default)]
pub struct ObjectShape {
    /// By the name that a stack uses.
    pub properties: BTreeMap<String, Property>,
    /// Properties that exist upstream and that cairn refuses, each with the reason.
    pub refused: BTreeMap<String, String>,
}

/// What kind of value fits.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Shape {
    /// Any value.
    #[default]
    Any,
    /// True or false.
    Bool,
    /// A number with no fraction.
    Integer,
    /// Any number.
    Number,
    /// Text. A number or a boolean is taken as it was written.
    String,
    /// An asset or an archive.
    Asset,
    /// A list of these.
    List(Box<Shape>),
    /// An object with the user's own keys, such as tags.
    Map(Box<Shape>),
    /// An object with named properties.
    Object(ObjectRef),
    /// One of several objects, chosen by the value of the member `tag`. Each variant lists `tag`
    /// among its own properties.
    Tagged {
        /// The member whose value chooses.
        tag: String,
        /// Each value of that member, with the object that it chooses.
        variants: Vec<(String, ObjectRef)>,
    },
    /// The first of these that fits.
    OneOf(Vec<Shape>),
}

/// One property of an object.
#[derive(Clone, Debug, Default)]
pub struct Property {
    /// What fits.
    pub shape: Shape,
    /// It must be set, unless it has a default.
    pub required: bool,
    /// Filled in when the stack omits the property.
    pub default: Option<Value>,
    /// Whether a change to it replaces the resource.
    pub force_new: ForceNew,
    /// For a scalar that only some changes replace: given the old and the new value, with null
    /// for "not set", whether this change does.
    pub replaces_when: Option<fn(&Value, &Value) -> bool>,
    /// The value is part of the resource's ID, so it cannot be secret.
    pub in_id: bool,
    /// Its value is secret, whether or not the stack says so.
    pub secret: bool,
    /// The cloud never returns it.
    pub write_only: bool,
    /// The cloud may choose a value when the stack omits it, so a live value that the stack does
    /// not declare is no difference.
    pub cloud_default: bool,
    /// An output that any update may change.
    pub volatile: bool,
    /// How the strings in it compare: its own value, or the items of a list.
    pub compare: Compare,
    /// What the order of a list means.
    pub order: Order,
    /// What its value must keep to, beyond its shape.
    pub limits: Option<Box<Limits>>,
}

/// Whether a change to a property replaces the resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ForceNew {
    /// Only if a member of it says so.
    #[default]
    No,
    /// Any change at or under it.
    Always,
    /// Adding or removing it, or an item of it. Its members speak for themselves.
    Presence,
}

/// When two strings are the same. Strings that are IDs ignore case without being marked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compare {
    /// Byte for byte.
    #[default]
    Exact,
    /// Ignoring case.
    Caseless,
    /// Ignoring case and spaces: `West Europe` is `westeurope`.
    Location,
    /// Ignoring white space at both ends.
    Trimmed,
    /// As the JSON that they hold.
    Json,
}

/// What the order of a list means.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// Moving an item is a change.
    #[default]
    Significant,
    /// Nothing.
    Set,
    /// Nothing, and these members identify an item.
    Keyed(Vec<String>),
}

/// Limits on a property's value. Those on strings and numbers also hold for a list's items.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// The known values of an enumeration.
    pub allowed: Vec<String>,
    /// Values outside `allowed` are accepted too.
    pub open: bool,
    /// The least number that fits.
    pub minimum: Option<f64>,
    /// The greatest number that fits.
    pub maximum: Option<f64>,
    /// The fewest characters.
    pub min_length: Option<usize>,
    /// The most characters.
    pub max_length: Option<usize>,
    /// The fewest items of a list.
    pub min_items: Option<usize>,
    /// The most items of a list.
    pub max_items: Option<usize>,
    /// In the syntax of the `regex` crate.
    pub pattern: Option<String>,
}

/// A resource type.
#[derive(Clone, Debug, Default)]
pub struct ResourceSchema {
    /// The canonical token, in its short form and with no API version: `azure:batch:Pool`.
    pub token: String,
    /// The API version that is sent. State records it.
    pub version: Option<String>,
    /// The token named that version, so it holds even against the one in state.
    pub version_pinned: bool,
    /// Its inputs and outputs.
    pub signature: Signature,
    /// How its name is generated, if that may be omitted.
    pub naming: Option<Naming>,
    /// An omitted `location` comes from the provider's settings or from
    /// [`crate::provider::ResourceType::location_source`].
    pub inherits_location: bool,
    /// How it comes to exist.
    pub existence: Existence,
    /// Deleting it deletes users' data.
    pub holds_data: bool,
    /// Its outputs always hold secrets, so a key is needed before it is written.
    pub yields_secrets: bool,
    /// About how long a create takes. The executor starts the longest path first.
    pub typical_duration: Duration,
}

/// How a resource comes to exist.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existence {
    /// By a create, which must find its ID free.
    #[default]
    Created,
    /// With its parent. A create takes it over, and a delete resets it.
    WithParent,
    /// As a share of something that other declarations may share too, so its ID is not its own.
    Shared,
    /// In state alone. Its create chooses the ID, and it is never read.
    Local,
}

/// How an omitted name is generated.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    /// The input that holds the name. Its [`Limits`] bound what is generated.
    pub property: String,
    /// What the name is made of.
    pub strategy: NameStrategy,
    /// The logical name is put in lower case.
    pub lowercase: bool,
    /// All but letters and digits are dropped from the logical name.
    pub alphanumeric: bool,
}

/// What a generated name is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NameStrategy {
    /// The logical name.
    #[default]
    Copy,
    /// The logical name and this many hex digits.
    Suffix(usize),
    /// A UUID, with nothing of the logical name in it.
    Uuid,
}

/// A function.
#[derive(Clone, Debug, Default)]
pub struct FunctionSchema {
    /// The canonical token.
    pub token: String,
    /// Its arguments and result.
    pub signature: Signature,
    /// An update of what it reads does not change its result, as with a listing of keys. Other
    /// functions wait for such an update.
    pub unaffected_by_updates: bool,
}

impl Signature {
    /// Adds an object shape.
    pub fn add(&mut self, object: ObjectShape) -> ObjectRef {
        self.objects.push(object);
        ObjectRef(self.objects.len() - 1)
    }

    /// The object shape that describes `value`, if `shape` has one for it.
    pub fn object_for(&self, shape: &Shape, value: &Value) -> Option<&ObjectShape> {
        match shape {
            Shape::Object(object) => self.objects.get(object.0),
            Shape::Tagged { tag, variants } => {
                let chosen = value.get(tag)?.as_str()?;
                let variant =
                    variants.iter().find(|(name, _)| name.eq_ignore_ascii_case(chosen))?;
                self.objects.get(variant.1.0)
            }
            Shape::OneOf(shapes) => {
                let members = value.as_object()?;
                shapes
                    .iter()
                    .filter_map(|shape| self.object_for(shape, value))
                    .find(|object| members.keys().all(|name| object.properties.contains_key(name)))
            }
            _ => None,
        }
    }
}

impl Shape {
    /// The shape of a list's items or of a map's values.
    pub fn element(&self) -> &Self {
        match self {
            Self::List(element) | Self::Map(element) => element,
            Self::OneOf(shapes) => shapes
                .iter()
                .find(|shape| matches!(shape, Self::List(_) | Self::Map(_)))
                .map_or(&Self::Any, Self::element),
            _ => &Self::Any,
        }
    }
}

impl Property {
    /// An optional property with nothing special about it.
    pub fn new(shape: Shape) -> Self {
        Self { shape, ..Self::default() }
    }
}
