//! What particular services do that the catalog cannot tell.

pub(crate) mod authorization;
pub(crate) mod batch;
pub(crate) mod clusters;
pub(crate) mod deployments;
mod network;
mod outputs;
pub(crate) mod storage;
mod template;
pub(crate) mod vaults;
mod web;

use serde_json::Value;

use crate::draft::Draft;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::kinds::{
    BATCH_ACCOUNT, BATCH_CERTIFICATE, BATCH_POOL, DEPLOYMENT, STORAGE_ACCOUNT, VAULT,
};
use crate::store::Store;

/// Refuses a write that the service would refuse.
pub(crate) fn check(call: &Call, draft: &Draft) -> Answer<()> {
    match draft.id.kind.as_str() {
        STORAGE_ACCOUNT | BATCH_ACCOUNT => check_account_name(draft.id.name()),
        BATCH_POOL => batch::check_pool(call, draft),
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
        STORAGE_ACCOUNT => storage::complete(draft, body),
        BATCH_ACCOUNT => batch::complete_account(draft, body),
        BATCH_POOL => batch::complete_pool(draft, body),
        BATCH_CERTIFICATE => batch::complete_certificate(draft, body),
        DEPLOYMENT => deployments::complete(draft, body),
        VAULT => vaults::complete_vault(draft, body),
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
        BATCH_POOL => &["tags", "identity", "properties.scaleSettings", "properties.startTask"],
        BATCH_ACCOUNT | STORAGE_ACCOUNT => &["tags", "identity"],
        _ => &["tags"],
    }
}
