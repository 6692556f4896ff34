//! The parts of a network resource, such as a load balancer's probes, which have IDs of their own
//! and may have an address in a subnet.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde_json::{Value, json};

use crate::draft::Draft;
use crate::id::Id;
use crate::invent;
use crate::json::{at, items, set, text, underlay};
use crate::store::Store;

const NAMESPACE: &str = "microsoft.network/";
/// The types and lists whose items get a private address.
const ADDRESSED: [(&str, &str); 5] = [
    ("applicationgateways", "frontendIPConfigurations"),
    ("azurefirewalls", "ipConfigurations"),
    ("loadbalancers", "frontendIPConfigurations"),
    ("networkinterfaces", "ipConfigurations"),
    ("privatelinkservices", "ipConfigurations"),
];
/// The range of a subnet that is not in the sandbox.
const USUAL_RANGE: Ipv4Net = Ipv4Net::new_assert(Ipv4Addr::new(10, 0, 0, 0), 24);
/// Azure keeps this many addresses at the start of a subnet, and the last one.
const RESERVED: u32 = 4;

pub(super) fn complete(store: &Store, draft: &Draft, body: &mut Value) {
    let Some(kind) = draft.id.kind.strip_prefix(NAMESPACE) else { return };
    let owner = text(body, "id").to_owned();
    let Some(Value::Object(properties)) = body.get_mut("properties") else { return };
    for (list, parts) in properties {
        for part in parts.as_array_mut().into_iter().flatten() {
            // An item with no `properties` is a plain value, or a reference to something else.
            let Some(name) = part["name"].as_str().filter(|_| part["properties"].is_object())
            else {
                continue;
            };
            let path = format!("{}/{name}", collection(kind, list));
            underlay(part, json!({"id": format!("{owner}/{path}")}));
            if ADDRESSED.contains(&(kind, list)) {
                assign_address(store, &format!("{}/{path}", draft.seed), part);
            }
        }
    }
}

/// What a list is called in the IDs of its items.
fn collection<'a>(kind: &str, list: &'a str) -> &'a str {
    match (kind, list) {
        ("azurefirewalls", "ipConfigurations") => "azureFirewallIpConfigurations",
        _ => list,
    }
}

fn assign_address(store: &Store, seed: &str, part: &mut Value) {
    let subnet = text(part, "properties.subnet.id");
    if subnet.is_empty() || text(part, "properties.privateIPAddressVersion") == "IPv6" {
        return;
    }
    if text(part, "properties.privateIPAddress").is_empty() {
        let address = address_in(range_of(store, subnet).unwrap_or(USUAL_RANGE), seed);
        set(part, "properties.privateIPAddress", address.to_string());
    }
    underlay(part, json!({"properties": {"privateIPAllocationMethod": "Dynamic"}}));
}

fn range_of(store: &Store, subnet: &str) -> Option<Ipv4Net> {
    let subnet = store.get(&Id::parse(subnet).key)?;
    let several = items(&subnet.body, "properties.addressPrefixes");
    let mut ranges = several.iter().chain([at(&subnet.body, "properties.addressPrefix")]);
    ranges.find_map(|range| range.as_str()?.parse().ok())
}

fn address_in(range: Ipv4Net, seed: &str) -> Ipv4Addr {
    let free = range.hostmask().to_bits().saturating_sub(RESERVED).max(1);
    let offset = RESERVED + invent::number(seed) as u32 % free;
    Ipv4Addr::from_bits(range.network().to_bits().saturating_add(offset))
}
