use cairn_engine::provider::Identity;
use cairn_engine::provider::Proposal;
use cairn_engine::value::Value;
use serde_json::json;

use super::{classic, map};

fn hint(token: &str) -> String {
    let error = classic().resource(token, None).err().unwrap();
    assert!(error.message.contains(token), "{}", error.message);
    error.hint.unwrap()
}

#[test]
fn a_token_is_taken_long_or_short_and_in_any_case() {
    for token in ["azure:batch:Pool", "azure:batch/pool:Pool", "Azure:Batch/Pool:pool"] {
        assert_eq!(classic().resource(token, None).unwrap().schema().token, "azure:batch:Pool");
    }
    let function = classic().function("azure:core/getClientConfig:getClientConfig").unwrap();
    assert_eq!(function.schema().token, "azure:core:getClientConfig");
}

#[test]
fn another_type_names_its_counterpart() {
    for (classic, native) in [
        ("azure:network:VirtualNetwork", "`azure-native:network:VirtualNetwork`"),
        ("azure:mssql/database:Database", "`azure-native:sql:Database`"),
        ("azure:keyvault:KeyVault", "`azure-native:keyvault:Vault`"),
        ("azure:dns:TxtRecord", "`azure-native:dns:RecordSet`"),
        ("azure:storage/blob:Blob", "`azure-native:storage:Blob`"),
        ("azure:automation:RunBook", "`azure-native:automation:Runbook`"),
        ("azure:nothing:Here", "install it"),
    ] {
        assert!(hint(classic).contains(native), "{classic}: {}", hint(classic));
    }
}

#[test]
fn another_function_names_its_counterpart() {
    let error = classic().function("azure:storage:getAccount").err().unwrap();
    assert!(error.hint.unwrap().contains("`azure-native:storage:getStorageAccount`"));
}

#[test]
fn a_certificate_is_named_by_its_thumbprint() {
    let certificate = classic().resource("azure:batch:Certificate", None).unwrap();
    let settings = map(json!({ "subscriptionId": "s" }));
    let mut inputs = map(json!({
        "resourceGroupName": "g", "accountName": "a", "thumbprintAlgorithm": "sha1", "thumbprint": "0f",
    }));
    let account = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Batch/batchAccounts/a";
    let id = format!("{account}/certificates/SHA1-0f");
    assert_eq!(
        certificate.describe(&settings, &inputs, &Value::Null).identity,
        Ok(Identity::Known(id.clone()))
    );
    assert_eq!(
        certificate.plan(&Proposal::create(Some(&id), &inputs)).outputs["name"],
        "SHA1-0f".into()
    );

    inputs.insert("thumbprint".into(), Value::UNKNOWN);
    assert_eq!(
        certificate.describe(&settings, &inputs, &Value::Null).identity,
        Ok(Identity::Under(account.into()))
    );
}
