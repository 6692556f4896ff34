//! Long-running operations.
//!
//! A write reaches the store at once, and its operation only decides how it looks meanwhile. So operations
//! need no saving: after a restart, all of them have completed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::http::{Call, ORIGIN, Reply};
use crate::id::Id;
use crate::store::Resource;

/// How long a finished operation that nobody has polled still keeps its resource busy.
const GRACE: Duration = Duration::from_secs(1);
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
}

pub(crate) struct Operation {
    name: String,
    ends: Instant,
    /// The resource that is being deleted, which reads still find.
    pub(crate) leaving: Option<Arc<Resource>>,
}

#[derive(Default)]
pub(crate) struct Operations {
    times: HashMap<String, Duration>,
    /// By the key of the resource.
    running: HashMap<String, Operation>,
    /// The key of each operation's resource, by the operation's name.
    subjects: HashMap<String, String>,
    pub(crate) paused: bool,
}

pub(crate) fn is_poll(id: &Id) -> bool {
    id.key.contains(STATUSES) || id.key.contains(RESULTS)
}

impl Operations {
    pub(crate) fn new(times: &[(String, Duration)]) -> Self {
        let times = times.iter().map(|(kind, time)| (kind.to_lowercase(), *time)).collect();
        Self { times, ..Self::default() }
    }

    /// Starts an operation, and adds to `reply` the headers that lead to it.
    pub(crate) fn start(
        &mut self,
        call: &Call,
        form: Form,
        leaving: Option<Arc<Resource>>,
        reply: Reply,
    ) -> Reply {
        let (header, collection) = match form {
            Form::Immediate => return reply,
            Form::Status => ("azure-asyncoperation", STATUSES),
            Form::Location => ("location", RESULTS),
        };
        let id = &call.id;
        let time =
            self.times.get(&id.kind).or_else(|| self.times.get("*")).copied().unwrap_or_default();
        let name = uuid::Uuid::new_v4().to_string();
        let scope = id
            .subscription()
            .map(|subscription| format!("/subscriptions/{subscription}"))
            .unwrap_or_default();
        let url = format!(
            "{ORIGIN}{scope}/providers/{}{collection}{name}?api-version={}",
            id.namespace(),
            call.api_version()
        );
        self.subjects.insert(name.clone(), id.key.clone());
        self.running
            .insert(id.key.clone(), Operation { name, ends: Instant::now() + time, leaving });
        with_retry_after(reply.with(header, url), time)
    }

    /// The operation that keeps a resource from being written.
    pub(crate) fn blocking(&self, key: &str) -> Option<&Operation> {
        self.running
            .get(key)
            .filter(|operation| self.paused || Instant::now() < operation.ends + GRACE)
    }

    /// The operation that a reader of the resource sees. Reading ends one whose time is up.
    pub(crate) fn observe(&mut self, key: &str) -> Option<&Operation> {
        if !self.paused && self.running.get(key)?.ends <= Instant::now() {
            self.running.remove(key);
        }
        self.running.get(key)
    }

    /// Answers a poll. `result` gives the body of a resource by its key.
    pub(crate) fn poll(&mut self, id: &Id, result: impl FnOnce(&str) -> Option<Value>) -> Reply {
        let name = id.name();
        let subject = self.subjects.get(name).cloned().unwrap_or_default();
        let running = self.observe(&subject).filter(|operation| operation.name == name);
        let left =
            running.map(|operation| operation.ends.saturating_duration_since(Instant::now()));
        let status = |status: &str| {
            Reply::json(200, &json!({"id": id.text, "name": name, "status": status}))
        };
        match (id.key.contains(STATUSES), left) {
            (true, Some(left)) => with_retry_after(status("InProgress"), left),
            (true, None) => status("Succeeded"),
            (false, Some(left)) => with_retry_after(Reply::empty(202), left),
            (false, None) => {
                result(&subject).map_or_else(|| Reply::empty(200), |body| Reply::json(200, &body))
            }
        }
    }
}

/// Azure asks for whole seconds, and most often for 15. It does not tell when an operation will end.
fn with_retry_after(reply: Reply, left: Duration) -> Reply {
    if left < Duration::from_secs(1) { reply } else { reply.with("retry-after", 1) }
}
