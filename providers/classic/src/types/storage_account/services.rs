//! A storage account's `blobProperties` and `shareProperties`.

use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use crate::json::{find, remove};
use crate::singleton::Singleton;
use crate::table::codec::Codec;
use crate::table::{Block, Field, Rule, block, blocks, flag, integer, is_set, text, text_set};
use crate::types::common::is_word;

pub(super) const SERVICES: &[Singleton] = &[BLOBS, SHARES];

pub(super) const BLOBS: Singleton = Singleton {
    input: "blobProperties",
    collection: "blobServices",
    counterpart: "azure-native:storage:BlobServiceProperties",
    initial: |account| {
        json!({
            "changeFeedEnabled": false,
            "lastAccessTimeEnabled": false,
            // An immutable account cannot do without versions.
            "versioningEnabled": account["immutabilityPolicy"].is_object(),
        })
    },
    // Azure checks the other settings against the restore policy that it has, not the one sent.
    first_write: |current, wanted| {
        let restores = |body| find(body, "properties.restorePolicy").is_some_and(is_enabled);
        (restores(current) && !restores(wanted))
            .then(|| json!({ "properties": { "restorePolicy": off() } }))
    },
};

pub(super) const SHARES: Singleton = Singleton {
    input: "shareProperties",
    collection: "fileServices",
    counterpart: "azure-native:storage:FileServiceProperties",
    initial: |_| json!({ "retentionPolicy": { "days": 7 }, "smb": plain_smb() }),
    first_write: |_, _| None,
};

fn off() -> Json {
    json!({ "enabled": false })
}

fn is_enabled(policy: &Json) -> bool {
    policy["enabled"] == true
}

fn plain_smb() -> Json {
    json!({ "multichannelEnabled": false })
}

/// A block that is on where it is declared.
fn policy(name: &str, members: impl IntoIterator<Item = Field>) -> Field {
    block(name, Block::of(members).base(json!({ "enabled": true })).present_when(is_enabled))
}

fn days() -> Field {
    integer("days").between(1, 365)
}

fn cors_rules() -> Field {
    const METHODS: &[&str] = &["DELETE", "GET", "HEAD", "MERGE", "OPTIONS", "PATCH", "POST", "PUT"];
    let members = [
        text_set("allowedHeaders").required(),
        text_set("allowedMethods").one_of(METHODS).required(),
        text_set("allowedOrigins").required(),
        text_set("exposedHeaders").required(),
        integer("maxAgeInSeconds").between(0, 2_000_000_000).required(),
    ];
    blocks("corsRules", Block::of(members)).at("cors.corsRules")
}

fn at_most_five_cors_rules() -> Rule {
    Rule::Custom("corsRules", |rules, _| {
        (rules.as_list()?.len() > 5).then_some("has more than the five rules that Azure takes")
    })
}

/// Azure keeps a setting that a write leaves out, so each one is named, if only to turn it off.
pub(super) fn blob_properties() -> Field {
    let permanent = flag("permanentDeleteEnabled").at("allowPermanentDelete").or(false);
    let members = [
        flag("changeFeedEnabled").at("changeFeed.enabled").or(false),
        integer("changeFeedRetentionInDays").at("changeFeed.retentionInDays").between(1, 146_000),
        policy("containerDeleteRetentionPolicy", [days().or(7)]),
        cors_rules(),
        text("defaultServiceVersion").pattern(r"^\d{4}-\d\d-\d\d$").cloud_default(),
        policy("deleteRetentionPolicy", [days().or(7), permanent]),
        flag("lastAccessTimeEnabled").at("lastAccessTimeTrackingPolicy.enable").or(false),
        policy("restorePolicy", [days().required()]),
        flag("versioningEnabled").at("isVersioningEnabled").or(false),
    ];
    let base = json!({
        "containerDeleteRetentionPolicy": off(),
        "cors": { "corsRules": [] },
        "deleteRetentionPolicy": off(),
        "restorePolicy": off(),
    });
    let members = Block::of(members)
        .base(base)
        .rule(at_most_five_cors_rules())
        .rule(Rule::Needs("restorePolicy", &["deleteRetentionPolicy"]))
        .rule(Rule::Custom("restorePolicy", |_, blobs| {
            let is_off = |name| blobs.get(name).and_then(Value::as_bool) == Some(false);
            (is_off("changeFeedEnabled") || is_off("versioningEnabled"))
                .then_some("needs `changeFeedEnabled` and `versioningEnabled`")
        }));
    BLOBS.field(members)
}

