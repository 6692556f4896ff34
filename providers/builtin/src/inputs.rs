//! Reading inputs that the engine has checked against their schema.

use cairn_engine::value::Map;

pub(crate) fn text<'a>(inputs: &'a Map, name: &str) -> Option<&'a str> {
    inputs.get(name)?.as_str()
}

pub(crate) fn integer(inputs: &Map, name: &str) -> Option<i64> {
    inputs.get(name)?.as_number()?.as_i64()
}

/// An input that the schema keeps from being negative; zero if it is absent.
pub(crate) fn count(inputs: &Map, name: &str) -> usize {
    integer(inputs, name).and_then(|count| count.try_into().ok()).unwrap_or(0)
}
