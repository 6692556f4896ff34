//! For tests: the record of requests, and answers arranged in advance.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

use crate::http::{Call, Reply};
use crate::lock::lock;
use crate::operations;

/// A request that the sandbox received.
#[derive(Clone, Debug)]

pub struct Request {
    /// In upper case.
    pub method: String,
    /// Percent-decoded, without the query.
    pub path: String,
    /// The query's parameters, decoded.
    pub query: Vec<(String, String)>,
    /// Null if the body is empty or not JSON.
    pub body: Value,
    /// Whether it asks how an operation stands.
    pub poll: bool,
    /// 0 while it is unanswered, or if the connection was closed instead.
    pub status: u16,
    /// When it arrived, on a clock that ticks at each arrival and each answer.
    pub started: u64,
    /// When it was answered, on the same clock; `u64::MAX` until then.
    pub finished: u64,
}

impl Request {
    /// Whether it is a PUT, a PATCH or a DELETE.
    pub fn is_write(&self) -> bool {
        matches!(self.method.as_str(), "PUT" | "PATCH" | "DELETE")
    }

    /// The value of a query parameter, such as `api-version`.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// What to do differently for the next request that matches. Give it to
/// [`Sandbox::script`](crate::Sandbox::script).
#[derive(Clone, Debug)]
#[must_use]
pub struct Rule {
    method: String,
    /// None matches polls.
    suffix: Option<String>,
    skip: usize,
    times: usize,
    pub(crate) landing: bool,
    held: bool,
    pub(crate) reply: Option<Reply>,
}

impl Rule {
    /// Matches a method (or `*`) and the end of a path, ignoring case.
    pub fn on(method: &str, path_suffix: &str) -> Self {
        let suffix = Some(path_suffix.to_lowercase());
        Self {
            method: method.to_uppercase(),
            suffix,
            skip: 0,
            times: 1,
            landing: false,
            held: false,
            reply: None,
        }
    }

    /// Matches the poll of any operation.
    pub fn on_poll() -> Self {
        Self { suffix: None, ..Self::on("GET", "") }
    }

    /// Lets this many matching requests pass first.
    pub fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }

    /// Applies to this many requests, and not just to one.
    pub fn times(self, times: usize) -> Self {
        Self { times, ..self }
    }

    /// Carries the request out first: only its reply is held or replaced.
    pub fn landing(self) -> Self {
        Self { landing: true, ..self }
    }

    /// Makes the request wait for [`Script::release`].
    pub fn hold(self) -> Self {
        Self { held: true, ..self }
    }

    /// Answers with JSON.
    pub fn answer(self, status: u16, body: Value) -> Self {
        Self { reply: Some(Reply::json(status, &body)), ..self }
    }

    /// Answers with Azure's error envelope.
    pub fn fail(self, status: u16, code: &str, message: &str) -> Self {
        Self { reply: Some(Reply::error(status, code, message)), ..self }
    }

    /// Answers with a page, as a proxy would.
    pub fn html(self, status: u16, page: &str) -> Self {
        Self { reply: Some(Reply::content(status, "text/html", page.to_owned())), ..self }
    }

    /// Closes the connection without answering.
    pub fn hang_up(self) -> Self {
        Self { reply: Some(Reply::empty(Reply::HANG_UP)), ..self }
    }

    /// Adds a header to the answer given before.
    pub fn header(self, name: &str, value: &str) -> Self {
        Self { reply: self.reply.map(|reply| reply.with(name, value)), ..self }
    }

    fn matches(&self, call: &Call) -> bool {
        (self.method == "*" || self.method == call.method.as_str())
            && self
                .suffix
                .as_ref()
                .map_or_else(|| operations::is_poll(&call.id), |end| call.id.key.ends_with(end))
    }
}

/// A [`Rule`] in force.
#[derive(Clone, Debug)]
pub struct Script {
    hits: Arc<(Mutex<usize>, Condvar)>,
    released: watch::Sender<bool>,
}

impl Script {
    /// How many requests the rule has caught.
    pub fn hits(&self) -> usize {
        *lock(&self.hits.0)
    }

    /// Blocks until the rule has caught `count` requests. False if that has not happened in 30
    /// seconds.
    #[must_use]
    pub fn wait_for(&self, count: usize) -> bool {
        let hits = lock(&self.hits.0);
        let waited =
            self.hits.1.wait_timeout_while(hits, Duration::from_secs(30), |hits| *hits < count);
        waited.is_ok_and(|(_, wait)| !wait.timed_out())
    }

    /// Lets held requests go on, now and later.
    pub fn release(&self) {
        self.released.send_replace(true);
    }

    /// Counts a request, and holds it if the rule says so.
    pub(crate) async fn catch(&self) {
        *lock(&self.hits.0) += 1;
        self.hits.1.notify_all();
        // The sender lives in `self`, so the wait cannot fail.
        let _ = self.released.subscribe().wait_for(|released| *released).await;
    }
}

#[derive(Default)]
pub(crate) struct Stage {
    rules: Vec<(Rule, Script)>,
    /// In the order of arrival.
    pub(crate) requests: Vec<Request>,
    clock: u64,
}

impl Stage {
    pub(crate) fn add(&mut self, rule: Rule) -> Script {
        let script = Script { hits: Arc::default(), released: watch::Sender::new(!rule.held) };
        self.rules.push((rule, script.clone()));
        script
    }

    /// Uses up one turn of the first rule that applies.
    pub(crate) fn rule_for(&mut self, call: &Call) -> Option<(Rule, Script)> {
        for (rule, script) in
            self.rules.iter_mut().filter(|(rule, _)| rule.times > 0 && rule.matches(call))
        {
            if rule.skip == 0 {
                rule.times -= 1;
                return Some((rule.clone(), script.clone()));
            }
            rule.skip -= 1;
        }
        None
    }

    /// Records an arrival, and returns its time.
    pub(crate) fn arrive(&mut self, call: &Call) -> u64 {
        self.clock += 1;
        self.requests.push(Request {
            method: call.method.to_string(),
            path: call.path.clone(),
            query: call.query.clone(),
            body: serde_json::from_slice(&call.body).unwrap_or_default(),
            poll: operations::is_poll(&call.id),
            status: 0,
            started: self.clock,
            finished: u64::MAX,
        });
        self.clock
    }

    pub(crate) fn finish(&mut self, started: u64, status: u16) {
        self.clock += 1;
        let index = self.requests.binary_search_by_key(&started, |request| request.started);
        if let Some(request) = index.ok().and_then(|index| self.requests.get_mut(index)) {
            request.status = status;
            request.finished = self.clock;
        }
    }
}
