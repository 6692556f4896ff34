//! Calls to a host's API. Each address is made from the job's variables, and none from a reply,
//! so that the token goes nowhere else.

use std::time::Duration;

use reqwest::header::{HeaderMap, HeaderValue, LINK, RETRY_AFTER};
use reqwest::{Client, Method, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Position, Url};

use super::error::{CommentError, Result};
use super::variables;
use crate::text::one_line;

const ATTEMPTS: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const TIMEOUT: Duration = Duration::from_secs(60);
/// More than a page of the longest comments that any host takes.
const MOST_REPLY_BYTES: usize = 256 << 20;
const MOST_QUOTED_CHARACTERS: usize = 300;
const PAGE_SIZE: usize = 100;
const MOST_PAGES: usize = 1000;

/// How a host takes a token.
pub(super) struct Access {
    pub(super) variables: &'static [&'static str],
    /// The header, and what stands before the token in it.
    pub(super) header: (&'static str, &'static str),
    pub(super) other_headers: &'static [(&'static str, &'static str)],
    /// What to set, if there is no token or it may not comment.
    pub(super) hint: &'static str,
}

pub(super) struct Api {
    client: Client,
    token: String,
    access: &'static Access,
}

pub(super) struct Reply {
    call: String,
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
}

/// `root` with more segments, each of them escaped.
pub(super) fn under(root: &Url, segments: &[&str]) -> Url {
    let mut url = root.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

impl Api {
    pub(super) fn new(root: &Url, access: &'static Access) -> Result<Self> {
        let no_token = || CommentError::NoToken { hint: access.hint };
        let token = variables::optional(access.variables).ok_or_else(no_token)?;
        let (name, scheme) = access.header;
        let mut credential = HeaderValue::try_from(format!("{scheme}{token}")).map_err(|_| {
            CommentError::Variable { name: "the token", problem: "has a control character in it" }
        })?;
        credential.set_sensitive(true);
        let mut headers = HeaderMap::new();
        headers.insert(name, credential);
        for &(name, value) in access.other_headers {
            headers.insert(name, HeaderValue::from_static(value));
        }
        let mut builder = Client::builder()
            .user_agent(concat!("cairn/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            .redirect(redirect::Policy::none())
            .timeout(TIMEOUT);
        // A proxy could read what goes in plain HTTP, and cannot reach this machine's loopback.
        if cairn_arm::is_loopback(root) {
            builder = builder.no_proxy();
        }
        if root.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|error| CommentError::Setup(root_cause(&error)))?;
        Ok(Self { client, token, access })
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        self.repeatable(Method::GET, url, None).await?.json()
    }

    /// Every page of a list. `Link` only says whether there is another: its address is not used.
    pub(super) async fn pages<T: DeserializeOwned>(&self, url: &Url) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for page in 1..=MOST_PAGES {
            let mut url = url.clone();
            let query = [("per_page", PAGE_SIZE.to_string()), ("page", page.to_string())];
            url.query_pairs_mut().extend_pairs(query);
            let reply = self.repeatable(Method::GET, &url, None).await?;
            let items: Vec<T> = reply.json()?;
            // GitLab drops what the user may not see after paging, so a short page proves nothing.
            let has_more = reply.has_next_page() || items.len() >= PAGE_SIZE;
            all.extend(items);
            if !has_more {
                return Ok(all);
            }
        }
        let call = describe(&Method::GET, url);
        Err(CommentError::Unexpected { call, problem: "has no last page" })
    }

    /// A call that does no more when it is made twice.
    pub(super) async fn repeatable(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
    ) -> Result<Reply> {
        self.call(method, url, body, true).await
    }

    /// A call that makes something. It is repeated only if it surely made nothing.
    pub(super) async fn create(&self, url: &Url, body: &Value) -> Result<()> {
        self.call(Method::POST, url, Some(body), false).await.map(drop)
    }

    async fn call(
        &self,
        method: Method,
        url: &Url,
        body: Option<&Value>,
        is_repeatable: bool,
    ) -> Result<Reply> {
        let call = describe(&method, url);
        let mut attempt = 1;
        loop {
            let (reason, may_have_acted, wait) = match self.send(&method, url, body).await {
                Ok(reply) if reply.is_throttled() || reply.status.is_server_error() => {
                    let reason = format!("status {}{}", reply.status.as_u16(), self.quote(&reply));
                    (reason, !reply.is_throttled(), reply.wait())
                }
                Ok(reply) => return self.judge(reply),
                Err(Fault::TooLarge) => {
                    return Err(CommentError::Unexpected { call, problem: "is too large" });
                }
                Err(Fault::Network(error)) => {
                    let is_unsent = error.is_connect();
                    (root_cause(&error.without_url()), !is_unsent, None)
                }
            };
            if may_have_acted && !is_repeatable {
                return Err(CommentError::Uncertain { call, reason });
            }
            let wait = wait.unwrap_or(FIRST_WAIT * (1 << (attempt - 1)));
            if attempt == ATTEMPTS || wait > LONGEST_WAIT {
                return Err(CommentError::Failed { call, reason });
            }
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }

    async fn send(&self, method: &Method, url: &Url, body: Option<&Value>) -> Result<Reply, Fault> {
        let mut request = self.client.request(method.clone(), url.clone());
        if let Some(body) = body {
            request = request.json(body);
        }
        let mut response = request.send().await.map_err(Fault::Network)?;
        let (call, status, mut body) = (describe(method, url), response.status(), Vec::new());
        tracing::debug!(status = status.as_u16(), "{call}");
        while let Some(chunk) = response.chunk().await.map_err(Fault::Network)? {
            if body.len() + chunk.len() > MOST_REPLY_BYTES {
                return Err(Fault::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Reply { call, status, headers: std::mem::take(response.headers_mut()), body })
    }

    fn judge(&self, reply: Reply) -> Result<Reply> {
        let (said, call) = (|| self.quote(&reply), reply.call.clone());
        match reply.status.as_u16() {
            // Azure DevOps sends its sign-in page with 203, and all three hide things behind 404.
            status @ (203 | 401 | 403 | 404) => {
                Err(CommentError::Refused { call, status, said: said(), hint: self.access.hint })
            }
            200..=299 => Ok(reply),
            300..=399 => Err(CommentError::Redirected { call }),
            status => {
                Err(CommentError::Failed { call, reason: format!("status {status}{}", said()) })
            }
        }
    }

    /// The host's own message, after a colon. It may echo the token.
    fn quote(&self, reply: &Reply) -> String {
        let body: Value = reply.json().unwrap_or_default();
        let message = match ["message", "error"].into_iter().find_map(|name| body.get(name)) {
            Some(Value::String(message)) => message.clone(),
            Some(other) => other.to_string(),
            None => return String::new(),
        };
        let message = message.replace(&self.token, "[secret]");
        let start: String = message.chars().take(MOST_QUOTED_CHARACTERS).collect();
        format!(": {}", one_line(&start))
    }
}

enum Fault {
    Network(reqwest::Error),
    TooLarge,
}

impl Reply {
    /// The parser's message is left out, since it quotes the reply.
    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        serde_json::from_slice(body).map_err(|_| CommentError::Unexpected {
            call: self.call.clone(),
            problem: "is not the JSON that this API sends",
        })
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn has_next_page(&self) -> bool {
        let mut links = self.headers.get_all(LINK).iter().filter_map(|link| link.to_str().ok());
        links.any(|link| link.contains("rel=\"next\""))
            || self.header("x-next-page").is_some_and(|page| !page.is_empty())
    }

    /// GitHub throttles with 403 too.
    fn is_throttled(&self) -> bool {
        let is_spent = self.header("x-ratelimit-remaining") == Some("0");
        self.status == StatusCode::TOO_MANY_REQUESTS
            || self.status == StatusCode::FORBIDDEN
                && (is_spent || self.headers.contains_key(RETRY_AFTER))
    }

    /// How long the host asks us to wait.
    fn wait(&self) -> Option<Duration> {
        let number = |name| self.header(name)?.parse::<u64>().ok();
        let until_reset = || {
            let now = std::time::UNIX_EPOCH.elapsed().ok()?.as_secs();
            let is_spent = number("x-ratelimit-remaining")? == 0;
            is_spent.then_some(number("x-ratelimit-reset")?.saturating_sub(now))
        };
        number("retry-after").or_else(until_reset).map(Duration::from_secs)
    }
}

fn describe(method: &Method, url: &Url) -> String {
    format!("{method} {}", &url[..Position::AfterPath])
}

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}
