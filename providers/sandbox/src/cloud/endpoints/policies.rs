//! A key vault's access policies.

use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::cloud::resources::not_found;
use crate::http::{Answer, Call, Reply};
use crate::json::{contradicts, is_blank, items, members, set, text};

pub(super) const POLICIES: &str = "microsoft.keyvault/vaults/accesspolicies";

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
