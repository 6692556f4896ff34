//! The sandbox as any HTTP client meets it.

mod data;
mod data_planes;
mod graph;
mod operations;
mod providers;
mod services;
mod strictness;
mod weather;

use cairn_sandbox::{Options, Sandbox};
use reqwest::Method;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

const GROUPS: &str = "/subscriptions/s/resourceGroups";
const LAB: &str = "/subscriptions/s/resourceGroups/lab";

/// The ID of a resource in the group `lab`.
fn id(path: &str) -> String {
    format!("{LAB}/providers/Microsoft.{path}")
}

fn located() -> Value {
    json!({"location": "North Europe"})
}

#[derive(Debug)]
struct Reply {
    /// 0 if the connection closed.
    status: u16,
    headers: HeaderMap,
    body: Value,
}

impl Reply {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn refusal(&self) -> (u16, &str) {
        (self.status, self.body["error"]["code"].as_str().unwrap_or_default())
    }

    fn poll_url(&self) -> Option<&str> {
        self.header("azure-asyncoperation").or(self.header("location"))
    }
}

struct Client {
    sandbox: Sandbox,
    http: reqwest::Client,
    /// The host that a Terraform provider believes it calls.
    host: Option<&'static str>,
}

#[cfg(test)]
impl Client {
    fn start(options: Options) -> Self {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { sandbox: Sandbox::start(options).unwrap(), http, host: None }
    }

    /// From now on, calls are a hosted provider's to this host.
    fn calling(self, host: &'static str) -> Self {
        Self { host: Some(host), ..self }
    }

    /// From now on, calls are those of cairn's own client.
    fn directly(self) -> Self {
        Self { host: None, ..self }
    }

    /// A sandbox that holds the group `lab`.
    fn with_group(options: Options) -> Self {
        let client = Self::start(options);
        client.sandbox.put(LAB, json!({"location": "northeurope"})).unwrap();
        client
    }

    fn new() -> Self {
        Self::with_group(Options::default())
    }

    /// `target` is a whole URL or a path.
    fn request(&self, method: Method, target: &str) -> reqwest::RequestBuilder {
        let version = if target.contains('?') { "" } else { "?api-version=2024-07-01" };
        let origin = if target.starts_with('/') { self.sandbox.url() } else { "" };
        let request = self.http.request(method, format!("{origin}{target}{version}"));
        let request =
            self.host.into_iter().fold(request, |it, host| it.header("x-forwarded-host", host));
        request.bearer_auth("any")
    }

    async fn send(&self, method: Method, target: &str, body: Value) -> Reply {
        finish(self.request(method, target).json(&body)).await
    }

    async fn get(&self, target: &str) -> Reply {
        finish(self.request(Method::GET, target)).await
    }

    async fn post(&self, target: &str) -> Value {
        let reply = finish(self.request(Method::POST, target)).await;
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.body
    }

    /// Sends a write, and polls it once if it starts an operation.
    async fn write(&self, method: Method, target: &str, body: Value) -> Reply {
        let reply = self.send(method, target, body).await;
        if let Some(url) = reply.poll_url() {
            assert_eq!(self.get(url).await.status, 200);
        }
        reply
    }

    async fn put(&self, target: &str, body: Value) -> Reply {
        self.write(Method::PUT, target, body).await
    }

    async fn patch(&self, target: &str, body: Value) -> Reply {
        self.write(Method::PATCH, target, body).await
    }

    async fn delete(&self, target: &str) -> Reply {
        self.write(Method::DELETE, target, json!({})).await
    }

    /// Writes a resource and reads it back.
    async fn make(&self, target: &str, body: Value) -> Value {
        let reply = self.put(target, body).await;
        assert!((200..300).contains(&reply.status), "{reply:?}");
        self.get(target).await.body
    }

    /// The names in a list, page by page.
    async fn pages(&self, target: &str) -> Vec<Vec<String>> {
        let (mut pages, mut next) = (Vec::new(), Some(target.to_owned()));
        while let Some(url) = next {
            let page = self.get(&url).await.body;
            pages.push(names(&page["value"]));
            next = page["nextLink"].as_str().map(str::to_owned);
        }
        pages
    }
}

#[cfg(test)]
fn names(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
}

async fn finish(request: reqwest::RequestBuilder) -> Reply {
    let Ok(response) = request.send().await else {
        return Reply { status: 0, headers: HeaderMap::new(), body: Value::Null };
    };
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    let text = response.text().await.unwrap_or_default();
    Reply { status, headers, body: serde_json::from_str(&text).unwrap_or(text.into()) }
}
