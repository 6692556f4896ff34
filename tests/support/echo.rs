//! A server that knows nothing of Azure: it returns what it was sent, and adds nothing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use serde_json::{Value, json};

use super::Project;

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    /// Percent-decoded.
    pub path: String,
    pub query: String,
    pub body: Value,
}

#[derive(Default)]
struct Memory {
    bodies: HashMap<String, Value>,
    received: Vec<Received>,
    merges: bool,
}

pub struct Echo {
    url: String,
    memory: Arc<Mutex<Memory>>,
    _runtime: tokio::runtime::Runtime,
}

impl Echo {
    /// A write takes the place of what the path held.
    pub fn start() -> Self {
        Self::with(Memory::default())
    }

    /// A write is a JSON merge patch, so what it leaves out stays.
    pub fn merging() -> Self {
        Self::with(Memory { merges: true, ..Memory::default() })
    }

    fn with(memory: Memory) -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let memory = Arc::new(Mutex::new(memory));
        let router = axum::Router::new().fallback(answer).with_state(Arc::clone(&memory));
        runtime.spawn(async { axum::serve(listener, router).await });
        Self { url, memory, _runtime: runtime }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Points a project at this server.
    pub fn serve(&self, project: &mut Project) {
        project.set_variable("ARM_RESOURCE_MANAGER_ENDPOINT", &self.url);
    }

    /// Sets what a GET or a POST of `path` answers.
    pub fn hold(&self, path: &str, body: Value) {
        self.memory.lock().unwrap().bodies.insert(path.to_lowercase(), body);
    }

    /// Every body, by its path in lower case.
    pub fn held(&self) -> HashMap<String, Value> {
        self.memory.lock().unwrap().bodies.clone()
    }

    /// The requests with one method, in order.
    pub fn received(&self, method: &str) -> Vec<Received> {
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
        Method::PUT | Method::PATCH if memory.merges => {
            let held = memory.bodies.entry(key).or_insert(json!({"id": path}));
            merge(held, &body);
            Some(held.clone())
        }
        Method::PUT | Method::PATCH => {
            memory.bodies.insert(key, body.clone());
            Some(body.clone())
        }
        Method::DELETE => memory.bodies.remove(&key).map(|_| json!({})),
        _ => {
            let nothing_else = || key.ends_with("/resources").then(|| json!({"value": []}));
            memory.bodies.get(&key).cloned().or_else(nothing_else)
        }
    };
    let query = uri.query().unwrap_or_default().to_owned();
    memory.received.push(Received { method: method.to_string(), path, query, body });
    match reply {
        Some(body) => (StatusCode::OK, body.to_string()),
        None => (StatusCode::NOT_FOUND, json!({"error": {"code": "ResourceNotFound"}}).to_string()),
    }
}

fn merge(target: &mut Value, patch: &Value) {
    let Some(patch) = patch.as_object() else { return target.clone_from(patch) };
    if !target.is_object() {
        *target = json!({});
    }
    for (key, member) in patch {
        match member {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            _ => merge(&mut target[key], member),
        }
    }
}
