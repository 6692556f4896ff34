//! From what a caller sent to what a read returns.

use serde_json::{Value, json};

use crate::draft::Draft;
use crate::id::{GROUP, Id};
use crate::invent::{self, Inventor};
use crate::json::{members, set, text, underlay};
use crate::kinds::IDENTITY;
use crate::store::{Resource, Store};
use crate::{TENANT, kinds, regions, services, shapes};

/// When whatever exists without having been written was made.
const LONG_AGO: &str = "2020-01-01T00:00:00.0000000Z";

/// The resource that the application `author` writes, or with none, one that was always there.
pub(crate) fn build(draft: Draft, store: &Store, author: Option<&str>) -> Resource {
    let time = author.map_or_else(|| LONG_AGO.to_owned(), |_| invent::now());
    let mut body = draft.sent.clone();
    if let Some(entry) = draft.entry {
        shapes::withhold(&entry.body, &mut body);
    }
    name(&draft, &mut body);
    stamp(&draft, &mut body, author, &time);
    let complete = services::complete(store, &draft, &mut body);
    if let Some(entry) = draft.entry.filter(|_| !complete) {
        let time =
            draft.old.and_then(|old| old.body["systemData"]["createdAt"].as_str()).unwrap_or(&time);
        let inventor =
            Inventor { seed: &draft.seed, name: draft.id.name(), time, fill_lists: false };
        shapes::fill(&entry.body, &mut body, &inventor);
    }
    fill_identity(&draft, store, &mut body);
    Resource {
        claim: kinds::claim(draft.id, &draft.sent),
        body,
        sent: draft.sent,
        seed: draft.seed,
    }
}

fn name(draft: &Draft, body: &mut Value) {
    let groups = if draft.id.kind == IDENTITY { "/resourcegroups/" } else { "/resourceGroups/" };
    let spelled = draft.id.text.replacen("/resourcegroups/", groups, 1).replacen(
        "/resourceGroups/",
        groups,
        1,
    );
    let id = draft.old.and_then(|old| old.body["id"].as_str()).unwrap_or(&spelled);
    let type_name =
        cairn_catalog::arm_type(&draft.id.kind).map_or(&draft.id.type_name, |known| &known.name);
    set(body, "id", id);
    set(body, "name", id.rsplit('/').next());
    set(body, "type", type_name.as_str());
    let location = draft.sent["location"].as_str().or_else(|| draft.old?.body["location"].as_str());
    if let Some(location) = location {
        set(body, "location", regions::respell(draft.id, location));
    }
}

/// Adds the provisioning state, the entity tag and the authorship, where the type has them.
fn stamp(draft: &Draft, body: &mut Value, author: Option<&str>, time: &str) {
    let described = draft.entry.and_then(|entry| shapes::object_of(&entry.body, body));
    let properties = described.and_then(|object| object.members.get("properties"));
    let inner = properties.and_then(|member| shapes::object_of(&member.shape, &body["properties"]));
    if draft.entry.is_none()
        || inner.is_some_and(|object| object.members.contains_key("provisioningState"))
    {
        set(body, "properties.provisioningState", "Succeeded");
    } else if properties.is_some() {
        underlay(body, json!({"properties": {}}));
    }
    for name in ["etag", "eTag"] {
        if described.is_some_and(|object| object.members.contains_key(name)) {
            set(body, name, format!("\"{}\"", invent::guid(&format!("{}{time}", draft.seed))));
        }
    }
    if let Some(author) = author.filter(|_| draft.id.kind != GROUP) {
        let created =
            json!({"createdBy": author, "createdByType": "Application", "createdAt": time});
        let kept = draft.old.and_then(|old| old.body.get("systemData"));
        set(body, "systemData", kept.cloned().unwrap_or(created));
        set(body, "systemData.lastModifiedBy", author);
        set(body, "systemData.lastModifiedByType", "Application");
        set(body, "systemData.lastModifiedAt", time);
    }
}

fn fill_identity(draft: &Draft, store: &Store, body: &mut Value) {
    let Some(Value::Object(identity)) = body.get_mut("identity") else { return };
    if text(&draft.sent, "identity.type").to_lowercase().contains("systemassigned") {
        identity
            .insert("principalId".into(), invent::guid(&format!("{}principal", draft.seed)).into());
        identity.insert("tenantId".into(), TENANT.into());
    } else {
        identity.retain(|name, _| name != "principalId" && name != "tenantId");
    }
    let assigned = members(&draft.sent, "identity.userAssignedIdentities").map(|(id, _)| {
        let key = Id::parse(id).key;
        (id, invent::principal(&store.get(&key).map_or(key, |identity| identity.seed.clone())))
    });
    let assigned: Value = assigned.collect();
    if assigned != json!({}) {
        identity.insert("userAssignedIdentities".into(), assigned);
    }
}
