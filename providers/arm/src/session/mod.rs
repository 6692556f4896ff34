//! The requests of one provider call.

mod account;
mod blob;
mod children;
pub(crate) mod complete_mode;
mod contents;
mod download;
mod exchange;
mod listed;
mod operation;
mod register;
pub(crate) mod relay;
mod schedule;
pub(crate) mod signed_in;
mod vault;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::Mutex;
use std::time::Duration;

use cairn_engine::id;
use cairn_engine::provider::{Call, Effect, Progress, Settings};
use reqwest::Method;
use serde_json::Value as Json;
use tokio::time::Instant;
use url::Url;

use self::exchange::Service;
use self::operation::Outcome;
use crate::connections::{Client, Connections};
use crate::error::{Error, Result};
use crate::http::Outgoing;
use crate::purpose::Purpose;
use crate::reply::Reply;
use crate::request::Request;
use crate::retry::{backoff, restarts_after};

const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);
const FIRST_REMINDER: Duration = Duration::from_secs(10);
/// Azure may send empty pages while it searches, but not so many in a row.
const MAX_EMPTY_PAGES: usize = 200;
const MAX_PAGES: usize = 100_000;
/// Reads of something just written that may say 404 or 403: about two minutes' worth.
const UNSEEN_READS: u32 = 22;
/// The same where the write's own reply can stand in: about five seconds' worth.
const UNSEEN_READS_WITH_REPLY: u32 = 11;

/// Requests that share one deadline, one identity and one listener for progress.
pub struct Session<'a> {
    pub(crate) connections: &'a Connections,
    pub(crate) client: Arc<Client>,
    pub(crate) settings: &'a Settings,
    pub(crate) progress: &'a dyn Progress,
    pub(crate) deadline: Instant,
    /// When the user is next told what it waits for.
    pub(crate) next_reminder: Mutex<Instant>,
}

impl Connections {
    /// Starts the requests of one call. Its timeout runs from now.
    pub fn open<'a>(&'a self, call: Call<'a>) -> Result<Session<'a>> {
        Ok(Session {
            connections: self,
            client: self.client(call.settings)?,
            settings: call.settings,
            progress: call.progress,
            deadline: Instant::now() + call.timeout.min(LONGEST_TIMEOUT),
            next_reminder: Mutex::new(Instant::now() + FIRST_REMINDER),
        })
    }
}

