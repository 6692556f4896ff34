//! What particular services do that the catalog cannot tell.

pub(crate) mod authorization;
pub(crate) mod batch;
mod blobs;
pub(crate) mod clusters;
mod containers;
pub(crate) mod deployments;
mod network;
mod outputs;
mod runbooks;
pub(crate) mod secrets;
pub(crate) mod storage;
mod subscriptions;
mod tags;
mod template;
pub(crate) mod vaults;
pub(crate) mod web;

use axum::http::Method;
use serde_json::Value;

use crate::bodies::Draft;
use crate::cloud::Cloud;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::store::Store;

/// Refuses a write that the service would refuse.
pub(crate) fn check(call: &Call, draft: &Draft) -> Answer<()> {
    match draft.id.kind.as_str() {
        storage::ACCOUNT | batch::ACCOUNT => check_account_name(draft.id.name()),
        batch::POOL => batch::check_pool(call, draft),
        _ => Ok(()),
    }
}

fn check_account_name(name: &str) -> Answer<()> {
    if (3..=24).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    {
        return Ok(());
    }
    let message =
        format!("'{name}' is not a valid account name: use 3 to 24 lower-case letters and digits.");
    Err(Reply::error(400, "AccountNameInvalid", message))
}

/// Adds the service's defaults and outputs to a body. True if nothing more is to be made up for it.
pub(crate) fn complete(store: &Store, draft: &Draft, body: &mut Value) -> bool {
    match draft.id.kind.as_str() {
        storage::ACCOUNT => storage::complete(draft, body),
        batch::ACCOUNT => batch::complete_account(draft, body),
        batch::POOL => batch::complete_pool(draft, body),
        batch::CERTIFICATE => batch::complete_certificate(draft, body),
        deployments::DEPLOYMENT => deployments::complete(draft, body),
        vaults::VAULT => vaults::complete_vault(draft, body),
        _ if vaults::is_item(draft.id) => vaults::complete_item(draft, body),
        _ => {
            web::complete(draft, body);
            network::complete(store, draft, body);
            outputs::complete(draft, body);
            return false;
        }
    }
    true
}

/// The members that a PATCH replaces, where it merges all others.
pub(crate) fn replaced_whole(id: &Id) -> &'static [&'static str] {
    match id.kind.as_str() {
        batch::POOL => &["tags", "identity", "properties.scaleSettings", "properties.startTask"],
        batch::ACCOUNT | storage::ACCOUNT => &["tags", "identity"],
        _ => &["tags"],
    }
}

impl Cloud {
    /// Answers a call whose path is neither a stored resource nor a collection of them.
    pub(crate) fn special(&mut self, call: &Call) -> Option<Answer> {
        match call.id.kind.as_str() {
            tags::TAGS if call.id.named => Some(self.tags(call)),
            vaults::POLICIES if call.method == Method::PUT => Some(self.change_policies(call)),
            authorization::ROLE if call.method == Method::GET && !call.id.named => {
                authorization::roles_by_name(&self.store, call).map(Ok)
            }
            _ if runbooks::is_about_text(call) => Some(self.runbook_text(call)),
            _ if call.method == Method::GET && call.id.name() == "list" && !call.id.named => {
                Some(self.act(call))
            }
            _ => self.describe_subscription(call).map(Ok),
        }
    }

    /// Stores what a write of one resource does to others.
    pub(crate) fn spread(&mut self, call: &Call, author: &str) -> Answer<()> {
        match call.id.kind.as_str() {
            deployments::DEPLOYMENT => self.deploy_groups(&call.id, &call.object()?, author),
            web::SITE | web::SLOT => {
                self.configure_site(&call.id, &call.object()?["properties"]["siteConfig"], author)
            }
            vaults::SECRET => drop(self.keep_version(&call.id)?),
            _ => self.write_inline_children(call, author)?,
        }
        Ok(())
    }
}
