//! The children of a resource, and the collections that the catalog knows under it.

use cairn_catalog::{ArmType, Resource};
use cairn_engine::id;
use serde_json::Value as Json;

/// The children of one type that one resource may have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChildCollection {
    /// The path that lists them. Not every collection can be listed.
    pub path: String,
    /// The newest version that the catalog has for them.
    pub api_version: &'static str,
    /// They come into being with the parent, so finding one does not show that anyone set it.
    pub singletons: bool,
    /// Their type has a DELETE.
    pub deletable: bool,
}

impl ChildCollection {
    /// The collection at `path`, whose items these entries describe. `None` if there is none.
    pub fn new(path: String, entries: &[&'static Resource]) -> Option<Self> {
        Some(Self {
            path,
            api_version: &entries.iter().max_by_key(|entry| &entry.version)?.version,
            singletons: entries.iter().all(|entry| entry.singleton.is_some()),
            deletable: entries.iter().any(|entry| entry.deletable),
        })
    }
}

/// The collections directly under a resource whose items have a token.
pub fn child_collections(id: &str) -> Vec<ChildCollection> {
    let children = cairn_catalog::arm_type_of(id).map(|it| cairn_catalog::child_types(&it));
    let collection = |child: &ArmType| {
        let path = format!("{id}/{}", id::name(&child.name));
        let mut entries = cairn_catalog::resources_of(&child.name);
        // Where the type is an input, as with DNS records, only a path finds the entry.
        entries.extend(cairn_catalog::resources_at(&format!("{path}/any")));
        ChildCollection::new(path, &entries)
    };
    children.into_iter().flatten().filter(|child| child.writable).filter_map(collection).collect()
}

/// A resource as a list or a read showed it.
pub struct Item {
    /// Its ID.
    pub id: String,
    /// Its body, or a list's summary of that.
    pub body: Json,
    /// See [`ChildCollection::singletons`].
    pub is_singleton: bool,
}

impl Item {
    /// The item, if its ID is inside `scope`. Lists garble the case of that part, so it is restored.
    pub fn within(scope: &str, body: Json, is_singleton: bool) -> Option<Self> {
        let (start, rest) = body["id"].as_str()?.split_at_checked(scope.len())?;
        let id = format!("{scope}{}", rest.trim_end_matches('/'));
        let is_resource = rest.starts_with('/') && crate::id::parse(&id).is_some();
        (id::same(start, scope) && is_resource).then_some(Self { id, body, is_singleton })
    }
}
