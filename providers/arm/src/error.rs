//! What went wrong, and what the request may have done all the same.

use std::fmt;

use cairn_engine::provider::{Effect, ProviderError};

use crate::fault::Fault;
use crate::reply::{FROM_A_PROXY, NotJson};

/// The result of a call to Azure.
pub type Result<T> = std::result::Result<T, Error>;

/// A call that did not succeed.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    cause: Cause,
    effect: Effect,
    /// What was being done, outermost first.
    context: Vec<String>,
    hint: Option<String>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Cause {
    /// A setting or an argument that cannot work.
    #[error("{0}")]
    Invalid(String),
    #[error("cannot sign in to Azure with {method}: {reason}")]
    SignIn { method: &'static str, reason: String, transient: bool },
    /// No connection was made, so nothing was sent.
    #[error("cannot connect to {host}: {reason}")]
    Unreachable { host: String, reason: String },
    #[error("no complete reply came from {host}: {reason}")]
    Lost { host: String, reason: String },
    #[error("{0}")]
    Azure(Fault),
    /// A reply that is not what the protocol allows.
    #[error("{0}")]
    Unexpected(String),
    #[error("timed out waiting for {0}")]
    Timeout(String),
}

impl Error {
    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Cause::Invalid(message.into()).into()
    }

    pub(crate) fn unexpected(message: impl Into<String>) -> Self {
        Cause::Unexpected(message.into()).into()
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    pub(crate) fn context(mut self, context: impl Into<String>) -> Self {
        self.0.context.insert(0, context.into());
        self
    }

    pub(crate) fn with_effect(mut self, effect: Effect) -> Self {
        self.0.effect = effect;
        self
    }

    /// Keeps a refusal from hiding what an earlier attempt or request may have done.
    pub fn after(self, earlier: Effect) -> Self {
        if self.effect() == Effect::Refused { self.with_effect(earlier) } else { self }
    }

    pub(crate) fn cause(&self) -> &Cause {
        &self.0.cause
    }

    pub(crate) fn fault(&self) -> Option<&Fault> {
        match self.cause() {
            Cause::Azure(fault) => Some(fault),
            _ => None,
        }
    }

    /// What the write may have done, all its attempts taken together.
    pub fn effect(&self) -> Effect {
        self.0.effect
    }

    /// The HTTP status, if the server refused the request.
    pub fn status(&self) -> Option<u16> {
        self.fault()?.status
    }

    /// Azure's error code.
    pub fn code(&self) -> Option<&str> {
        self.fault()?.code()
    }

    /// Whether Azure said, for certain, that the resource does not exist.
    pub fn is_not_found(&self) -> bool {
        self.fault().is_some_and(Fault::is_not_found)
    }

    /// What to try.
    pub fn advice(&self) -> Option<&str> {
        self.0.hint.as_deref().or_else(|| match self.cause() {
            Cause::Azure(fault) => fault.hint(),
            Cause::Unreachable { .. } => Some("check the network, the endpoint and HTTPS_PROXY"),
            Cause::Timeout(_) => Some("run it again, or allow more time with `customTimeouts`"),
            _ => None,
        })
    }
}

impl From<NotJson> for Error {
    fn from(error: NotJson) -> Self {
        Self::unexpected(error.to_string()).hint(FROM_A_PROXY)
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self(Box::new(Details { cause, effect: Effect::Refused, context: Vec::new(), hint: None }))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Cause::Azure(fault).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for context in &self.0.context {
            write!(formatter, "{context}: ")?;
        }
        write!(formatter, "{}", self.0.cause)
    }
}

impl std::error::Error for Error {}

impl From<Error> for ProviderError {
    fn from(error: Error) -> Self {
        Self {
            partial: None,
            is_barred: matches!(error.status(), Some(401 | 403))
                || error.code() == Some("ScopeLocked"),
            effect: error.effect(),
            message: error.to_string(),
            hint: error.advice().map(str::to_owned),
        }
    }
}

/// The innermost cause, which is the one that says something.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
