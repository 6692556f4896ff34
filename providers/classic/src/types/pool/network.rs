//! A pool's `networkConfiguration`.

use std::collections::HashSet;

use cairn_engine::schema::ForceNew;
use cairn_engine::value::{Map, Value};
use serde_json::json;

use crate::table::codec::Codec;
use crate::table::{Block, Field, Rule, block, blocks, choice, flag, integer, text, text_set};

const MOST_SECURITY_RULES: usize = 25;

pub(super) fn field() -> Field {
    let provisioning = ["BatchManaged", "UserManaged", "NoPublicIPAddresses"];
    let members = Block::of([
        flag("acceleratedNetworkingEnabled")
            .at("enableAcceleratedNetworking")
            .or(false)
            .force_new(),
        choice("dynamicVnetAssignmentScope", &["none", "job"]).or("none").force_new(),
        blocks("endpointConfigurations", endpoint())
            .at("endpointConfiguration.inboundNatPools")
            .keyed("name")
            .force_new(),
        choice("publicAddressProvisioningType", &provisioning)
            .at("publicIPAddressConfiguration.provision")
            .cloud_default(),
        text_set("publicIps").at("publicIPAddressConfiguration.ipAddressIds").force_new(),
        text("subnetId").force_new(),
    ])
    .rule(Rule::Custom("endpointConfigurations", overlapping_ranges))
    .rule(Rule::Custom("endpointConfigurations", repeated_numbers))
    .rule(Rule::Custom("endpointConfigurations", too_many_rules));
    block("networkConfiguration", members).replaces(ForceNew::Presence)
}

fn endpoint() -> Block {
    const PORT_RANGE: Codec = Codec {
        encode: |range, _| {
            let (start, end) = ports(range.as_str()?)?;
            Some(json!({ "frontendPortRangeStart": start, "frontendPortRangeEnd": end }))
        },
        decode: |endpoint| {
            let port = |name: &str| endpoint[name].as_u64();
            Some(
                format!("{}-{}", port("frontendPortRangeStart")?, port("frontendPortRangeEnd")?)
                    .into(),
            )
        },
    };
    let security_rule = Block::of([
        integer("priority").required().between(150, 4096),
        choice("access", &["Allow", "Deny"]).required(),
        text("sourceAddressPrefix").required().not_empty(),
        text_set("sourcePortRanges").not_empty().cloud_default(),
    ]);
    Block::of([
        text("name")
            .required()
            .length(1, 77)
            .pattern("^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9_])?$"),
        choice("protocol", &["TCP", "UDP"]).required(),
        integer("backendPort").required().between(1, 65535),
        text("frontendPortRange").required().at("").via(PORT_RANGE),
        blocks("networkSecurityGroupRules", security_rule).keyed("priority"),
    ])
    .rule(Rule::Custom("backendPort", |port, _| {
        matches!(port.as_number()?.as_i64()?, 29876 | 29877)
            .then_some("cannot be 29876 or 29877, which Batch reserves")
    }))
    .rule(Rule::Custom("frontendPortRange", bad_range))
}

/// The ends of a range, if it is written as it would be read back.
fn ports(range: &str) -> Option<(u16, u16)> {
    let (start, end) = range.split_once('-')?;
    let (start, end) = (start.parse().ok()?, end.parse().ok()?);
    (format!("{start}-{end}") == range).then_some((start, end))
}

fn bad_range(range: &Value, _endpoint: &Map) -> Option<&'static str> {
    match ports(range.as_str()?) {
        None | Some((0, _) | (_, u16::MAX)) => {
            Some("must be two ports from 1 to 65534, as in 1000-1100")
        }
        Some((start, end)) if end.saturating_sub(start) < 100 => {
            Some("must end at least 100 ports after its start")
        }
        Some((..=55000, 50000..)) => {
            Some("cannot hold ports from 50000 to 55000, which Batch reserves")
        }
        Some(_) => None,
    }
}

fn overlapping_ranges(endpoints: &Value, _network: &Map) -> Option<&'static str> {
    let range = |endpoint: &Value| ports(endpoint.get("frontendPortRange")?.as_str()?);
    let mut ranges: Vec<_> = endpoints.as_list()?.iter().filter_map(range).collect();
    ranges.sort_unstable();
    let overlap = ranges.iter().zip(ranges.iter().skip(1)).any(|(lower, upper)| upper.0 <= lower.1);
    overlap.then_some("has frontend port ranges that overlap")
}

/// A backend port and a rule's priority are each unique in the whole pool.
fn repeated_numbers(endpoints: &Value, _network: &Map) -> Option<&'static str> {
    let repeats = |items: Vec<&Value>, name: &str| {
        let mut seen = HashSet::new();
        items
            .iter()
            .filter_map(|item| item.get(name)?.as_number()?.as_i64())
            .any(|number| !seen.insert(number))
    };
    let endpoints = endpoints.as_list()?;
    let rules =
        endpoints.iter().filter_map(|it| it.get("networkSecurityGroupRules")?.as_list()).flatten();
    let priority =
        repeats(rules.collect(), "priority").then_some("has two rules with the same `priority`");
    repeats(endpoints.iter().collect(), "backendPort")
        .then_some("has the same `backendPort` twice")
        .or(priority)
}

fn too_many_rules(endpoints: &Value, _network: &Map) -> Option<&'static str> {
    let rules =
        |endpoint: &Value| Some(endpoint.get("networkSecurityGroupRules")?.as_list()?.len());
    let count: usize = endpoints.as_list()?.iter().filter_map(rules).sum();
    (count > MOST_SECURITY_RULES)
        .then_some("can hold at most 25 network security group rules in all")
}
