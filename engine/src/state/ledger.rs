//! Open state: the last saved file with its journal replayed over it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Run;
use super::format::{self, Stored};
use super::scrub::scrub_history;
use super::writer::Writer;
use super::{Edit, Part, State, Store, load};
use super::{LaterState, Precedence, Tenure};
use crate::error::EngineError;
use crate::secrets::{Envelope, KeySource, Keyring};
use crate::value::Value;

/// The most records in one write, which bounds the memory that a write takes.
const GROUP: usize = 1024;

/// What a command will do with state.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    /// Takes no lock and writes nothing. Edits are kept in memory only.
    Read,
    /// Takes the lock.
    Write {
        /// How long to wait for a run that is alive.
        lock_timeout: Duration,
    },
}

/// State, open for a command. Dropping it without [`Self::close`] leaves the journal to the next.
pub struct Ledger {
    state: Mutex<State>,
    as_opened: Stored,
    file: Option<PathBuf>,
    keyring: Arc<Keyring>,
    writer: Option<WriterTask>,
}

struct WriterTask {
    requests: mpsc::UnboundedSender<Request>,
    task: JoinHandle<(Writer, Result<(), EngineError>)>,
    loss: CancellationToken,
    tenure: Tenure,
    precedence: Precedence,
    /// The state whose secrets the history is known not to hold in the clear.
    scrubbed: State,
}

enum Request {
    Append(Vec<Edit>),
    Affirm,
    Attribute(Run),
    Forgotten(Vec<String>),
    Flush(oneshot::Sender<Result<(), EngineError>>),
}

impl Ledger {
    /// Reads state and replays the journal.
    pub async fn open(
        store: Arc<dyn Store>,
        keys: KeySource,
        access: Access,
    ) -> Result<Self, EngineError> {
        Self::open_with_notices(store, keys, access, &|_| {}).await
    }

    /// Like [`Self::open`], and tells `notice` who holds a lock that it waits for.
    pub async fn open_with_notices(
        store: Arc<dyn Store>,
        keys: KeySource,
        access: Access,
        notice: &(dyn Fn(&str) + Sync),
    ) -> Result<Self, EngineError> {
        let Access::Write { lock_timeout } = access else {
            return Self::reading(&*store, load::load(&*store).await?.stored, keys);
        };
        let mut state_writer = Writer::lock(store.clone(), lock_timeout, notice).await?;
        let opened = async {
            let loaded = load::load(&*store).await?;
            // The key is checked first: with a wrong one, not even the journal is folded.
            let ledger = Self::reading(&*store, loaded.stored.clone(), keys)?;
            let scrubbed = if loaded.is_ahead { State::default() } else { ledger.state() };
            state_writer.resume(loaded).await?;
            Ok((ledger, scrubbed, LaterState::in_history(&state_writer).await?))
        };
        match opened.await {
            Ok((ledger, scrubbed, precedence)) => {
                let (requests, inbox) = mpsc::unbounded_channel();
                let (loss, tenure) = (state_writer.lock.loss(), state_writer.lock.tenure());
                let task = tokio::spawn(serve(state_writer, ledger.keyring.clone(), inbox));
                let writer = WriterTask { requests, task, loss, tenure, precedence, scrubbed };
                Ok(Self { writer: Some(writer), ..ledger })
            }
            Err(error) => state_writer.finish(Err(error)).await,
        }
    }

    fn reading(store: &dyn Store, stored: Stored, keys: KeySource) -> Result<Self, EngineError> {
        let (keyring, state) = load::unseal(store, &stored, keys)?;
        let file = store.file().map(Path::to_owned);
        Ok(Self {
            state: state.into(),
            as_opened: stored,
            file,
            keyring: keyring.into(),
            writer: None,
        })
    }

    fn locked_state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// State with every edit so far.
    pub fn state(&self) -> State {
        self.locked_state().clone()
    }

    /// The SHA-256, in hex, of state as it was opened. It is the same with the key or without,
    /// and before or after a journal is folded.
    pub fn digest(&self) -> Result<String, EngineError> {
        format::render(&self.as_opened).map(|file| file.digest)
    }

    /// Makes sure that secrets can be written. Without a key, a secret is stored as withheld.
    pub fn require_key(&self) -> Result<(), EngineError> {
        Ok(self.keyring.require().map(drop)?)
    }

    /// See [`Store::file`].
    pub(crate) fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// Makes this state the newest in its history, even if the run does not change it.
    pub(crate) fn affirm(&self) {
        self.writer.iter().for_each(|writer| drop(writer.requests.send(Request::Affirm)));
    }

    /// Says whose run this is, for the history. Call it before the first edit, and again with how
    /// it has ended.
    pub fn attribute(&self, run: &Run) {
        self.writer
            .iter()
            .for_each(|writer| drop(writer.requests.send(Request::Attribute(run.clone()))));
    }

    /// Sets [`Run::forgotten`] for this run.
    pub(crate) fn note_forgotten(&self, keys: Vec<String>) {
        if let Some(writer) = &self.writer {
            drop(writer.requests.send(Request::Forgotten(keys)));
        }
    }

