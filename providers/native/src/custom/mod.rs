//! The types that are written by hand, and those that the catalog describes only in part.

mod access_policy;
mod any_resource;
mod blob;
mod default_rule;
mod legal_hold;
mod parts;
mod protected_item;
mod role_assignment;
mod role_policy;
mod server_parameter;
mod signed_in;
mod source_control;
mod static_website;
mod synced_folder;
mod tag_at_scope;
mod vault_item;
mod web_app;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::diagnostic::Problem;
use cairn_engine::plan::{Note, Step};
use cairn_engine::provider::{Call, Function, Known, Observed, ProviderError, ResourceType, Share};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::Map;
pub use synced_folder::synced_folder_package;

use self::signed_in::{Question, SignedIn};
use crate::package::Shared;
use crate::resource::Generic;

const ACCESS_POLICY: &str = "azure-native:keyvault:AccessPolicy";
const ANY_RESOURCE: &str = "azure-native:resources:Resource";
const BLOB: &str = "azure-native:storage:Blob";
const LEGAL_HOLD: &str = "azure-native:storage:BlobContainerLegalHold";
const STATIC_WEBSITE: &str = "azure-native:storage:StorageAccountStaticWebsite";

const CLIENT_CONFIG: &str = "azure-native:authorization:getClientConfig";
const CLIENT_TOKEN: &str = "azure-native:authorization:getClientToken";
const GET_RESOURCE: &str = "azure-native:resources:getResource";
const SUBSCRIPTIONS: &str = "azure-native:authorization:listSubscriptions";

/// The tokens that [`resource`] answers.
pub(crate) const RESOURCE_TOKENS: &[&str] =
    &[ACCESS_POLICY, ANY_RESOURCE, BLOB, default_rule::TOKEN, LEGAL_HOLD, STATIC_WEBSITE];
/// The tokens that [`function`] answers.
pub(crate) const FUNCTION_TOKENS: &[&str] =
    &[CLIENT_CONFIG, CLIENT_TOKEN, GET_RESOURCE, SUBSCRIPTIONS];

/// The type of a canonical token that has no entry in the catalog. The package caches it.
pub(crate) fn resource(token: &str, shared: &Arc<Shared>) -> Option<Arc<dyn ResourceType>> {
    let connections = shared.connections.clone();
    Some(match token {
        ACCESS_POLICY => Arc::new(access_policy::AccessPolicy::new(token, shared.clone())),
        ANY_RESOURCE => Arc::new(any_resource::AnyResource::new(token, connections)),
        BLOB => Arc::new(blob::Blob::new(token, connections)),
        default_rule::TOKEN => Arc::new(default_rule::new(shared.clone())?),
        LEGAL_HOLD => Arc::new(legal_hold::LegalHold::new(token, connections)),
        STATIC_WEBSITE => Arc::new(static_website::StaticWebsite::new(token, connections)),
        _ => return None,
    })
}

/// The function of a canonical token that has no entry in the catalog.
pub(crate) fn function(token: &str, shared: &Arc<Shared>) -> Option<Arc<dyn Function>> {
    let connections = shared.connections.clone();
    Some(match token {
        CLIENT_CONFIG => Arc::new(SignedIn::new(Question::Config, token, connections)),
        CLIENT_TOKEN => Arc::new(SignedIn::new(Question::Token, token, connections)),
        SUBSCRIPTIONS => Arc::new(SignedIn::new(Question::Subscriptions, token, connections)),
        GET_RESOURCE => Arc::new(any_resource::GetResource::new(token, connections)),
        _ => return None,
    })
}

/// How the type of a canonical token in the catalog departs from the generic one.
pub(crate) fn peculiarities(token: &str) -> &'static dyn Peculiarities {
    match token.trim_start_matches("azure-native:") {
        "authorization:RoleAssignment" => &role_assignment::RoleAssignment,
        "authorization:RoleManagementPolicy" => &role_policy::RolePolicy,
        "dbforpostgresql:Configuration" => &server_parameter::ServerParameter,
        "keyvault:Key" => &vault_item::VaultItem::Key,
        "keyvault:Secret" => &vault_item::VaultItem::Secret,
        "recoveryservices:ProtectedItem" => &protected_item::ProtectedItem,
        "resources:TagAtScope" => &tag_at_scope::TagAtScope,
        "securityinsights:SourceControl" => &source_control::SourceControl,
        "web:WebApp" | "web:WebAppSlot" => &web_app::WebApp,
        _ => &(),
    }
}

/// The calls of a catalog type. Each is the generic one unless it is overridden. A write or a
/// delete already has its turn.
#[async_trait]
pub(crate) trait Peculiarities: Send + Sync {
    fn amend(&self, _schema: &mut ResourceSchema) {}

    fn check(&self, _inputs: &Map) -> Option<Problem> {
        None
    }

    fn share(&self, _inputs: &Map) -> Option<Share> {
        None
    }

    fn note(&self, _step: &Step) -> Option<Note> {
        None
    }

    async fn read(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        generic.plain_read(call, id, known).await
    }

    async fn look_up(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        _inputs: &Map,
    ) -> Result<Option<Observed>, ProviderError> {
        self.read(generic, call, id, None).await
    }

    async fn write(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        generic.plain_write(call, id, inputs, previous).await
    }

    async fn delete(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        generic.plain_delete(call, id, known).await
    }

    /// Whether a delete removes the resource, though the catalog knows of no DELETE.
    fn deletes(&self) -> bool {
        false
    }

    /// Whether a delete puts the resource back as it was.
    fn resets(&self) -> bool {
        false
    }
}

/// None.
impl Peculiarities for () {}
