//! A request and its answer, free of the web framework.

use axum::body::Bytes;
use axum::http::{HeaderMap, Method};
use serde_json::{Value, json};

use crate::id::Id;

/// Where cairn's gateway names the host that a provider has called.
pub(crate) const FORWARDED_HOST: &str = "x-forwarded-host";
/// Stands for the sandbox's own URL in whatever it stores, since the port differs between runs.
pub(crate) const ORIGIN: &str = "sandbox://origin";

pub(crate) struct Call {
    pub(crate) method: Method,
    /// Percent-decoded.
    pub(crate) path: String,
    pub(crate) id: Id,
    pub(crate) query: Vec<(String, String)>,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Call {
    pub(crate) fn parameter(&self, name: &str) -> Option<&str> {
        let (_, value) = self.query.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The host of the real cloud that a Terraform provider behind cairn's gateway has called.
    pub(crate) fn forwarded_host(&self) -> Option<&str> {
        self.header(FORWARDED_HOST)
    }

    /// Whether a Terraform provider has sent it, through cairn's gateway or by itself.
    pub(crate) fn is_from_provider(&self) -> bool {
        self.forwarded_host().is_some()
            || self.header("user-agent").is_some_and(|agent| agent.contains("HashiCorp"))
    }

    pub(crate) fn api_version(&self) -> &str {
        self.parameter("api-version").unwrap_or_default()
    }

    /// The body, which must be a JSON object or empty.
    pub(crate) fn object(&self) -> Answer<Value> {
        match serde_json::from_slice(&self.body) {
            Ok(object @ Value::Object(_)) => Ok(object),
            _ if self.body.is_empty() => Ok(json!({})),
            _ => Err(Reply::error(
                400,
                "InvalidRequestContent",
                "The request content is not a JSON object.",
            )),
        }
    }
}

/// A result whose failure is what the caller is told.
pub(crate) type Answer<T = Reply> = Result<T, Reply>;

#[derive(Clone, Debug)]
pub(crate) struct Reply {
    /// [`Self::HANG_UP`] closes the connection instead.
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Bytes,
}

impl Reply {
    pub(crate) const HANG_UP: u16 = 0;

    pub(crate) fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Bytes::new() }
    }

    pub(crate) fn json(status: u16, body: &Value) -> Self {
        Self::content(
            status,
            "application/json; charset=utf-8",
            serde_json::to_vec(body).unwrap_or_default(),
        )
    }

    pub(crate) fn content(status: u16, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::empty(status) }.with("content-type", content_type)
    }

    pub(crate) fn error(status: u16, code: &str, message: impl AsRef<str>) -> Self {
        Self::json(status, &json!({"error": {"code": code, "message": message.as_ref()}}))
    }

    /// An error with one detail, which says more about the cause.
    pub(crate) fn error_with(status: u16, code: &str, message: &str, detail: Value) -> Self {
        let error = json!({"code": code, "message": message, "details": [detail]});
        Self::json(status, &json!({"error": error}))
    }

    pub(crate) fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}
