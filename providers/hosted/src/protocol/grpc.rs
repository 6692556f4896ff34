//! One gRPC call over HTTP/2.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::client::SendRequest;
use hyper::{HeaderMap, Request};
use tokio::io::{AsyncRead, AsyncWrite};

/// Large enough that azurerm's schema comes in one go.
const WINDOW: u32 = 8 << 20;
/// A byte that says "not compressed", and the length.
const PREFIX: usize = 5;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Connection(#[from] h2::Error),
    #[error("{0}")]
    Status(String),
}

#[derive(Clone)]
pub(crate) struct Channel(SendRequest<Bytes>);

impl Channel {
    /// The connection is driven by the runtime that this is called on.
    pub(crate) async fn open(
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) -> Result<Self, Failure> {
        let mut builder = h2::client::Builder::new();
        builder.initial_window_size(WINDOW).initial_connection_window_size(WINDOW);
        let (sender, connection) = builder.handshake(stream).await?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    pub(super) async fn call(&self, path: &str, message: &[u8]) -> Result<Bytes, Failure> {
        let request = Request::post(format!("http://provider{path}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .body(())
            .map_err(|error| Failure::Status(error.to_string()))?;
        let length = u32::try_from(message.len())
            .map_err(|_| Failure::Status("the request is too large".into()))?;
        let mut framed = BytesMut::with_capacity(PREFIX + message.len());
        framed.put_u8(0);
        framed.put_u32(length);
        framed.put_slice(message);
        let (reply, mut stream) = self.0.clone().ready().await?.send_request(request, false)?;
        stream.send_data(framed.freeze(), true)?;
        let (head, mut body) = reply.await?.into_parts();
        let mut received = BytesMut::new();
        while let Some(chunk) = body.data().await.transpose()? {
            body.flow_control().release_capacity(chunk.len())?;
            received.put_slice(&chunk);
        }
        check(&body.trailers().await?.unwrap_or(head.headers))?;
        received.advance(PREFIX.min(received.len()));
        Ok(received.freeze())
    }
}

fn check(trailers: &HeaderMap) -> Result<(), Failure> {
    let text = |name| trailers.get(name).map_or(&b""[..], |it| it.as_bytes());
    match text("grpc-status") {
        b"0" => Ok(()),
        _ => Err(Failure::Status(
            percent_encoding::percent_decode(text("grpc-message")).decode_utf8_lossy().into(),
        )),
    }
}
