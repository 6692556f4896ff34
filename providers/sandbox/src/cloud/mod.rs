//! Everything that the sandbox holds, and which part of it answers a call.

mod actions;
mod endpoints;
mod existing;
mod faults;
pub(crate) mod graph;
mod inline;
mod lists;
mod refusals;
mod resources;

use axum::http::Method;
use cairn_catalog::Piece;
use serde_json::json;

use self::endpoints::secrets;
use self::existing::Existing;
use self::faults::Injector;
use crate::groups::Assumptions;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::operations::{self, Operations};
use crate::quota::{Counts, Quota};
use crate::store::Store;
use crate::{Error, Options, hosts, identity};

const LONGEST_PATH: usize = 4096;

pub(crate) struct Cloud {
    pub(crate) store: Store,
    pub(crate) operations: Operations,
    pub(crate) assumptions: Assumptions,
    pub(crate) faults: Injector,
    quota: Option<Quota>,
    pub(crate) counts: Counts,
    pub(crate) page_size: usize,
    pub(crate) existing: Existing,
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
            existing: Existing::read(&options.existing)?,
        })
    }

    /// Runs `work` on the current data, and saves what it changes.
    pub(crate) fn transact<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Result<T, Error> {
        self.store.begin()?;
        self.plant_existing();
        let result = work(self);
        self.store.end().map(|()| result)
    }

    pub(crate) fn answer(&mut self, call: &Call) -> Reply {
        if let Some(reply) = identity::answer(call) {
            return reply;
        }
        if call.id.key == "/sandbox/counts" {
            return Reply::json(200, &json!(self.counts));
        }
        let reply = match self.transact(|cloud| cloud.admit(call)) {
            Ok(Ok(reply) | Err(reply)) => reply,
            Err(error) => Reply::error(400, "SandboxDataUnusable", error.to_string()),
        };
        self.counts.add(call, &reply);
        reply
    }

    /// What Resource Manager's front door does before any provider sees the call.
    fn admit(&mut self, call: &Call) -> Answer {
        if let Some(host) = call.forwarded_host().filter(|host| hosts::prefix(host).is_none()) {
            return Err(Reply::error(400, "NotInSandbox", format!("The sandbox has no {host}.")));
        }
        match call.id.key.split('/').nth(1) {
            Some("blob") => return self.blob_service(call),
            Some("queue") => return self.queue_service(call),
            Some("vault") => {
                check_token(call).map_err(|_| secrets::challenge(call))?;
                check_form(call)?;
                return self.vault_service(call);
            }
            _ => {}
        }
        check_token(call)?;
        if graph::is_for(call) {
            return self.route_with_faults(call);
        }
        check_form(call)?;
        if !call.id.is_rooted() {
            return Err(Reply::error(404, "MissingSubscription", "No subscription is named."));
        }
        if let Some(subscription) = call.id.subscription() {
            self.plant_existing_in(subscription);
        }
        let Some(quota) = &mut self.quota else { return self.route_with_faults(call) };
        let (header, remaining) = quota.draw(call)?;
        let (Ok(reply) | Err(reply)) = self.route_with_faults(call);
        Ok(reply.with(&header, remaining))
    }

    pub(crate) fn route(&mut self, call: &Call) -> Answer {
        let id = &call.id;
        if graph::is_for(call) {
            return self.graph(call);
        }
        if let Some(answer) = self.special(call) {
            return answer;
        }
        match call.method {
            Method::GET if operations::is_poll(id) => {
                self.operations.poll(call, |key| Some(self.store.get(key)?.body.clone()))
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

fn check_token(call: &Call) -> Answer<()> {
    let authorization = call.header("authorization").unwrap_or_default();
    if !authorization.to_lowercase().starts_with("bearer ") {
        return Err(Reply::error(401, "AuthenticationFailed", "A bearer token is required."));
    }
    Ok(())
}

fn check_form(call: &Call) -> Answer<()> {
    if call.api_version().is_empty() {
        return Err(Reply::error(400, "MissingApiVersionParameter", "An api-version is required."));
    }
    if call.path.len() > LONGEST_PATH {
        return Err(Reply::error(414, "RequestUriTooLong", "The path is too long."));
    }
    Ok(())
}

/// Reads the ID of one resource.
pub(crate) fn resource_id(text: &str) -> Result<Id, Error> {
    let id = Id::parse(text);
    if id.is_rooted() && !id.is_namespace() { Ok(id) } else { Err(Error::Id(text.to_owned())) }
}
