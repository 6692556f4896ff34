//! The ports that the world can reach: through security groups, a firewall's NAT and Batch's.

use cairn_engine::review::Remark;
use cairn_engine::review::Severity::{High, Medium};
use cairn_engine::value::{Value, has_gap};

use super::addresses::{covers, is_everyone, is_world};
use super::{Resource, Rule, remark};
use crate::body::{at, items, text, word};

const ADMIN_PORTS: [(u32, &str); 12] = [
    (22, "SSH"),
    (23, "Telnet"),
    (135, "RPC"),
    (445, "SMB"),
    (1433, "SQL Server"),
    (3306, "MySQL"),
    (3389, "RDP"),
    (5432, "PostgreSQL"),
    (5985, "WinRM"),
    (5986, "WinRM"),
    (6379, "Redis"),
    (27017, "MongoDB"),
];
const WEB_PORTS: [Ports; 2] = [(80, 80), (443, 443)];
const ALL_PORTS: Ports = (0, 65_535);

const NSG: Rule = ("nsg-admin-port", High);

/// The first and the last.
type Ports = (u32, u32);

/// One rule's worth of what comes in.
#[derive(Clone, PartialEq)]
struct Opening {
    source: String,
    ports: Vec<Ports>,
    protocol: String,
    /// It is for some destinations or source ports only.
    is_partial: bool,
    /// The unknowns that it rests on.
    doubt: String,
}

impl Opening {
    /// Whether, on the ports that they share, it lets in all that `other` does. Admin ports are TCP.
    fn includes(&self, other: &Self) -> bool {
        covers(&self.source, &other.source)
            && (self.protocol != "udp" || other.protocol == "udp")
            && (!self.is_partial || other.is_partial)
            && (self.doubt.is_empty() || self.doubt == other.doubt)
    }
}

pub(super) fn newly_open(before: Option<&Resource<'_>>, after: &Resource<'_>) -> Vec<Remark> {
    let Some((rule, new)) = openings(after) else { return Vec::new() };
    let old = before.and_then(openings).map(|(_, old)| old).unwrap_or_default();
    let remark_on = |opening: &Opening| {
        let had = old.iter().filter(|it| it.includes(opening));
        let ports = had.flat_map(|it| &it.ports).fold(opening.ports.clone(), without);
        let from = match opening.source.as_str() {
            source if is_everyone(source) || has_gap(source) => "the internet".to_owned(),
            source => format!("`{source}`"),
        };
        let is_sure = opening.doubt.is_empty();
        let admin = ADMIN_PORTS
            .iter()
            .filter(|(port, _)| ports.iter().any(|(first, last)| (first..=last).contains(&port)));
        let admin: Vec<_> = admin.map(|(port, name)| format!("{port} ({name})")).collect();
        let (rule, named) = match admin.is_empty() {
            _ if ports == [ALL_PORTS] => {
                return Some(remark(
                    rule,
                    is_sure,
                    &format!("opens {} port to {from}", if is_sure { "every" } else { "an admin" }),
                ));
            }
            false => (rule, admin),
            true if rule != NSG => return None,
            true => {
                let spelled = |(first, last): Ports| {
                    if first == last { first.to_string() } else { format!("{first}-{last}") }
                };
                (
                    ("nsg-other-port", Medium),
                    WEB_PORTS.iter().fold(ports, without).into_iter().map(spelled).collect(),
                )
            }
        };
        let noun = if matches!(&named[..], [one] if !one.contains('-')) { "port" } else { "ports" };
        (!named.is_empty())
            .then(|| remark(rule, is_sure, &format!("opens {noun} {} to {from}", named.join(", "))))
    };
    new.iter().filter_map(remark_on).collect()
}

fn without(ports: Vec<Ports>, &(first, last): &Ports) -> Vec<Ports> {
    let rest = |(from, to): Ports| {
        [
            (from < first).then(|| (from, to.min(first - 1))),
            (to > last).then(|| (from.max(last + 1), to)),
        ]
    };
    ports.into_iter().flat_map(rest).flatten().collect()
}

fn openings(resource: &Resource<'_>) -> Option<(Rule, Vec<Opening>)> {
    let listed = |value, path| items(at(value, path)).iter();
    let body = resource.body;
    Some(match resource.kind.as_str() {
        "network/networksecuritygroups" | "network/networksecuritygroups/securityrules" => {
            let rules = resource.itself_or_listed("network/networksecuritygroups", "securityrules");
            (NSG, admitted(rules.iter().filter_map(security_rule).collect()))
        }
        "network/firewallpolicies/rulecollectiongroups" | "network/azurefirewalls" => {
            let collections =
                listed(body, "ruleCollections").chain(listed(body, "natRuleCollections"));
            let rules = collections
                .flat_map(|it| listed(it, "rules"))
                .filter(|it| *at(it, "translatedPort") != Value::Null);
            let filter = |rule| {
                Filter::allowing(
                    words(rule, &["sourceAddresses"]),
                    words(rule, &["translatedPort"]),
                )
            };
            (("firewall-dnat", High), admitted(rules.map(filter).collect()))
        }
        "batch/batchaccounts/pools" => {
            let pools = listed(body, "networkConfiguration.endpointConfiguration.inboundNatPools");
            (("batch-nat", High), pools.flat_map(nat_pool).collect())
        }
        _ => return None,
    })
}

