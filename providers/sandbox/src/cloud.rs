//! Everything that the sandbox holds, and which part of it answers a call.

use std::collections::BTreeMap;
use std::path::Path;

use axum::http::Method;
use cairn_catalog::Piece;
use serde_json::{Value, json};

use crate::bodies::Draft;
use crate::faults::Injector;
use crate::groups::Assumptions;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::json::underlay;
use crate::operations::{self, Operations};
use crate::quota::{Counts, Quota};
use crate::store::{Resource, Store};
use crate::{Error, Options, identity};

pub(crate) struct Cloud {
    pub(crate) store: Store,
    pub(crate) operations: Operations,
    pub(crate) assumptions: Assumptions,
    pub(crate) faults: Injector,
    quota: Option<Quota>,
    pub(crate) counts: Counts,
    pub(crate) page_size: usize,
    /// What the file of existing resources holds, until the store is first used.
    existing: Vec<(Id, Value)>,
}

impl Cloud {
    pub(crate) fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self {
            store: Store::new(options.data.clone()),
            operations: Operations::new(options),
            assumptions: Assumptions::default(),
            faults: Injector::new(options),
            quota: options.throttle.map(Quota::new),
            counts: Counts::default(),
            page_size: options.page_size,
            existing: options
                .existing
                .as_deref()
                .map(read_existing)
                .transpose()?
                .unwrap_or_default(),
        })
    }

    /// Runs `work` on the current data, and saves what it changes.
    pub(crate) fn transact<T: Default>(
        &mut self,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Error> {
        let begun = self.store.begin();
        let mut result = T::default();
        if begun.is_ok() {
            self.plant_existing();
            result = work(self);
        }
        self.store.end(begun).map(|()| result)
    }

    /// Plants each entry that has not been planted before, so that a deleted one stays deleted.
    fn plant_existing(&mut self) {
        for (id, body) in std::mem::take(&mut self.existing) {
            let mark = format!("planted:{}", id.key);
            if self.store.get(&mark).is_none_or(|planted| planted.sent != body) {
                self.plant(&id, body.clone());
                self.complete_planted(&id);
                self.store.insert(&mark, Resource { sent: body, ..Resource::default() });
            }
        }
    }

    /// People write only what matters to them, so the outputs that they leave out are made up.
    fn complete_planted(&mut self, id: &Id) {
        let Some(planted) = self.store.get(&id.key) else { return };
        let mut resource = Resource::clone(&planted);
        let built = Draft::new(&self.store, id, planted.sent.clone(), Some(&planted))
            .build(&self.store, None);
        underlay(&mut resource.body, built.body);
        self.store.insert(&id.key, resource);
    }

    pub(crate) fn answer(&mut self, call: &Call) -> Reply {
        if let Some(reply) = identity::answer(call) {
            return reply;
        }
        if call.id.key == "/sandbox/counts" {
            return Reply::json(200, &json!(self.counts));
        }
        let reply = match self.transact(|cloud| Some(cloud.admit(call))) {
            Ok(Some(Ok(reply) | Err(reply))) => reply,
            Ok(None) => Reply::empty(500),
            Err(error) => Reply::error(400, "SandboxDataUnusable", error.to_string()),
        };
        self.counts.add(call, &reply);
        reply
    }

    /// What Resource Manager's front door does before any provider sees the call.
    fn admit(&mut self, call: &Call) -> Answer {
        if call.id.key.starts_with("/blob/") {
            return self.blob_service(call);
        }
        if call
            .header("authorization")
            .is_none_or(|value| !value.to_lowercase().starts_with("bearer "))
        {
            return Err(Reply::error(
                401,
                "AuthenticationFailed",
                "The 'Authorization' header is missing.",
            ));
        }
        if call.api_version().is_empty() {
            return Err(Reply::error(
                400,
                "MissingApiVersionParameter",
                "The api-version parameter is required.",
            ));
        }
        if call.id.key.starts_with("/vault/") {
            return self.vault_service(call);
        }
        if !is_rooted(&call.id) {
            return Err(Reply::error(
                404,
                "MissingSubscription",
                "The request names no subscription or provider.",
            ));
        }
        let Some(quota) = &mut self.quota else { return self.route_with_faults(call) };
        let (header, remaining) = quota.draw(call)?;
        let (Ok(reply) | Err(reply)) = self.route_with_faults(call);
        Ok(reply.with(&header, remaining))
    }

    pub(crate) fn route(&mut self, call: &Call) -> Answer {
        let id = &call.id;
        if let Some(answer) = self.special(call) {
            return answer;
        }
        match call.method {
            Method::GET if operations::is_poll(id) => {
                self.operations.poll(id, |key| Some(self.store.get(key)?.body.clone()))
            }
            Method::GET if !id.named && !self.is_nameless_resource(id) => self.list(call),
            Method::GET => self.read(id),
            Method::HEAD => self.read(id).map(|_| Reply::empty(204)),
            Method::POST => self.act(call),
            Method::PUT if id.named || self.is_nameless_resource(id) => self.put(call),
            Method::PATCH => self.patch(call),
            Method::DELETE if id.named || self.is_nameless_resource(id) => self.delete(call),
            _ => Err(Reply::error(405, "MethodNotAllowed", "The method is not supported here.")),
        }
    }

    /// A few resources have a path that looks like a collection's.
    fn is_nameless_resource(&self, id: &Id) -> bool {
        let fixed = |entry: &&cairn_catalog::Resource| {
            matches!(entry.path.pieces().last(), Some(Piece::Fixed(_)))
        };
        self.store.get(&id.key).is_some() || cairn_catalog::resources_at(&id.text).iter().any(fixed)
    }
}

fn is_rooted(id: &Id) -> bool {
    matches!(id.key.split('/').nth(1), Some("subscriptions" | "providers"))
}

/// Reads the ID of one resource.
pub(crate) fn resource_id(text: &str) -> Result<Id, Error> {
    let id = Id::parse(text);
    if is_rooted(&id) && !id.is_namespace() { Ok(id) } else { Err(Error::Id(text.to_owned())) }
}

fn read_existing(path: &Path) -> Result<Vec<(Id, Value)>, Error> {
    let fault = |problem: String| Error::Existing { path: path.to_owned(), problem };
    let bytes = fs_err::read(path)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let entries: BTreeMap<String, serde_json::Map<String, Value>> =
        serde_json::from_str(&text).map_err(|error| fault(error.to_string()))?;
    entries
        .into_iter()
        .map(|(id, body)| {
            Ok((resource_id(&id).map_err(|error| fault(error.to_string()))?, body.into()))
        })
        .collect()
}
