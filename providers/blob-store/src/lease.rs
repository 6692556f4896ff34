//! The lock, and the writes that it fences.
//!
//! A lease guards one blob only, so the holder leases both the state and the journal. The state's
//! lease is short and decides who holds the lock. The journal's is endless: each new holder breaks
//! it and takes its own before reading, after which no earlier holder can append.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use cairn_arm::{BlobRequest, Error, Method, Reply};
use cairn_engine::error::EngineError;
use cairn_engine::state::{Content, Holder, Lock, Part, Tenure, Term};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::blobs::{Blobs, HOLDER, JOURNAL, STATE, VACANT, etag, is_lease_lost, suffix, unless};

/// The shortest that Azure allows, since it is how long a dead holder blocks others.
pub(crate) const LEASE: Duration = Duration::from_secs(15);
pub(crate) const RENEWAL: Duration = Duration::from_secs(2);
/// How long after a renewal a write to Azure may start. The rest of the lease is for its way there.
const SURE_FOR: Duration = Duration::from_secs(10);
const ENDLESS: &str = "-1";

const BLOCK_BYTES: usize = 4 << 20;
/// An append blob takes 50,000 blocks; the rest is room for the last write.
const FULL_AT_BLOCKS: usize = 45_000;

/// One holder's leases, which share an ID.
#[derive(Clone)]
struct Leases {
    blobs: Arc<Blobs>,
    id: String,
    loss: CancellationToken,
    tenure: Tenure,
}

impl Leases {
    async fn send(&self, request: BlobRequest) -> Result<Reply, Error> {
        self.blobs.send(request.header("x-ms-lease-id", &self.id)).await
    }

    /// Leases a blob, making it with `create` if it is missing. A repeated request is harmless,
    /// since it proposes the same ID.
    async fn acquire(
        &self,
        suffix: &str,
        seconds: &str,
        create: BlobRequest,
    ) -> Result<Reply, Error> {
        let acquire = (self.blobs.lease(suffix, "acquire"))
            .header("x-ms-lease-duration", seconds)
            .header("x-ms-proposed-lease-id", &self.id);
        if let Some(reply) = unless(&["BlobNotFound"], self.blobs.send(acquire.clone()).await)? {
            return Ok(reply);
        }
        let lost_the_race = ["BlobAlreadyExists", "ConditionNotMet", "LeaseIdMissing"];
        unless(&lost_the_race, self.blobs.send(create.header("if-none-match", "*")).await)?;
        self.blobs.send(acquire).await
    }

    /// The renewal at the end shows that the lock was still this holder's when the fence went up.
    async fn fence_journal(&self) -> Result<(), Error> {
        self.blobs.break_lease(JOURNAL).await?;
        self.acquire(JOURNAL, ENDLESS, self.blobs.empty_journal()).await?;
        self.renew().await
    }

    async fn renew(&self) -> Result<(), Error> {
        let term = Term::from_now(SURE_FOR);
        self.send(self.blobs.lease(STATE, "renew")).await.map(|_| self.tenure.extend(term))
    }

    async fn release(&self, suffix: &str) -> bool {
        self.send(self.blobs.lease(suffix, "release")).await.is_ok()
    }

    /// Renews the lease until it is taken, or has lapsed and cannot be renewed.
    async fn keep_alive(self, holder: Vec<u8>) {
        let mut renewed = Instant::now();
        loop {
            sleep(RENEWAL).await;
            let sent = Instant::now();
            match timeout(LEASE / 3, self.renew()).await {
                Ok(Ok(())) => renewed = sent,
                Ok(Err(error)) if is_lease_lost(&error) => break,
                _ if renewed.elapsed() >= LEASE => break,
                _ => continue,
            }
            drop(
                timeout(RENEWAL, self.blobs.send(self.blobs.upload(HOLDER, holder.clone()))).await,
            );
        }
        self.loss.cancel();
    }
}

pub(crate) struct BlobLock {
    leases: Leases,
    keeper: JoinHandle<()>,
    state_etag: String,
    journal_bytes: usize,
    journal_blocks: usize,
}

impl BlobLock {
    /// `None` if another has the lock.
    pub(crate) async fn take(blobs: Arc<Blobs>, holder: &Holder) -> Result<Option<Self>, Error> {
        let id = uuid::Uuid::new_v4().to_string();
        let (loss, tenure) = (CancellationToken::new(), Tenure::default());
        let leases = Leases { blobs: blobs.clone(), id, loss, tenure };
        let vacant = blobs.upload(STATE, Vec::new()).header(VACANT, "true");
        let acquired = leases.acquire(STATE, &LEASE.as_secs().to_string(), vacant).await;
        let taken = ["LeaseAlreadyPresent", "LeaseIsBreakingAndCannotBeAcquired"];
        let Some(reply) = unless(&taken, acquired)? else { return Ok(None) };

        let holder = serde_json::to_vec(holder).unwrap_or_default();
        let lock = Self {
            keeper: tokio::spawn(leases.clone().keep_alive(holder.clone())),
            leases,
            state_etag: etag(&reply),
            journal_bytes: 0,
            journal_blocks: 0,
        };
        let announce = blobs.send(blobs.upload(HOLDER, holder));
        match tokio::try_join!(announce, lock.leases.fence_journal()) {
            Ok(_) => Ok(Some(lock)),
            Err(error) => {
                lock.give_up().await;
                Err(error)
            }
        }
    }