/// An inbound rule.
struct Filter {
    priority: String,
    access: String,
    protocol: String,
    sources: Vec<String>,
    ports: Vec<String>,
    /// It is for some destinations or source ports only, so a Deny does not close the port.
    is_partial: bool,
    direction: String,
}

impl Filter {
    fn allowing(sources: Vec<String>, ports: Vec<String>) -> Self {
        let [priority, access, protocol, direction] =
            ["", "allow", "*", "inbound"].map(str::to_owned);
        Self { priority, access, protocol, sources, ports, is_partial: false, direction }
    }

    fn known_ports(&self) -> impl Iterator<Item = Ports> {
        self.ports.iter().flat_map(|it| it.split(',')).filter_map(|range| {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let [first, last] =
                [first, last].map(|it| it.trim().parse::<u16>().ok().map(u32::from));
            if range == "*" { Some(ALL_PORTS) } else { first.zip(last) }
        })
    }
}

/// The texts of members that are each one value or a list.
fn words(rule: &Value, names: &[&str]) -> Vec<String> {
    let values = names
        .iter()
        .map(|name| at(rule, name))
        .flat_map(|it| it.as_list().unwrap_or(std::slice::from_ref(it)));
    values.map(|it| text(it).trim().to_lowercase()).filter(|it| !it.is_empty()).collect()
}

fn security_rule(rule: &Value) -> Option<Filter> {
    let is_all = |names: &[&str]| {
        words(rule, names)
            .iter()
            .any(|it| ["*", "any", "0.0.0.0/0", "virtualnetwork", "0-65535"].contains(&it.as_str()))
    };
    let filter = Filter {
        priority: word(rule, "priority"),
        access: word(rule, "access"),
        protocol: word(rule, "protocol"),
        sources: words(rule, &["sourceAddressPrefix", "sourceAddressPrefixes"]),
        ports: words(rule, &["destinationPortRange", "destinationPortRanges"]),
        is_partial: !is_all(&["destinationAddressPrefix", "destinationAddressPrefixes"])
            || !is_all(&["sourcePortRange", "sourcePortRanges"]),
        direction: word(rule, "direction"),
    };
    (filter.direction != "outbound" && !["icmp", "esp", "ah"].contains(&filter.protocol.as_str()))
        .then_some(filter)
}

/// With no rules, Batch lets everyone in.
fn nat_pool(pool: &Value) -> Vec<Opening> {
    let ports = words(pool, &["backendPort"]);
    let rule = |rule| Filter {
        priority: word(rule, "priority"),
        access: word(rule, "access"),
        ..Filter::allowing(words(rule, &["sourceAddressPrefix"]), ports.clone())
    };
    match items(at(pool, "networkSecurityGroupRules")) {
        [] => admitted(vec![Filter::allowing(vec!["*".to_owned()], ports.clone())]),
        rules => admitted(rules.iter().map(rule).collect()),
    }
}

/// What the Allow rules let in from the world, less what an earlier Deny takes.
fn admitted(filters: Vec<Filter>) -> Vec<Opening> {
    let denials: Vec<_> = filters
        .iter()
        .filter(|it| it.access == "deny" && it.direction == "inbound" && !it.is_partial)
        .collect();
    let mut openings = Vec::new();
    for filter in filters.iter().filter(|it| it.access != "deny") {
        for source in filter.sources.iter().filter(|it| has_gap(it) || is_world(it)) {
            let opening = |ports, doubt| Opening {
                source: source.clone(),
                ports,
                protocol: filter.protocol.clone(),
                is_partial: filter.is_partial,
                doubt,
            };
            let mut ports: Vec<_> = filter.known_ports().collect();
            let deciding = [&filter.access, &filter.protocol, &filter.direction, source];
            let mut doubt: String =
                deciding.into_iter().filter(|it| has_gap(it)).cloned().collect();
            if let Some(unknown) = filter.ports.iter().find(|it| has_gap(it)) {
                openings.push(opening(vec![ALL_PORTS], format!("{doubt}{unknown}")));
            }
            let shadows = |it: &&&Filter| {
                (it.protocol == "*" || it.protocol == filter.protocol)
                    && it.sources.iter().any(|it| covers(it, source))
            };
            for denial in denials.iter().filter(shadows) {
                match (denial.priority.parse::<u32>(), filter.priority.parse::<u32>()) {
                    (Ok(theirs), Ok(own)) if theirs < own => {
                        ports = denial.known_ports().fold(ports, |ports, it| without(ports, &it))
                    }
                    (Ok(_), Ok(_)) => {}
                    _ => doubt.extend([denial.priority.as_str(), &filter.priority]),
                }
            }
            openings.push(opening(ports, doubt));
        }
    }
    openings
}
