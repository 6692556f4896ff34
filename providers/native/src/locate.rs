//! From an ID to what the catalog has for it.

use std::cmp::Reverse;

use cairn_catalog::{Method, Resource};
use serde_json::Value as Json;

use crate::wire;

/// The token for an existing resource. Where types share a path, its `body` tells them apart by
/// `kind`; with no body, the answer is one of them, which serves to find an API version.
pub fn token_of(id: &str, body: Option<&Json>) -> Option<&'static str> {
    let fitting = cairn_catalog::resources_at(id).into_iter();
    let best = fitting.filter(|entry| body.is_none_or(|body| is_of_kind(entry, body))).min_by_key(
        |entry| {
            let fixed = entry.path.pieces().iter().filter(|piece| piece.input().is_none()).count();
            // A type that outlived its name is there twice, and the newer version has the newer name.
            (Reverse(fixed), entry.tag.is_none(), Reverse(&entry.version), entry.token.len())
        },
    );
    best.map(|entry| entry.token.as_str())
}

/// False if the body's tag is that of another type at the same path.
pub(crate) fn is_of_kind(entry: &Resource, body: &Json) -> bool {
    entry.tag.as_ref().is_none_or(|tag| {
        let actual = wire::find(body, &tag.wire).and_then(Json::as_str);
        actual.is_none_or(|actual| actual.eq_ignore_ascii_case(&tag.value))
    })
}

/// Whether a GET of its ID reads it.
pub(crate) fn is_read_at_its_id(entry: &Resource) -> bool {
    entry.read.method == Method::Get && entry.read.suffix.is_empty()
}
