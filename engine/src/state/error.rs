//! The error of everything that touches state.

use crate::secrets::KeyError;

/// Why state could not be read or written.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct StateError {
    /// What went wrong.
    pub message: String,
    /// What to try.
    pub hint: Option<String>,
}

impl StateError {
    /// An error with no hint.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None }
    }

    /// The error of a run whose lock on the state at `place` is gone.
    pub fn lock_lost(place: &str) -> Self {
        Self::new(format!("the lock on {place} was lost, so this run has stopped"))
            .hint("what it did is in the journal, where the next run finds it")
    }

    /// Adds what to try.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}

impl From<KeyError> for StateError {
    fn from(error: KeyError) -> Self {
        Self { message: error.to_string(), hint: error.hint() }
    }
}
