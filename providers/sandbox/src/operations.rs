//! Long-running operations.
//!
//! A write reaches the store at once, and its operation only decides how it looks meanwhile. So
//! operations need no saving: after a restart, all of them have completed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::Method;
use cairn_catalog::facts::{self, Facts};
use serde_json::{Value, json};

use crate::http::{Answer, Call, ORIGIN, Reply};
use crate::id::Id;
use crate::store::Resource;
use crate::{Options, statuses};

/// How long a finished operation that nobody has polled still keeps its resource busy.
const GRACE: Duration = Duration::from_millis(500);
const STATUSES: &str = "/locations/sandbox/operationstatuses/";
const RESULTS: &str = "/locations/sandbox/operationresults/";

/// How a client learns that an operation is over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    /// It is over at once.
    Immediate,
    /// By the `Azure-AsyncOperation` header.
    Status,
    /// By the `Location` header of a 202.
    Location,
    /// By the resource's provisioning state, which starts as this word.
    State(&'static str),
}

#[derive(Clone)]
pub(crate) enum Work {
    Create,
    Update,
    /// Reads still find this resource until the operation is over.
    Delete(Arc<Resource>),
}

impl Work {
    pub(crate) fn state(&self) -> &'static str {
        match self {
            Self::Create => "Creating",
            Self::Update => "Updating",
            Self::Delete(_) => "Deleting",
        }
    }
}

struct Operation {
    name: String,
    work: Work,
    ends: Instant,
    grace: Duration,
}

#[derive(Clone, Default)]
struct Subject {
    key: String,
    failed: bool,
}

#[derive(Default)]
pub(crate) struct Operations {
    times: HashMap<String, Duration>,
    retry_after: Option<u32>,
    /// By the key of the resource.
    running: HashMap<String, Operation>,
    /// By the name of the operation.
    subjects: HashMap<String, Subject>,
    /// For each parent whose children take turns, the child that was written last.
    turns: HashMap<String, String>,
    pub(crate) paused: bool,
}

pub(crate) fn is_poll(id: &Id) -> bool {
    id.key.contains(STATUSES) || id.key.contains(RESULTS)
}

impl Operations {
    pub(crate) fn new(options: &Options) -> Self {
        let times = options
            .operation_times
            .iter()
            .map(|(kind, time)| (kind.to_lowercase(), *time))
            .collect();
        Self { times, retry_after: options.retry_after, ..Self::default() }
    }

    /// Whether the type has an operation time of its own.
    pub(crate) fn is_timed(&self, id: &Id) -> bool {
        self.times.contains_key(&id.kind)
    }

    /// Starts an operation, and adds to `reply` the headers that lead to it.
    pub(crate) fn start(&mut self, call: &Call, form: Form, work: Work, reply: Reply) -> Reply {
        let (id, name) = (&call.id, uuid::Uuid::new_v4().to_string());
        let time =
            self.times.get(&id.kind).or_else(|| self.times.get("*")).copied().unwrap_or_default();
        let is_over = form == Form::Immediate || time.is_zero() && !self.paused;
        let reply = match form {
            _ if call.is_from_provider() => self.for_provider(call, form, &name, is_over, reply),
            Form::Immediate => reply,
            _ => with_links(call, form, &name, self.ask_to_wait(reply)),
        };
        if form == Form::Immediate {
            self.running.remove(&id.key);
            return reply;
        }
        if let Some(parent) = id.parent().filter(|_| facts::of(&id.kind).takes_turns) {
            self.turns.insert(parent.key, id.key.clone());
        }
        // A provider does not poll what its own API version calls immediate.
        let grace = if call.is_from_provider() { Duration::ZERO } else { GRACE };
        let operation = Operation { name: name.clone(), work, ends: Instant::now() + time, grace };
        self.subjects.insert(name, Subject { key: id.key.clone(), failed: false });
        self.running.insert(id.key.clone(), operation);
        reply
    }

    /// azurerm heeds `Retry-After` only beside a link, so even a write that is over gets one.
    fn for_provider(
        &self,
        call: &Call,
        form: Form,
        name: &str,
        is_over: bool,
        reply: Reply,
    ) -> Reply {
        let is_delete = call.method == Method::DELETE;
        let (form, reply) = match statuses::of_success(call) {
            _ if form == Form::Location && !is_delete => (form, reply),
            status @ (202 | 204) => (Form::Status, Reply::empty(status)),
            status => (Form::Status, Reply { status, ..reply }),
        };
        if is_delete && is_over && reply.status != 202 {
            return reply;
        }
        with_links(call, form, name, self.ask_to_poll(call, is_over, reply))
    }

