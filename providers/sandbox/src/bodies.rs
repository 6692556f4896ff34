//! From what a caller sent to what a read returns.

use cairn_catalog::Resource as Entry;
use serde_json::{Value, json};

use crate::id::{GROUP, Id};
use crate::invent::{self, Inventor};
use crate::json::{members, set, text, underlay};
use crate::store::{Resource, Store};
use crate::{TENANT, kinds, regions, services, shapes};

/// When whatever exists without having been written was made.
const LONG_AGO: &str = "2020-01-01T00:00:00.0000000Z";
pub(crate) const IDENTITY: &str = "microsoft.managedidentity/userassignedidentities";

/// A resource about to be stored.
pub(crate) struct Draft<'a> {
    pub(crate) id: &'a Id,
    pub(crate) sent: Value,
    pub(crate) old: Option<&'a Resource>,
    pub(crate) entry: Option<&'static Entry>,
    /// What its made-up values come from. It lasts as long as the resource.
    pub(crate) seed: String,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(store: &Store, id: &'a Id, sent: Value, old: Option<&'a Resource>) -> Self {
        let seed = old.map_or_else(|| store.fresh_seed(&id.key), |old| old.seed.clone());
        Self { entry: kinds::entry(id, &sent), id, sent, old, seed }
    }

    /// The resource that the application `author` writes, or with none, one that was always there.
    pub(crate) fn build(self, store: &Store, author: Option<&str>) -> Resource {
        let time = author.map_or_else(|| LONG_AGO.to_owned(), |_| invent::now());
        let mut body = self.sent.clone();
        if let Some(entry) = self.entry {
            shapes::withhold(&entry.body, &mut body);
        }
        self.name(&mut body);
        self.stamp(&mut body, author, &time);
        let complete = services::complete(store, &self, &mut body);
        if let Some(entry) = self.entry.filter(|_| !complete) {
            let time = self
                .old
                .and_then(|old| old.body["systemData"]["createdAt"].as_str())
                .unwrap_or(&time);
            let inventor =
                Inventor { seed: &self.seed, name: self.id.name(), time, fill_lists: false };
            shapes::fill(&entry.body, &mut body, &inventor);
        }
        self.fill_identity(store, &mut body);
        Resource {
            claim: kinds::claim(self.id, &self.sent),
            body,
            sent: self.sent,
            seed: self.seed,
        }
    }

    fn name(&self, body: &mut Value) {
        let groups = if self.id.kind == IDENTITY { "/resourcegroups/" } else { "/resourceGroups/" };
        let spelled = self.id.text.replacen("/resourcegroups/", groups, 1).replacen(
            "/resourceGroups/",
            groups,
            1,
        );
        let id = self.old.and_then(|old| old.body["id"].as_str()).unwrap_or(&spelled);
        let type_name =
            cairn_catalog::arm_type(&self.id.kind).map_or(&self.id.type_name, |known| &known.name);
        set(body, "id", id);
        set(body, "name", id.rsplit('/').next());
        set(body, "type", type_name.as_str());
        let location =
            self.sent["location"].as_str().or_else(|| self.old?.body["location"].as_str());
        if let Some(location) = location {
            set(body, "location", regions::respell(self.id, location));
        }
    }

    /// Adds the provisioning state, the entity tag and the authorship, where the type has them.
    fn stamp(&self, body: &mut Value, author: Option<&str>, time: &str) {
        let described = self.entry.and_then(|entry| shapes::object_of(&entry.body, body));
        let properties = described.and_then(|object| object.members.get("properties"));
        let inner =
            properties.and_then(|member| shapes::object_of(&member.shape, &body["properties"]));
        if self.entry.is_none()
            || inner.is_some_and(|object| object.members.contains_key("provisioningState"))
        {
            set(body, "properties.provisioningState", "Succeeded");
        } else if properties.is_some() {
            underlay(body, json!({"properties": {}}));
        }
        for name in ["etag", "eTag"] {
            if described.is_some_and(|object| object.members.contains_key(name)) {
                set(body, name, format!("\"{}\"", invent::guid(&format!("{}{time}", self.seed))));
            }
        }
        if let Some(author) = author.filter(|_| self.id.kind != GROUP) {
            let created =
                json!({"createdBy": author, "createdByType": "Application", "createdAt": time});
            let kept = self.old.and_then(|old| old.body.get("systemData"));
            set(body, "systemData", kept.cloned().unwrap_or(created));
            set(body, "systemData.lastModifiedBy", author);
            set(body, "systemData.lastModifiedByType", "Application");
            set(body, "systemData.lastModifiedAt", time);
        }
    }

    fn fill_identity(&self, store: &Store, body: &mut Value) {
        let Some(Value::Object(identity)) = body.get_mut("identity") else { return };
        if text(&self.sent, "identity.type").to_lowercase().contains("systemassigned") {
            identity.insert(
                "principalId".into(),
                invent::guid(&format!("{}principal", self.seed)).into(),
            );
            identity.insert("tenantId".into(), TENANT.into());
        } else {
            identity.retain(|name, _| name != "principalId" && name != "tenantId");
        }
        let assigned = members(&self.sent, "identity.userAssignedIdentities").map(|(id, _)| {
            let key = Id::parse(id).key;
            (id, principal(&store.get(&key).map_or(key, |identity| identity.seed.clone())))
        });
        let assigned: Value = assigned.collect();
        if assigned != json!({}) {
            identity.insert("userAssignedIdentities".into(), assigned);
        }
    }
}

/// The IDs of the user-assigned identity that has this seed.
pub(crate) fn principal(seed: &str) -> Value {
    json!({
        "principalId": invent::guid(&format!("{seed}principal")),
        "clientId": invent::guid(&format!("{seed}client")),
    })
}
