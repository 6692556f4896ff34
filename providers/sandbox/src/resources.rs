//! Reading, writing and deleting one resource.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::http::{Answer, Call, Reply};
use crate::id::{GROUP, Id, SUBSCRIPTION};
use crate::json::{at, merge, set, text};
use crate::operations::Form;
use crate::store::Resource;
use crate::{CLIENT, groups, invent};

impl Cloud {
    pub(crate) fn read(&mut self, id: &Id) -> Answer {
        self.require_parents(id)?;
        let stored = self.store.get(&id.key);
        let (resource, state) = match self.operations.observe(&id.key) {
            Some(operation) if operation.leaving.is_some() => {
                (operation.leaving.clone(), Some("Deleting"))
            }
            Some(_) => (stored, Some("Updating")),
            None => (stored, None),
        };
        let resource =
            resource.or_else(|| self.assumed_group(id, id)).ok_or_else(|| not_found(id))?;
        let mut body = resource.body.clone();
        if let Some(state) = state {
            set(&mut body, "properties.provisioningState", state);
        }
        Ok(Reply::json(200, &body))
    }

    pub(crate) fn put(&mut self, call: &Call) -> Answer {
        self.write(call, call.object()?)
    }

    pub(crate) fn patch(&mut self, call: &Call) -> Answer {
        self.require_parents(&call.id)?;
        let mut sent =
            self.store.get(&call.id.key).ok_or_else(|| not_found(&call.id))?.sent.clone();
        let patch = call.object()?;
        if patch.get("tags").is_some() {
            set(&mut sent, "tags", Value::Null);
        }
        merge(&mut sent, patch);
        self.write(call, sent)
    }

    fn write(&mut self, call: &Call, sent: Value) -> Answer {
        let id = &call.id;
        self.require_parents(id)?;
        self.require_idle(id)?;
        let old = self.store.get(&id.key);
        let resource = build(id, sent, old.as_deref());
        if let Some(old) = &old
            && text(&old.body, "location") != text(&resource.body, "location")
        {
            return Err(Reply::error(
                409,
                "InvalidResourceLocation",
                "The resource exists in another location.",
            ));
        }
        let reply = Reply::json(if old.is_some() { 200 } else { 201 }, &resource.body);
        self.assume_parents(id);
        self.store.insert(&id.key, resource);
        let form = if id.kind == GROUP { Form::Immediate } else { Form::Status };
        Ok(self.operations.start(call, form, None, reply))
    }

    pub(crate) fn delete(&mut self, call: &Call) -> Answer {
        let id = &call.id;
        self.require_parents(id)?;
        self.require_idle(id)?;
        let Some(old) = self.store.get(&id.key) else {
            return if id.kind == GROUP { Err(not_found(id)) } else { Ok(Reply::empty(204)) };
        };
        self.store.remove(&id.key);
        Ok(self.operations.start(call, Form::Location, Some(old), Reply::empty(202)))
    }

    fn require_idle(&self, id: &Id) -> Answer<()> {
        match self.operations.blocking(&id.key) {
            Some(_) => Err(Reply::error(
                409,
                "AnotherOperationInProgress",
                "Another operation is in progress.",
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn require_parents(&mut self, id: &Id) -> Answer<()> {
        let missing = id
            .ancestors()
            .filter(|above| must_exist(above) && self.store.get(&above.key).is_none());
        for parent in missing.collect::<Vec<_>>().iter().rev() {
            if parent.kind != GROUP {
                let message = format!("The parent resource '{}' could not be found.", parent.text);
                return Err(Reply::error(404, "ParentResourceNotFound", message));
            }
            self.assumed_group(parent, id).ok_or_else(|| not_found(parent))?;
        }
        Ok(())
    }

    fn assumed_group(&mut self, group: &Id, subject: &Id) -> Option<Arc<Resource>> {
        (group.kind == GROUP && self.assumptions.grants(group, subject))
            .then(|| Arc::new(assumed(group)))
    }

    /// Stores whatever is missing above `id`.
    pub(crate) fn assume_parents(&mut self, id: &Id) {
        for parent in id.ancestors().filter(must_exist) {
            if self.store.get(&parent.key).is_none() {
                self.store.insert(&parent.key, assumed(&parent));
            }
        }
    }

    /// Stores a body as it is, as if someone else had written it.
    pub(crate) fn plant(&mut self, id: &Id, sent: Value) {
        let mut body = json!({"id": id.text, "name": id.name(), "type": id.type_name});
        merge(&mut body, sent.clone());
        self.assume_parents(id);
        self.store.insert(&id.key, Resource { body, sent });
    }
}

fn must_exist(id: &Id) -> bool {
    id.kind != SUBSCRIPTION && !id.kind.ends_with("/locations") && !id.key.ends_with("/default")
}

fn assumed(id: &Id) -> Resource {
    build(id, json!({"location": groups::LOCATION}), None)
}

fn build(id: &Id, sent: Value, old: Option<&Resource>) -> Resource {
    let mut body = sent.clone();
    set(&mut body, "id", id.text.as_str());
    set(&mut body, "name", id.name());
    set(&mut body, "type", id.type_name.as_str());
    set(&mut body, "properties.provisioningState", "Succeeded");
    if let Some(location) = sent["location"].as_str() {
        set(&mut body, "location", location.to_lowercase().replace(' ', ""));
    }
    set(&mut body, "etag", invent::guid(&sent.to_string()));
    let created =
        json!({"createdBy": CLIENT, "createdByType": "Application", "createdAt": invent::now()});
    set(&mut body, "systemData", old.map_or(created, |old| at(&old.body, "systemData").clone()));
    Resource { body, sent }
}

fn not_found(id: &Id) -> Reply {
    if id.kind == GROUP {
        return Reply::error(
            404,
            "ResourceGroupNotFound",
            format!("Resource group '{}' could not be found.", id.name()),
        );
    }
    Reply::error(404, "ResourceNotFound", format!("The resource '{}' was not found.", id.text))
}
