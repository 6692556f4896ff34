//! What a server answered.

use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value as Json;

pub(crate) const FROM_A_PROXY: &str = "this reply may be from a proxy and not from Azure";
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, thiserror::Error)]
#[error("the reply (status {status}) is not JSON: {cause}")]
pub(crate) struct NotJson {
    status: u16,
    cause: serde_json::Error,
}

/// A complete HTTP reply.
pub struct Reply {
    /// The status code.
    pub status: u16,
    /// The content, as it was sent.
    pub body: Vec<u8>,
    pub(crate) headers: HeaderMap,
}

impl Reply {
    /// The value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).and_then(|value| std::str::from_utf8(value.as_bytes()).ok())
    }

    /// Every header, with its name in lower case.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.keys().filter_map(|name| Some((name.as_str(), self.header(name.as_str())?)))
    }

    pub(crate) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    /// The body, which is null if there is none.
    pub(crate) fn json(&self) -> Result<Json, NotJson> {
        let body = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        if body.trim_ascii().is_empty() {
            return Ok(Json::Null);
        }
        serde_json::from_slice(body).map_err(|cause| NotJson { status: self.status, cause })
    }

    /// The server's time.
    pub(crate) fn date(&self) -> Option<Timestamp> {
        jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(self.header("date")?).ok()
    }

    /// How long the server asks us to wait.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        let number = |name| self.header(name)?.trim().parse::<f64>().ok();
        let until_date = || {
            let parser = jiff::fmt::rfc2822::DateTimeParser::new();
            let date = parser.parse_timestamp(self.header("retry-after")?).ok()?;
            Some(
                date.duration_since(self.date().unwrap_or_else(Timestamp::now))
                    .as_secs_f64()
                    .max(0.0),
            )
        };
        let milliseconds = number("retry-after-ms").or_else(|| number("x-ms-retry-after-ms"));
        let seconds = milliseconds.map(|ms| ms / 1000.0).or_else(|| number("retry-after"));
        let wait = Duration::try_from_secs_f64(seconds.or_else(until_date)?).ok()?;
        Some(wait.min(LONGEST_RETRY_AFTER))
    }
}

impl std::fmt::Debug for Reply {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Reply").field("status", &self.status).finish_non_exhaustive()
    }
}
