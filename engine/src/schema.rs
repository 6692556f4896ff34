//! What a provider says about a type. The engine checks, compares and masks from this alone.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::id::{self, IdFormat, ResourceId};
use crate::path::PropertyPath;
use crate::value::Map;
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
    /// Whether a text is a resource's path. The cloud respells those, so their case is ignored
    /// wherever a property is [`Compare::Exact`].
    pub is_id: Option<fn(&str) -> bool>,
    /// Its results only pass on values that were marked where they came from, so no secret is
    /// looked for in them.
    pub is_derived: bool,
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
    /// Given a declared text and the cloud's, whether the second is only its spelling of the first.
    pub respelled_as: Option<fn(&str, &str) -> bool>,
    /// What the cloud takes it to be when it is not set. It is never sent for that reason.
    pub unset: Option<Value>,
    /// A null in it is data, and is sent.
    pub keeps_nulls: bool,
    /// The value is part of the resource's ID, so it cannot be secret.
    pub in_id: bool,
    /// Its value is secret, whether or not the stack says so.
    pub secret: bool,
    /// For a folder: its hidden files count only if this other input is true.
    pub hidden_files_if: Option<&'static str>,
    /// Any text in it that the stack did not declare is secret, as among an app's settings.
    pub secret_unless_declared: bool,
    /// It is a hash of this input, and so as secret as that is.
    pub digest_of: Option<&'static str>,
    /// The cloud never returns it.
    pub write_only: bool,
    /// The cloud may choose a value when the stack omits it, so a live value that the stack does
    /// not declare is no difference.
    pub cloud_default: bool,
    /// Any update may change it.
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
    /// Removing it. It can be added with any members, which then speak for themselves.
    Removal,
}

/// When two strings are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Compare {
    /// Byte for byte, unless both are IDs by [`Signature::is_id`].
    #[default]
    Exact,
    /// Byte for byte, whatever they look like.
    Verbatim,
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
    /// What is wrong with a text, in words that follow the property's name and quote no value.
    pub fault_of: Option<fn(&str) -> Option<&'static str>>,
}

/// A resource type.
#[derive(Clone, Debug, Default)]
pub struct ResourceSchema {
    /// The canonical token, in its short form and with no API version: `package:module:Type`.
    pub token: String,
    /// The API version that is sent. State records it.
    pub version: Option<String>,
    /// The token named that version, so it holds even against the one in state.
    pub version_pinned: bool,
    /// The output that holds the version. A change of a pinned version is shown under this name.
    pub version_output: Option<&'static str>,
    /// How its IDs compare.
    pub id_format: IdFormat,
    /// Its inputs whose items are also resources of their own.
    pub child_lists: Vec<ChildList>,
    /// Whether a resource with these inputs has the cloud's own `tags`.
    pub has_tags: Option<fn(&Map) -> bool>,
    /// The inputs that take a read of their own, which may be refused. An answer that lacks one
    /// says nothing of it.
    pub read_apart: Vec<PropertyPath>,
    /// Its inputs and outputs.
    pub signature: Signature,
    /// How its name is generated, if that may be omitted.
    pub naming: Option<Naming>,
    /// An omitted `location` comes from the provider's settings or from
    /// the resource that its description names.
    pub inherits_location: bool,
    /// How it comes to exist.
    pub existence: Existence,
    /// Deleting it deletes users' data.
    pub holds_data: bool,
    /// Its entries are files, so a write that drops one deletes data.
    pub entries_are_files: bool,
    /// The cloud keeps a deleted one, and its name, for a while.
    pub soft_deletes: bool,
    /// Its outputs always hold secrets, so a key is needed before it is written.
    pub yields_secrets: bool,
    /// The provider decides what is a change and what replaces, and chooses the ID. It is asked
    /// through [`crate::provider::Proposal::context`], and its private state holds the resource.
    pub plans_itself: bool,
    /// About how long a create takes. The executor starts the longest path first.
    pub typical_duration: Duration,
}

/// An input whose items are children of the resource. The child `NAME` of the resource `ID` has
/// the path `ID/COLLECTION/NAME`.
#[derive(Clone, Debug)]
pub struct ChildList {
    /// Where the list is among the inputs.
    pub path: PropertyPath,
    /// The segment of a child's path before its name.
    pub collection: &'static str,
    /// If set, this member of each item ends in its collection, whose name ends in `collection`.
    pub collection_member: Option<&'static str>,
    /// The members that identify an item. The first is its name, and the others are optional.
    pub keys: &'static [&'static str],
    /// An update of the parent deletes the children that its list no longer has.
    pub is_written: bool,
}

impl ResourceSchema {
    /// The canonical form of one of its IDs. An empty text is no ID.
    pub fn id(&self, text: &str) -> Option<ResourceId> {
        (!text.is_empty()).then(|| ResourceId::new(self.id_format, &self.token, text))
    }

    /// Whether two texts are the ID of one resource of this type.
    pub fn is_same_id(&self, left: &str, right: &str) -> bool {
        left == right || self.id(left) == self.id(right)
    }

    /// Whether no other resource can have the ID of one of these.
    pub(crate) fn has_own_id(&self) -> bool {
        matches!(self.existence, Existence::Created | Existence::WithParent)
    }

    /// Whether deleting one of these deletes all its descendants.
    pub(crate) fn is_container(&self) -> bool {
        self.existence == Existence::Created
    }

    /// The list whose items include the child with this path, if there is one.
    pub(crate) fn list_of(&self, child: &str) -> Option<&ChildList> {
        let collection = id::name(id::ancestors(child).next()?);
        self.child_lists.iter().find(|list| match list.collection_member {
            Some(_) => id::fold(collection).ends_with(&id::fold(list.collection)),
            None => id::same(list.collection, collection),
        })
    }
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
    /// What stands between the logical name and the digits.
    pub separator: &'static str,
    /// The most characters of a generated name, where a written one may have more.
    pub longest: Option<usize>,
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
    /// The argument that names a file which it reads.
    pub file_argument: Option<(&'static str, FileUse)>,
}

/// What a value that comes from a file tells of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileUse {
    /// Its text, in any encoding.
    Text,
    /// Only a hash.
    Digest,
}

impl Signature {
    /// Whether any of these places among the inputs is part of the ID.
    pub(crate) fn is_in_id(&self, paths: &[PropertyPath]) -> bool {
        let is_in_id = |name| self.inputs.properties.get(name).is_some_and(|it| it.in_id);
        paths.iter().any(|path| path.root().is_none_or(is_in_id))
    }

    /// Whether a text is a resource's path.
    pub(crate) fn is_id(&self, text: &str) -> bool {
        self.is_id.is_some_and(|is_id| is_id(text))
    }

    /// Whether an input says where a resource is: it is part of the ID, or the region.
    pub(crate) fn locates_resource(&self, input: &str) -> bool {
        input == "location" || self.inputs.properties.get(input).is_some_and(|it| it.in_id)
    }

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
