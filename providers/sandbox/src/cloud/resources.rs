//! Reading, writing and deleting one resource.

use std::sync::Arc;

use axum::http::Method;
use cairn_catalog::facts;
use serde_json::{Value, json};

use super::Cloud;
use super::refusals::{check_preconditions, etag};
use crate::bodies;
use crate::draft::Draft;
use crate::http::{Answer, Call, Reply};
use crate::id::{GROUP, Id};
use crate::json::{at, merge, remove, set, underlay};
use crate::operations::{Form, Work};
use crate::store::Resource;
use crate::{groups, identity, kinds, services};

impl Cloud {
    /// The resource, whether it is stored, a singleton or an assumed group.
    pub(crate) fn find(&mut self, id: &Id) -> Answer<Arc<Resource>> {
        if let Some(resource) = self.store.get(&id.key) {
            return Ok(resource);
        }
        if let Some(role) = services::authorization::built_in_role(id) {
            return Ok(Arc::new(role));
        }
        self.require_parents(id)?;
        let exists = if id.kind == GROUP {
            self.assumptions.grants(id, id)
        } else {
            kinds::is_singleton(id)
        };
        if exists { Ok(Arc::new(self.unwritten(id))) } else { Err(not_found(id)) }
    }

    /// The ID of the resource that has this global name.
    pub(crate) fn named(&self, kind: &str, name: &str) -> Option<Id> {
        let key = self.store.holder(&kinds::name_claim(kind, name))?;
        Some(Id::parse(self.store.get(key)?.body["id"].as_str()?))
    }

    pub(crate) fn read(&mut self, id: &Id) -> Answer {
        let work = self.operations.observe(&id.key).cloned();
        let resource = match &work {
            Some(Work::Delete(leaving)) => leaving.clone(),
            _ => self.find(id)?,
        };
        let mut body = self.show(id, &resource);
        if let Some(work) = work {
            set(&mut body, "properties.provisioningState", work.state());
        }
        Ok(match etag(&body) {
            Some(etag) => Reply::json(200, &body).with("etag", etag),
            None => Reply::json(200, &body),
        })
    }

    pub(crate) fn put(&mut self, call: &Call) -> Answer {
        self.write(call, call.object()?)
    }

    pub(crate) fn patch(&mut self, call: &Call) -> Answer {
        let mut sent = self.find(&call.id)?.sent.clone();
        let patch = call.object()?;
        for path in services::replaced_whole(&call.id) {
            if !at(&patch, path).is_null() {
                remove(&mut sent, path);
            }
        }
        merge(&mut sent, patch);
        self.write(call, sent)
    }

    fn write(&mut self, call: &Call, sent: Value) -> Answer {
        let id = &call.id;
        self.require_parents(id)?;
        self.require_idle(id)?;
        let old = self.store.get(&id.key);
        let mut draft = Draft::new(&self.store, id, sent, old.as_deref());
        self.check_write(call, &mut draft)?;
        let (form, created) = kinds::put_form(id, draft.entry);
        let author = identity::application(call);
        let resource = bodies::build(draft, &self.store, Some(&author));
        self.make_parents(id);
        self.store.insert(&id.key, resource);
        self.spread(call, &author)?;

        let work = if old.is_some() { Work::Update } else { Work::Create };
        let form = match form {
            Form::Location | Form::State(_) if call.method == Method::PATCH => Form::Immediate,
            Form::Immediate if self.operations.is_timed(id) => Form::Status,
            form => form,
        };
        let stored = self.find(id)?;
        let mut body = self.show(id, &stored);
        match form {
            Form::Status => set(&mut body, "properties.provisioningState", work.state()),
            Form::State(word) => set(&mut body, "properties.provisioningState", word),
            Form::Immediate | Form::Location => {}
        }
        let reply = match form {
            Form::Location => Reply::empty(202),
            _ => Reply::json(if old.is_some() { 200 } else { created }, &body),
        };
        Ok(self.operations.start(call, form, work, reply))
    }

