//! Finds what exists in Azure, and the type that each thing is imported as. It only reads.

mod pasted;
mod walk;

use cairn_arm::{Request, Session};
use cairn_catalog::Resource;
use cairn_engine::id;
use cairn_engine::provider::ProviderError;
use serde_json::Value as Json;

pub use self::pasted::resource_id;
pub use self::walk::{Inventory, walk_group};
use crate::custom::{ACCESS_POLICY, ANY_RESOURCE, BLOB};
use crate::{address, locate};

/// The types that have no entry in the catalog, by the Resource Manager type in their IDs.
const UNLISTED: [(&str, &str); 2] = [
    ("Microsoft.KeyVault/vaults/accessPolicy", ACCESS_POLICY),
    ("Microsoft.Storage/storageAccounts/blobServices/containers/blobs", BLOB),
];

/// A resource, with its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Discovered {
    /// Its ID, with nothing escaped.
    pub id: String,
    /// The azure-native type that it is imported as.
    pub token: &'static str,
    /// Such as `Microsoft.Network/virtualNetworks/subnets`.
    pub arm_type: String,
}

impl Discovered {
    fn new(id: String, body: Option<&Json>) -> Self {
        let arm_type = cairn_catalog::arm_type_of(&id).unwrap_or_default();
        let is_at_or_under =
            |known: &str| id::and_ancestors(&arm_type).any(|it| id::same(it, known));
        let unlisted = UNLISTED.iter().find(|(known, _)| is_at_or_under(known));
        let token = unlisted.map(|(_, token)| *token).or_else(|| token_for(&id, body));
        Self { token: token.unwrap_or(ANY_RESOURCE), arm_type, id }
    }
}

/// The type of the resource with this ID, and the ID as Azure spells it.
pub async fn discover(session: &Session<'_>, id: &str) -> Result<Discovered, ProviderError> {
    let body = body_of(session, id).await?;
    let id = body.as_ref().map_or_else(|| id.to_owned(), |body| respelled(id, body));
    Ok(Discovered::new(id, body.as_ref()))
}

/// A type that cannot be declared from what a read gives makes way for another that fits the ID.
fn token_for(id: &str, body: Option<&Json>) -> Option<&'static str> {
    let best = locate::token_of(id, body)?;
    let fitting = cairn_catalog::resources_at(id);
    let is_awkward = fitting.iter().any(|entry| entry.token == best && needs_more(entry));
    let other = fitting.into_iter().find(|entry| is_awkward && !needs_more(entry));
    Some(other.map_or(best, |entry| &entry.token))
}

/// Whether it requires an input that is neither in its ID nor in its body.
fn needs_more(entry: &Resource) -> bool {
    let mut inputs = entry.inputs.get().members.iter();
    inputs.any(|(name, input)| input.required && input.wire.is_empty() && !entry.path.names(name))
}

/// The body of a resource that exists and that the catalog can read with a plain GET.
async fn body_of(session: &Session<'_>, id: &str) -> cairn_arm::Result<Option<Json>> {
    let entry = token_for(id, None).and_then(|token| cairn_catalog::resource(token).ok());
    let plain = entry
        .map(|found| found.entry)
        .filter(|entry| locate::is_read_at_its_id(entry) && !needs_more(entry));
    match plain {
        Some(entry) => session.get(&Request::new(id, &entry.version)).await,
        None => Ok(None),
    }
}

/// Azure garbles the case of IDs too, so its own is taken only for one whose case says nothing.
/// It does keep the case of a resource's name.
fn respelled(id: &str, body: &Json) -> String {
    let is_mixed = id.contains(char::is_uppercase) && id.contains(char::is_lowercase);
    let own = body["id"].as_str().filter(|own| !is_mixed && id::same(own, id));
    let id = own.unwrap_or(id).trim_end_matches('/');
    let name = body["name"].as_str().map(id::name);
    match name.filter(|name| id::same(name, id::name(id))) {
        Some(name) => format!("{}/{name}", address::collection_of(id)),
        None => id.to_owned(),
    }
}
