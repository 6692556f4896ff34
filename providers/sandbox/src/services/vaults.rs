//! Key vaults: their access policies, and their secrets and keys, which only the vault itself
//! deletes.

use serde_json::{Value, json};

use crate::bodies::Draft;
use crate::cloud::Cloud;
use crate::http::{Answer, Call, ORIGIN, Reply};
use crate::id::Id;
use crate::invent;
use crate::json::{contradicts, is_blank, items, members, remove, set, text, underlay};
use crate::resources::not_found;

pub(crate) const VAULT: &str = "microsoft.keyvault/vaults";
pub(super) const POLICIES: &str = "microsoft.keyvault/vaults/accesspolicies";
pub(super) const SECRET: &str = "microsoft.keyvault/vaults/secrets";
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

impl Cloud {
    /// `PUT {vault}/accessPolicies/{add,replace,remove}`.
    pub(super) fn change_policies(&mut self, call: &Call) -> Answer {
        let (vault, action) =
            (call.id.parent().ok_or_else(|| not_found(&call.id))?, call.id.name().to_lowercase());
        if !["add", "replace", "remove"].contains(&action.as_str()) {
            return Err(not_found(&call.id));
        }
        let mut policies = items(&self.find(&vault)?.body, "properties.accessPolicies").to_vec();
        for given in items(&call.object()?, "properties.accessPolicies") {
            let same =
                |policy: &Value, name| text(policy, name).eq_ignore_ascii_case(text(given, name));
            let present = policies
                .iter_mut()
                .find(|policy| same(policy, "objectId") && same(policy, "applicationId"));
            match (present, action.as_str()) {
                (None, "remove") => {}
                (None, _) => policies.push(given.clone()),
                (Some(policy), "replace") => *policy = given.clone(),
                (Some(policy), _) => change_permissions(policy, given, action == "add"),
            }
        }
        policies.retain(|policy| !policy.is_null());
        self.amend(&vault, |vault| set(vault, "properties.accessPolicies", policies.clone()))?;
        let id = format!("{}/accessPolicies/", vault.text);
        Ok(Reply::json(
            200,
            &json!({
                "id": id,
                "type": call.id.type_name,
                "properties": {"accessPolicies": policies},
            }),
        ))
    }
}

/// Grants or takes away the permissions of `given`. A policy that is left with none becomes null.
fn change_permissions(policy: &mut Value, given: &Value, grant: bool) {
    for (kind, listed) in members(given, "permissions") {
        let listed = listed.as_array().map_or(&[][..], Vec::as_slice);
        let mut held = policy["permissions"][kind].as_array().cloned().unwrap_or_default();
        held.retain(|held| listed.iter().all(|listed| contradicts(held, listed)));
        held.extend(listed.iter().filter(|_| grant).cloned());
        set(policy, &format!("permissions.{kind}"), held);
    }
    if !grant && is_blank(&policy["permissions"]) {
        *policy = Value::Null;
    }
}