    pub(crate) fn delete(&mut self, call: &Call) -> Answer {
        let id = &call.id;
        self.require_parents(id)?;
        self.require_idle(id)?;
        services::authorization::require_unlocked(&self.store, id)?;
        let old = self.store.get(&id.key);
        let entry = kinds::entry(id, old.as_ref().map_or(&Value::Null, |old| &old.sent));
        if services::vaults::is_item(id)
            || entry.is_some_and(|entry| entry.singleton.is_some() && !entry.deletable)
        {
            return Err(Reply::error(
                405,
                "DeleteNotSupported",
                format!("A '{}' cannot be deleted.", id.type_name),
            ));
        }
        let Some(old) = old else {
            return if id.kind == GROUP { Err(not_found(id)) } else { Ok(Reply::empty(204)) };
        };
        if facts::of(&id.kind).needs_etag && call.header("if-match").is_none() {
            return Err(Reply::error(
                412,
                "PreconditionFailed",
                "The delete needs an If-Match header.",
            ));
        }
        check_preconditions(call, Some(&old))?;
        self.store.remove(&id.key);
        let form = kinds::delete_form(id, entry);
        let reply = Reply::empty(if form == Form::Immediate { 200 } else { 202 });
        Ok(self.operations.start(call, form, Work::Delete(old), reply))
    }

    fn require_idle(&self, id: &Id) -> Answer<()> {
        if !self.operations.blocks(id, &facts::of(&id.kind)) {
            return Ok(());
        }
        let message =
            format!("Another operation on '{}' or a related resource is in progress.", id.text);
        Err(Reply::error(409, "AnotherOperationInProgress", message))
    }

    /// What is missing above `id` and would have to be made, outermost first.
    fn missing_parents(&self, id: &Id) -> Vec<Id> {
        // Whatever is stored has all of its own parents.
        let missing = id.ancestors().take_while(|above| self.store.get(&above.key).is_none());
        let mut missing: Vec<Id> = missing.filter(kinds::must_be_made).collect();
        missing.reverse();
        missing
    }

    pub(crate) fn require_parents(&mut self, id: &Id) -> Answer<()> {
        for parent in self.missing_parents(id) {
            if parent.kind != GROUP {
                let message = format!("The parent resource '{}' could not be found.", parent.text);
                return Err(Reply::error(404, "ParentResourceNotFound", message));
            }
            if !self.assumptions.grants(&parent, id) {
                return Err(not_found(&parent));
            }
        }
        Ok(())
    }

    fn make_parents(&mut self, id: &Id) {
        for parent in self.missing_parents(id) {
            self.store.insert(&parent.key, self.unwritten(&parent));
        }
    }

    /// A resource as it is before anybody has written it.
    pub(crate) fn unwritten(&self, id: &Id) -> Resource {
        let top_level = id.parent().is_some_and(|parent| parent.kind == GROUP);
        let sent = if id.kind == GROUP || top_level {
            json!({"location": groups::LOCATION})
        } else {
            json!({})
        };
        bodies::build(Draft::new(&self.store, id, sent, None), &self.store, None)
    }

    /// Stores a body as it is, as if someone else had written it.
    pub(crate) fn plant(&mut self, id: &Id, sent: Value) {
        let mut body = if sent.is_object() { sent.clone() } else { json!({}) };
        underlay(&mut body, json!({"id": id.text, "name": id.name(), "type": id.type_name}));
        self.make_parents(id);
        for (child, item) in self.replace_inline_children(id, &sent, |_| true) {
            self.plant(&child, item);
        }
        let seed = self
            .store
            .get(&id.key)
            .map_or_else(|| self.store.fresh_seed(&id.key), |old| old.seed.clone());
        self.store.insert(&id.key, Resource { claim: kinds::claim(id, &sent), body, sent, seed });
    }

    /// Changes a stored resource the way its provider would, with no caller's checks.
    pub(crate) fn amend(&mut self, id: &Id, change: impl Fn(&mut Value)) -> Answer<Arc<Resource>> {
        let mut resource = Resource::clone(&*self.find(id)?);
        change(&mut resource.body);
        change(&mut resource.sent);
        self.store.insert(&id.key, resource);
        self.find(id)
    }
}

pub(crate) fn not_found(id: &Id) -> Reply {
    if id.kind == GROUP {
        return Reply::error(
            404,
            "ResourceGroupNotFound",
            format!("Resource group '{}' could not be found.", id.name()),
        );
    }
    Reply::error(404, "ResourceNotFound", format!("The resource '{}' was not found.", id.text))
}
