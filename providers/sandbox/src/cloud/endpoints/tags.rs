//! `{scope}/providers/Microsoft.Resources/tags/default`: another way to a resource's own tags.

use axum::http::Method;
use serde_json::{Map, Value, json};

use crate::cloud::Cloud;
use crate::cloud::resources::not_found;
use crate::http::{Answer, Call, Reply};
use crate::id::SUBSCRIPTION;
use crate::json::{members, set, text};
use crate::store::Resource;

pub(super) const TAGS: &str = "microsoft.resources/tags";

impl Cloud {
    pub(super) fn tags(&mut self, call: &Call) -> Answer {
        let scope = call
            .id
            .parent()
            .filter(|_| call.id.key.ends_with("/default"))
            .ok_or_else(|| not_found(&call.id))?;
        if scope.kind == SUBSCRIPTION && self.store.get(&scope.key).is_none() {
            self.store.insert(&scope.key, Resource::default());
        }
        let mut tags: Map<_, _> =
            self.find(&scope)?.body["tags"].as_object().cloned().unwrap_or_default();
        if call.method != Method::GET {
            change(&mut tags, call)?;
            self.amend(&scope, |resource| set(resource, "tags", tags.clone()))?;
        }
        let body = json!({
            "id": call.id.text,
            "name": "default",
            "type": "Microsoft.Resources/tags",
            "properties": {"tags": tags},
        });
        Ok(Reply::json(200, &body))
    }
}

fn change(tags: &mut Map<String, Value>, call: &Call) -> Answer<()> {
    let request = call.object()?;
    let operation =
        if call.method == Method::PATCH { text(&request, "operation") } else { "Replace" };
    match operation {
        "Replace" => tags.clear(),
        "Merge" | "Delete" => {}
        _ => {
            let message = "The operation must be Merge, Replace or Delete.";
            return Err(Reply::error(400, "InvalidTagOperation", message));
        }
    }
    for (name, value) in members(&request, "properties.tags") {
        // A delete that gives a value spares a tag that has another.
        let spared = |held: &_| operation == "Delete" && value != "" && held != value;
        tags.retain(|other, held| !other.eq_ignore_ascii_case(name) || spared(&*held));
        if operation != "Delete" {
            tags.insert(name.clone(), value.clone());
        }
    }
    Ok(())
}
