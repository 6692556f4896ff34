//! The client against scripted replies, on a paused clock.

mod operations;
mod pacing;
mod reads;
mod retries;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use cairn_engine::provider::{Call, Progress, Settings};
use reqwest::header::{HeaderMap, HeaderName};
use serde_json::{Value as Json, json};
use tokio::time::Instant;

use crate::error::Cause;
use crate::http::{Outgoing, Transport};
use crate::{Connections, Reply, Request, Result, Session};

const ENDPOINT: &str = "https://arm.test";
const GROUP: &str = "/subscriptions/s/resourceGroups/g";
const ID: &str = "/subscriptions/s/resourceGroups/g/providers/Acme.Things/things/one";
const STATUS: (&str, &str) = ("azure-asyncoperation", "https://arm.test/status?sig=a%2Fb");
const LOCATION: (&str, &str) = ("location", "https://arm.test:443/result?x=1");

static NO_SETTINGS: Settings = Settings::new();

fn reply(status: u16, headers: &[(&str, &str)], body: impl ToString) -> Result<Reply> {
    let headers: HeaderMap = headers
        .iter()
        .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap()))
        .collect();
    Ok(Reply { status, headers, body: body.to_string().into_bytes() })
}

fn thing(state: &str) -> Json {
    json!({"id": ID, "properties": {"provisioningState": state}})
}

fn resource(state: &str) -> Result<Reply> {
    reply(200, &[], thing(state))
}

fn status(word: &str) -> Result<Reply> {
    reply(200, &[], json!({"status": word}))
}

fn refusal(status: u16, code: &str) -> Result<Reply> {
    reply(status, &[], json!({"error": {"code": code, "message": "No."}}))
}

fn lost() -> Result<Reply> {
    Err(Cause::Lost { host: "arm.test".into(), reason: "reset".into() }.into())
}

fn request() -> Request {
    Request::new(ID, "2024-01-01")
}

fn connect(transport: Arc<dyn Transport>) -> Connections {
    let variables = [("ARM_RESOURCE_MANAGER_ENDPOINT", ENDPOINT), ("CAIRN_ACCESS_TOKEN", "token")];
    let mut connections = Connections::from_variables(variables);
    connections.transport = transport;
    connections
}

/// Answers in order, and repeats its last answer.
#[derive(Default)]
struct Script {
    replies: Mutex<VecDeque<Result<Reply>>>,
    sent: Mutex<Vec<(Instant, Outgoing)>>,
    told: Mutex<Vec<String>>,
}

#[async_trait]
impl Transport for Script {
    async fn send(&self, outgoing: Outgoing) -> Result<Reply> {
        self.sent.lock().unwrap().push((Instant::now(), outgoing));
        let mut replies = self.replies.lock().unwrap();
        if replies.len() > 1 {
            return replies.pop_front().unwrap();
        }
        let last = replies[0].as_ref().map_err(Clone::clone)?;
        Ok(Reply { status: last.status, headers: last.headers.clone(), body: last.body.clone() })
    }
}

impl Progress for Script {
    fn waiting(&self, reason: &str) {
        self.told.lock().unwrap().push(reason.to_owned());
    }

    fn accepted(&self, operation: &str) {
        self.told.lock().unwrap().push(operation.to_owned());
    }
}

struct Azure {
    script: Arc<Script>,
    connections: Connections,
}

impl Azure {
    fn answering(replies: impl IntoIterator<Item = Result<Reply>>) -> Self {
        let replies = Mutex::new(replies.into_iter().collect());
        let script = Arc::new(Script { replies, ..Script::default() });
        Self { connections: connect(script.clone()), script }
    }

    fn session(&self) -> Session<'_> {
        let timeout = Duration::from_secs(3600);
        let call = Call { settings: &NO_SETTINGS, timeout, progress: self.script.as_ref() };
        self.connections.open(call).unwrap()
    }

    /// Each request, as its method and the last segment of its path.
    fn calls(&self) -> String {
        let sent = self.script.sent.lock().unwrap();
        let brief = |outgoing: &Outgoing| {
            format!("{} {}", outgoing.method, outgoing.url.path().rsplit('/').next().unwrap())
        };
        sent.iter().map(|(_, outgoing)| brief(outgoing)).collect::<Vec<_>>().join(", ")
    }

    fn sent(&self, index: usize) -> Outgoing {
        self.script.sent.lock().unwrap()[index].1.clone()
    }

    /// The time from the request before this one.
    fn gap(&self, index: usize) -> Duration {
        let sent = self.script.sent.lock().unwrap();
        sent[index].0 - sent[index - 1].0
    }

    fn told(&self) -> Vec<String> {
        self.script.told.lock().unwrap().clone()
    }
}
