//! How a network is wired: security groups, public addresses, routes and peerings.

use cairn_engine::review::Severity::Medium;
use cairn_engine::value::{Value, has_gap};

use super::settings::PUBLIC_IP;
use super::{Posture, Resource};
use crate::body::{at, items, text, word};
use crate::path::{is_open, name_in};

const NETWORK: &str = "network/virtualnetworks";

pub(super) fn find(resource: &Resource<'_>, posture: &mut Posture) {
    let (kind, body) = (resource.kind.as_str(), resource.body);
    for subnet in resource.itself_or_listed(NETWORK, "subnets") {
        let name = if kind == NETWORK { word(subnet, "name") } else { String::new() };
        let from =
            if name.is_empty() { "the subnet".to_owned() } else { format!("the subnet `{name}`") };
        security_group(subnet, &name, &from, posture);
    }
    if kind == "network/networkinterfaces" {
        security_group(body, "", "the interface", posture);
        for address in
            items(at(body, "ipConfigurations")).iter().map(|it| at(it, "publicIPAddress"))
        {
            if *address != Value::Null {
                posture.expose(PUBLIC_IP, "", "gives the interface a public address").doubt =
                    address.is_opaque().then(|| text(address).into_owned());
            }
        }
    }
    if kind == "containerservice/managedclusters" {
        for pool in items(at(body, "agentPoolProfiles")) {
            let effect = "gives nodes public addresses: `enableNodePublicIP` is `true`";
            posture.expose_if(
                PUBLIC_IP,
                &word(pool, "name"),
                &word(pool, "enableNodePublicIP"),
                |it| it == "true",
                effect,
            );
        }
    }
    for route in resource.itself_or_listed("network/routetables", "routes") {
        let (prefix, hop) = (word(route, "addressPrefix"), word(route, "nextHopType"));
        if prefix == "0.0.0.0/0" {
            let (rule, effect) =
                (("route-bypass", Medium), "stops sending `0.0.0.0/0` through the firewall");
            posture
                .guard(rule, "", (!has_gap(&hop)).then_some(hop == "virtualappliance"), effect)
                .is_missed = true;
        }
    }
    for peering in resource.itself_or_listed(NETWORK, "virtualnetworkpeerings") {
        let remote = word(peering, "remoteVirtualNetwork.id");
        let [own, theirs] = [resource.id.as_str(), &remote]
            .map(|id| name_in(id, "subscriptions").map(str::to_lowercase));
        if own != theirs && !remote.is_empty() {
            let is_sure =
                [own, theirs].iter().all(|it| it.as_deref().is_some_and(|it| !is_open(it)));
            let peered = posture.expose(
                ("peering-foreign", Medium),
                &remote,
                "peers with a network in another subscription",
            );
            peered.doubt = (!is_sure).then(|| remote.clone());
        }
    }
}

fn security_group(holder: &Value, name: &str, from: &str, posture: &mut Posture) {
    let group = at(holder, "networkSecurityGroup");
    let holds = (!group.is_opaque()).then(|| !word(group, "id").is_empty());
    posture.guard(
        ("nsg-detached", Medium),
        name,
        holds,
        format!("takes the security group off {from}"),
    );
}
