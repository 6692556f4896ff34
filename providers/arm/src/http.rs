//! One HTTP request, sent over pooled connections.

use std::borrow::Cow;
use std::fs::File;
use std::io::{Seek, Write};
use std::sync::Arc;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use azure_core::Bytes;
use reqwest::Method;
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue};
use tokio::time::timeout;
use url::Url;

use crate::cloud::is_loopback;
use crate::error::{Cause, Error, Result, root_cause};
use crate::reply::Reply;

/// Well over the 20 MB that Resource Manager lets a provider return.
const REPLY_LIMIT: usize = 64 << 20;
/// For blobs and assets.
pub(crate) const CONTENT_LIMIT: usize = 2 << 30;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// Resource Manager itself gives up on a request after 60 seconds.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(75);
const SLOWEST_UPLOAD_PER_SECOND: u64 = 50_000;

#[derive(Clone)]
pub(crate) struct Outgoing {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
    pub(crate) reply_limit: usize,
    /// Takes the body of a success, in place of memory.
    pub(crate) sink: Option<Arc<File>>,
}

impl Outgoing {
    pub(crate) fn new(method: Method, url: Url) -> Self {
        Self {
            method,
            url,
            headers: HeaderMap::new(),
            body: Bytes::new(),
            reply_limit: REPLY_LIMIT,
            sink: None,
        }
    }

    pub(crate) fn set_header(&mut self, name: &str, value: &str) -> Result<()> {
        let invalid = || Error::invalid(format!("the HTTP header `{name}` cannot hold this text"));
        let key = HeaderName::from_bytes(name.as_bytes()).map_err(|_| invalid())?;
        self.headers.insert(key, HeaderValue::from_str(value).map_err(|_| invalid())?);
        Ok(())
    }

    /// The path, with nothing escaped.
    pub(crate) fn path(&self) -> Cow<'_, str> {
        percent_encoding::percent_decode_str(self.url.path()).decode_utf8_lossy()
    }

    /// The method and the path. The query is left out, because it may hold a signature.
    pub(crate) fn describe(&self) -> String {
        format!("{} {}", self.method, self.path())
    }
}

/// Carries requests. Tests put a script here, so that they can run on a paused clock.
#[async_trait]
pub(crate) trait Transport: Send + Sync {
    async fn send(&self, outgoing: Outgoing) -> Result<Reply>;
}

/// The network. Each pool is set up on first use: loading the system's roots takes milliseconds.
#[derive(Default)]
pub(crate) struct Network {
    plain: OnceLock<Result<reqwest::Client>>,
    loopback: OnceLock<Result<reqwest::Client>>,
    remote: OnceLock<Result<reqwest::Client>>,
}

impl Network {
    fn pool(&self, url: &Url) -> Result<reqwest::Client> {
        // A proxy could read what goes in plain HTTP, and cannot reach this machine's loopback.
        let pool = match url.scheme() {
            "http" => self.plain.get_or_init(|| build(|pool| pool.no_proxy().tls_certs_only([]))),
            _ if is_loopback(url) => self.loopback.get_or_init(|| build(|pool| pool.no_proxy())),
            _ => self.remote.get_or_init(|| build(|pool| pool)),
        };
        pool.clone()
    }
}

fn build(adjust: fn(reqwest::ClientBuilder) -> reqwest::ClientBuilder) -> Result<reqwest::Client> {
    let builder = reqwest::Client::builder()
        .user_agent(concat!("cairn/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT);
    adjust(builder)
        .build()
        .map_err(|error| Error::invalid(format!("cannot set up HTTPS: {}", root_cause(&error))))
}

#[async_trait]
impl Transport for Network {
    async fn send(&self, outgoing: Outgoing) -> Result<Reply> {
        let Outgoing { method, url, mut headers, body, reply_limit, sink } = outgoing;
        let pool = self.pool(&url)?;
        let authority = &url[url::Position::BeforeHost..url::Position::AfterPort];
        let silent = |_| Cause::Lost { host: authority.to_owned(), reason: "it is silent".into() };
        let broken = |error| explain(error, authority);
        if matches!(method, Method::PUT | Method::PATCH | Method::POST) {
            headers.insert(CONTENT_LENGTH, body.len().into());
        }
        let upload = Duration::from_secs(body.len() as u64 / SLOWEST_UPLOAD_PER_SECOND);
        let sending = pool.request(method, url.clone()).headers(headers).body(body).send();
        let mut response =
            timeout(SILENCE_TIMEOUT + upload, sending).await.map_err(silent)?.map_err(broken)?;
        let (mut body, mut length) = (Vec::new(), 0);
        let mut sink = sink.as_deref().filter(|_| response.status().is_success());
        // An earlier attempt may have broken off.
        sink.iter_mut()
            .try_for_each(|file| file.set_len(0).and_then(|()| file.rewind()))
            .map_err(spool_error)?;
        while let Some(chunk) =
            timeout(SILENCE_TIMEOUT, response.chunk()).await.map_err(silent)?.map_err(broken)?
        {
            length += chunk.len();
            if length > reply_limit {
                let megabytes = reply_limit >> 20;
                return Err(Error::unexpected(format!("the reply is over {megabytes} MB")));
            }
            match &mut sink {
                Some(file) => file.write_all(&chunk).map_err(spool_error)?,
                None => body.extend_from_slice(&chunk),
            }
        }
        let headers = std::mem::take(response.headers_mut());
        Ok(Reply { status: response.status().as_u16(), headers, body })
    }
}

pub(crate) fn spool_error(error: std::io::Error) -> Error {
    Error::invalid(format!("cannot keep the download in a temporary file: {error}"))
}

/// Tells a request that was never sent from one that may have arrived.
fn explain(error: reqwest::Error, host: &str) -> Error {
    let (host, is_unsent) = (host.to_owned(), error.is_connect());
    let reason = root_cause(&error.without_url());
    if !is_unsent {
        Cause::Lost { host, reason }.into()
    } else if reason.contains("certificate") {
        // Unlike other failures to connect, this one does not pass.
        Error::invalid(format!("cannot trust {host}: {reason}"))
            .hint("add the issuer to the system's roots or, on Linux, set SSL_CERT_FILE")
    } else {
        Cause::Unreachable { host, reason }.into()
    }
}
