//! How each type of resource comes and goes: from the catalog, and from recorded traffic where that
//! says more.

use cairn_catalog::{Piece, Resource as Entry, facts};
use serde_json::Value;

use crate::id::{GROUP, Id, SUBSCRIPTION};
use crate::json::{at, is_blank};
use crate::operations::Form;

pub(crate) const BATCH_ACCOUNT: &str = "microsoft.batch/batchaccounts";
pub(crate) const BATCH_CERTIFICATE: &str = "microsoft.batch/batchaccounts/certificates";
pub(crate) const BATCH_POOL: &str = "microsoft.batch/batchaccounts/pools";
pub(crate) const DEPLOYMENT: &str = "microsoft.resources/deployments";
pub(crate) const IDENTITY: &str = "microsoft.managedidentity/userassignedidentities";
pub(crate) const SITE: &str = "microsoft.web/sites";
pub(crate) const SLOT: &str = "microsoft.web/sites/slots";
pub(crate) const STORAGE_ACCOUNT: &str = "microsoft.storage/storageaccounts";
pub(crate) const VAULT: &str = "microsoft.keyvault/vaults";

/// Children that a parent has from the start, though the catalog does not call them singletons.
const BORN_WITH_PARENT: [(&str, &str); 7] = [
    ("microsoft.eventhub/namespaces/authorizationrules", "RootManageSharedAccessKey"),
    ("microsoft.eventhub/namespaces/eventhubs/consumergroups", "$Default"),
    ("microsoft.network/dnszones/soa", "@"),
    ("microsoft.network/privatednszones/soa", "@"),
    ("microsoft.relay/namespaces/authorizationrules", "RootManageSharedAccessKey"),
    ("microsoft.servicebus/namespaces/authorizationrules", "RootManageSharedAccessKey"),
    ("microsoft.sql/servers/databases", "master"),
];

/// The catalog's entry for an ID. Where several types share the path, the body tells which.
pub(crate) fn entry(id: &Id, body: &Value) -> Option<&'static Entry> {
    let entries = cairn_catalog::resources_at(&id.text);
    let fits = |entry: &&&Entry| {
        entry.tag.as_ref().is_none_or(|tag| *at(body, &tag.wire.join(".")) == tag.value)
    };
    entries.iter().find(fits).or(entries.first()).copied()
}

/// Whether the resource exists as soon as its parent does.
pub(crate) fn is_singleton(id: &Id) -> bool {
    // An encryption scope cannot be deleted, but it must be made.
    let listed =
        |entry: &Entry| entry.singleton.is_some() && !id.kind.ends_with("/encryptionscopes");
    is_site_config(id) && !id.key.ends_with("/backup")
        || BORN_WITH_PARENT
            .iter()
            .any(|(kind, name)| *kind == id.kind && name.eq_ignore_ascii_case(id.name()))
        || entry(id, &Value::Null).is_some_and(listed)
}

pub(crate) fn is_site_config(id: &Id) -> bool {
    matches!(id.kind.strip_suffix("/config"), Some(SITE | SLOT))
}

/// The singletons that a list of this collection shows.
pub(crate) fn singletons_in(collection: &Id) -> Vec<Id> {
    let entries = cairn_catalog::resources_of(&collection.kind)
        .into_iter()
        .filter(|entry| entry.singleton.is_some());
    let mut names: Vec<&str> = entries
        .filter_map(|entry| match entry.path.pieces().last()? {
            _ if is_site_config(collection) => Some("web"),
            Piece::Fixed(name) => Some(name),
            _ => collection.kind.ends_with("services").then_some("default"),
        })
        .collect();
    names.dedup();
    names.into_iter().map(|name| collection.child(name)).filter(is_singleton).collect()
}

/// Whether somebody must have made `above` before it can have children.
pub(crate) fn must_be_made(above: &Id) -> bool {
    if above.kind == SUBSCRIPTION || is_singleton(above) {
        return false;
    }
    if above.kind == GROUP || !cairn_catalog::resources_of(&above.kind).is_empty() {
        return true;
    }
    // In a namespace that the catalog knows, a type without an entry is a fixed part of the path.
    cairn_catalog::child_types(above.namespace()).is_empty()
        && !above.kind.ends_with("/locations")
        && !above.key.ends_with("/default")
}

/// The form of a PUT, and the status that answers it for a new resource.
pub(crate) fn put_form(id: &Id, entry: Option<&Entry>) -> (Form, u16) {
    match id.kind.as_str() {
        GROUP => (Form::Immediate, 201),
        STORAGE_ACCOUNT | BATCH_ACCOUNT => (Form::Location, 202),
        BATCH_POOL | BATCH_CERTIFICATE => (Form::Immediate, 200),
        VAULT => (Form::State("RegisteringDns"), 200),
        "microsoft.servicebus/namespaces" | "microsoft.eventhub/namespaces" => {
            (Form::State("Created"), 200)
        }
        _ if entry.is_none_or(|entry| entry.long_running) => (Form::Status, 201),
        _ => (Form::Immediate, 201),
    }
}

pub(crate) fn delete_form(id: &Id, entry: Option<&Entry>) -> Form {
    match id.kind.as_str() {
        STORAGE_ACCOUNT | VAULT => Form::Immediate,
        GROUP | DEPLOYMENT | BATCH_ACCOUNT | BATCH_POOL | BATCH_CERTIFICATE => Form::Location,
        _ if id.kind.starts_with("microsoft.app/") => Form::Location,
        _ if entry.is_none_or(|entry| entry.long_running) => Form::Status,
        _ => Form::Immediate,
    }
}

/// What no other resource may share with this one: a global name, or values among its siblings.
pub(crate) fn claim(id: &Id, sent: &Value) -> Option<String> {
    let facts = facts::of(&id.kind);
    if facts.global_name {
        return Some(name_claim(&id.kind, id.name()));
    }
    let values: Value =
        facts.unique_among_siblings.iter().map(|name| sent["properties"][name].clone()).collect();
    let (collection, _) = id.key.rsplit_once('/')?;
    (!is_blank(&values)).then(|| format!("{collection} {values}").to_lowercase())
}

pub(crate) fn name_claim(kind: &str, name: &str) -> String {
    format!("{kind} {}", name.to_lowercase())
}
