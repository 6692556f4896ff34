//! Why a command failed, in the form that the user reads.

use cairn_engine::provider::{ProviderError, TokenError};
use cairn_engine::state::StateError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Every error ends the process with exit code 1.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// What went wrong, and what to try.
    #[error("{message}")]
    Failed { message: String, hint: Option<String> },
    /// The user has been told already, by diagnostics or a summary.
    #[error("see the messages above")]
    Reported,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::Failed { message: message.into(), hint: None }
    }

    /// Adds what to try.
    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        match self {
            Self::Failed { message, .. } => Self::Failed { message, hint: Some(hint.into()) },
            Self::Reported => Self::Reported,
        }
    }
}

impl From<StateError> for Error {
    fn from(StateError { message, hint }: StateError) -> Self {
        Self::Failed { message, hint }
    }
}

impl From<ProviderError> for Error {
    fn from(ProviderError { message, hint, .. }: ProviderError) -> Self {
        Self::Failed { message, hint }
    }
}

impl From<TokenError> for Error {
    fn from(TokenError { message, hint }: TokenError) -> Self {
        Self::Failed { message, hint }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// Files are read through `fs_err`, whose errors name the path.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}
