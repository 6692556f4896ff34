//! A storage account's endpoints, keys and connection strings.

use serde_json::Value as Json;

use super::IDENTITY_TYPES;
use crate::json::{find, find_text};
use crate::table::codec::{self, Codec};
use crate::table::{Block, text};
use crate::types::common::identity_output;

const RANKS: [&str; 2] = ["primary", "secondary"];
const SERVICES: [&str; 6] = ["Blob", "Dfs", "File", "Queue", "Table", "Web"];
/// Each routing preference, as output names and as the wire spell it.
const ROUTES: [(&str, &str); 3] =
    [("", ""), ("Internet", "internetEndpoints."), ("Microsoft", "microsoftEndpoints.")];

pub(super) fn table() -> Block {
    const HOST: Codec = Codec { decode: |url| Some(host(url.as_str()?)?.into()), ..codec::SAME };
    let mut fields = vec![identity_output(IDENTITY_TYPES)];
    for rank in RANKS {
        // The replication type decides whether there is a secondary, and `routing` which routes.
        let is_secondary = rank == "secondary";
        let location = format!("{rank}Location");
        fields
            .push(text(&location).at(&format!("properties.{location}")).volatile_if(is_secondary));
        for secret in ["AccessKey", "ConnectionString", "BlobConnectionString"] {
            let volatile = is_secondary && secret.starts_with("Blob");
            fields.push(text(&format!("{rank}{secret}")).unsent().secret().volatile_if(volatile));
        }
        for service in SERVICES {
            for (route, member) in ROUTES {
                if route == "Internet" && matches!(service, "Queue" | "Table") {
                    continue;
                }
                let path = format!("properties.{rank}Endpoints.{member}{}", service.to_lowercase());
                let output = |form| {
                    text(&format!("{rank}{service}{route}{form}"))
                        .at(&path)
                        .volatile_if(is_secondary || !route.is_empty())
                };
                fields.extend([output("Endpoint"), output("Host").via(HOST)]);
            }
        }
    }
    Block::of(fields)
}

fn host(url: &str) -> Option<&str> {
    url.split_once("://")?.1.split('/').next()
}

/// What follows the service in the account's host names, which differs between clouds.
fn endpoint_suffix(body: &Json) -> Option<&str> {
    ["blob", "file"].into_iter().find_map(|service| {
        let host = host(find_text(body, &format!("properties.primaryEndpoints.{service}"))?)?;
        Some(host.split_once(&format!(".{service}."))?.1)
    })
}

pub(super) fn secrets(name: &str, body: &Json, listed: &Json) -> Vec<(String, String)> {
    let keys = find(listed, "keys").and_then(Json::as_array).into_iter().flatten();
    let suffix = endpoint_suffix(body).unwrap_or("core.windows.net");
    let mut secrets = Vec::new();
    for (rank, key) in RANKS.into_iter().zip(keys.filter_map(|key| find_text(key, "value"))) {
        let (protocol, account) =
            ("DefaultEndpointsProtocol=https", format!("AccountName={name};AccountKey={key}"));
        secrets.push((format!("{rank}AccessKey"), key.to_owned()));
        secrets.push((
            format!("{rank}ConnectionString"),
            format!("{protocol};{account};EndpointSuffix={suffix}"),
        ));
        if let Some(blob) = find_text(body, &format!("properties.{rank}Endpoints.blob")) {
            secrets.push((
                format!("{rank}BlobConnectionString"),
                format!("{protocol};BlobEndpoint={blob};{account}"),
            ));
        }
    }
    secrets
}