impl Session<'_> {
    /// Reads a resource. `None` means that Azure said, for certain, that it does not exist.
    pub async fn get(&self, request: &Request) -> Result<Option<Json>> {
        self.read(Method::GET, request).await
    }

    /// [`Self::get`] by any method. A HEAD that finds the resource gives an empty object.
    pub async fn read(&self, method: Method, request: &Request) -> Result<Option<Json>> {
        let is_bare = |error: &Error| error.code().is_none() && method == Method::GET;
        match self.query(method.clone(), request).await {
            Ok(_) if method == Method::HEAD => Ok(Some(Json::Object(serde_json::Map::new()))),
            Ok(Json::Null) if method == Method::GET => Box::pin(self.read_again(request)).await,
            Ok(body) => Ok(Some(body).filter(|body| !body.is_null())),
            Err(error) if is_absent(&error) && is_bare(&error) => {
                Box::pin(self.read_again(request)).await
            }
            Err(error) if is_absent(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Some providers answer for what does not exist with no body, and so may a gateway for what
    /// does. It is absent only if a second read finds nothing, and its collection does not list it.
    async fn read_again(&self, request: &Request) -> Result<Option<Json>> {
        let is_refusal = match self.query(Method::GET, request).await {
            Ok(Json::Null) => false,
            Ok(body) => return Ok(Some(body)),
            Err(error) if is_absent(&error) => true,
            Err(error) => return Err(error),
        };
        let collection = id::ancestors(&request.path).next().unwrap_or_default();
        let is_it = |item: &Json| item["id"].as_str().is_some_and(|it| id::same(it, &request.path));
        match self.list(&Request::new(collection, &request.api_version)).await {
            Ok(items) if !items.iter().any(is_it) => Ok(None),
            Err(error)
                if error.status() == Some(404)
                    || (is_refusal && matches!(error.status(), Some(400..=405))) =>
            {
                Ok(None)
            }
            _ => Err(Error::unexpected(format!(
                "GET {}: the reply has no body, which does not show that the resource is gone",
                request.path
            ))
            .hint("try again; if it was deleted, use `cairn state rm`")),
        }
    }

    /// The answer to a request that changes nothing, such as a POST that lists keys. Here "not
    /// found" is an error.
    pub async fn query(&self, method: Method, request: &Request) -> Result<Json> {
        let outgoing = request.outgoing(method, self.endpoint())?;
        let reply = self.call(Purpose::Read, &outgoing).await?;
        let result = if reply.status == 202 && outgoing.method == Method::POST {
            self.follow(&outgoing, request, reply, Purpose::Read).await.map(Outcome::into_body)
        } else {
            reply.json().map_err(Error::from)
        };
        result.map_err(|error| error.context(outgoing.describe()).with_effect(Effect::Refused))
    }

    /// Every item of a collection, through all its pages.
    pub async fn list(&self, request: &Request) -> Result<Vec<Json>> {
        let mut outgoing = request.outgoing(Method::GET, self.endpoint())?;
        let broken = |why: &str| Error::unexpected(format!("the list {} {why}", request.path));
        let (mut items, mut seen, mut empty_pages) = (Vec::new(), HashSet::new(), 0);
        loop {
            let before = items.len();
            let mut page = self.call(Purpose::Read, &outgoing).await?.json()?;
            match page.get_mut("value") {
                Some(Json::Array(more)) => items.append(more),
                Some(Json::Null) => {}
                _ => return Err(broken("has a page with no `value`")),
            }
            let Some(link) = page["nextLink"].as_str().filter(|link| !link.is_empty()) else {
                return Ok(items);
            };
            let next = self.own_url(&outgoing.url, link, &request.api_version);
            outgoing.url = next.ok_or_else(|| broken("goes on at another host"))?;
            empty_pages = if items.len() == before { empty_pages + 1 } else { 0 };
            if !seen.insert(link.to_owned())
                || empty_pages > MAX_EMPTY_PAGES
                || seen.len() > MAX_PAGES
            {
                return Err(broken("never ends"));
            }
        }
    }

    /// Creates or replaces a resource, waits until that is over and reads it back.
    pub async fn put(&self, request: &Request) -> Result<Json> {
        self.write_and_read(Method::PUT, request).await
    }

    /// Changes part of a resource, waits until that is over and reads it back.
    pub async fn patch(&self, request: &Request) -> Result<Json> {
        self.write_and_read(Method::PATCH, request).await
    }

    /// Runs an action to its end and gives its result, which is null if it has none.
    pub async fn post(&self, request: &Request) -> Result<Json> {
        self.send(Method::POST, request).await
    }

    /// Deletes a resource and waits until it is gone. One that is gone already is a success.
    pub async fn delete(&self, request: &Request) -> Result<()> {
        self.client.accounts.forget(&request.path);
        match self.send(Method::DELETE, request).await {
            Err(error) if !is_absent(&error) => Err(error),
            _ => Ok(()),
        }
    }

    /// Runs any write to its end, with no read-back, and gives the last body that came.
    pub async fn send(&self, method: Method, request: &Request) -> Result<Json> {
        Ok(self.write(method, request).await?.into_body())
    }

    async fn write_and_read(&self, method: Method, request: &Request) -> Result<Json> {
        match self.write(method, request).await? {
            Outcome::Read(body) => Ok(body),
            Outcome::Reply(body) => {
                let stand_in = Some(body).filter(|body| body.get("id").is_some());
                self.read_back(&request.bare(), stand_in).await
            }
            Outcome::Status(_) => self.read_back(&request.bare(), None).await,
        }
    }

    /// Reads what was just written, waiting while it cannot be seen yet.
    async fn read_back(&self, request: &Request, stand_in: Option<Json>) -> Result<Json> {
        let uncertain = |error: Error| {
            error.context("written, but not read back").with_effect(Effect::Uncertain)
        };
        let patience = if stand_in.is_some() { UNSEEN_READS_WITH_REPLY } else { UNSEEN_READS };
        let mut count = 0;
        loop {
            let unseen = match self.get(request).await {
                Ok(Some(body)) => return Ok(body),
                Ok(None) => Error::unexpected(format!("Azure does not find {}", request.path)),
                Err(error) if error.status() == Some(403) => error,
                Err(error) => return Err(uncertain(error)),
            };
            count += 1;
            if count >= patience {
                return stand_in.ok_or_else(|| uncertain(unseen));
            }
            self.wait("the new resource to appear", backoff(count)).await.map_err(uncertain)?;
        }
    }

    async fn write(&self, method: Method, request: &Request) -> Result<Outcome> {
        let outgoing = request.outgoing(method, self.endpoint())?;
        let mut earlier = Effect::Refused;
        let mut restarts = 0;
        loop {
            let reply = self.start(&outgoing, request).await.map_err(|e| e.after(earlier))?;
            let error = match self.follow(&outgoing, request, reply, Purpose::Write).await {
                Ok(outcome) => {
                    self.connections.recent_writes.note(&outgoing.method, &request.path);
                    return Ok(outcome);
                }
                Err(error) => error.context(outgoing.describe()).after(Effect::Uncertain),
            };
            earlier = error.effect();
            restarts += 1;
            if earlier != Effect::Failed
                || restarts > restarts_after(&error)
                || outgoing.method == Method::POST
            {
                return Err(error);
            }
            let awaited = format!("another try ({})", error.code().unwrap_or_default());
            self.wait(&awaited, backoff(4 * restarts)).await.map_err(|_| error)?;
        }
    }

    /// Sends a write, registering the resource providers that it turns out to need.
    async fn start(&self, outgoing: &Outgoing, request: &Request) -> Result<Reply> {
        let mut earlier = Effect::Refused;
        for count in 1..register::MAX_REFUSALS {
            let error = match self.call(Purpose::Write, outgoing).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error.after(earlier),
            };
            earlier = error.effect();
            if outgoing.method == Method::DELETE || !self.register_for(&error, &request.path).await
            {
                return Err(error);
            }
            self.wait("the registration to take effect", backoff(count))
                .await
                .map_err(|_| error)?;
        }
        self.call(Purpose::Write, outgoing).await.map_err(|error| error.after(earlier))
    }

    pub(crate) async fn call(&self, purpose: Purpose, outgoing: &Outgoing) -> Result<Reply> {
        self.exchange(Service::ResourceManager, purpose, outgoing).await
    }

    pub(crate) fn endpoint(&self) -> &Url {
        &self.client.profile.endpoint
    }

    pub(crate) fn is_own(&self, url: &Url) -> bool {
        url.origin() == self.endpoint().origin() && url.username().is_empty()
    }

    /// Resolves a link that a reply gave, unless it leads away from the endpoint.
    pub(crate) fn own_url(&self, base: &Url, link: &str, api_version: &str) -> Option<Url> {
        let mut url = base.join(link).ok().filter(|url| self.is_own(url))?;
        if link.starts_with('/') && url.query().is_none() {
            url.query_pairs_mut().append_pair("api-version", api_version);
        }
        Some(url)
    }
}

/// Nothing of a namespace can exist in a subscription that is not registered for it.
fn is_absent(error: &Error) -> bool {
    error.is_not_found() && error.effect() != Effect::Failed || register::is_unregistered(error)
}
