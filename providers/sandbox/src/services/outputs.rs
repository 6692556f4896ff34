//! Outputs and defaults of common types, where a made-up value would not look like Azure's.

use serde_json::{Value, json};

use super::clusters::CLUSTER;
use crate::bodies::{Draft, IDENTITY, principal};
use crate::json::{at, remove, set, text, underlay};
use crate::{TENANT, invent, regions};

pub(super) fn complete(draft: &Draft, body: &mut Value) {
    let (name, seed) = (draft.id.name().to_lowercase(), &draft.seed);
    let region = regions::compact(text(body, "location"));
    let cluster = |prefix: &str| {
        format!("{}-{}.hcp.{region}.azmk8s.io", text(body, prefix), invent::label(seed))
    };
    let has = |path: &str| at(body, path).is_object();
    let properties = match draft.id.kind.as_str() {
        IDENTITY => {
            let mut properties = principal(seed);
            set(&mut properties, "tenantId", TENANT);
            properties
        }
        "microsoft.app/jobs" | "microsoft.app/containerapps" => {
            remove(body, "properties.configuration.secrets.*.value");
            return;
        }
        "microsoft.cdn/profiles/endpoints" => json!({"hostName": format!("{name}.azureedge.net")}),
        "microsoft.containerinstance/containergroups" if has("properties.ipAddress") => {
            json!({"ipAddress": {"ip": invent::address(seed)}})
        }
        "microsoft.containerregistry/registries" => {
            json!({"loginServer": format!("{name}.azurecr.io")})
        }
        "microsoft.containerservice/fleets" if has("properties.hubProfile") => {
            json!({"hubProfile": {
                "fqdn": cluster("properties.hubProfile.dnsPrefix"),
                "kubernetesVersion": "1.33.5",
            }})
        }
        CLUSTER => {
            let kubelet = principal(&format!("{seed}kubelet"));
            json!({
                "fqdn": cluster("properties.dnsPrefix"),
                "nodeResourceGroup": format!("MC_{}_{name}_{region}", draft.id.group().as_ref().map_or("", |group| group.name())),
                "identityProfile": {"kubeletidentity": {"clientId": kubelet["clientId"], "objectId": kubelet["principalId"]}},
            })
        }
        "microsoft.insights/components" => {
            let key = invent::guid(seed);
            json!({"InstrumentationKey": key, "ConnectionString": format!("InstrumentationKey={key}")})
        }
        "microsoft.network/privateendpoints" => {
            let interfaces = draft.id.group().map(|group| group.text).unwrap_or_default()
                + "/providers/Microsoft.Network/networkInterfaces";
            let interface = format!("{interfaces}/{name}.nic.{}", invent::guid(seed));
            json!({"networkInterfaces": [{"id": interface}]})
        }
        "microsoft.network/publicipaddresses" => {
            match text(body, "properties.dnsSettings.domainNameLabel") {
                "" => json!({"ipAddress": invent::address(seed)}),
                label => json!({
                    "ipAddress": invent::address(seed),
                    "dnsSettings": {"fqdn": format!("{label}.{region}.cloudapp.azure.com")},
                }),
            }
        }
        "microsoft.sql/servers" => {
            json!({"fullyQualifiedDomainName": format!("{name}.database.windows.net")})
        }
        _ => return,
    };
    underlay(body, json!({"properties": properties}));
}
