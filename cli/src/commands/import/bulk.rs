//! The file of `pulumi import --file`.

use std::collections::BTreeMap;

use cairn_engine::import::Wanted;
use cairn_engine::value::Value;
use serde::Deserialize;
use serde_json::Value as Json;

use super::ids::parse_typed_id;
use crate::error::{Error, Result};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    /// Names for URNs.
    #[serde(default)]
    name_table: BTreeMap<String, String>,
    resources: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(rename = "type")]
    token: String,
    name: Option<String>,
    logical_name: Option<String>,
    id: Option<String>,
    provider: Option<String>,
    properties: Option<Vec<String>>,
    #[serde(default)]
    inputs: serde_json::Map<String, Json>,
    #[serde(default)]
    component: bool,
}

/// The resources that the file lists. Components and providers are no resources of Azure.
pub(super) fn parse(text: &str) -> Result<Vec<Wanted>> {
    let File { name_table, resources } = serde_json::from_str(text).map_err(|error| {
        Error::new(error.to_string())
            .hint(r#"its form is {"resources": [{"type": "...", "name": "...", "id": "..."}]}"#)
    })?;
    let provider_key = |name: String| match name_table.get(&name) {
        Some(urn) => urn.splitn(4, "::").last().unwrap_or_default().to_owned(),
        None => name,
    };
    let mut wanted = Vec::new();
    for (position, entry) in resources.into_iter().enumerate() {
        if entry.component || entry.token.starts_with("pulumi:providers:") {
            continue;
        }
        let lacks = |field| Error::new(format!("`resources[{position}]` has no `{field}`"));
        let key = entry.name.or(entry.logical_name.clone()).filter(|name| !name.is_empty());
        let key = key.ok_or_else(|| lacks("name"))?;
        wanted.push(Wanted {
            id: parse_typed_id(&entry.token, &entry.id.ok_or_else(|| lacks("id"))?)?,
            private: Value::Null,
            token: entry.token,
            logical_name: entry.logical_name,
            key: Some(key),
            is_chosen: true,
            retain_on_delete: false,
            provider: entry.provider.map(provider_key),
            inputs: entry.inputs.into_iter().map(|(name, it)| (name, Value::from(it))).collect(),
            properties: entry.properties.filter(|names| !names.is_empty()),
        });
    }
    Ok(wanted)
}
