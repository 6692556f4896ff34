//! The handle on a running sandbox.

use std::net::{Ipv4Addr, TcpListener};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;

use serde_json::Value;
use tokio::sync::oneshot;

use crate::cloud::{Cloud, graph, resource_id};
use crate::http::ORIGIN;
use crate::id::Id;
use crate::lock::lock;
use crate::server::Server;
use crate::{Counts, Error, Options, Request, Rule, Script, invent, tls};

/// A running sandbox. It has a thread of its own, so it needs no async runtime; dropping it stops
/// it.
pub struct Sandbox {
    server: Arc<Server>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Sandbox {
    /// Starts serving. Stored data is not read until something needs it.
    pub fn start(options: Options) -> Result<Self, Error> {
        let options = Options { data: options.data.as_deref().map(crate::joined::home), ..options };
        let listener = listen(&options)?;
        let tls = options.tls_ca_file.as_deref().map(tls::acceptor).transpose()?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        listener.set_nonblocking(true)?;
        let server = Arc::new(Server {
            url: format!("{scheme}://{}", listener.local_addr()?),
            cloud: Mutex::new(Cloud::new(&options)?),
            stage: Mutex::default(),
            record: options.record,
            latency: options.latency,
        });
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel();
        let served = server.clone();
        let thread = std::thread::Builder::new().name("sandbox".into()).spawn(move || {
            runtime.spawn(async {
                served.serve(tokio::net::TcpListener::from_std(listener)?, tls).await
            });
            // Ends when the sender is dropped.
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { server, running: Some((stop, thread)) })
    }

    /// The endpoint, such as `http://127.0.0.1:50123`, with no final slash.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Stops serving and closes every connection.
    pub fn stop(self) {}

    /// From now on, every missing resource group reads as if it existed. Call it before planning.
    pub fn assume_groups(&self) {
        lock(&self.server.cloud).assumptions.start();
    }

    /// Names every ID that the stack declares, so that the groups among them are no longer assumed.
    /// Call it between planning and applying.
    pub fn declare<'a>(&self, ids: impl IntoIterator<Item = &'a str>) {
        lock(&self.server.cloud).assumptions.declare(ids.into_iter().map(Id::parse));
    }

    /// The IDs of the groups that the stack names but does not declare, and that nobody has made.
    pub fn assumed_groups(&self) -> Result<Vec<String>, Error> {
        let mut cloud = lock(&self.server.cloud);
        if cloud.assumptions.named().next().is_none() {
            return Ok(Vec::new());
        }
        cloud.transact(|cloud| {
            let missing =
                cloud.assumptions.named().filter(|(key, _)| cloud.store.get(key).is_none());
            missing.map(|(_, id)| id.clone()).collect()
        })
    }

    /// What a read of the resource returns once its operations are over, if it is stored.
    pub fn get(&self, id: &str) -> Result<Option<Value>, Error> {
        let id = Id::parse(id);
        let body = lock(&self.server.cloud)
            .transact(|cloud| Some(cloud.show(&id, &*cloud.store.get(&id.key)?)))?;
        Ok(body.and_then(|body| {
            serde_json::from_str(&body.to_string().replace(ORIGIN, self.url())).ok()
        }))
    }

    /// What the writes to the resource add up to, with the members that a read withholds.
    pub fn written(&self, id: &str) -> Result<Option<Value>, Error> {
        let resource =
            lock(&self.server.cloud).transact(|cloud| cloud.store.get(&Id::parse(id).key))?;
        Ok(resource.map(|resource| resource.sent.clone()))
    }

    /// Stores a body unchecked, as someone else's doing. It gains `id`, `name` and `type` if it
    /// lacks them, and missing parents are made.
    pub fn put(&self, id: &str, body: Value) -> Result<(), Error> {
        let id = resource_id(id)?;
        lock(&self.server.cloud).transact(|cloud| cloud.plant(&id, body))
    }

    /// Removes a resource and its descendants.
    pub fn remove(&self, id: &str) -> Result<(), Error> {
        let id = resource_id(id)?;
        lock(&self.server.cloud).transact(|cloud| cloud.store.remove(&id.key))
    }

    /// The IDs of all stored resources, parents first. An object of Microsoft Graph is listed by
    /// its path, such as `/groups/{id}`, which [`Self::get`] takes too.
    pub fn ids(&self) -> Result<Vec<String>, Error> {
        lock(&self.server.cloud).transact(|cloud| {
            let ids = cloud.store.under("", "").filter_map(|(key, resource)| {
                graph::path_of(key).or_else(|| resource.body["id"].as_str().map(str::to_owned))
            });
            ids.collect()
        })
    }

    /// The requests so far, in the order of their arrival.
    pub fn requests(&self) -> Vec<Request> {
        lock(&self.server.stage).requests.clone()
    }

    /// Like [`Self::requests`], and forgets them.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut lock(&self.server.stage).requests)
    }

    /// How many calls the sandbox has carried out or refused. `GET /sandbox/counts` tells the same.
    pub fn counts(&self) -> Counts {
        lock(&self.server.cloud).counts
    }

    /// Puts a rule in force. Earlier rules go first.
    pub fn script(&self, rule: Rule) -> Script {
        lock(&self.server.stage).add(rule)
    }

    /// While this is on, no long-running operation ends.
    pub fn pause_operations(&self, paused: bool) {
        lock(&self.server.cloud).operations.paused = paused;
    }
}

fn listen(options: &Options) -> Result<TcpListener, Error> {
    let bind = |port| {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|cause| Error::Listen { port, cause })
    };
    match &options.data {
        // Outputs such as a blob's URL hold the port, so the same data gets the same one while it
        // is free.
        Some(data) if options.port == 0 => {
            let offset = invent::number(
                &fs_err::canonicalize(data)
                    .or_else(|_| std::path::absolute(data))?
                    .to_string_lossy(),
            ) % 10_000;
            bind(20_000 + offset as u16).or_else(|_| bind(0))
        }
        _ => bind(options.port),
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic there has been printed already.
            let _ = thread.join();
        }
    }
}
