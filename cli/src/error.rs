//! Why a command failed, in the form that the user reads.

use cairn_engine::diagnostic::closest;
use cairn_engine::error::EngineError;
use cairn_engine::provider::ProviderError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The hint for whatever fails for want of the secrets' key.
pub(crate) const SET_PASSPHRASE: &str = "set CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE";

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

    /// Offers, in place of any hint so far, the known name that `typed` is a slip for.
    pub(crate) fn or_meant<'a>(self, typed: &str, known: impl Iterator<Item = &'a str>) -> Self {
        match closest(typed, known).filter(|meant| *meant != typed) {
            Some(meant) => self.hint(format!("did you mean `{meant}`?")),
            None => self,
        }
    }
}

impl From<EngineError> for Error {
    fn from(EngineError { message, hint, .. }: EngineError) -> Self {
        Self::Failed { message, hint }
    }
}

impl From<ProviderError> for Error {
    fn from(ProviderError { message, hint, .. }: ProviderError) -> Self {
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
