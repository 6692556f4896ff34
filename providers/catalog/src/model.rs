//! What the catalog holds. The generator writes these as JSON.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::archive;
use crate::template::Template;

/// A resource type.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    /// Such as `azure-native:containerservice:Fleet`.
    pub token: String,
    /// The default API version.
    pub version: String,
    /// Such as `Microsoft.ContainerService/fleets`.
    pub arm_type: String,
    /// The form of its IDs.
    pub path: Template,
    /// PUT, or PATCH for a type that has no PUT.
    pub write: Method,
    /// The request that gives its body.
    pub read: Read,
    /// It has a DELETE.
    pub deletable: bool,
    /// The specification calls its write long-running.
    pub long_running: bool,
    /// An omitted `location` is filled in.
    pub inherits_location: bool,
    /// It comes into being with its parent.
    pub singleton: Option<Singleton>,
    /// How it is named when the stack gives no name.
    pub auto_name: Option<AutoName>,
    /// What tells it from the other types at its path.
    pub tag: Option<Tag>,
    /// The inputs that Azure may refuse to change in place, each as the names on the way to it.
    pub may_refuse: Vec<Vec<String>>,
    /// Its inputs, under Pulumi's names.
    pub inputs: ObjectRef,
    /// Its outputs, under Pulumi's names.
    pub outputs: ObjectRef,
    /// Its body under the wire's names, for requests and responses alike.
    pub body: Shape,
}

/// A function: a read of a resource, or an action.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Function {
    /// Such as `azure-native:app:getJob`.
    pub token: String,
    /// The default API version.
    pub version: String,
    /// GET for a read; usually POST for an action.
    pub method: Method,
    /// The whole path of the call, an action's name included.
    pub path: Template,
    /// The token of the resource type that it reads, if it is such a getter.
    pub getter_of: Option<String>,
    /// Its arguments, under Pulumi's names.
    pub inputs: ObjectRef,
    /// Its result, under Pulumi's names.
    pub outputs: ObjectRef,
    /// An action's response, under the wire's names.
    pub response: Shape,
}

/// An HTTP method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    /// The usual read.
    Get,
    /// The read of a type that has no GET, which shows only that it exists.
    Head,
    /// The write of a type that has no PUT.
    Patch,
    /// An action, or a read that returns secrets.
    Post,
    /// The usual write.
    Put,
}

/// How a resource is read.
#[derive(Debug, Deserialize)]
pub struct Read {
    /// GET, HEAD or POST.
    pub method: Method,
    /// What follows the ID: nothing, or `/list`.
    pub suffix: String,
}

/// A resource that exists as soon as its parent does.
#[derive(Debug, Deserialize)]
pub struct Singleton {
    /// The inputs that put it back as it was. With none, a delete sends nothing.
    pub reset: Option<serde_json::Map<String, serde_json::Value>>,
}

/// The input that is generated when omitted.
#[derive(Debug, Deserialize)]
pub struct AutoName {
    /// The input that ends the path.
    pub input: String,
    /// What its value is made of.
    pub strategy: NameStrategy,
}

/// What a generated name is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NameStrategy {
    /// The logical name.
    Copy,
    /// The logical name and random digits.
    Random,
    /// A UUID, for a type whose names must be one.
    Uuid,
}

/// A member of the body with a fixed value, such as `kind`.
#[derive(Debug, Deserialize)]
pub struct Tag {
    /// Its place in the body.
    pub wire: Vec<String>,
    /// What the body has there, in any case.
    pub value: String,
}

/// What kind of value fits.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    #[default]
    /// Anything: the sources say no more.
    Any,
    /// `true` or `false`.
    Bool,
    /// A whole number.
    Integer,
    /// Bicep's data has no fractions, so a wire shape says `Integer` or `Any` instead.
    Number,
    /// Text, or a word of an enumeration.
    String,
    /// A list of strings in a stack, and on the wire an object with those keys.
    StringSet,
    /// A list, with the shape of its items.
    List(Box<Shape>),
    /// An object with the user's own keys, with the shape of its values.
    Map(Box<Shape>),
    /// An object with named members.
    Object(ObjectRef),
    /// One of several objects, chosen by the member `tag`. Each holds all of its members.
    Tagged {
        /// The member that chooses.
        tag: String,
        /// Each value of that member, with the object that it chooses.
        variants: Vec<(String, ObjectRef)>,
    },
    /// One of several shapes that no tag tells apart.
    OneOf(Vec<Shape>),
}

/// Names an object shape. They refer to each other this way because some are recursive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct ObjectRef(pub(crate) u32);

impl ObjectRef {
    /// The object, decoded on first use.
    pub fn get(self) -> &'static Object {
        static EMPTY: Object = Object { members: BTreeMap::new(), containers: Vec::new() };
        archive::numbered(self.0).unwrap_or(&EMPTY)
    }
}

/// An object with named members.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Object {
    /// By Pulumi's names for inputs and outputs, and by the wire's for a body.
    pub members: BTreeMap<String, Member>,
    /// Flattened wire objects that must be sent even when empty, once their parent is.
    #[serde(default)]
    pub containers: Vec<Vec<String>>,
}

/// One member of an object.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Member {
    /// What kind of value it takes.
    pub shape: Shape,
    /// For inputs and outputs, its place in the wire object; empty if it is not in the body. An
    /// input that the path's template names is in the path.
    pub wire: Vec<String>,
    /// The query parameter that carries it.
    pub query: Option<String>,
    /// The output is the whole response, which is not an object.
    pub whole_body: bool,
    /// A stack, or for a wire shape a request, must give it.
    pub required: bool,
    /// Only Azure sets it.
    pub read_only: bool,
    /// Azure never returns it.
    pub write_only: bool,
    /// It is a secret, by the specification or by its name.
    pub sensitive: bool,
    /// Azure cannot change it, or anything under it, once the resource exists.
    pub create_only: bool,
    /// The only value that it takes.
    pub constant: Option<String>,
    /// The members that identify an item of this list.
    pub keys: Vec<String>,
    /// What else its value must satisfy.
    pub limits: Option<Box<Limits>>,
}

/// Limits on a value. Those on strings and numbers also hold for a list's items.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The known values of an enumeration.
    pub values: Vec<String>,
    /// Other values are accepted too.
    pub open: bool,
    /// The least number allowed.
    pub minimum: Option<i64>,
    /// The greatest number allowed.
    pub maximum: Option<i64>,
    /// The fewest characters in a string.
    pub min_length: Option<usize>,
    /// The most characters in a string.
    pub max_length: Option<usize>,
    /// The fewest items in a list.
    pub min_items: Option<usize>,
    /// The most items in a list.
    pub max_items: Option<usize>,
    /// In the syntax of the `regex` crate.
    pub pattern: Option<String>,
}

/// A Resource Manager type, whether or not azure-native has a token for it.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArmType {
    /// Such as `Microsoft.Network/virtualNetworks/subnets`.
    pub name: String,
    /// Its newest stable API version, or its newest preview if it has no stable one.
    pub version: String,
    /// It can be written.
    pub writable: bool,
}
