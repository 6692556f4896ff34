//! `azure:storage:Account`.

mod directory;
mod encryption;
mod immutability;
mod network;
mod outputs;
mod services;

use std::time::Duration;

use cairn_engine::provider::{Note, Proposal};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::common::{
    GROUP_NAME, account_name, account_naming, group_name, identity, is_word, location, no_identity,
    tags,
};
use crate::definition::Definition;
use crate::hooks::Hooks;
use crate::json::{find, put};
use crate::table::codec::{self, Codec};
use crate::table::{Block, Field, Rule, block, choice, flag, text};

const PATH: &str = "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}\
    /providers/Microsoft.Storage/storageAccounts/{name}";
const IDENTITY_TYPES: &[&str] = &["SystemAssigned", "UserAssigned", "SystemAssigned, UserAssigned"];
const KINDS: &[&str] = &["BlobStorage", "BlockBlobStorage", "FileStorage", "Storage", "StorageV2"];
const KINDS_WITH_ACCESS_TIERS: &[&str] = &["BlobStorage", "FileStorage", "StorageV2"];

/// The inputs that exist upstream and that cairn does not take, each with what to do.
const REFUSED: &[(&str, &str)] = &[
    ("allowBlobPublicAccess", "it is now called allowNestedItemsToBePublic"),
    ("enableHttpsTrafficOnly", "it is now called httpsTrafficOnlyEnabled"),
    (
        "queueProperties",
        "declare an azure:storage:AccountQueueProperties or an \
         azure-native:storage:QueueServiceProperties instead",
    ),
    (
        "staticWebsite",
        "declare an azure:storage:AccountStaticWebsite or an \
         azure-native:storage:StorageAccountStaticWebsite instead",
    ),
];

pub(super) fn definition() -> Definition {
    Definition {
        outputs: outputs::table(),
        singletons: services::SERVICES,
        resets: vec![
            ("properties.customDomain", json!({ "name": "" })),
            (directory::UNIT, directory::none()),
        ],
        naming: Some(account_naming()),
        holds_data: true,
        typical_duration: Duration::from_secs(25),
        hooks: &StorageAccount,
        ..Definition::new(PATH, "2025-08-01", inputs())
    }
}

fn inputs() -> Block {
    let base = json!({
        "identity": no_identity(),
        "properties": {
            "encryption": { "keySource": "Microsoft.Storage" },
            "networkAcls": network::open(),
        },
    });
    let edge_zone = Codec {
        encode: |zone, _| Some(json!({ "name": zone, "type": "EdgeZone" })),
        decode: |wire| find(wire, "name").cloned(),
    };
    Block::of([account_name("name").required(), group_name(GROUP_NAME).required()])
        .and([location(), tags(), identity(IDENTITY_TYPES)])
        .and([text("edgeZone").at("extendedLocation").via(edge_zone).force_new()])
        .and(kind_and_sku())
        .and(Block::under("properties", features()))
        .and(Block::under("properties", security()))
        .and(Block::under("properties", [encryption::customer_managed_key()]))
        .and([directory::authentication(), immutability::policy()])
        .and([services::blob_properties(), services::share_properties()])
        .base(base)
        .rule(Rule::Custom("accessTier", |_, account| {
            (!has_access_tiers(account.get("accountKind")?.as_str()?))
                .then_some("needs the `accountKind` BlobStorage, FileStorage or StorageV2")
        }))
        .rule(Rule::Custom("nfsv3Enabled", needs_hierarchy))
        .rule(Rule::Custom("sftpEnabled", needs_hierarchy))
        .rule(Rule::Custom("customerManagedKey", encryption::fault))
        .rule(Rule::Custom(services::BLOBS.input, services::blob_fault))
        .rule(Rule::Custom(services::SHARES.input, services::share_fault))
        .refuse(REFUSED)
}

/// Three inputs share the SKU's name: `Premium` `V2` `_` `LRS`.
fn kind_and_sku() -> [Field; 4] {
    const TIER: Codec = Codec {
        encode: |tier, _| Some(json!({ "tier": tier })),
        decode: |sku| Some(sku_parts(sku)?.0.trim_end_matches("V2").into()),
    };
    const BILLING: Codec = Codec {
        encode: |_, _| None,
        decode: |sku| sku_parts(sku)?.0.ends_with("V2").then(|| "V2".into()),
    };
    const REPLICATION: Codec = Codec {
        encode: |replication, account| {
            let is_premium = account["accountTier"].as_str()?.eq_ignore_ascii_case("Premium");
            let tier = if is_premium { "Premium" } else { "Standard" };
            let billing = account["provisionedBillingModelVersion"].as_str().unwrap_or_default();
            Some(
                json!({ "name": format!("{tier}{}_{}", billing.to_uppercase(), replication.as_str()?) }),
            )
        },
        decode: |sku| Some(sku_parts(sku)?.1.into()),
    };
    let replication =
        choice("accountReplicationType", &["LRS", "GRS", "RAGRS", "ZRS", "GZRS", "RAGZRS"]);
    [
        choice("accountKind", KINDS).at("kind").or("StorageV2").replaces_when(is_no_upgrade),
        choice("accountTier", &["Standard", "Premium"]).required().force_new().at("sku").via(TIER),
        choice("provisionedBillingModelVersion", &["V2"]).force_new().at("sku").via(BILLING),
        replication.required().replaces_when(changes_zones).at("sku").via(REPLICATION),
    ]
}

fn sku_parts(sku: &Json) -> Option<(&str, &str)> {
    find(sku, "name")?.as_str()?.split_once('_')
}

