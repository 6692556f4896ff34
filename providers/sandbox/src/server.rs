//! From a connection to the cloud and back.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use axum::serve::ListenerExt;
use percent_encoding::percent_decode_str;
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

use crate::cloud::Cloud;
use crate::hosts;
use crate::http::{Call, FORWARDED_HOST, ORIGIN, Reply};
use crate::id::Id;
use crate::lock::lock;
use crate::script::Stage;
use crate::tls::TlsListener;

/// Enough for a blob; Resource Manager's own limit is far lower.
const BODY_LIMIT: usize = 256 << 20;

pub(crate) struct Server {
    pub(crate) url: String,
    pub(crate) cloud: Mutex<Cloud>,
    pub(crate) stage: Mutex<Stage>,
    pub(crate) record: bool,
    pub(crate) latency: Duration,
}

impl Server {
    pub(crate) async fn serve(
        self: Arc<Self>,
        listener: TcpListener,
        tls: Option<TlsAcceptor>,
    ) -> io::Result<()> {
        let server = self.clone();
        let listener = listener.tap_io(move |stream| {
            lock(&server.cloud).counts.connections += 1;
            // Only a matter of speed.
            let _ = stream.set_nodelay(true);
        });
        // Routes would be case-sensitive, and Resource Manager's are not.
        let router = axum::Router::new().fallback(handle).with_state(self);
        match tls {
            Some(acceptor) => axum::serve(TlsListener::new(listener, acceptor), router).await,
            None => axum::serve(listener, router).await,
        }
    }

    async fn exchange(self: Arc<Self>, call: Call) -> Reply {
        let started = self.record.then(|| lock(&self.stage).arrive(&call));
        if !self.latency.is_zero() {
            tokio::time::sleep(self.latency).await;
        }
        let reply = hosts::as_told_to(&call, self.answer(&call).await);
        if let Some(started) = started {
            lock(&self.stage).finish(started, reply.status);
        }
        // The azurerm provider opens a connection for each call and then leaves it idle.
        let one_shot = call.is_from_provider() && call.forwarded_host().is_none();
        if one_shot { reply.with("connection", "close") } else { reply }
    }

    async fn answer(&self, call: &Call) -> Reply {
        let carry_out = || lock(&self.cloud).answer(call);
        let Some((rule, script)) = lock(&self.stage).rule_for(call) else { return carry_out() };
        let landed = rule.landing.then(carry_out);
        script.catch().await;
        rule.reply.or(landed).unwrap_or_else(carry_out)
    }

    fn respond(&self, reply: Reply) -> Response {
        let mut response = Response::builder().status(reply.status);
        for (name, value) in reply.headers {
            response = response.header(name, value.replace(ORIGIN, &self.url));
        }
        let body = match str::from_utf8(&reply.body) {
            Ok(text) if text.contains(ORIGIN) => Body::from(text.replace(ORIGIN, &self.url)),
            _ => Body::from(reply.body),
        };
        let request_id = uuid::Uuid::new_v4().to_string();
        let response = response
            .header("x-ms-request-id", &request_id)
            .header("x-ms-correlation-request-id", request_id);
        // `Reply::HANG_UP` is no valid status.
        response.body(body).unwrap_or_else(|_| hang_up())
    }
}

/// A body that fails at once makes the server close the connection before it has sent anything.
fn hang_up() -> Response {
    let failure =
        std::future::ready(io::Result::<Vec<u8>>::Err(io::ErrorKind::ConnectionAborted.into()));
    Response::new(Body::from_stream(futures::stream::once(failure)))
}

async fn handle(State(server): State<Arc<Server>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, BODY_LIMIT).await else {
        return server.respond(Reply::error(
            413,
            "RequestEntityTooLarge",
            "The request content is too large.",
        ));
    };
    let host = head.headers.get(FORWARDED_HOST).and_then(|host| host.to_str().ok());
    let prefix = host.and_then(hosts::prefix).unwrap_or_default();
    let path = prefix + &percent_decode_str(head.uri.path()).decode_utf8_lossy();
    let query = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
        .into_owned()
        .collect();
    let call = Call {
        method: head.method,
        id: Id::parse(&path),
        path,
        query,
        headers: head.headers,
        body,
    };
    // A task of its own, because Azure carries a request out even if its caller has gone.
    match tokio::spawn(server.clone().exchange(call)).await {
        Ok(reply) => server.respond(reply),
        Err(_) => hang_up(),
    }
}
