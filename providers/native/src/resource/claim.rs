//! What a resource holds, besides its ID, that no other can hold at the same time.

use cairn_catalog::facts::{Among, Exclusive};
use cairn_engine::id;
use cairn_engine::path::PropertyPath;
use cairn_engine::value::{Map, Value};

use super::Generic;
use crate::address;

impl Generic {
    /// Its name if that is global, or else the values that no sibling can share.
    pub(super) fn claim(&self, id: Option<&str>, inputs: &Map) -> Option<String> {
        if self.facts.global_name {
            // The name may be known though the group is not.
            let name = inputs.get(self.entry.path.pieces().last()?.input()?)?.as_str()?;
            return Some(id::fold(&format!("{}/{name}", self.entry.arm_type)));
        }
        if let Some(Exclusive { among, inputs: paths }) = self.facts.exclusive {
            let values =
                paths.iter().filter_map(|path| path.parse::<PropertyPath>().ok()?.find(inputs));
            let scope = if among == Among::All {
                &self.entry.arm_type
            } else {
                address::collection_of(id?)
            };
            return claim_of(scope, values.collect());
        }
        let holder = inputs.get("properties").and_then(Value::as_object).unwrap_or(inputs);
        let values = self.facts.unique_among_siblings.iter().filter_map(|name| holder.get(name));
        claim_of(address::collection_of(id?), values.collect())
    }
}

fn claim_of(scope: &str, values: Vec<&Value>) -> Option<String> {
    if values.is_empty() || values.iter().any(|it| it.has_unknown() || it.has_secret()) {
        return None;
    }
    let texts: Vec<_> = values.into_iter().map(claim_text).collect();
    Some(id::fold(&format!("{scope} {}", texts.join(" "))))
}

/// Text that is the same for values that mean the same. An ID that ends in a GUID, such as a
/// role's, names one thing at whatever scope it is spelled.
fn claim_text(value: &Value) -> String {
    match value {
        Value::String(text) if uuid::Uuid::try_parse(id::name(text)).is_ok() => {
            id::name(text).to_owned()
        }
        Value::String(text) => text.clone(),
        Value::List(items) => items.iter().map(claim_text).collect::<Vec<_>>().join(" "),
        other => other.to_masked_json().to_string(),
    }
}
