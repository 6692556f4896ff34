//! The one value type. It carries "secret" and "unknown" through every layer.

mod gaps;
mod json;
mod key;
mod map;
mod number;
pub(crate) mod scalar;
mod symbol;

use std::fmt;
use std::sync::Arc;

pub(crate) use gaps::Outlines;
pub use gaps::{has_gap, with_gaps_named};
pub use key::Key;
pub use map::{Iter, IterMut, Map, Parts};
pub use number::Number;
pub use symbol::Symbol;

use crate::asset::Asset;

/// A value of the stack language, of a resource's inputs, or of its outputs.
#[derive(Clone, Default, PartialEq)]
pub enum Value {
    /// Not set.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A number, whole or not.
    Number(Number),
    /// Text.
    String(String),
    /// Items in order.
    List(Vec<Value>),
    /// Members by key.
    Object(Map),
    /// The content of a file, a folder or an archive.
    Asset(Arc<Asset>),
    /// Masked in every view and encrypted in every file. Build it with [`Value::secret`].
    Secret(Box<Value>),
    /// A secret that cannot be opened because there is no key. It holds the ciphertext, which is
    /// empty for a value derived from one.
    Sealed(Arc<str>),
    /// Decided only during apply.
    Unknown(Symbol),
    /// Text that also reads as something else, such as `1.30`. Evaluation alone sees it.
    Spelled(Arc<Spelled>),
    /// A bare `${resource}`. Evaluation alone sees it.
    Resource(Arc<ResourceValue>),
}

/// A value with the text that it was written as, which stands wherever a string is wanted.
#[derive(Clone, PartialEq)]
pub struct Spelled {
    pub(crate) value: Value,
    pub(crate) text: String,
}

impl Spelled {
    /// What was written.
    pub fn text(&self) -> &str {
        &self.text
    }
}

/// What references see of a resource.
#[derive(Clone, PartialEq)]
pub struct ResourceValue {
    /// Its node in the stack.
    pub(crate) node: usize,
    pub(crate) id: Value,
    /// An output that is absent here is `rest`.
    pub(crate) outputs: Map,
    /// Null for a resource that exists. Unknown before that, with a symbol that each output's
    /// own symbol is derived from.
    pub(crate) rest: Value,
}

impl Value {
    /// An unknown that equals nothing.
    pub const UNKNOWN: Self = Self::Unknown(Symbol::OPAQUE);

    /// Marks a value secret, once.
    pub fn secret(value: impl Into<Self>) -> Self {
        match value.into() {
            marked @ (Self::Secret(_) | Self::Sealed(_)) => marked,
            plain => Self::Secret(Box::new(plain)),
        }
    }

    /// The value under its own secret mark. Marks on its members stay.
    pub fn exposed(&self) -> &Self {
        match self {
            Self::Secret(inner) => inner.exposed(),
            other => other,
        }
    }

    /// [`Self::exposed`], to be changed.
    pub fn exposed_mut(&mut self) -> &mut Self {
        match self {
            Self::Secret(inner) => inner.exposed_mut(),
            other => other,
        }
    }

    /// The value with `change` made to each part that has no parts of its own.
    pub fn map_leaves(&self, change: &impl Fn(&Self) -> Self) -> Self {
        match self {
            Self::Secret(inner) => Self::secret(inner.map_leaves(change)),
            Self::List(items) => Self::List(items.iter().map(|it| it.map_leaves(change)).collect()),
            Self::Object(members) => Self::Object(members.map_leaves(change)),
            leaf => change(leaf),
        }
    }

    /// The text, secret or not.
    pub fn as_str(&self) -> Option<&str> {
        match self.exposed() {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The boolean, secret or not.
    pub fn as_bool(&self) -> Option<bool> {
        match self.exposed() {
            Self::Bool(flag) => Some(*flag),
            _ => None,
        }
    }

    /// The number, secret or not.
    pub fn as_number(&self) -> Option<Number> {
        match self.exposed() {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// The items, secret or not.
    pub fn as_list(&self) -> Option<&[Self]> {
        match self.exposed() {
            Self::List(items) => Some(items),
            _ => None,
        }
    }

    /// The members, secret or not.
    pub fn as_object(&self) -> Option<&Map> {
        match self.exposed() {
            Self::Object(members) => Some(members),
            _ => None,
        }
    }

    /// A member of an object, secret or not.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.as_object()?.get(key)
    }

    /// Whether the value itself, not just a member, cannot be read: unknown or sealed.
    pub fn is_opaque(&self) -> bool {
        matches!(self.exposed(), Self::Unknown(_) | Self::Sealed(_))
    }

    /// Whether `test` holds for this value or for anything inside it.
    pub fn any(&self, test: &mut impl FnMut(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::List(items) => items.iter().any(|item| item.any(test)),
                Self::Object(members) => members.values().any(|member| member.any(test)),
                Self::Secret(inner) => inner.any(test),
                Self::Resource(resource) => resource.id.any(test),
                _ => false,
            }
    }

    /// Whether it is or holds an unknown.
    pub fn has_unknown(&self) -> bool {
        self.any(&mut |value| matches!(value, Self::Unknown(_)))
    }

    /// Whether it is or holds a secret, open or sealed.
    pub fn has_secret(&self) -> bool {
        self.any(&mut |value| matches!(value, Self::Secret(_) | Self::Sealed(_)))
    }

    /// Whether it is or holds a secret that cannot be opened.
    pub fn has_sealed(&self) -> bool {
        self.any(&mut |value| matches!(value, Self::Sealed(_)))
    }

    /// Whether it is or holds something that cannot be read: an unknown, or a sealed secret.
    pub(crate) fn has_opaque(&self) -> bool {
        self.any(&mut |value| matches!(value, Self::Unknown(_) | Self::Sealed(_)))
    }

    /// Null, or an empty string, list or object: the ways in which a server spells "not set".
    pub fn is_blank(&self) -> bool {
        match self.exposed() {
            Self::Null => true,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Object(members) => members.values().all(|member| {
                // A member that is an empty string may be a tag, which is set.
                member.as_str().is_none() && member.is_blank()
            }),
            _ => false,
        }
    }

    /// The value with every secret mark removed.
    pub fn revealed(&self) -> Self {
        match self {
            Self::Secret(inner) => inner.revealed(),
            Self::List(items) => Self::List(items.iter().map(Self::revealed).collect()),
            Self::Object(members) => Self::Object(
                members.iter().map(|(key, member)| (key.clone(), member.revealed())).collect(),
            ),
            other => other.clone(),
        }
    }

    /// The value as it leaves evaluation: spellings are dropped and a resource becomes its ID.
    pub(crate) fn settled(self) -> Self {
        match self {
            Self::Spelled(spelled) => spelled.value.clone(),
            Self::Resource(resource) => resource.id.clone(),
            Self::Secret(inner) => Self::secret(inner.settled()),
            Self::List(items) => Self::List(items.into_iter().map(Self::settled).collect()),
            Self::Object(mut members) => {
                members.values_mut().for_each(|it| *it = std::mem::take(it).settled());
                Self::Object(members)
            }
            other => other,
        }
    }
}

/// Masked, so that a stray `{:?}` leaks nothing.
impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.to_masked_json())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number.into())
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Number(number.into())
    }
}

impl From<Vec<Value>> for Value {
    fn from(items: Vec<Value>) -> Self {
        Self::List(items)
    }
}

impl From<Map> for Value {
    fn from(members: Map) -> Self {
        Self::Object(members)
    }
}
