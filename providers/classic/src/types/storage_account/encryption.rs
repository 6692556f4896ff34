//! A storage account's `customerManagedKey`.

use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use crate::json::{find_text, put};
use crate::table::codec::Codec;
use crate::table::{Block, Field, block, text};
use crate::types::common::{identity_id, is_word};

const KEY_VAULT: &str = "Microsoft.Keyvault";
const IDENTITY: &str = "identity.userAssignedIdentity";

/// One that the stack never declared is left alone: `azure:storage:CustomerManagedKey` sets it too.
pub(super) fn customer_managed_key() -> Field {
    // An empty version asks Azure to follow the key's newest.
    const KEY_URL: Codec = Codec {
        encode: |url, _| {
            let (vault, key) = url.as_str()?.split_once("/keys/")?;
            let (name, version) = key.split_once('/').unwrap_or((key, ""));
            Some(json!({ "keyvaulturi": vault, "keyname": name, "keyversion": version }))
        },
        decode: |key| {
            let vault = find_text(key, "keyvaulturi")?.trim_end_matches('/');
            let version = find_text(key, "keyversion").unwrap_or_default();
            let url = format!("{vault}/keys/{}/{version}", find_text(key, "keyname")?);
            Some(url.trim_end_matches('/').into())
        },
    };
    let key = text("keyVaultKeyId").pattern("^https://[^/]+/keys/[^/]+(/[^/]+)?$");
    let members = Block::of([
        key.required().at("keyvaultproperties").via(KEY_URL),
        identity_id("userAssignedIdentityId").required().at(IDENTITY),
    ])
    .base(json!({ "keySource": KEY_VAULT }))
    // A key that the system-assigned identity reaches is nothing that this input can say.
    .present_when(|encryption| {
        is_word(find_text(encryption, "keySource"), KEY_VAULT)
            && find_text(encryption, IDENTITY).is_some_and(|id| !id.is_empty())
    })
    .refuse(&[("managedHsmKeyId", "give the key of a managed HSM as keyVaultKeyId")]);
    block("customerManagedKey", members).at("encryption").cloud_default()
}

/// Names the services that the key is for. They stay encrypted when it is taken away.
pub(super) fn complete(body: &mut Json, account: &Json) {
    if account["customerManagedKey"].is_object() {
        let encrypted = json!({ "enabled": true, "keyType": "Account" });
        put(
            body,
            "properties.encryption.services",
            json!({ "blob": encrypted, "file": encrypted }),
        );
    }
}

/// What the rest of the account has against its `customerManagedKey`.
pub(super) fn fault(_: &Value, account: &Map) -> Option<&'static str> {
    const NO_IDENTITY: &str = "needs an `identity` whose type includes UserAssigned";
    let Some(identity) = account.get("identity") else { return Some(NO_IDENTITY) };
    if is_word(identity.get("type").and_then(Value::as_str), "SystemAssigned") {
        return Some(NO_IDENTITY);
    }
    let (kind, tier) = (account.get("accountKind")?.as_str()?, account.get("accountTier")?);
    (!kind.eq_ignore_ascii_case("StorageV2") && is_word(tier.as_str(), "Standard"))
        .then_some("needs the `accountKind` StorageV2 or the `accountTier` Premium")
}
