//! Batch accounts, pools and certificates.

use axum::http::Method;
use serde_json::{Value, json};

use crate::draft::Draft;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::invent;
use crate::json::{at, contradicts, is_blank, members, remove, set, text, underlay};
use crate::store::Resource;

/// The properties that can change while a pool has nodes.
const LIVE: [&str; 5] =
    ["applicationPackages", "certificates", "metadata", "scaleSettings", "startTask"];

/// What a read of a pool leaves out, under its `properties`.
const WITHHELD: [&str; 10] = [
    "deploymentConfiguration.virtualMachineConfiguration.containerConfiguration.containerRegistries.*.password",
    "deploymentConfiguration.virtualMachineConfiguration.extensions.*.protectedSettings",
    "mountConfiguration.*.azureBlobFileSystemConfiguration.accountKey",
    "mountConfiguration.*.azureBlobFileSystemConfiguration.sasKey",
    "mountConfiguration.*.azureFileShareConfiguration.accountKey",
    "mountConfiguration.*.cifsMountConfiguration.password",
    "scaleSettings.fixedScale.nodeDeallocationOption",
    "startTask.containerSettings.registry.password",
    "userAccounts.*.linuxUserConfiguration.sshPrivateKey",
    "userAccounts.*.password",
];

pub(super) fn complete_account(draft: &Draft, body: &mut Value) {
    let region = text(body, "location");
    let properties = json!({
        "accountEndpoint": format!("{}.{region}.batch.azure.com", draft.id.name()),
        "nodeManagementEndpoint": format!("{}.{region}.service.batch.azure.com", invent::guid(&draft.seed)),
        "allowedAuthenticationModes": ["SharedKey", "AAD", "TaskAuthenticationToken"],
        "encryption": {"keySource": "Microsoft.Batch"},
        "poolAllocationMode": "BatchService",
        "poolQuota": 100,
        "privateEndpointConnections": [],
        "publicNetworkAccess": "Enabled",
    });
    underlay(body, json!({"identity": {"type": "None"}, "properties": properties}));
    if text(body, "properties.autoStorage.storageAccountId").is_empty() {
        remove(body, "properties.autoStorage");
    }
}

pub(crate) fn keys(id: &Id, account: &Resource) -> Value {
    let key = |name: &str| invent::key(&format!("{}{name}", account.seed));
    json!({"accountName": id.name(), "primary": key("primary"), "secondary": key("secondary")})
}

pub(super) fn complete_certificate(draft: &Draft, body: &mut Value) {
    let (algorithm, thumbprint) =
        draft.id.name().split_once('-').unwrap_or(("SHA1", draft.id.name()));
    remove(body, "properties.data");
    remove(body, "properties.password");
    let public = if text(body, "properties.format") == "Cer" {
        text(&draft.sent, "properties.data").to_owned()
    } else {
        invent::key(&draft.seed)
    };
    let properties = json!({
        "format": "Pfx",
        "publicData": public,
        "thumbprint": thumbprint,
        "thumbprintAlgorithm": algorithm,
    });
    underlay(body, json!({"properties": properties}));
}

pub(super) fn check_pool(call: &Call, draft: &Draft) -> Answer<()> {
    let scale = at(&draft.sent, "properties.scaleSettings");
    if scale["fixedScale"].is_object() && scale["autoScale"].is_object() {
        return Err(Reply::error(
            400,
            "InvalidRequestBody",
            "fixedScale and autoScale exclude each other.",
        ));
    }
    // A create that is sent again, because its reply was lost, changes nothing.
    let Some(old) = draft.old.filter(|old| call.method != Method::PUT || old.sent != draft.sent)
    else {
        return Ok(());
    };
    let changes = |name: &str| {
        let (before, after) = (&old.sent["properties"][name], &draft.sent["properties"][name]);
        contradicts(before, after) || is_blank(before) != is_blank(after)
    };
    if changes("scaleSettings") && text(&old.body, "properties.allocationState") == "Resizing" {
        return Err(Reply::error(
            409,
            "PoolNotSteady",
            "The pool is being resized; stop the resize first.",
        ));
    }
    let nodes = |name: &str| old.body["properties"][name].as_u64().unwrap_or(0);
    if nodes("currentDedicatedNodes") == 0 && nodes("currentLowPriorityNodes") == 0 {
        return Ok(());
    }
    let request = call.object()?;
    let mut names = members(&request, "properties").map(|(name, _)| name.as_str());
    match names
        .find(|name| *name == "networkConfiguration" || !LIVE.contains(name) && changes(name))
    {
        Some(name) => {
            let message =
                format!("The property '{name}' cannot be updated while the pool has nodes.");
            Err(Reply::error(400, "PropertyCannotBeUpdated", message))
        }
        None => Ok(()),
    }
}

pub(super) fn complete_pool(draft: &Draft, body: &mut Value) {
    if text(body, "identity.type") == "None" {
        remove(body, "identity");
    }
    let mut properties = remove(body, "properties");
    for path in WITHHELD {
        remove(&mut properties, path);
    }
    // An empty start task is how a PATCH removes it.
    if is_blank(&properties["startTask"]) {
        remove(&mut properties, "startTask");
    }
    let defaults = json!({
        "interNodeCommunication": "Disabled",
        "taskSchedulingPolicy": {"nodeFillType": "Spread"},
        "taskSlotsPerNode": 1,
    });
    underlay(&mut properties, defaults);
    if let Some(fixed) =
        properties.pointer_mut("/scaleSettings/fixedScale").filter(|fixed| fixed.is_object())
    {
        underlay(
            fixed,
            json!({
                "resizeTimeout": "PT15M",
                "targetDedicatedNodes": 0,
                "targetLowPriorityNodes": 0,
            }),
        );
    }
    // Nodes arrive at once, and a formula asks for none.
    for kind in ["DedicatedNodes", "LowPriorityNodes"] {
        let target = properties["scaleSettings"]["fixedScale"][format!("target{kind}")].as_u64();
        set(&mut properties, &format!("current{kind}"), target.unwrap_or(0));
    }
    let size = text(&properties, "vmSize").to_uppercase();
    set(&mut properties, "vmSize", size);
    let state = draft.old.and_then(|old| at(&old.body, "properties.allocationState").as_str());
    set(&mut properties, "allocationState", state.unwrap_or("Steady"));
    set(body, "properties", properties);
}

pub(crate) fn stop_resize(pool: &mut Value) {
    if !at(pool, "properties.allocationState").is_null() {
        set(pool, "properties.allocationState", "Steady");
    }
}
