//! A storage account's Blob service, and a request to it.

use azure_core::Bytes;
use reqwest::Method;
use url::Url;

use crate::error::Result;
use crate::http::{CONTENT_LIMIT, Outgoing};
use crate::request::url_under;
use crate::shared_key::SharedKey;

const API_VERSION: &str = "2023-11-03";

/// How to sign in to a storage account.
#[derive(Clone)]
pub enum BlobAuth {
    /// As the identity that the session has.
    Entra,
    /// A shared access signature.
    Sas(String),
    /// An account key, in base64.
    SharedKey(String),
}

/// The Blob service of one storage account.
pub struct BlobService {
    pub(crate) endpoint: Url,
    pub(crate) proof: Proof,
}

pub(crate) enum Proof {
    Entra,
    Sas(String),
    SharedKey(Box<SharedKey>),
}

/// A request to the Blob service.
#[derive(Clone)]
pub struct BlobRequest {
    method: Method,
    path: String,
    query: Vec<(String, String)>,
    headers: Vec<(String, String)>,
    body: Bytes,
}

impl BlobRequest {
    /// `path` is `CONTAINER/BLOB`, `CONTAINER`, or empty for the service, with nothing escaped.
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self {
            method,
            path: path.into(),
            query: Vec::new(),
            headers: Vec::new(),
            body: Bytes::new(),
        }
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.query.push((name.into(), value.into()));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into().into(), ..self }
    }

    pub(crate) fn outgoing(self, service: &BlobService) -> Result<Outgoing> {
        let mut url = url_under(&service.endpoint, &self.path)?;
        if let Proof::Sas(sas) = &service.proof {
            url.set_query(Some(sas));
        }
        if !self.query.is_empty() {
            url.query_pairs_mut().extend_pairs(&self.query);
        }
        let mut outgoing = Outgoing::new(self.method, url);
        (outgoing.body, outgoing.reply_limit) = (self.body, CONTENT_LIMIT);
        outgoing.set_header("x-ms-version", API_VERSION)?;
        for (name, value) in &self.headers {
            outgoing.set_header(name, value.trim())?;
        }
        Ok(outgoing)
    }
}

impl BlobService {
    /// The address of `CONTAINER/BLOB`, with no signature.
    pub fn url(&self, path: &str) -> Result<String> {
        url_under(&self.endpoint, path).map(String::from)
    }
}