    /// A lease that cannot be released lapses, or is broken by the next holder.
    async fn give_up(&self) {
        self.keeper.abort();
        let Leases { blobs, .. } = &self.leases;
        let release = async {
            if self.leases.release(JOURNAL).await {
                drop(blobs.send(blobs.request(Method::DELETE, HOLDER)).await);
            }
            self.leases.release(STATE).await
        };
        let _ = timeout(LEASE, release).await;
    }

    /// Runs a write, unless the lock is known to be lost. Azure refuses it in any case once
    /// another run has taken over; this also stops a holder whose lock was only broken.
    async fn while_held<T>(
        leases: Leases,
        write: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, EngineError> {
        let outcome = async {
            leases.renew().await?;
            write.await
        };
        let lost = || EngineError::lock_lost(&leases.blobs.address.describe(STATE));
        let outcome = leases.loss.run_until_cancelled(outcome).await.ok_or_else(lost)?;
        if outcome.as_ref().is_err_and(is_lease_lost) {
            leases.loss.cancel();
        }
        outcome.map_err(|error| leases.blobs.explain(error))
    }

    async fn upload_state(&mut self, state: Vec<u8>) -> Result<(), Error> {
        let blobs = &self.leases.blobs;
        let upload = blobs.upload(STATE, state.clone()).header("if-match", &self.state_etag);
        let reply = match self.leases.send(upload).await {
            // An attempt whose reply was lost may have landed.
            Err(error) if error.code() == Some("ConditionNotMet") => {
                blobs.get(STATE).await?.filter(|found| found.body == state).ok_or(error)?
            }
            reply => reply?,
        };
        self.state_etag = etag(&reply);
        Ok(())
    }

    async fn append_blocks(&mut self, lines: Vec<u8>) -> Result<(), Error> {
        let blobs = &self.leases.blobs;
        for block in lines.chunks(BLOCK_BYTES) {
            let append = (blobs.request(Method::PUT, JOURNAL).query("comp", "appendblock"))
                .header("x-ms-blob-condition-appendpos", self.journal_bytes.to_string());
            let end = self.journal_bytes + block.len();
            match self.leases.send(append.body(block)).await {
                // An attempt whose reply was lost may have landed.
                Err(error) if error.code() == Some("AppendPositionConditionNotMet") => {
                    let found = self.leases.send(blobs.request(Method::HEAD, JOURNAL)).await?;
                    if found.header("content-length") != Some(&end.to_string()) {
                        return Err(error);
                    }
                }
                reply => drop(reply?),
            }
            (self.journal_bytes, self.journal_blocks) = (end, self.journal_blocks + 1);
        }
        Ok(())
    }

    async fn empty_journal(&mut self) -> Result<(), Error> {
        let blobs = &self.leases.blobs;
        // A journal that was mended by hand comes back as a block blob.
        if unless(&["InvalidBlobType"], self.leases.send(blobs.empty_journal()).await)?.is_none() {
            self.leases.send(blobs.request(Method::DELETE, JOURNAL)).await?;
            self.leases.fence_journal().await?;
        }
        (self.journal_bytes, self.journal_blocks) = (0, 0);
        Ok(())
    }
}

impl Drop for BlobLock {
    fn drop(&mut self) {
        self.keeper.abort();
    }
}

#[async_trait]
impl Lock for BlobLock {
    async fn save(&mut self, state: Content) -> Result<(), EngineError> {
        Self::while_held(self.leases.clone(), self.upload_state(state.to_bytes()?)).await
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<(), EngineError> {
        Self::while_held(self.leases.clone(), self.append_blocks(lines)).await
    }

    fn needs_new_journal(&self) -> bool {
        self.journal_blocks >= FULL_AT_BLOCKS
    }

    async fn clear_journal(&mut self) -> Result<(), EngineError> {
        Self::while_held(self.leases.clone(), self.empty_journal()).await
    }

    async fn keep_version(&mut self, name: &str, state: Content) -> Result<(), EngineError> {
        let blobs = &self.leases.blobs;
        let upload = blobs.send(blobs.upload(&suffix(Part::Version(name)), state.to_bytes()?));
        Self::while_held(self.leases.clone(), upload).await.map(drop)
    }

    async fn forget_version(&mut self, name: &str) -> Result<(), EngineError> {
        let blobs = &self.leases.blobs;
        let delete = blobs.request(Method::DELETE, &suffix(Part::Version(name)));
        let delete = async { unless(&["BlobNotFound"], blobs.send(delete).await) };
        Self::while_held(self.leases.clone(), delete).await.map(drop)
    }

    async fn remove(&mut self) -> Result<(), EngineError> {
        self.keeper.abort();
        let (leases, blobs) = (&self.leases, &self.leases.blobs);
        let delete = |suffix| {
            blobs.request(Method::DELETE, suffix).header("x-ms-delete-snapshots", "include")
        };
        let remove = async {
            unless(&["BlobNotFound"], leases.send(delete(JOURNAL)).await)?;
            unless(&["BlobNotFound"], blobs.send(delete(HOLDER)).await)?;
            unless(&["BlobNotFound"], leases.send(delete(STATE)).await)
        };
        Self::while_held(leases.clone(), remove).await.map(drop)
    }

    fn loss(&self) -> CancellationToken {
        self.leases.loss.clone()
    }

    fn tenure(&self) -> Tenure {
        self.leases.tenure.clone()
    }

    async fn release(self: Box<Self>) -> Result<(), EngineError> {
        self.leases.loss.run_until_cancelled(self.give_up()).await;
        Ok(())
    }
}
