//! A server that knows nothing of Azure: it returns what it was sent, and adds nothing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use serde_json::{Value, json};

use crate::support::Project;

#[derive(Clone, Debug)]
pub(super) struct Received {
    pub(super) method: String,
    /// Percent-decoded.
    pub(super) path: String,
    pub(super) query: String,
    pub(super) body: Value,
}

#[derive(Default)]
struct Memory {
    bodies: HashMap<String, Value>,
    received: Vec<Received>,
}

pub(super) struct Echo {
    url: String,
    memory: Arc<Mutex<Memory>>,
    _runtime: tokio::runtime::Runtime,
}

impl Echo {
    pub(super) fn start() -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let memory = Arc::default();
        let router = axum::Router::new().fallback(answer).with_state(Arc::clone(&memory));
        runtime.spawn(async { axum::serve(listener, router).await });
        Self { url, memory, _runtime: runtime }
    }

    /// Points a project at this server.
    pub(super) fn serve(&self, project: &mut Project) {
        project.set_variable("ARM_RESOURCE_MANAGER_ENDPOINT", &self.url);
    }

    /// Sets what a GET or a POST of `path` answers.
    pub(super) fn hold(&self, path: &str, body: Value) {
        self.memory.lock().unwrap().bodies.insert(path.to_lowercase(), body);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.memory.lock().unwrap().bodies.is_empty()
    }

    /// The requests with one method, in order.
    pub(super) fn received(&self, method: &str) -> Vec<Received> {
        let memory = self.memory.lock().unwrap();
        memory.received.iter().filter(|request| request.method == method).cloned().collect()
    }
}

async fn answer(
    State(memory): State<Arc<Mutex<Memory>>>,
    method: Method,
    uri: Uri,
    body: String,
) -> (StatusCode, String) {
    let path = percent_encoding::percent_decode_str(uri.path()).decode_utf8_lossy().into_owned();
    let (key, body) = (path.to_lowercase(), body.parse().unwrap_or(Value::Null));
    let mut memory = memory.lock().unwrap();
    let reply = match method {
        Method::PUT | Method::PATCH => {
            memory.bodies.insert(key, body.clone());
            Some(body.clone())
        }
        Method::DELETE => memory.bodies.remove(&key).map(|_| json!({})),
        _ => memory.bodies.get(&key).cloned(),
    };
    let query = uri.query().unwrap_or_default().to_owned();
    memory.received.push(Received { method: method.to_string(), path, query, body });
    match reply {
        Some(body) => (StatusCode::OK, body.to_string()),
        None => (StatusCode::NOT_FOUND, json!({"error": {"code": "ResourceNotFound"}}).to_string()),
    }
}