    /// Encrypts bytes with this state's key. If there is none yet, this may make the key file.
    pub fn seal(&self, plaintext: &[u8]) -> Result<Envelope, EngineError> {
        Ok(self.keyring.seal(plaintext)?)
    }

    /// Decrypts what [`Self::seal`] made, in this run or another.
    pub fn unseal(&self, envelope: &Envelope) -> Result<Vec<u8>, EngineError> {
        Ok(self.keyring.unseal(envelope)?)
    }

    /// Queues edits for the journal as one atomic record. They are written soon, and in order.
    pub fn append(&self, edits: Vec<Edit>) {
        let mut state = self.locked_state();
        edits.iter().for_each(|edit| state.apply(edit.clone()));
        if let Some(writer) = &self.writer {
            // If the writer is gone, the next flush says so.
            drop(writer.requests.send(Request::Append(edits)));
        }
    }

    /// Waits until all that was appended before this call is durable. Callers share one flush.
    /// After a failure it fails for good.
    pub async fn flush(&self) -> Result<(), EngineError> {
        let writer = self.writer.as_ref();
        let writer = writer.ok_or_else(|| EngineError::state("state is open for reading only"))?;
        let (reply, outcome) = oneshot::channel();
        drop(writer.requests.send(Request::Flush(reply)));
        outcome.await.map_err(writer_stopped)?
    }

    /// Whether the lock is sure to be held at this moment.
    pub(crate) fn holds_lock(&self) -> bool {
        self.writer.as_ref().is_some_and(|it| it.tenure.is_sure() && !it.loss.is_cancelled())
    }

    /// How the state file stood to its history when the lock was taken.
    pub fn precedence(&self) -> Precedence {
        self.writer.as_ref().map(|writer| writer.precedence.clone()).unwrap_or_default()
    }

    /// State as it was opened, with its secrets sealed.
    pub(crate) fn as_opened(&self) -> &State {
        &self.as_opened.state
    }

    /// Fails if `edits` hold a secret and there is no key to store it with.
    pub fn require_key_for(&self, edits: &[Edit]) -> Result<(), EngineError> {
        let mut edited = State::default();
        edits.iter().for_each(|edit| edited.apply(edit.clone()));
        if edited.values().any(Value::has_secret) { self.require_key() } else { Ok(()) }
    }

    /// Returns only if the lock is lost. Another run may then be at work, so drop whatever could
    /// still send or repeat a write to the cloud, which is as safe as a crash, and close.
    pub async fn lock_lost(&self) {
        match &self.writer {
            Some(writer) => writer.loss.cancelled().await,
            None => std::future::pending().await,
        }
    }

    /// Folds the journal into the state file, if there is one to fold, and releases the lock.
    pub async fn close(self) -> Result<(), EngineError> {
        let state = self.state.into_inner().unwrap_or_else(PoisonError::into_inner);
        let Some(WriterTask { requests, task, loss, scrubbed, .. }) = self.writer else {
            return Ok(());
        };
        drop(requests);
        let (mut state_writer, mut outcome) = task.await.map_err(writer_stopped)?;
        if loss.is_cancelled() {
            outcome = Err(EngineError::lock_lost(&state_writer.store.describe(Part::State)));
        } else if outcome.is_ok() {
            outcome = state_writer.fold().await;
        }
        if outcome.is_ok() {
            outcome = scrub_history(&mut state_writer, &self.keyring, &scrubbed, &state).await;
        }
        state_writer.finish(outcome).await
    }
}

fn writer_stopped(cause: impl std::fmt::Display) -> EngineError {
    EngineError::state(format!("the journal's writer has stopped: {cause}"))
}

/// Group commit: whatever arrives during one write goes into the next.
async fn serve(
    mut state_writer: Writer,
    keyring: Arc<Keyring>,
    mut inbox: mpsc::UnboundedReceiver<Request>,
) -> (Writer, Result<(), EngineError>) {
    let (mut requests, mut outcome) = (Vec::new(), Ok(()));
    while inbox.recv_many(&mut requests, GROUP).await > 0 {
        let (mut records, mut waiting) = (Vec::new(), Vec::new());
        for request in requests.drain(..) {
            match request {
                Request::Append(edits) => records.push(edits),
                Request::Affirm if outcome.is_ok() => outcome = state_writer.keep_present().await,
                Request::Affirm => {}
                Request::Attribute(run) => {
                    let forgotten = state_writer.run.take().unwrap_or_default().forgotten;
                    state_writer.run = Some(Run { forgotten, ..run });
                }
                Request::Forgotten(keys) => {
                    if let Some(run) = &mut state_writer.run {
                        run.forgotten = keys;
                    }
                }
                Request::Flush(reply) => waiting.push(reply),
            }
        }
        if outcome.is_ok() {
            outcome = state_writer.commit(records, &keyring).await;
        }
        waiting.into_iter().for_each(|reply| drop(reply.send(outcome.clone())));
    }
    (state_writer, outcome)
}
