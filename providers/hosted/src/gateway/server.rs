//! The proxy itself: tunnels, their TLS, and the endpoint for tokens.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use cairn_arm::{Answer, Relayed};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method, Request, Response, StatusCode, header};
use hyper_util::rt::TokioIo;
use serde_json::{Value as Json, json};
use tokio::net::TcpListener;

use super::{Gateway, stand_in};

pub(super) const USER: &str = "cairn";
pub(super) const TOKEN_PATH: &str = "/token";
/// No client of Azure retries this status, or takes it for "not found".
const REFUSED: u16 = 418;
/// They describe one connection, or an encoding that the other may not have.
const NOT_PASSED_ON: [&str; 7] = [
    "accept-encoding",
    "connection",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "transfer-encoding",
];

pub(super) async fn serve(gateway: Arc<Gateway>, listener: TcpListener) {
    while let Ok((stream, _)) = listener.accept().await {
        drop(stream.set_nodelay(true));
        let gateway = gateway.clone();
        let answer = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(response(greet(&gateway, request), false)))
        });
        tokio::spawn(
            http1::Builder::new().serve_connection(TokioIo::new(stream), answer).with_upgrades(),
        );
    }
}

fn greet(gateway: &Arc<Gateway>, request: Request<Incoming>) -> Answer {
    if request.uri().host().is_none() && request.uri().path() == TOKEN_PATH {
        let mut query =
            url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        let audience = query.find(|(name, _)| name == "resource").unwrap_or_default().1;
        return json_answer(200, &stand_in::grant(&gateway.identity, &audience));
    }
    // Other users of the machine can reach the port too.
    let expected =
        format!("Basic {}", BASE64_STANDARD.encode(format!("{USER}:{}", gateway.password)));
    if request.headers().get(header::PROXY_AUTHORIZATION).is_none_or(|it| *it != *expected) {
        return Answer { status: 407, ..refusal("the gateway serves only its own provider") };
    }
    if request.method() != Method::CONNECT {
        return refusal("the gateway passes on HTTPS only");
    }
    tokio::spawn(tunnel(gateway.clone(), request));
    Answer { status: 200, headers: HeaderMap::new(), body: Vec::new(), operation: None }
}

async fn tunnel(gateway: Arc<Gateway>, request: Request<Incoming>) -> io::Result<()> {
    let acceptor = gateway.authority.acceptor(request.uri().host().unwrap_or_default())?;
    let origin = format!("https://{}", request.uri());
    let stream = hyper::upgrade::on(request).await.map_err(io::Error::other)?;
    let stream = acceptor.accept(TokioIo::new(stream)).await?;
    let answer = service_fn(|request: Request<Incoming>| async {
        let is_head = request.method() == Method::HEAD;
        let answer = match relayed(&origin, request).await {
            // A write goes on to its end even if the child hangs up.
            Some(request) => tokio::spawn(gateway.clone().pass(request)).await.ok(),
            None => None,
        };
        Ok::<_, Infallible>(response(
            answer.unwrap_or_else(|| refusal("the request broke off")),
            is_head,
        ))
    });
    http1::Builder::new()
        .serve_connection(TokioIo::new(stream), answer)
        .await
        .map_err(io::Error::other)
}

async fn relayed(origin: &str, request: Request<Incoming>) -> Option<Relayed> {
    let (head, body) = request.into_parts();
    let mut headers = passed_on(head.headers);
    let audience =
        headers.get(header::AUTHORIZATION).and_then(|it| stand_in::audience(it.to_str().ok()?));
    headers.remove(header::CONTENT_LENGTH);
    let url = format!("{origin}{}", head.uri.path_and_query()?).parse().ok()?;
    Some(Relayed {
        method: head.method,
        url,
        headers,
        body: body.collect().await.ok()?.to_bytes().into(),
        audience,
    })
}

fn passed_on(mut headers: HeaderMap) -> HeaderMap {
    NOT_PASSED_ON.iter().for_each(|name| drop(headers.remove(*name)));
    headers
}

fn response(answer: Answer, is_head: bool) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::from(answer.body));
    *response.status_mut() = StatusCode::from_u16(answer.status).unwrap_or(StatusCode::BAD_GATEWAY);
    *response.headers_mut() = passed_on(answer.headers);
    if !is_head {
        response.headers_mut().remove(header::CONTENT_LENGTH);
    }
    response
}

/// An error in Resource Manager's form, which providers quote.
pub(crate) fn refusal(message: &str) -> Answer {
    json_answer(REFUSED, &json!({"error": {"code": "NotSentByCairn", "message": message}}))
}

fn json_answer(status: u16, body: &Json) -> Answer {
    let headers = HeaderMap::from_iter([(
        header::CONTENT_TYPE,
        header::HeaderValue::from_static("application/json"),
    )]);
    Answer { status, headers, body: body.to_string().into_bytes(), operation: None }
}
