//! The types and functions that have no entry in the catalog, and are written by hand.

mod access_policy;
mod any_resource;
mod base;
mod signed_in;
mod storage;

use std::sync::Arc;

use cairn_engine::provider::{Function, ResourceType};

use self::access_policy::AccessPolicy;
use self::any_resource::{AnyResource, GetResource};
use self::signed_in::{Question, SignedIn};
pub use self::storage::synced_folder_package;
use self::storage::{Blob, LegalHold, StaticWebsite};
use crate::hooks::default_rule;
use crate::shared::Shared;

pub(crate) const ACCESS_POLICY: &str = "azure-native:keyvault:AccessPolicy";
pub(crate) const ANY_RESOURCE: &str = "azure-native:resources:Resource";
pub(crate) const BLOB: &str = "azure-native:storage:Blob";

/// A canonical token, and how to make what it names.
type Entry<T> = (&'static str, fn(&str, Arc<Shared>) -> Option<Arc<T>>);

pub(crate) const RESOURCES: [Entry<dyn ResourceType>; 6] = [
    (ACCESS_POLICY, |token, shared| Some(Arc::new(AccessPolicy::new(token, shared)))),
    (ANY_RESOURCE, |token, shared| Some(Arc::new(AnyResource::new(token, shared)))),
    (BLOB, |token, shared| Some(Arc::new(Blob::new(token, shared)))),
    (default_rule::TOKEN, |_, shared| Some(Arc::new(default_rule::new(shared)?))),
    ("azure-native:storage:BlobContainerLegalHold", |token, shared| {
        Some(Arc::new(LegalHold::new(token, shared)))
    }),
    ("azure-native:storage:StorageAccountStaticWebsite", |token, shared| {
        Some(Arc::new(StaticWebsite::new(token, shared)))
    }),
];

pub(crate) const FUNCTIONS: [Entry<dyn Function>; 4] = [
    ("azure-native:authorization:getClientConfig", |token, shared| {
        Some(Arc::new(SignedIn::new(Question::Config, token, shared)))
    }),
    ("azure-native:authorization:getClientToken", |token, shared| {
        Some(Arc::new(SignedIn::new(Question::Token, token, shared)))
    }),
    ("azure-native:authorization:listSubscriptions", |token, shared| {
        Some(Arc::new(SignedIn::new(Question::Subscriptions, token, shared)))
    }),
    ("azure-native:resources:getResource", |token, shared| {
        Some(Arc::new(GetResource::new(token, shared)))
    }),
];

/// What a canonical token names among `entries`. The package caches it.
pub(crate) fn make<T: ?Sized>(
    entries: &[Entry<T>],
    token: &str,
    shared: &Arc<Shared>,
) -> Option<Arc<T>> {
    let (_, make) = entries.iter().find(|(known, _)| *known == token)?;
    make(token, Arc::clone(shared))
}
