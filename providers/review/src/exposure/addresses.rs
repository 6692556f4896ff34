//! Firewalls that admit addresses: who counts as the world, and which lists let it in.

use std::net::Ipv4Addr;

use cairn_engine::review::Severity::{High, Medium};
use cairn_engine::value::{Value, has_gap};
use ipnet::IpNet;

use super::{Posture, Resource};
use crate::body::{at, items, text, word};

/// The widest private ranges. Every other is narrower than what counts as the world.
const PRIVATE: [&str; 3] = ["10.0.0.0/8", "127.0.0.0/8", "fc00::/7"];

/// Whether a source is every address.
pub(super) fn is_everyone(source: &str) -> bool {
    ["*", "internet", "any"].iter().any(|it| it.eq_ignore_ascii_case(source))
        || source.ends_with("/0")
}

/// Whether a source is every address, or a public range of /8 or wider.
pub(super) fn is_world(source: &str) -> bool {
    let is_private = |range: &IpNet| {
        PRIVATE.iter().filter_map(|it| it.parse::<IpNet>().ok()).any(|it| it.contains(range))
    };
    let is_wide_span = || {
        source
            .split_once('-')
            .and_then(|(first, last)| span(first, last))
            .is_some_and(|it| it >= 1 << 24 && !source.starts_with("10."))
    };
    is_everyone(source)
        || source.parse::<IpNet>().is_ok_and(|it| it.prefix_len() <= 8 && !is_private(&it))
        || is_wide_span()
}

/// Whether every address of `inner` is in `outer`.
pub(super) fn covers(outer: &str, inner: &str) -> bool {
    match (outer.parse::<IpNet>(), inner.parse::<IpNet>()) {
        (Ok(outer), Ok(inner)) => outer.contains(&inner),
        _ => outer == inner || (is_everyone(outer) && !outer.contains(':')),
    }
}

/// How many addresses lie from one to another.
fn span(first: &str, last: &str) -> Option<u64> {
    let [first, last] = [first, last]
        .map(|it| it.trim().parse::<Ipv4Addr>().ok().map(|it| u64::from(it.to_bits())));
    (last? + 1).checked_sub(first?)
}

pub(super) fn find(resource: &Resource<'_>, posture: &mut Posture) {
    let (kind, body) = (resource.kind.as_str(), resource.body);
    if word(body, "publicNetworkAccess") != "disabled"
        && !crate::body::member(body, "properties").is_opaque()
    {
        ip_rules(resource, posture);
    }
    if kind.ends_with("/firewallrules") {
        database_rule(body, posture);
    }
    if kind == "containerservice/managedclusters" {
        let private = word(body, "apiServerAccessProfile.enablePrivateCluster");
        let ranges = at(body, "apiServerAccessProfile.authorizedIPRanges");
        let is_limited = matches!(ranges, Value::List(it) if !it.is_empty() && !it.iter().any(|it| is_world(&text(it))));
        let is_closed = private == "true" || is_limited;
        let holds = (is_closed || !(has_gap(&private) || ranges.is_opaque())).then_some(is_closed);
        posture.guard(
            ("aks-api-open", High),
            "",
            holds,
            "opens the Kubernetes API to every address",
        );
    }
}

fn ip_rules(resource: &Resource<'_>, posture: &mut Posture) {
    let body = resource.body;
    for rule in ["networkAcls.ipRules", "networkRuleSet.ipRules", "ipRules"]
        .iter()
        .flat_map(|path| items(at(body, path)))
    {
        let source = ["value", "ipAddressOrRange", "ipMask"]
            .map(|name| word(rule, name))
            .into_iter()
            .find(|it| !it.is_empty());
        let source = source.unwrap_or_default();
        let effect = if has_gap(&source) {
            "admits the world through its firewall".to_owned()
        } else {
            format!("admits `{source}` through its firewall")
        };
        posture.expose_if(("ip-rule-wide", High), &source, &source, is_world, effect);
    }
    if resource.kind == "documentdb/databaseaccounts" {
        let (rules, filter) = (at(body, "ipRules"), word(body, "isVirtualNetworkFilterEnabled"));
        if filter != "true" && (items(rules).is_empty() || rules.is_opaque()) {
            let open = posture.expose(
                ("firewall-open", High),
                "",
                "opens its firewall to every address: it has no `ipRules` and no network filter",
            );
            let deciding = format!("{filter}{}", text(rules));
            (open.is_default, open.doubt) = (true, has_gap(&deciding).then_some(deciding));
        }
    }
}

fn database_rule(body: &Value, posture: &mut Posture) {
    let [first, last] = [["startIpAddress", "startIP"], ["endIpAddress", "endIP"]]
        .map(|names| names.map(|it| word(body, it)).concat());
    let range = format!("{first} to {last}");
    if first == "0.0.0.0" && last == first {
        posture.expose(
            ("db-firewall-azure", Medium),
            "",
            "admits all of Azure, other tenants included",
        );
    }
    let effect = if has_gap(&range) {
        "admits a wide range of addresses".to_owned()
    } else {
        format!("admits every address from {range}")
    };
    posture.expose_if(
        ("db-firewall-wide", High),
        &range,
        &range,
        |_| span(&first, &last).is_some_and(|it| it >= 1 << 16),
        effect,
    );
    posture
        .exposures
        .iter_mut()
        .filter(|it| it.identity == range)
        .for_each(|it| it.range = first.parse().ok().zip(last.parse().ok()));
}
