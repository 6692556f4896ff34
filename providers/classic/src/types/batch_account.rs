//! `azure:batch:Account`.

use std::time::Duration;

use cairn_engine::provider::LOCATION;
use cairn_engine::provider::{Note, Proposal};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::common::{
    BATCH_API_VERSION, GROUP_NAME, account_name, account_naming, group_name, https_url, id_of,
    identity, identity_id, identity_output, is_word, location, no_identity, tags,
};
use crate::definition::Definition;
use crate::hooks::{Hooks, updated_among};
use crate::json::{find, find_text};
use crate::table::codec::{self, canonical_location};
use crate::table::{Block, Field, Rule, block, blocks, choice, flag, is_set, text, text_set};

const PATH: &str = "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}\
    /providers/Microsoft.Batch/batchAccounts/{name}";
const IDENTITY_TYPES: &[&str] = &["SystemAssigned", "UserAssigned"];
const AUTHENTICATION_MODES: &[&str] = &["SharedKey", "AAD", "TaskAuthenticationToken"];
/// Azure's specification has these in a create and not in an update.
const RESTRICTED: &[&str] = &["poolAllocationMode", "keyVaultReference"];

pub(super) fn definition() -> Definition {
    let outputs = Block::of([
        identity_output(IDENTITY_TYPES),
        text("accountEndpoint").at("properties.accountEndpoint"),
        text("primaryAccessKey").unsent().secret(),
        text("secondaryAccessKey").unsent().secret(),
    ]);
    Definition {
        outputs,
        resets: vec![
            ("properties.allowedAuthenticationModes", json!(AUTHENTICATION_MODES)),
            ("properties.autoStorage", json!({ "storageAccountId": "" })),
        ],
        restricted: RESTRICTED,
        naming: Some(account_naming()),
        typical_duration: Duration::from_secs(20),
        hooks: &BatchAccount,
        ..Definition::new(PATH, BATCH_API_VERSION, inputs())
    }
}

fn inputs() -> Block {
    let base = json!({
        "identity": no_identity(),
        "properties": { "encryption": { "keySource": "Microsoft.Batch" } },
    });
    Block::of([account_name("name").required(), group_name(GROUP_NAME).required()])
        .and([location(), tags(), identity(IDENTITY_TYPES)])
        .and(Block::under("properties", properties()))
        .base(base)
        .rule(Rule::Needs("storageAccountId", &["storageAccountAuthenticationMode"]))
        .rule(Rule::Needs("storageAccountAuthenticationMode", &["storageAccountId"]))
        .rule(Rule::Needs("storageAccountNodeIdentity", &["storageAccountId"]))
        .rule(Rule::Custom("storageAccountAuthenticationMode", |mode, account| {
            (is_word(mode.as_str(), "BatchAccountManagedIdentity") && !is_set(account, "identity"))
                .then_some("is BatchAccountManagedIdentity, which needs `identity`")
        }))
        .rule(Rule::Custom("poolAllocationMode", user_subscription))
}

fn properties() -> [Field; 9] {
    let key = https_url("keyVaultKeyId").required().at("keyVaultProperties.keyIdentifier");
    let encryption = Block::of([key]).base(json!({ "keySource": "Microsoft.KeyVault" }));
    let vault = Block::of([id_of("id", "vaults").required(), https_url("url").required()]);
    let network = Block::of([access("accountAccess"), access("nodeManagementAccess")]);
    [
        text_set("allowedAuthenticationModes").one_of(AUTHENTICATION_MODES).cloud_default(),
        block("encryption", encryption),
        block("keyVaultReference", vault),
        block("networkProfile", network),
        choice("poolAllocationMode", &["BatchService", "UserSubscription"]).or("BatchService"),
        flag("publicNetworkAccessEnabled").at("publicNetworkAccess").via(codec::SWITCH).or(true),
        id_of("storageAccountId", "storageAccounts").at("autoStorage.storageAccountId"),
        choice("storageAccountAuthenticationMode", &["StorageKeys", "BatchAccountManagedIdentity"])
            .at("autoStorage")
            .via(STORAGE_AUTHENTICATION),
        identity_id("storageAccountNodeIdentity")
            .at("autoStorage.nodeIdentityReference.resourceId"),
    ]
}

/// The mode counts only beside a storage account, and Azure leaves out the usual one.
const STORAGE_AUTHENTICATION: codec::Codec = codec::Codec {
    encode: |mode, _| Some(json!({ "authenticationMode": mode })),
    decode: |storage| {
        find_text(storage, "storageAccountId").filter(|id| !id.is_empty())?;
        Some(find_text(storage, "authenticationMode").unwrap_or("StorageKeys").into())
    },
};

fn access(name: &str) -> Field {
    let rule = Block::of([
        text("ipRange").required().at("value"),
        choice("action", &["Allow"]).or("Allow"),
    ]);
    let members = [
        choice("defaultAction", &["Allow", "Deny"]).or("Deny"),
        blocks("ipRules", rule).keyed("ipRange"),
    ];
    block(name, Block::of(members))
}

fn user_subscription(mode: &Value, account: &Map) -> Option<&'static str> {
    let modes = account.get("allowedAuthenticationModes").and_then(Value::as_list);
    if !is_word(mode.as_str(), "UserSubscription") {
        None
    } else if !is_set(account, "keyVaultReference") {
        Some("is UserSubscription, which needs `keyVaultReference`")
    } else {
        let has_keys = modes?.iter().any(|mode| is_word(mode.as_str(), "SharedKey"));
        has_keys.then_some("is UserSubscription, which rules out the authentication mode SharedKey")
    }
}

struct BatchAccount;

impl Hooks for BatchAccount {
    fn notes(&self, proposal: &Proposal<'_>) -> Vec<Note> {
        let warning =
            |inputs| format!("Azure may refuse to change {inputs} of an existing account");
        updated_among(proposal, RESTRICTED).map(warning).map(Note::Warning).into_iter().collect()
    }

    fn claim(&self, inputs: &Map) -> Option<String> {
        let name = inputs.get("name")?.as_str()?.to_lowercase();
        let location = canonical_location(inputs.get(LOCATION)?.as_str()?);
        Some(format!("the Batch account name {name} in {location}"))
    }

    fn lists_keys(&self, body: &Json) -> bool {
        let modes = find(body, "properties.allowedAuthenticationModes").and_then(Json::as_array);
        !is_word(find_text(body, "properties.poolAllocationMode"), "UserSubscription")
            && modes
                .is_none_or(|modes| modes.iter().any(|mode| is_word(mode.as_str(), "SharedKey")))
    }

    fn secrets(&self, _name: &str, _body: &Json, keys: &Json) -> Vec<(String, String)> {
        let key = |rank| Some((format!("{rank}AccessKey"), find_text(keys, rank)?.to_owned()));
        ["primary", "secondary"].into_iter().filter_map(key).collect()
    }
}
