//! The engine's error: what went wrong, what to try, and the kind of cause.

/// Why something could not be done. Its texts hold no secret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct EngineError {
    /// The kind of cause.
    pub kind: ErrorKind,
    /// What went wrong.
    pub message: String,
    /// What to try.
    pub hint: Option<String>,
}

/// The kind of an [`EngineError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A type's or a function's token cannot be used.
    Token,
    /// A package cannot be used, whatever the token.
    Package,
    /// State, its lock or its key cannot be used.
    State,
    /// A file could not be edited, and was left as it was.
    Edit,
    /// A saved plan cannot be read or written.
    SavedPlan,
    /// A check stopped the run before its first write.
    Blocked,
}

impl EngineError {
    /// An error with no hint.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    /// An error of the kind [`ErrorKind::Token`].
    pub fn token(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Token, message)
    }

    /// An error of the kind [`ErrorKind::State`].
    pub fn state(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::State, message)
    }

    /// The error of a run that has lost its lock on the state at `place`.
    pub fn lock_lost(place: &str) -> Self {
        Self::state(format!("the lock on {place} was lost, so this run has stopped"))
            .hint("what it did is in the journal, where the next run finds it")
    }

    /// Adds what to try.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
