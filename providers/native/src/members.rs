//! Reading and building the members of inputs and outputs.

use cairn_engine::value::{Map, Value};

pub(crate) fn text<'a>(members: &'a Map, name: &str) -> Option<&'a str> {
    members.get(name)?.as_str()
}

/// The members that have a value.
pub(crate) fn present<const N: usize>(members: [(&str, Option<Value>); N]) -> Map {
    let set = |(name, value): (&str, Option<Value>)| {
        Some((name.to_owned(), value.filter(|value| *value != Value::Null)?))
    };
    members.into_iter().filter_map(set).collect()
}
