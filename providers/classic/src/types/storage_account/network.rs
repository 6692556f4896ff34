//! A storage account's `networkRules`.

use serde_json::{Value as Json, json};

use crate::table::codec::Codec;
use crate::table::{Block, Field, block, blocks, choice, text, text_set};

/// The rules of an account that declares none.
pub(super) fn open() -> Json {
    json!({
        "bypass": "AzureServices",
        "defaultAction": "Allow",
        "ipRules": [],
        "resourceAccessRules": [],
        "virtualNetworkRules": [],
    })
}

pub(super) fn rules() -> Field {
    const COMMA_SEPARATED: Codec = Codec {
        encode: |words, _| Some(texts(words)?.collect::<Vec<_>>().join(", ").into()),
        decode: |wire| {
            Some(wire.as_str()?.split(',').map(str::trim).filter(|word| !word.is_empty()).collect())
        },
    };
    const ADDRESSES: Codec = Codec {
        encode: |ranges, _| allow_each(ranges, "value"),
        decode: |wire| allowed(wire, "value"),
    };
    const SUBNETS: Codec =
        Codec { encode: |ids, _| allow_each(ids, "id"), decode: |wire| allowed(wire, "id") };
    let private_link = [
        text("endpointResourceId").at("resourceId").required(),
        text("endpointTenantId").at("tenantId").cloud_default(),
    ];
    let bypasses = text_set("bypasses").one_of(&["AzureServices", "Logging", "Metrics", "None"]);
    let members = [
        choice("defaultAction", &["Allow", "Deny"]).required(),
        bypasses.at("bypass").via(COMMA_SEPARATED).cloud_default(),
        text_set("ipRules").via(ADDRESSES).cloud_default(),
        text_set("virtualNetworkSubnetIds").at("virtualNetworkRules").via(SUBNETS).cloud_default(),
        blocks("privateLinkAccesses", Block::of(private_link))
            .at("resourceAccessRules")
            .keyed("endpointResourceId"),
    ];
    block("networkRules", Block::of(members)).at("networkAcls").cloud_default()
}

fn texts(list: &Json) -> Option<impl Iterator<Item = &str>> {
    Some(list.as_array()?.iter().filter_map(Json::as_str))
}

fn allow_each(list: &Json, member: &str) -> Option<Json> {
    Some(texts(list)?.map(|text| json!({ "action": "Allow", member: text })).collect())
}

fn allowed(rules: &Json, member: &str) -> Option<Json> {
    Some(rules.as_array()?.iter().filter_map(|rule| rule[member].as_str()).collect())
}
