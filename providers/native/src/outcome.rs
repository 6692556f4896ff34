//! What a request's failure means for the call that made it.

use cairn_engine::provider::{Effect, ProviderError};

/// `None` for what Azure says does not exist.
pub(crate) fn found<T>(outcome: cairn_arm::Result<T>) -> cairn_arm::Result<Option<T>> {
    match outcome {
        Err(error) if error.is_not_found() => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// For a failure that follows a write which succeeded.
pub(crate) fn after_write(error: impl Into<ProviderError>) -> ProviderError {
    ProviderError { effect: Effect::Uncertain, ..error.into() }
}

/// The read-back of a write.
pub(crate) fn written<T>(
    id: &str,
    read: Result<Option<T>, ProviderError>,
) -> Result<T, ProviderError> {
    let missing =
        || ProviderError::refused(format!("{id} was written, but Azure does not find it"));
    read.and_then(|read| read.ok_or_else(missing)).map_err(after_write)
}
