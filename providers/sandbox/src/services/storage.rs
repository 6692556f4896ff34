//! Storage accounts.

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::http::ORIGIN;
use crate::invent;
use crate::json::{set, text, underlay};
use crate::store::Resource;

pub(super) fn complete(draft: &Draft, body: &mut Value) {
    let name = draft.id.name();
    let sku = text(body, "sku.name").to_owned();
    let encrypted = json!({"keyType": "Account", "enabled": true});
    let defaults = json!({
        "tags": {},
        "sku": {"tier": sku.split('_').next()},
        "properties": {
            "allowBlobPublicAccess": false,
            "allowCrossTenantReplication": false,
            "creationTime": body["systemData"]["createdAt"],
            "encryption": {
                "keySource": "Microsoft.Storage",
                "services": {"blob": encrypted, "file": encrypted},
            },
            "minimumTlsVersion": "TLS1_2",
            "networkAcls": {
                "bypass": "AzureServices",
                "defaultAction": "Allow",
                "ipRules": [],
                "virtualNetworkRules": [],
            },
            "primaryLocation": body["location"],
            "privateEndpointConnections": [],
            "statusOfPrimary": "available",
            "supportsHttpsTrafficOnly": true,
        },
    });
    underlay(body, defaults);
    set(body, "properties.provisioningState", "Succeeded");
    set(body, "properties.primaryEndpoints", endpoints(name));
    set(body, "properties.primaryEndpoints.blob", format!("{ORIGIN}/blob/{name}/"));
    if sku.contains("_RA") {
        set(body, "properties.secondaryEndpoints", endpoints(&format!("{name}-secondary")));
    }
    if body["kind"] == "StorageV2" {
        underlay(body, json!({"properties": {"accessTier": "Hot"}}));
    }
}

fn endpoints(name: &str) -> Value {
    let url = |service: &str| format!("https://{name}.{service}.core.windows.net/");
    let mut endpoints: Value = ["blob", "dfs", "file", "queue", "table"]
        .into_iter()
        .map(|name| (name, url(name)))
        .collect();
    set(&mut endpoints, "web", url("z5.web"));
    endpoints
}

pub(crate) fn keys(account: &Resource) -> Value {
    let key = |name: &str| {
        json!({
            "keyName": name,
            "value": invent::key(&format!("{}{name}", account.seed)),
            "permissions": "FULL",
        })
    };
    json!({"keys": [key("key1"), key("key2")]})
}

/// A signature that depends on what it grants, as a real one does.
pub(crate) fn sas(account: &Resource, grant: &Value) -> String {
    invent::sas(&format!("{}{grant}", account.seed))
}
