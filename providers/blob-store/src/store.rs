//! Reading, and waiting for the lock.

use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use cairn_arm::{Connections, Error, Method};
use cairn_engine::error::{EngineError, ErrorKind};
use cairn_engine::provider::Settings;
use cairn_engine::state::{Attempt, Holder, Part, Store};
use tokio::time::Instant;

use crate::address::Address;
use crate::blobs::{Blobs, HOLDER, JOURNAL, STATE, VACANT, etag, suffix, unless};
use crate::lease::{BlobLock, LEASE, RENEWAL};

/// State in a container of Azure Blob Storage.
pub struct BlobStore {
    blobs: Arc<Blobs>,
    watched: Mutex<Option<Pulse>>,
}

/// What a waiter has seen of the holder's renewals.
struct Pulse {
    etag: String,
    since: Instant,
    has_changed: bool,
}

impl BlobStore {
    /// The store at an `azblob://` URL. It signs in with the account key or the signature that
    /// `connections` finds, or else as the identity of `settings`. Nothing is sent yet.
    pub fn new(
        url: &str,
        connections: Arc<Connections>,
        settings: Settings,
    ) -> Result<Self, EngineError> {
        let address = Address::parse(url)?;
        let (endpoint, auth) =
            (address.endpoint.as_deref(), connections.blob_auth(&address.account));
        let service = connections.blob_service(&settings, &address.account, endpoint, auth);
        let service = service.map_err(|error| EngineError {
            kind: ErrorKind::State,
            message: error.to_string(),
            hint: error.advice().map(str::to_owned),
        })?;
        let blobs = Arc::new(Blobs { address, connections, settings, service });
        Ok(Self { blobs, watched: Mutex::default() })
    }

    /// Whether the holder is known to be alive: it renewed just now, or its lease has outlasted
    /// what a dead one's could.
    fn shows_life(&self, etag: String) -> bool {
        let mut watched = self.watched.lock().unwrap_or_else(PoisonError::into_inner);
        let pulse = match watched.take() {
            Some(pulse) if pulse.etag == etag => pulse,
            earlier => Pulse { etag, since: Instant::now(), has_changed: earlier.is_some() },
        };
        let pulse = watched.insert(pulse);
        let quiet = pulse.since.elapsed();
        (pulse.has_changed && quiet < RENEWAL * 2) || quiet > LEASE + RENEWAL * 3
    }

    /// A header of the state blob.
    async fn property(&self, name: &str) -> Result<Option<String>, Error> {
        let head = self.blobs.send(self.blobs.request(Method::HEAD, STATE)).await;
        Ok(unless(&["BlobNotFound"], head)?.and_then(|head| head.header(name).map(str::to_owned)))
    }

    async fn break_leases(&self) -> Result<bool, Error> {
        let was_locked = self.property("x-ms-lease-status").await?.as_deref() == Some("locked");
        if was_locked {
            self.blobs.break_lease(STATE).await?;
        }
        // A dead run's lease on the journal would keep a person from mending or deleting it.
        self.blobs.break_lease(JOURNAL).await.map(|_| was_locked)
    }
}

#[async_trait]
impl Store for BlobStore {
    fn describe(&self, part: Part<'_>) -> String {
        self.blobs.address.describe(&suffix(part))
    }

    async fn read(&self, part: Part<'_>) -> Result<Option<Vec<u8>>, EngineError> {
        let found = self.blobs.get(&suffix(part)).await.map_err(|e| self.blobs.explain(e))?;
        let is_absent = |reply: &cairn_arm::Reply| {
            reply.body.is_empty() && (part == Part::Journal || reply.header(VACANT).is_some())
        };
        Ok(found.filter(|reply| !is_absent(reply)).map(|reply| reply.body))
    }

    async fn versions(&self) -> Result<Vec<String>, EngineError> {
        self.blobs.list_history().await
    }

    async fn siblings(&self, placeholder: &str) -> Result<Vec<String>, EngineError> {
        let template = &self.blobs.address.path;
        let Some((prefix, _)) = template.split_once(placeholder) else { return Ok(Vec::new()) };
        Ok(cairn_engine::state::fillings(
            template,
            placeholder,
            self.blobs.list(prefix).await?.into_iter(),
        ))
    }

    async fn try_lock(&self, holder: &Holder) -> Result<Attempt, EngineError> {
        let explain = |error| self.blobs.explain(error);
        if let Some(lock) = BlobLock::take(self.blobs.clone(), holder).await.map_err(explain)? {
            return Ok(Attempt::Taken(Box::new(lock)));
        }
        let (note, duration) =
            tokio::try_join!(self.blobs.get(HOLDER), self.property("x-ms-lease-duration"))
                .map_err(explain)?;
        if duration.as_deref() == Some("infinite") {
            let place = self.describe(Part::State);
            return Err(EngineError::state(format!(
                "{place} has an endless lease from another tool"
            ))
            .hint("make sure that nothing is using it, then run `cairn state unlock`"));
        }
        let holder = note.as_ref().and_then(|note| serde_json::from_slice(&note.body).ok());
        Ok(match self.shows_life(note.as_ref().map(etag).unwrap_or_default()) {
            true => Attempt::Held(holder),
            false => Attempt::InDoubt(holder),
        })
    }

    async fn break_lock(&self) -> Result<bool, EngineError> {
        self.break_leases().await.map_err(|error| self.blobs.explain(error))
    }
}
