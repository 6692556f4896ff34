//! From an ID to what the catalog has for it.

use std::cmp::Reverse;

use cairn_catalog::{Method, Resource};
use cairn_engine::id;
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

/// Where children of one type may lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChildCollection {
    /// The path that lists them. Not every collection can be listed.
    pub path: String,
    /// The newest version that the catalog has for them.
    pub api_version: &'static str,
    /// They come into being with the parent, so finding one does not show that anyone set it.
    pub singletons: bool,
}

/// The collections directly under a resource whose items have a token.
pub fn child_collections(id: &str) -> Vec<ChildCollection> {
    let children = cairn_catalog::arm_type_of(id).map(|it| cairn_catalog::child_types(&it));
    let collection = |child: &cairn_catalog::ArmType| {
        let path = format!("{id}/{}", id::name(&child.name));
        let mut entries = cairn_catalog::resources_of(&child.name);
        // Where the type is an input, as with DNS records, only a path finds the entry.
        entries.extend(cairn_catalog::resources_at(&format!("{path}/any")));
        let newest = entries.iter().max_by_key(|entry| &entry.version)?;
        let singletons = entries.iter().all(|entry| entry.singleton.is_some());
        Some(ChildCollection { path, api_version: &newest.version, singletons })
    };
    children.into_iter().flatten().filter(|child| child.writable).filter_map(collection).collect()
}
