//! A request to Resource Manager, apart from its method.

use azure_core::Bytes;
use reqwest::Method;
use serde_json::Value as Json;
use url::Url;

use crate::error::{Error, Result};
use crate::http::Outgoing;
use crate::{cloud, id};

/// A path at an API version, with whatever else goes with it.
#[derive(Clone)]
pub struct Request {
    pub(crate) path: String,
    pub(crate) api_version: String,
    query: Vec<(String, String)>,
    headers: Vec<(&'static str, String)>,
    pub(crate) body: Option<Json>,
}

impl Request {
    /// `path` is an ID, or an ID and an action, with nothing escaped.
    pub fn new(path: impl Into<String>, api_version: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            api_version: api_version.into(),
            query: Vec::new(),
            headers: Vec::new(),
            body: None,
        }
    }

    /// Adds a query parameter.
    pub fn query(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.query.push((name.into(), value.into()));
        self
    }

    /// Adds a header.
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// Sets the body.
    pub fn body(self, body: Json) -> Self {
        Self { body: Some(body), ..self }
    }

    /// The plain read of what this request writes.
    pub(crate) fn bare(&self) -> Self {
        Self::new(&self.path, &self.api_version)
    }

    pub(crate) fn outgoing(&self, method: Method, endpoint: &Url) -> Result<Outgoing> {
        let mut url = url_under(endpoint, &self.path)?;
        url.query_pairs_mut()
            .append_pair("api-version", &self.api_version)
            .extend_pairs(&self.query);
        let mut outgoing = Outgoing::new(method, url);
        self.headers.iter().try_for_each(|(name, value)| outgoing.set_header(name, value))?;
        if let Some(body) = &self.body {
            outgoing.set_header("content-type", "application/json")?;
            outgoing.body = Bytes::from(body.to_string());
        }
        Ok(outgoing)
    }
}

/// The URL of an unescaped path under an endpoint.
pub(crate) fn url_under(endpoint: &Url, path: &str) -> Result<Url> {
    let url = id::escape(path)
        .and_then(|path| Url::parse(&format!("{}{path}", cloud::base(endpoint))).ok());
    url.ok_or_else(|| Error::invalid(format!("`{path}` cannot have `.` or `..` as a segment")))
}
