//! What the client does with real connections, against servers on loopback.
#![cfg(test)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use cairn_arm::{Connections, Request};
use cairn_engine::provider::{Call, Effect, Settings};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

static SETTINGS: Settings = Settings::new();

fn call(seconds: f64) -> Call<'static> {
    Call { settings: &SETTINGS, timeout: Duration::from_secs_f64(seconds), progress: &() }
}

/// Answers every request with these bytes, or hangs up if there are none. Counts connections.
async fn serve(reply: Vec<u8>) -> (Connections, Arc<AtomicUsize>) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let accepted = Arc::new(AtomicUsize::new(0));
    let counter = accepted.clone();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            counter.fetch_add(1, Ordering::Relaxed);
            while matches!(stream.read(&mut [0; 4096]).await, Ok(1..)) && !reply.is_empty() {
                stream.write_all(&reply).await.ok();
            }
        }
    });
    (Connections::from_variables([("", "")]).redirected("test", &origin, "token"), accepted)
}

#[tokio::test]
async fn one_connection_serves_many_calls() {
    let (connections, accepted) =
        serve("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}".into()).await;
    for _ in 0..20 {
        connections.open(call(60.0)).unwrap().get(&Request::new("/a", "1")).await.unwrap();
    }
    assert_eq!(accepted.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let reply = "HTTP/1.1 307 Moved\r\nlocation: /b\r\ncontent-length: 0\r\n\r\n";
    let (connections, _) = serve(reply.into()).await;
    let error = connections.open(call(60.0)).unwrap().get(&Request::new("/a", "1")).await;
    assert_eq!(error.unwrap_err().status(), Some(307));
}

#[tokio::test]
async fn a_reply_past_the_limit_is_refused() {
    let mut reply = b"HTTP/1.1 200 OK\r\ncontent-length: 999999999999\r\n\r\n".to_vec();
    reply.extend(vec![b' '; 65 << 20]);
    let (connections, _) = serve(reply).await;
    let error = connections.open(call(60.0)).unwrap().get(&Request::new("/a", "1")).await;
    assert_eq!(error.unwrap_err().to_string(), "GET /a: the reply is over 64 MB");
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_uncertain() {
    let (connections, _) = serve(Vec::new()).await;
    let error = connections.open(call(0.5)).unwrap().put(&Request::new("/a", "1")).await;
    assert_eq!(error.unwrap_err().effect(), Effect::Uncertain);
}
