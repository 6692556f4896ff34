//! Where an unknown comes from, so that two revisions of a stack can be compared offline.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Value;

/// Two unknowns with one symbol stand for the same value, unless it is [`Symbol::OPAQUE`].
/// Symbols are never stored, so the hash need not be stable between builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u64);

impl Symbol {
    /// The symbol of a value that nothing is known about.
    pub const OPAQUE: Self = Self(0);

    /// Sixteen hex digits that stand for it.
    pub(crate) fn digits(self) -> String {
        format!("{:016x}", self.0)
    }

    pub(super) fn from_digits(digits: &str) -> Self {
        u64::from_str_radix(digits, 16).map_or(Self::OPAQUE, Self)
    }

    /// The symbol of what `operation` makes of `operands`. Opaque if any operand is.
    pub(crate) fn derive<'a>(
        operation: &str,
        operands: impl IntoIterator<Item = &'a Value>,
    ) -> Self {
        let mut hasher = DefaultHasher::new();
        operation.hash(&mut hasher);
        let opaque = operands.into_iter().any(|operand| {
            operand.any(&mut |value| {
                hash_shallowly(value, &mut hasher);
                matches!(value, Value::Unknown(Self::OPAQUE))
            })
        });
        if opaque { Self::OPAQUE } else { Self(hasher.finish() | 1) }
    }
}

fn hash_shallowly(value: &Value, hasher: &mut DefaultHasher) {
    std::mem::discriminant(value).hash(hasher);
    match value {
        Value::Null | Value::Secret(_) | Value::Resource(_) => {}
        Value::Bool(flag) => flag.hash(hasher),
        Value::Number(number) => number.to_string().hash(hasher),
        Value::String(text) => text.hash(hasher),
        Value::List(items) => items.len().hash(hasher),
        Value::Object(members) => members.keys().collect::<Vec<_>>().hash(hasher),
        Value::Asset(asset) => asset.sha256().hash(hasher),
        Value::Sealed(ciphertext) => ciphertext.hash(hasher),
        Value::Unknown(symbol) => symbol.hash(hasher),
        Value::Spelled(spelled) => spelled.text.hash(hasher),
    }
}
