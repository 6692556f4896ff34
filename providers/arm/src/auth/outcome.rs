//! What a sign-in comes to: a token, or an error that names the method.

use std::sync::Arc;
use std::time::Duration;

use azure_core::credentials::TokenCredential;
use azure_core::time::OffsetDateTime;

use super::tokens::Token;
use crate::error::{Cause, Error};
use crate::retry::Setback;

pub(super) const LONGEST_LIFETIME: Duration = Duration::from_secs(24 * 3600);

pub(super) fn sign_in_error(method: &'static str, error: &Error) -> Error {
    let transient = Setback::of(error).is_some();
    let failure = Cause::SignIn { method, reason: error.to_string(), transient }.into();
    error.advice().into_iter().fold(failure, Error::hint)
}

pub(super) async fn token_of(
    credential: azure_core::Result<Arc<impl TokenCredential>>,
    scope: &str,
) -> azure_core::Result<Token> {
    let token = credential?.get_token(&[scope], None).await?;
    let lifetime = Duration::try_from(token.expires_on - OffsetDateTime::now_utc());
    let lifetime = lifetime.unwrap_or_default().min(LONGEST_LIFETIME);
    match token.token.secret() {
        "" => Err(azure_core::Error::with_message(
            azure_core::error::ErrorKind::Credential,
            "the reply holds no token",
        )),
        secret => Ok(Token { secret: secret.to_owned(), lifetime }),
    }
}