    /// Makes the resource's operation end in failure. False if it has none.
    pub(crate) fn fail(&mut self, key: &str) -> bool {
        let subject =
            self.running.get(key).and_then(|operation| self.subjects.get_mut(&operation.name));
        subject.map(|subject| subject.failed = true).is_some()
    }

    /// Whether a write must wait: for the resource's own operation, for its parent's create, or for
    /// its turn.
    pub(crate) fn blocks(&self, id: &Id, facts: &Facts) -> bool {
        let now = Instant::now();
        let running = |key: &str| {
            self.running
                .get(key)
                .filter(|operation| self.paused || now < operation.ends + operation.grace)
        };
        let child_is_busy =
            |key: &str| self.turns.get(key).is_some_and(|child| running(child).is_some());
        let parent_blocks = |parent: Id| match running(&parent.key) {
            Some(operation) => facts.takes_turns || matches!(operation.work, Work::Create),
            None => facts.takes_turns && child_is_busy(&parent.key),
        };
        running(&id.key).is_some()
            || child_is_busy(&id.key)
            || id.parent().is_some_and(parent_blocks)
    }

    /// The work that a reader of the resource sees. Reading ends an operation whose time is up.
    pub(crate) fn observe(&mut self, key: &str) -> Option<&Work> {
        if !self.paused && self.running.get(key)?.ends <= Instant::now() {
            self.running.remove(key);
        }
        self.running.get(key).map(|operation| &operation.work)
    }

    /// Answers a poll. `result` gives the body of a resource by its key.
    pub(crate) fn poll(
        &mut self,
        call: &Call,
        result: impl FnOnce(&str) -> Option<Value>,
    ) -> Answer {
        let id = &call.id;
        let name = id.name();
        let subject = self.subjects.get(name).cloned().unwrap_or_default();
        let is_latest =
            self.running.get(&subject.key).is_some_and(|operation| operation.name == name);
        let running = is_latest && self.observe(&subject.key).is_some();
        let error = json!({
            "code": "InternalServerError",
            "message": "The operation failed; the request may be retried.",
        });
        Ok(match (id.key.contains(STATUSES), running, subject.failed) {
            (true, true, _) => self.ask_to_poll(
                call,
                false,
                Reply::json(200, &json!({"name": name, "status": "InProgress"})),
            ),
            (true, false, false) => Reply::json(200, &json!({"name": name, "status": "Succeeded"})),
            (false, true, _) => self.ask_to_poll(call, false, Reply::empty(202)),
            (false, false, false) => result(&subject.key)
                .map_or_else(|| Reply::empty(200), |body| Reply::json(200, &body)),
            (_, false, true) => {
                Reply::json(200, &json!({"name": name, "status": "Failed", "error": error}))
            }
        })
    }

    /// The azurerm provider waits ten seconds before each poll, unless it is told otherwise.
    fn ask_to_poll(&self, call: &Call, is_over: bool, reply: Reply) -> Reply {
        match self.retry_after {
            None if call.is_from_provider() => reply.with("retry-after", u8::from(!is_over)),
            _ => self.ask_to_wait(reply),
        }
    }

    pub(crate) fn ask_to_wait(&self, reply: Reply) -> Reply {
        match self.retry_after {
            Some(seconds) => reply.with("retry-after", seconds),
            None => reply,
        }
    }
}

fn with_links(call: &Call, form: Form, name: &str, mut reply: Reply) -> Reply {
    let id = &call.id;
    let scope = id.subscription().map(|it| format!("/subscriptions/{it}")).unwrap_or_default();
    let url = |collection: &str| {
        let (namespace, version) = (id.namespace(), call.api_version());
        format!("{ORIGIN}{scope}/providers/{namespace}{collection}{name}?api-version={version}")
    };
    if form == Form::Status {
        reply = reply.with("azure-asyncoperation", url(STATUSES));
    }
    if reply.status == 202 { reply.with("location", url(RESULTS)) } else { reply }
}
