//! Everything that the sandbox holds, and which part of it answers a call.

use std::collections::BTreeMap;
use std::path::Path;

use axum::http::Method;
use serde_json::Value;

use crate::groups::Assumptions;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::operations::{self, Operations};
use crate::store::{Resource, Store};
use crate::{Error, Options};

pub(crate) struct Cloud {
    pub(crate) store: Store,
    pub(crate) operations: Operations,
    pub(crate) assumptions: Assumptions,
    pub(crate) page_size: usize,
    /// What the file of existing resources holds, until the store is first used.
    existing: Vec<(Id, Value)>,
}

impl Cloud {
    pub(crate) fn new(options: &Options) -> Result<Self, Error> {
        Ok(Self {
            store: Store::new(options.data.clone()),
            operations: Operations::new(&options.operation_times),
            assumptions: Assumptions::default(),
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
                self.store.insert(&mark, Resource { sent: body, ..Resource::default() });
            }
        }
    }

    pub(crate) fn answer(&mut self, call: &Call) -> Reply {
        match self.transact(|cloud| Some(cloud.route(call))) {
            Ok(Some(Ok(reply) | Err(reply))) => reply,
            Ok(None) => Reply::empty(500),
            Err(error) => Reply::error(400, "SandboxDataUnusable", error.to_string()),
        }
    }

    fn route(&mut self, call: &Call) -> Answer {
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
        let id = &call.id;
        match call.method {
            Method::GET if operations::is_poll(id) => {
                Ok(self.operations.poll(id, |key| Some(self.store.get(key)?.body.clone())))
            }
            Method::GET if id.named => self.read(id),
            Method::GET => self.list(call),
            Method::HEAD => self.read(id).map(|_| Reply::empty(204)),
            Method::PUT => self.put(call),
            Method::PATCH => self.patch(call),
            Method::DELETE => self.delete(call),
            _ => Err(Reply::error(405, "MethodNotAllowed", "The method is not supported here.")),
        }
    }
}

/// Reads the ID of one resource.
pub(crate) fn resource_id(text: &str) -> Result<Id, Error> {
    let id = Id::parse(text);
    let rooted = id.key.starts_with("/subscriptions/") || id.key.starts_with("/providers/");
    if rooted && !id.is_namespace() { Ok(id) } else { Err(Error::Id(text.to_owned())) }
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
