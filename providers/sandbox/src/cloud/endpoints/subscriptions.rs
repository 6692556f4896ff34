//! Subscriptions and their resource providers.

use std::collections::BTreeMap;

use axum::http::Method;
use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::http::{Call, Reply};
use crate::{SUBSCRIPTION, TENANT};

/// What a provider lists for a type that is stored here and unknown to the catalog.
const UNKNOWN_VERSION: &str = "2024-01-01";

impl Cloud {
    pub(super) fn describe_subscription(&mut self, call: &Call) -> Option<Reply> {
        let parts: Vec<&str> = call.id.key.split('/').skip(1).take(6).collect();
        let body = match (&call.method, parts.as_slice()) {
            (&Method::GET, ["subscriptions"]) => json!({"value": [subscription(SUBSCRIPTION)]}),
            (&Method::GET, ["subscriptions", id]) => subscription(id),
            (&Method::GET, ["subscriptions", _, "providers"] | ["providers"]) => {
                let mut namespaces: Vec<&str> =
                    self.store.kinds().filter_map(|kind| kind.split('/').next()).collect();
                namespaces.retain(|namespace| namespace.contains('.'));
                namespaces.dedup();
                json!({
                    "value": namespaces.iter().map(|namespace| self.provider(namespace)).collect::<Value>(),
                })
            }
            (&Method::GET, ["subscriptions", _, "providers", _] | ["providers", _]) => {
                self.provider(call.id.namespace())
            }
            (&Method::POST, ["subscriptions", _, "providers", namespace, "register"]) => {
                self.faults.registered.insert((*namespace).to_owned(), true);
                self.provider(call.id.namespace())
            }
            _ => return None,
        };
        Some(Reply::json(200, &body))
    }

    fn provider(&self, namespace: &str) -> Value {
        let key = namespace.to_lowercase();
        let stored = self.store.kinds().filter(|kind| kind.split('/').next() == Some(&key));
        let mut types: BTreeMap<String, _> =
            stored.map(|kind| (kind.to_owned(), (kind, UNKNOWN_VERSION))).collect();
        let mut unvisited = cairn_catalog::child_types(namespace);
        while let Some(known) = unvisited.pop() {
            types.insert(known.name.to_lowercase(), (&known.name, &known.version));
            unvisited.extend(cairn_catalog::child_types(&known.name));
        }
        let types = types.values().filter_map(|(name, version)| {
            Some(json!({"resourceType": name.split_once('/')?.1, "apiVersions": [version]}))
        });
        let registered = self.faults.registered.get(&key).copied().unwrap_or(true);
        json!({
            "namespace": namespace,
            "registrationState": if registered { "Registered" } else { "NotRegistered" },
            "resourceTypes": types.collect::<Value>(),
        })
    }
}

fn subscription(id: &str) -> Value {
    json!({
        "id": format!("/subscriptions/{id}"),
        "subscriptionId": id,
        "tenantId": TENANT,
        "displayName": "Sandbox",
        "state": "Enabled",
    })
}
