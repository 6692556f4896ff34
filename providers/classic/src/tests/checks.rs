use cairn_engine::value::Value;
use serde_json::{Value as Json, json};

use super::{classic, map};

/// Each problem as `path: message`.
fn problems(token: &str, inputs: Json) -> Vec<String> {
    let found = classic()
        .resource(token, None)
        .unwrap()
        .describe(&Default::default(), &map(inputs), &Value::Null)
        .problems;
    found.iter().map(|problem| format!("{}: {}", problem.path, problem.message)).collect()
}

#[track_caller]
fn assert_refused(token: &str, inputs: Json, start: &str) {
    let found = problems(token, inputs);
    assert!(matches!(&found[..], [only] if only.starts_with(start)), "{start}: {found:#?}");
}

#[track_caller]
fn assert_pool_refused(mut inputs: Json, start: &str) {
    inputs["fixedScale"] = json!({});
    assert_refused("azure:batch:Pool", inputs, start);
}

#[test]
fn a_pool_scales_in_exactly_one_way() {
    assert_refused("azure:batch:Pool", json!({}), "fixedScale: one of `fixedScale` or `autoScale`");
    assert_pool_refused(
        json!({ "autoScale": {} }),
        "autoScale: `autoScale` cannot be set together with `fixedScale`",
    );
}

#[test]
fn what_the_classic_provider_would_drop_is_refused() {
    assert_pool_refused(
        json!({ "nodePlacements": [{}, {}] }),
        "nodePlacements[1]: `nodePlacements` has 2 items",
    );
    assert_pool_refused(
        json!({ "mounts": [{ "nfsMounts": [{}, {}] }] }),
        "mounts[0].nfsMounts[1]:",
    );
    assert_pool_refused(
        json!({ "mounts": [{ "nfsMounts": [{}], "cifsMounts": [{}] }] }),
        "mounts[0].nfsMounts:",
    );
    let blobs = json!({ "azureBlobFileSystem": { "accountKey": "k", "sasKey": "s" } });
    assert_pool_refused(json!({ "mounts": [blobs] }), "mounts[0].azureBlobFileSystem.sasKey:");
}

#[test]
fn nested_rules_are_placed_at_their_input() {
    let file = |file| json!({ "startTask": { "resourceFiles": [file] } });
    assert_pool_refused(
        file(json!({ "httpUrl": "u" })),
        "startTask.resourceFiles[0].httpUrl: `httpUrl` needs `filePath`",
    );
    assert_pool_refused(
        file(json!({ "httpUrl": "" })),
        "startTask.resourceFiles[0].autoStorageContainerName: one of",
    );
    assert_pool_refused(
        json!({ "startTask": { "userIdentity": { "autoUser": {}, "userName": "u" } } }),
        "startTask.userIdentity.userName:",
    );
    assert_pool_refused(
        json!({ "extensions": [{ "settingsJson": "{" }] }),
        "extensions[0].settingsJson:",
    );
    assert_pool_refused(
        json!({ "dataDisks": [{ "lun": 1 }, { "lun": 1 }] }),
        "dataDisks[1].lun: two items",
    );
    assert_pool_refused(json!({ "identity": { "type": "UserAssigned" } }), "identity.type:");
    assert_pool_refused(
        json!({ "userAccounts": [{ "linuxUserConfigurations": [{ "uid": 0 }] }] }),
        "userAccounts[0].linuxUserConfigurations[0].uid:",
    );
}

#[test]
fn ports_keep_to_their_ranges() {
    let network =
        |endpoints| json!({ "networkConfiguration": { "endpointConfigurations": endpoints } });
    let first = "networkConfiguration.endpointConfigurations[0]";
    for range in [
        "1000",
        "0-200",
        "1000-1050",
        "2000-1000",
        "49000-50000",
        "40000-60000",
        "65000-65535",
        "+1-200",
    ] {
        assert_pool_refused(
            network(json!([{ "frontendPortRange": range }])),
            &format!("{first}.frontendPortRange:"),
        );
    }
    assert_pool_refused(
        network(json!([{ "backendPort": 29876 }])),
        &format!("{first}.backendPort:"),
    );
    let overlapping =
        json!([{ "frontendPortRange": "1100-1200" }, { "frontendPortRange": "1000-1100" }]);
    assert_pool_refused(
        network(overlapping),
        "networkConfiguration.endpointConfigurations: `endpointConfigurations` has frontend",
    );
}

#[test]
fn accounts_and_certificates_have_rules_too() {
    assert_refused("azure:batch:Account", json!({ "storageAccountId": "i" }), "storageAccountId:");
    assert_refused(
        "azure:batch:Account",
        json!({ "poolAllocationMode": "UserSubscription" }),
        "poolAllocationMode:",
    );
    assert_refused(
        "azure:batch:Certificate",
        json!({ "format": "cer", "password": "p" }),
        "password:",
    );
    assert_refused(
        "azure:storage:Account",
        json!({ "accountKind": "Storage", "accessTier": "Hot" }),
        "accessTier:",
    );
    assert_refused(
        "azure:storage:Account",
        json!({ "nfsv3Enabled": true, "isHnsEnabled": false }),
        "nfsv3Enabled:",
    );
}

#[test]
fn a_storage_account_is_refused_the_settings_that_its_kind_lacks() {
    let versions = json!({ "versioningEnabled": true });
    let restore = json!({ "restorePolicy": {}, "deleteRetentionPolicy": {} });
    for (inputs, start) in [
        (json!({ "accountKind": "FileStorage", "blobProperties": {} }), "blobProperties:"),
        (json!({ "accountKind": "Storage", "blobProperties": versions }), "blobProperties:"),
        (json!({ "isHnsEnabled": true, "blobProperties": versions }), "blobProperties:"),
        (
            json!({ "dnsEndpointType": "AzureDnsZone", "blobProperties": restore }),
            "blobProperties:",
        ),
        (
            json!({ "immutabilityPolicy": {}, "blobProperties": { "versioningEnabled": false } }),
            "blobProperties:",
        ),
        (json!({ "blobProperties": { "restorePolicy": {} } }), "blobProperties.restorePolicy:"),
        (
            json!({ "shareProperties": { "corsRules": [{}, {}, {}, {}, {}, {}] } }),
            "shareProperties.corsRules:",
        ),
        (json!({ "accountKind": "BlobStorage", "shareProperties": {} }), "shareProperties:"),
        (
            json!({
                "accountTier": "Standard",
                "shareProperties": { "smb": { "multichannelEnabled": true } },
            }),
            "shareProperties:",
        ),
        (json!({ "customerManagedKey": {} }), "customerManagedKey:"),
        (
            json!({ "azureFilesAuthentication": { "directoryType": "AD" } }),
            "azureFilesAuthentication.directoryType:",
        ),
    ] {
        assert_refused("azure:storage:Account", inputs, start);
    }
}

#[test]
fn an_unknown_breaks_no_rule() {
    let pool = classic().resource("azure:batch:Pool", None).unwrap();
    let names = ["autoScale", "mounts", "networkConfiguration", "startTask"];
    assert_eq!(
        pool.describe(
            &Default::default(),
            &names.into_iter().map(|name| (name.to_owned(), Value::UNKNOWN)).collect(),
            &Value::Null
        )
        .problems,
        []
    );
}
