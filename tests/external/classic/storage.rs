//! What cairn and the real azurerm provider each send for one storage account.

use serde_json::{Value, json};

use super::essence;
use super::opentofu::Azurerm;
use crate::support::{Project, resource_id};

/// The inputs of each account, by its name.
fn accounts() -> Value {
    let identity = resource_id("lab", "Microsoft.ManagedIdentity/userAssignedIdentities/keys");
    let cors = json!([{
        "allowedHeaders": ["x-a"], "allowedMethods": ["GET", "PATCH"], "allowedOrigins": ["*"],
        "exposedHeaders": ["x-b"], "maxAgeInSeconds": 60,
    }]);
    let mut accounts = json!({
        "everything": {
            "identity": { "type": "UserAssigned", "identityIds": [identity] },
            // For a key in a vault, azurerm would look the vault up.
            "customerManagedKey": {
                "keyVaultKeyId": "https://lab.managedhsm.azure.net/keys/main",
                "userAssignedIdentityId": identity,
            },
            "azureFilesAuthentication": { "directoryType": "AD", "activeDirectory": {
                "domainGuid": "00000000-0000-4000-8000-000000000001", "domainName": "lab.example",
                "domainSid": "S-1", "forestName": "example", "netbiosDomainName": "LAB",
                "storageSid": "S-2",
            } },
            "immutabilityPolicy": {
                "allowProtectedAppendWrites": true, "periodSinceCreationInDays": 3,
                "state": "Unlocked",
            },
            "blobProperties": {
                "changeFeedEnabled": true, "changeFeedRetentionInDays": 9, "corsRules": cors,
                "containerDeleteRetentionPolicy": {}, "defaultServiceVersion": "2020-06-12",
                "deleteRetentionPolicy": { "days": 30 }, "lastAccessTimeEnabled": true,
                "restorePolicy": { "days": 5 }, "versioningEnabled": true,
            },
            "shareProperties": { "corsRules": cors, "retentionPolicy": {}, "smb": {
                "authenticationTypes": ["Kerberos"], "channelEncryptionTypes": ["AES-256-GCM"],
                "kerberosTicketEncryptionTypes": ["AES-256"], "versions": ["SMB3.1.1"],
            } },
        },
        "little": {
            "azureFilesAuthentication": { "directoryType": "AADKERB" },
            "blobProperties": { "versioningEnabled": true },
            "shareProperties": { "retentionPolicy": { "days": 2 } },
        },
        "firstkind": { "accountKind": "Storage", "blobProperties": { "corsRules": cors } },
        "premium": {
            "accountKind": "FileStorage", "accountTier": "Premium",
            "shareProperties": { "smb": { "multichannelEnabled": true } },
        },
    });
    for (name, inputs) in accounts.as_object_mut().unwrap() {
        let inputs = inputs.as_object_mut().unwrap();
        for (input, value) in [
            ("name", name.as_str()),
            ("resourceGroupName", "lab"),
            ("location", "westeurope"),
            ("accountTier", "Standard"),
            ("accountReplicationType", "LRS"),
        ] {
            inputs.entry(input).or_insert(value.into());
        }
    }
    accounts
}

/// Inputs under Terraform's names.
fn arguments(inputs: &Value) -> Value {
    let snake = |name: &str| -> String {
        let is_singular = name == "corsRules" || name.ends_with("EncryptionTypes");
        let name = if is_singular { name.trim_end_matches('s') } else { name };
        let letter = |it: char| match it.is_uppercase() {
            true => format!("_{}", it.to_lowercase()),
            false => it.to_string(),
        };
        name.chars().map(letter).collect()
    };
    match inputs {
        Value::Object(members) => {
            members.iter().map(|(name, it)| (snake(name), arguments(it))).collect()
        }
        Value::Array(items) => items.iter().map(arguments).collect(),
        scalar => scalar.clone(),
    }
}

#[test]
fn an_account_and_its_services_are_sent_as_azurerm_sends_them() {
    let (mut accounts, group) = (accounts(), json!({ "name": "lab", "location": "westeurope" }));
    let mut declared = json!({ "rg": { "type": "azure:core:ResourceGroup", "properties": group } });
    for (name, inputs) in accounts.as_object_mut().unwrap() {
        declared[name] = json!({ "type": "azure:storage:Account", "properties": inputs });
        *inputs = arguments(inputs);
        inputs["depends_on"] = json!(["azurerm_resource_group.it"]);
    }
    let ours = Project::new(&json!({ "resources": declared }).to_string());
    ours.apply();
    let resources =
        json!({ "azurerm_resource_group": { "it": group }, "azurerm_storage_account": accounts });
    let azurerm = Azurerm::apply(Project::empty(), &resources);
    let theirs = Project::on(azurerm.cloud());

    for name in accounts.as_object().unwrap().keys() {
        let account = resource_id("lab", &format!("Microsoft.Storage/storageAccounts/{name}"));
        for child in ["/blobServices/default", "/fileServices/default"] {
            let [ours, theirs] =
                [&ours, &theirs].map(|it| it.cloud.written(&format!("{account}{child}")).unwrap());
            assert_eq!(ours.as_ref().map(essence), theirs.as_ref().map(essence), "{name}{child}");
        }
        for unit in [
            "azureFilesIdentityBasedAuthentication",
            "encryption",
            "immutableStorageWithVersioning",
        ] {
            let [ours, theirs] = [&ours, &theirs].map(|it| {
                essence(&it.cloud.written(&account).unwrap().unwrap()["properties"][unit])
            });
            assert_eq!(ours, theirs, "{name}: {unit}");
        }
    }

    theirs.write("state.json", azurerm.state());
    theirs.run(&["import", "--from-terraform", "state.json", "--yes"]).success();
    theirs.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    assert_eq!(theirs.take_writes().len(), 0);
    azurerm.assert_nothing_left_loopback();
}