pub(super) fn share_properties() -> Field {
    const JOINED: Codec = Codec {
        encode: |words, _| {
            let words: Vec<_> = words.as_array()?.iter().filter_map(Json::as_str).collect();
            Some(words.join(";").into())
        },
        decode: |wire| Some(wire.as_str()?.split(';').filter(|word| !word.is_empty()).collect()),
    };
    let words = |name, wire, words| text_set(name).one_of(words).at(wire).via(JOINED);
    let ciphers = &["AES-128-CCM", "AES-128-GCM", "AES-256-GCM"][..];
    let smb = Block::of([
        words("authenticationTypes", "authenticationMethods", &["Kerberos", "NTLMv2"][..]),
        words("channelEncryptionTypes", "channelEncryption", ciphers),
        words(
            "kerberosTicketEncryptionTypes",
            "kerberosTicketEncryption",
            &["AES-256", "RC4-HMAC"],
        ),
        flag("multichannelEnabled").at("multichannel.enabled").or(false),
        words("versions", "versions", &["SMB2.1", "SMB3.0", "SMB3.1.1"]),
    ]);
    // An empty text lifts a restriction.
    let unrestricted = json!({
        "authenticationMethods": "",
        "channelEncryption": "",
        "kerberosTicketEncryption": "",
        "versions": "",
    });
    let members = Block::of([
        cors_rules(),
        policy("retentionPolicy", [days().or(7)]).at("shareDeleteRetentionPolicy"),
        block("smb", smb.base(unrestricted)).at("protocolSettings.smb").or(plain_smb()),
    ]);
    let base = json!({ "cors": { "corsRules": [] }, "shareDeleteRetentionPolicy": off() });
    SHARES.field(members.base(base).rule(at_most_five_cors_rules()))
}

/// Takes out of a body the features that this kind of account lacks. Azure refuses to hear of
/// them, even as turned off.
pub(super) fn drop_unsupported(body: &mut Json, account: &Json) {
    let mut drop_if = |path: &str, unused: Json| {
        if find(body, path) == Some(&unused) {
            remove(body, path);
        }
    };
    if is_word(account["accountKind"].as_str(), "Storage") {
        drop_if("blobServices.properties.changeFeed", off());
        drop_if("blobServices.properties.lastAccessTimeTrackingPolicy", json!({ "enable": false }));
        drop_if("blobServices.properties.restorePolicy", off());
    }
    if !is_word(account["accountTier"].as_str(), "Premium") {
        drop_if("fileServices.properties.protocolSettings.smb.multichannel", off());
    }
}

fn has_word(account: &Map, input: &str, word: &str) -> bool {
    is_word(account.get(input).and_then(Value::as_str), word)
}

/// What the rest of the account has against its `blobProperties`.
pub(super) fn blob_fault(blobs: &Value, account: &Map) -> Option<&'static str> {
    let switch = |name: &str| blobs.get(name).and_then(Value::as_bool);
    let has = |name: &str| blobs.as_object().is_some_and(|blobs| is_set(blobs, name));
    let needs_v2 = has("changeFeedRetentionInDays")
        || ["changeFeedEnabled", "lastAccessTimeEnabled", "versioningEnabled"]
            .into_iter()
            .any(|name| switch(name) == Some(true));
    let is_hierarchical = account.get("isHnsEnabled").and_then(Value::as_bool) == Some(true);
    if has_word(account, "accountKind", "FileStorage") {
        Some("cannot be set with the `accountKind` FileStorage, which has no blobs")
    } else if needs_v2 && has_word(account, "accountKind", "Storage") {
        Some("can have no change feed, access times or versions with the `accountKind` Storage")
    } else if is_hierarchical && switch("versioningEnabled") == Some(true) {
        Some("cannot have `versioningEnabled` together with `isHnsEnabled`")
    } else if is_set(account, "immutabilityPolicy") && switch("versioningEnabled") == Some(false) {
        Some("needs `versioningEnabled` in an account with an `immutabilityPolicy`")
    } else if has("restorePolicy") && has_word(account, "dnsEndpointType", "AzureDnsZone") {
        Some("can have no `restorePolicy` with the `dnsEndpointType` AzureDnsZone")
    } else {
        None
    }
}

/// What the rest of the account has against its `shareProperties`.
pub(super) fn share_fault(shares: &Value, account: &Map) -> Option<&'static str> {
    let is_kind = |kind| has_word(account, "accountKind", kind);
    let has_no_shares = is_kind("BlobStorage")
        || is_kind("BlockBlobStorage")
        || (is_kind("Storage") && has_word(account, "accountReplicationType", "ZRS"))
        || ((is_kind("Storage") || is_kind("StorageV2"))
            && has_word(account, "accountTier", "Premium"));
    if has_no_shares {
        return Some(
            "needs the `accountKind` FileStorage, or a Standard account of general purpose",
        );
    }
    let is_multichannel = shares.get("smb")?.get("multichannelEnabled")?.as_bool()?;
    (is_multichannel && has_word(account, "accountTier", "Standard"))
        .then_some("can have `smb.multichannelEnabled` only with the `accountTier` Premium")
}
