//! Lets `azure_identity` send through our transport, and keeps the reason when sign-in fails:
//! its own errors lose Entra's explanation.

use std::fmt;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{AsyncRawResponse, ClientOptions, HttpClient, Request, RetryOptions};
use reqwest::Method;

use crate::error::{Cause, Error, Result};
use crate::fault::Fault;
use crate::http::{Outgoing, Transport};
use crate::lock;
use crate::reply::Reply;

pub(super) struct Bridge {
    transport: Arc<dyn Transport>,
    /// The authority is plain HTTP on loopback, which `azure_identity` has to be given as HTTPS.
    plain: bool,
    failure: Mutex<Option<Error>>,
}

impl Bridge {
    pub(super) fn new(transport: &Arc<dyn Transport>, plain: bool) -> Arc<Self> {
        Arc::new(Self { transport: transport.clone(), plain, failure: Mutex::default() })
    }

    pub(super) fn options(self: &Arc<Self>) -> ClientOptions {
        ClientOptions {
            transport: Some(azure_core::http::Transport::new(self.clone())),
            // The request that needs the token does the retrying, within its deadline.
            retry: RetryOptions::none(),
            ..ClientOptions::default()
        }
    }

    /// The best account of an error of `azure_identity`.
    pub(super) fn explain(&self, error: &azure_core::Error) -> Error {
        lock(&self.failure).take().unwrap_or_else(|| library_error(error))
    }

    async fn forward(&self, request: &Request) -> Result<Reply> {
        let method = Method::from_bytes(request.method().to_string().as_bytes());
        let mut outgoing = Outgoing::new(method.unwrap_or_default(), request.url().clone());
        if self.plain && outgoing.url.set_scheme("http").is_err() {
            return Err(Error::invalid("the authority is not an HTTP address"));
        }
        for (name, value) in request.headers().iter() {
            outgoing.set_header(name.as_str(), value.as_str())?;
        }
        outgoing.body = request.body().into();
        send(self.transport.as_ref(), outgoing).await
    }
}

pub(super) fn library_error(error: &azure_core::Error) -> Error {
    Error::invalid(error.to_string())
}

/// Sends a request to an issuer of tokens. Any status but a success is an error.
pub(super) async fn send(transport: &dyn Transport, outgoing: Outgoing) -> Result<Reply> {
    let request = outgoing.describe();
    let reply = transport.send(outgoing).await?;
    tracing::debug!(status = reply.status, "sign-in: {request}");
    if reply.is_success() {
        return Ok(reply);
    }
    let mut fault = Fault::of_reply(&reply, "");
    let body = reply.json().unwrap_or_default();
    if let (Some(reason), Some(text)) =
        (fault.reasons.first_mut(), body["error_description"].as_str())
    {
        reason.code = reason.message.replace(text.lines().collect::<Vec<_>>().join(" "));
    }
    Err(Cause::Azure(fault).into())
}

#[async_trait]
impl HttpClient for Bridge {
    async fn execute_request(&self, request: &Request) -> azure_core::Result<AsyncRawResponse> {
        match self.forward(request).await {
            Ok(reply) => {
                Ok(AsyncRawResponse::from_bytes(reply.status.into(), Headers::new(), reply.body))
            }
            Err(error) => {
                *lock(&self.failure) = Some(error);
                Err(ErrorKind::Credential.into())
            }
        }
    }
}

impl fmt::Debug for Bridge {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Bridge")
    }
}
