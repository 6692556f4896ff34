//! Open state: the last saved file with its journal replayed over it.

use std::sync::Arc;
use std::time::Duration;

use super::{Edit, State, Store};
use crate::secrets::KeySource;

/// What a command will do with state.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    /// Takes no lock and writes nothing.
    Read,
    /// Takes the lock, waiting this long for it.
    Write { lock_timeout: Duration },
}

/// Why state could not be read or written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct StateError {
    pub message: String,
    pub hint: Option<String>,
}

/// State, open for a command.
pub struct Ledger {}

impl Ledger {
    /// Reads state and replays the journal.
    pub async fn open(
        _store: Arc<dyn Store>,
        _keys: KeySource,
        _access: Access,
    ) -> Result<Self, StateError> {
        todo!()
    }

    /// State with every edit so far.
    pub fn state(&self) -> State {
        todo!()
    }

    /// Makes sure that secrets can be written. Without a key, a secret is stored as withheld.
    pub fn require_key(&self) -> Result<(), StateError> {
        todo!()
    }

    /// Queues edits for the journal as one atomic record. They are written soon, and in order.
    pub fn append(&self, _edits: Vec<Edit>) {
        todo!()
    }

    /// Waits until all that was appended before this call is durable. Callers share one flush.
    /// After a failure it fails for good.
    pub async fn flush(&self) -> Result<(), StateError> {
        todo!()
    }

    /// Folds the journal into the state file, if there is one to fold, and releases the lock.
    pub async fn close(self) -> Result<(), StateError> {
        todo!()
    }
}
