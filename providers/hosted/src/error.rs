//! Why a provider could not be had, or did not do what it was asked.

use std::sync::Arc;

use cairn_engine::error::{EngineError, ErrorKind};
use cairn_engine::provider::{Effect, ProviderError};

use crate::diagnostic::Diagnostic;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    /// It cannot be found, fetched, trusted or started here.
    #[error("{message}")]
    Unusable { message: String, hint: String },
    /// With its panic, if it had one.
    #[error("the provider ended in the middle of a call{}", .0.iter().map(|it| format!(":\n{it}")).collect::<String>())]
    Ended(Option<String>),
    #[error("the provider's reply cannot be read: {0}")]
    Protocol(String),
    /// What it has against a request.
    #[error("{}", .0.iter().map(Diagnostic::text).collect::<Vec<_>>().join("\n"))]
    Refusal(Vec<Diagnostic>),
    #[error("timed out waiting for the provider")]
    Timeout,
    #[error("{0}")]
    Io(Arc<std::io::Error>),
    #[error("{0}")]
    Azure(#[from] cairn_arm::Error),
}

impl Error {
    pub(crate) fn unusable(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Unusable { message: message.into(), hint: hint.into() }
    }

    pub(crate) fn protocol(fault: impl ToString) -> Self {
        Self::Protocol(fault.to_string())
    }

    /// Whether the provider may have been cut off in the middle of a write.
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::Ended(_) | Self::Timeout | Self::Protocol(_))
    }

    pub(crate) fn with_effect(self, effect: Effect) -> ProviderError {
        ProviderError { effect, ..self.into() }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

impl From<Error> for ProviderError {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let is_barred = ["ScopeLocked", "AuthorizationFailed", "RequestDisallowedByPolicy"]
            .iter()
            .any(|code| message.contains(code));
        let hint = match error {
            Error::Azure(error) => return error.into(),
            Error::Unusable { hint, .. } => Some(hint),
            Error::Ended(_) => Some(
                "run it again; if it ends the same way, report it to the provider's makers"
                    .to_owned(),
            ),
            Error::Timeout => {
                Some("run it again, or allow more time with `customTimeouts`".to_owned())
            }
            Error::Protocol(_) | Error::Refusal(_) | Error::Io(_) => None,
        };
        Self { hint, is_barred, ..Self::refused(message) }
    }
}

impl From<Error> for EngineError {
    fn from(error: Error) -> Self {
        let ProviderError { message, hint, .. } = error.into();
        Self { hint, ..Self::new(ErrorKind::Package, message) }
    }
}
