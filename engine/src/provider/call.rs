//! What surrounds one call to the cloud, and how it fails.

use std::time::Duration;

use futures::future::BoxFuture;

use super::{Observed, Settings};
use crate::error::EngineError;
use crate::value::Value;

/// How long a write may take unless `customTimeouts` says otherwise.
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(2 * 60 * 60);

/// What surrounds one asynchronous call.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// Those of the provider that makes it.
    pub settings: &'a Settings,
    /// The whole call ends within this, waits and retries included.
    pub timeout: Duration,
    /// Hears what it is doing.
    pub progress: &'a dyn Progress,
}

/// A declaration's `customTimeouts`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Timeouts {
    pub(crate) create: Option<Duration>,
    pub(crate) update: Option<Duration>,
    pub(crate) delete: Option<Duration>,
    pub(crate) read: Option<Duration>,
}

/// How a provider keeps in touch with the engine during a call.
pub trait Progress: Send + Sync {
    /// The call is waiting, for this reason.
    fn waiting(&self, _reason: &str) {}

    /// Whether [`Self::waiting`] reaches the user. If not, a provider has to tell of long waits.
    fn is_watched(&self) -> bool {
        false
    }

    /// The cloud accepted the write and is working on it. `operation` goes to the journal, and
    /// comes back to [`super::ResourceType::recover`] after a crash.
    fn accepted(&self, _operation: &str) {}

    /// Journals the private state by which [`super::ResourceType::recover`] would find what a
    /// create is about to make. It ends once that would survive a crash.
    fn intends(&self, _private: Value) -> BoxFuture<'_, Result<(), ProviderError>> {
        Box::pin(async { Ok(()) })
    }

    /// False while the run cannot be sure that it holds the lock on state. Ask right before each
    /// attempt at a write, and wait while it is false: a run that has lost the lock is dropped.
    fn may_write(&self) -> bool {
        true
    }

    /// `text` without the call's secrets, for a log.
    fn redact(&self, text: &str) -> String {
        text.to_owned()
    }
}

/// Progress that nobody watches.
impl Progress for () {}

/// A call that did not succeed. The engine removes secrets from its texts.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    /// What it may have done all the same.
    pub effect: Effect,
    /// What went wrong.
    pub message: String,
    /// What to try.
    pub hint: Option<String>,
    /// The resource as a write that failed halfway has left it, if the provider knows.
    pub partial: Option<Box<Observed>>,
    /// Somebody forbids it, by a lock, a policy or a role.
    pub is_barred: bool,
}

/// What a failed write may have done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it was never sent, or every attempt was refused.
    Refused,
    /// It was accepted and has ended in failure. It may have left something.
    Failed,
    /// It may have landed, or may still be running.
    Uncertain,
}

impl ProviderError {
    /// An error of a call that changed nothing.
    pub fn refused(message: impl Into<String>) -> Self {
        Self {
            effect: Effect::Refused,
            message: message.into(),
            hint: None,
            partial: None,
            is_barred: false,
        }
    }

    /// Adds what to try.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<EngineError> for ProviderError {
    fn from(error: EngineError) -> Self {
        Self { hint: error.hint, ..Self::refused(error.message) }
    }
}
