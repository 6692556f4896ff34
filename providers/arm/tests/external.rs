//! Replays recorded Azure traffic through the client, over loopback.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::http::{Response, Uri};
use cairn_arm::{Connections, Method, Request};
use cairn_engine::provider::{Call, Effect, Settings};
use percent_encoding::percent_decode_str;
use serde_json::Value as Json;
use url::Url;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The recorded responses, in a queue for each method and URL.
type Queues = Arc<Mutex<HashMap<String, VecDeque<Json>>>>;

fn key(method: &str, url: &str) -> String {
    let target = url.trim_start_matches("https://management.azure.com").trim_start_matches(":443");
    format!("{method} {}", percent_decode_str(target).decode_utf8_lossy()).to_lowercase()
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// The last response of a queue is repeated, and a URL that was never recorded is not found.
async fn answer(
    State((queues, origin)): State<(Queues, String)>,
    method: Method,
    uri: Uri,
) -> Response<String> {
    let recorded = queues.lock().ok().and_then(|mut queues| {
        let queue = queues.get_mut(&key(method.as_str(), &uri.to_string()))?;
        if queue.len() > 1 { queue.pop_front() } else { queue.front().cloned() }
    });
    let recorded = recorded.unwrap_or_else(|| serde_json::json!({"status": 404}));
    let here = |text: &str| {
        let text = text.replace("https://management.azure.com:443", &origin);
        text.replace("https://management.azure.com", &origin)
    };
    let mut response = Response::builder().status(recorded["status"].as_u64().unwrap_or(0) as u16);
    for (name, value) in recorded["headers"].as_object().into_iter().flatten() {
        let value = if name == "retry-after" { "0.01".to_owned() } else { here(text(value)) };
        response = response.header(name, value);
    }
    let body = match &recorded["body"] {
        Json::Null => String::new(),
        Json::String(page) => page.clone(),
        body => here(&body.to_string()),
    };
    response.body(body).unwrap_or_default()
}

async fn replay(story: &Json) -> Outcome<cairn_arm::Result<()>> {
    let mut queues = HashMap::<_, VecDeque<_>>::new();
    for exchange in story["exchanges"].as_array().ok_or("no exchanges")? {
        let key = key(text(&exchange["request"]["method"]), text(&exchange["request"]["url"]));
        queues.entry(key).or_default().push_back(exchange["response"].clone());
    }
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let origin = format!("http://{}", listener.local_addr()?);
    let state = (Arc::new(Mutex::new(queues)), origin.clone());
    tokio::spawn(
        axum::serve(listener, axum::Router::new().fallback(answer).with_state(state)).into_future(),
    );

    let first = &story["exchanges"][0]["request"];
    let url = Url::parse(text(&first["url"]))?;
    let (version, query): (Vec<_>, _) = url.query_pairs().partition(|(n, _)| n == "api-version");
    let path = percent_decode_str(url.path()).decode_utf8()?;
    let request = Request::new(path, version.first().ok_or("no version")?.1.clone());
    let request = query.into_iter().fold(request, |request, (n, v)| request.query(n, v));
    let request =
        if first["body"].is_null() { request } else { request.body(first["body"].clone()) };

    let connections = Connections::from_variables([("", "")]).redirected("replay", &origin, "t");
    let settings = Settings::new();
    let call = Call { settings: &settings, timeout: Duration::from_secs(30), progress: &() };
    let session = connections.open(call)?;
    Ok(match text(&first["method"]) {
        "PUT" => session.put(&request).await.map(drop),
        "PATCH" => session.patch(&request).await.map(drop),
        "POST" => session.post(&request).await.map(drop),
        "DELETE" => session.delete(&request).await,
        _ if story["exchanges"][0]["response"]["body"]["value"].is_array() => {
            session.list(&request).await.map(drop)
        }
        _ => session.query(Method::GET, &request).await.map(drop),
    })
}

/// A failure must be the recorded one, and not a timeout or a misread reply.
fn is_recorded(story: &Json, error: &cairn_arm::Error) -> bool {
    let named = error.code().is_some_and(|code| story.to_string().contains(&format!("\"{code}\"")));
    story["outcome"] == "failed" && (named || error.effect() == Effect::Failed)
}

#[tokio::test]
async fn every_recorded_story_ends_as_it_did() -> Outcome<()> {
    let shared = std::env::var("CAIRN_SHARED").map_err(|_| "CAIRN_SHARED is not set")?;
    let mut replays = tokio::task::JoinSet::new();
    for line in fs_err::read_to_string(format!("{shared}/corpus/arm/operations.jsonl"))?.lines() {
        let story: Json = serde_json::from_str(line)?;
        replays.spawn(async move {
            match replay(&story).await {
                Ok(Ok(())) if story["outcome"] == "succeeded" => None,
                Ok(Err(error)) if is_recorded(&story, &error) => None,
                other => Some(format!("{}: {other:?}", story["name"])),
            }
        });
    }
    assert!(!replays.is_empty());
    let wrong: Vec<_> = replays.join_all().await.into_iter().flatten().collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}
