//! Outputs and defaults of common types, where a made-up value would not look like Azure's.

use serde_json::{Value, json};

use super::clusters::CLUSTER;
use crate::draft::Draft;
use crate::id::Id;
use crate::json::{at, remove, set, text, underlay};
use crate::kinds::IDENTITY;
use crate::{TENANT, invent, regions};

pub(super) fn complete(draft: &Draft, body: &mut Value) {
    let (name, seed) = (draft.id.name().to_lowercase(), &draft.seed);
    let region = regions::compact(text(body, "location"));
    let has = |path: &str| at(body, path).is_object();
    let properties = match draft.id.kind.as_str() {
        IDENTITY => {
            let mut properties = invent::principal(seed);
            set(&mut properties, "tenantId", TENANT);
            properties
        }
        "microsoft.app/jobs" | "microsoft.app/containerapps" => {
            remove(body, "properties.configuration.secrets.*.value");
            return;
        }
        "microsoft.authorization/roleassignments" => {
            let scope =
                draft.id.text.rmatch_indices('/').nth(3).map(|(at, _)| &draft.id.text[..at.max(1)]);
            json!({"scope": scope})
        }
        "microsoft.cache/redis" => json!({
            "hostName": format!("{name}.redis.cache.windows.net"),
            "port": 6379,
            "sslPort": 6380,
            "redisConfiguration": {"maxclients": "1000"},
        }),
        "microsoft.cdn/profiles/endpoints" => json!({"hostName": format!("{name}.azureedge.net")}),
        "microsoft.containerinstance/containergroups" if has("properties.ipAddress") => {
            json!({"ipAddress": {"ip": invent::address(seed)}})
        }
        "microsoft.containerregistry/registries" => {
            json!({"loginServer": format!("{name}.azurecr.io")})
        }
        "microsoft.containerservice/fleets" if has("properties.hubProfile") => {
            let fqdn = api_server(text(body, "properties.hubProfile.dnsPrefix"), seed, &region);
            json!({"hubProfile": {"fqdn": fqdn, "kubernetesVersion": "1.33.5"}})
        }
        CLUSTER => cluster(draft, body, &region),
        "microsoft.dbformysql/flexibleservers" if text(body, "identity.type") == "None" => {
            remove(body, "identity");
            return;
        }
        "microsoft.documentdb/databaseaccounts"
            if text(body, "properties.backupPolicy.type").is_empty() =>
        {
            let times =
                json!({"backupIntervalInMinutes": 240, "backupRetentionIntervalInHours": 8});
            json!({"backupPolicy": {"type": "Periodic", "periodicModeProperties": times}})
        }
        "microsoft.eventhub/namespaces/networkrulesets" => {
            json!({"defaultAction": "Allow", "publicNetworkAccess": "Enabled"})
        }
        "microsoft.eventhub/namespaces" => json!({"maximumThroughputUnits": 0}),
        "microsoft.insights/components" => {
            let key = invent::guid(seed);
            json!({
                "InstrumentationKey": key,
                "ConnectionString": format!("InstrumentationKey={key}"),
            })
        }
        "microsoft.network/dnszones/soa" => {
            let mut record =
                start_of_authority("azuredns-hostmaster.microsoft.com", "ns1-01.azure-dns.com.");
            set(&mut record, "minimumTTL", 300);
            json!({"fqdn": apex(draft.id), "TTL": 3600, "SOARecord": record})
        }
        "microsoft.network/privatednszones/soa" => {
            let mut record =
                start_of_authority("azureprivatedns-host.microsoft.com", "azureprivatedns.net");
            set(&mut record, "minimumTtl", 10);
            json!({"fqdn": apex(draft.id), "ttl": 3600, "soaRecord": record})
        }
        "microsoft.network/privateendpoints" => private_endpoint(draft),
        "microsoft.network/publicipaddresses" => public_address(body, seed, &region),
        "microsoft.sql/servers" => {
            json!({"fullyQualifiedDomainName": format!("{name}.database.windows.net")})
        }
        "microsoft.web/sites/sourcecontrols" | "microsoft.web/sites/slots/sourcecontrols" => {
            json!({"deploymentRollbackEnabled": false, "isManualIntegration": false, "isMercurial": false})
        }
        _ => return,
    };
    underlay(body, json!({"properties": properties}));
}

fn apex(record: &Id) -> Option<String> {
    record.parent().map(|zone| format!("{}.", zone.name()))
}

fn start_of_authority(email: &str, host: &str) -> Value {
    json!({
        "email": email,
        "expireTime": 2_419_200,
        "host": host,
        "refreshTime": 3600,
        "retryTime": 300,
        "serialNumber": 1,
    })
}

fn api_server(prefix: &str, seed: &str, region: &str) -> String {
    format!("{prefix}-{}.hcp.{region}.azmk8s.io", invent::label(seed))
}

fn cluster(draft: &Draft, body: &Value, region: &str) -> Value {
    let (name, group) = (draft.id.name().to_lowercase(), draft.id.group());
    let group = group.as_ref().map_or("", Id::name);
    let kubelet = invent::principal(&format!("{}kubelet", draft.seed));
    let kubelet = json!({"clientId": kubelet["clientId"], "objectId": kubelet["principalId"]});
    json!({
        "fqdn": api_server(text(body, "properties.dnsPrefix"), &draft.seed, region),
        "nodeResourceGroup": format!("MC_{group}_{name}_{region}"),
        "identityProfile": {"kubeletidentity": kubelet},
    })
}

fn private_endpoint(draft: &Draft) -> Value {
    let group = draft.id.group().map(|group| group.text).unwrap_or_default();
    let name = format!("{}.nic.{}", draft.id.name().to_lowercase(), invent::guid(&draft.seed));
    let interface = format!("{group}/providers/Microsoft.Network/networkInterfaces/{name}");
    json!({"networkInterfaces": [{"id": interface}]})
}

fn public_address(body: &Value, seed: &str, region: &str) -> Value {
    let mut properties = json!({"ipAddress": invent::address(seed)});
    let label = text(body, "properties.dnsSettings.domainNameLabel");
    if !label.is_empty() {
        set(&mut properties, "dnsSettings.fqdn", format!("{label}.{region}.cloudapp.azure.com"));
    }
    properties
}
