//! Key vaults, and their secrets and keys, which only the vault itself deletes.

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::http::ORIGIN;
use crate::id::Id;
use crate::invent;
use crate::json::{remove, set, underlay};

pub(crate) const SECRET: &str = "microsoft.keyvault/vaults/secrets";
const KEY: &str = "microsoft.keyvault/vaults/keys";

pub(crate) fn is_item(id: &Id) -> bool {
    id.kind == SECRET || id.kind == KEY
}

pub(super) fn complete_vault(draft: &Draft, body: &mut Value) {
    remove(body, "properties.createMode");
    let properties = json!({
        "accessPolicies": [],
        "enableSoftDelete": true,
        "enabledForDeployment": false,
        "publicNetworkAccess": "Enabled",
        "softDeleteRetentionInDays": 90,
    });
    underlay(body, json!({"tags": {}, "properties": properties}));
    set(body, "properties.vaultUri", format!("{ORIGIN}/vault/{}/", draft.id.name()));
}

pub(super) fn complete_item(draft: &Draft, body: &mut Value) {
    let kind = if draft.id.kind == SECRET { "secret" } else { "key" };
    let vault = draft.id.parent();
    let url = format!(
        "{ORIGIN}/vault/{}/{kind}s/{}",
        vault.as_ref().map_or("", Id::name),
        draft.id.name()
    );
    let version = invent::guid(&format!("{}{}", draft.seed, draft.sent)).replace('-', "");
    remove(body, "properties.value");
    underlay(body, json!({"properties": {"attributes": {"enabled": true}}}));
    set(body, &format!("properties.{kind}UriWithVersion"), format!("{url}/{version}"));
    set(body, &format!("properties.{kind}Uri"), url);
}