fn is_no_upgrade(old: &Value, new: &Value) -> bool {
    !is_word(old.as_str(), "Storage") && !is_word(new.as_str(), "StorageV2")
}

fn changes_zones(old: &Value, new: &Value) -> bool {
    let is_zonal = |value: &Value| value.as_str().map(|text| text.to_uppercase().ends_with("ZRS"));
    is_zonal(old) != is_zonal(new)
}

fn features() -> [Field; 9] {
    // Azure refuses the word `Disabled` here.
    const LARGE_SHARES: Codec =
        Codec { encode: |on, _| on.as_bool()?.then(|| "Enabled".into()), ..codec::SWITCH };
    let turned_off =
        |old: &Value, new: &Value| old.as_bool() == Some(true) && new.as_bool() == Some(false);
    let domain =
        [text("name").required(), flag("useSubdomain").at("useSubDomainName").write_only()];
    let routing = [
        choice("choice", &["MicrosoftRouting", "InternetRouting"])
            .at("routingChoice")
            .or("MicrosoftRouting"),
        flag("publishInternetEndpoints").or(false),
        flag("publishMicrosoftEndpoints").or(false),
    ];
    [
        choice("accessTier", &["Hot", "Cool", "Cold", "Premium", "Smart"]).cloud_default(),
        flag("crossTenantReplicationEnabled").at("allowCrossTenantReplication").or(false),
        block("customDomain", Block::of(domain)),
        choice("dnsEndpointType", &["Standard", "AzureDnsZone"]).or("Standard").force_new(),
        flag("isHnsEnabled").or(false).force_new(),
        flag("largeFileShareEnabled")
            .at("largeFileSharesState")
            .via(LARGE_SHARES)
            .if_unreported(false)
            .cloud_default()
            .replaces_when(turned_off),
        flag("nfsv3Enabled").at("isNfsV3Enabled").or(false).force_new(),
        block("routing", Block::of(routing)).at("routingPreference").cloud_default(),
        flag("sftpEnabled").at("isSftpEnabled").or(false),
    ]
}

fn security() -> [Field; 13] {
    const ONLY_IF_TRUE: Codec =
        Codec { encode: |on, _| on.as_bool()?.then_some(Json::Bool(true)), ..codec::SAME };
    let key_type = |service: &str| {
        choice(&format!("{service}EncryptionKeyType"), &["Service", "Account"])
            .at(&format!("encryption.services.{service}.keyType"))
            .or("Service")
            .force_new()
    };
    let sas_policy = [
        text("expirationPeriod").at("sasExpirationPeriod").required(),
        choice("expirationAction", &["Log", "Block"]).or("Log"),
    ];
    [
        flag("allowNestedItemsToBePublic")
            .at("allowBlobPublicAccess")
            .or(true)
            .if_unreported(false),
        choice("allowedCopyScope", &["AAD", "PrivateLink"]),
        flag("defaultToOauthAuthentication").at("defaultToOAuthAuthentication").or(false),
        flag("httpsTrafficOnlyEnabled").at("supportsHttpsTrafficOnly").or(true),
        flag("infrastructureEncryptionEnabled")
            .at("encryption.requireInfrastructureEncryption")
            .via(ONLY_IF_TRUE)
            .or(false)
            .force_new(),
        flag("localUserEnabled").at("isLocalUserEnabled").or(true),
        choice("minTlsVersion", &["TLS1_0", "TLS1_1", "TLS1_2", "TLS1_3"])
            .at("minimumTlsVersion")
            .or("TLS1_2")
            .if_unreported("TLS1_0"),
        network::rules(),
        flag("publicNetworkAccessEnabled").at("publicNetworkAccess").via(codec::SWITCH).or(true),
        key_type("queue"),
        block("sasPolicy", Block::of(sas_policy)),
        flag("sharedAccessKeyEnabled").at("allowSharedKeyAccess").or(true),
        key_type("table"),
    ]
}

fn has_access_tiers(kind: &str) -> bool {
    KINDS_WITH_ACCESS_TIERS.iter().any(|other| other.eq_ignore_ascii_case(kind))
}

fn needs_hierarchy(enabled: &Value, account: &Map) -> Option<&'static str> {
    (enabled.as_bool()? && !account.get("isHnsEnabled")?.as_bool()?)
        .then_some("needs `isHnsEnabled`")
}

struct StorageAccount;

impl Hooks for StorageAccount {
    fn complete(&self, body: &mut Json, inputs: &Json) {
        const TIER: &str = "properties.accessTier";
        if inputs["accountKind"].as_str().is_some_and(has_access_tiers)
            && find(body, TIER).is_none()
        {
            put(body, TIER, "Hot".into());
        }
        encryption::complete(body, inputs);
        services::drop_unsupported(body, inputs);
    }

    fn defer(&self, body: &mut Json) -> Option<Json> {
        immutability::defer_lock(body)
    }

    fn notes(&self, proposal: &Proposal<'_>) -> Vec<Note> {
        immutability::lock_warning(proposal).into_iter().collect()
    }

    fn first_patches(&self, current: &Json, inputs: &Json) -> Vec<Json> {
        let patches =
            [directory::leaving(current, inputs), immutability::enabling(current, inputs)];
        patches.into_iter().flatten().collect()
    }

    fn claim(&self, inputs: &Map) -> Option<String> {
        Some(format!("the storage account name {}", inputs.get("name")?.as_str()?.to_lowercase()))
    }

    fn lists_keys(&self, _body: &Json) -> bool {
        true
    }

    fn secrets(&self, name: &str, body: &Json, keys: &Json) -> Vec<(String, String)> {
        outputs::secrets(name, body, keys)
    }
}
