//! Federated assertions, from the CI systems that issue them on request.

use async_trait::async_trait;
use azure_core::credentials::Secret;
use azure_core::http::ClientMethodOptions;
use azure_identity::ClientAssertion;
use reqwest::Method;

use super::{Context, bridge};
use crate::cloud;
use crate::error::{Error, Result};
use crate::http::Outgoing;
use crate::settings::describe;

/// An assertion that is used once.
#[derive(Debug)]
pub(super) struct Assertion(pub(super) Secret);

#[async_trait]
impl ClientAssertion for Assertion {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        Ok(self.0.secret().to_owned())
    }
}

pub(super) async fn from_github(
    context: Context<'_>,
    url: &str,
    token: &str,
    audience: &str,
) -> Result<String> {
    let outgoing = request(Method::GET, url, token, &[("audience", audience)])?;
    member(context, outgoing, "value").await
}

pub(super) async fn from_pipelines(
    context: Context<'_>,
    url: &str,
    token: &str,
    connection: &str,
) -> Result<String> {
    let query = [("api-version", "7.1"), ("serviceConnectionId", connection)];
    let mut outgoing = request(Method::POST, url, token, &query)?;
    outgoing.set_header("x-tfs-fedauthredirect", "Suppress")?;
    member(context, outgoing, "oidcToken").await
}

fn request(method: Method, url: &str, token: &str, query: &[(&str, &str)]) -> Result<Outgoing> {
    let mut url = cloud::secure_url(&describe("oidcRequestUrl"), url)?;
    url.query_pairs_mut().extend_pairs(query);
    let mut outgoing = Outgoing::new(method, url);
    outgoing.set_header("authorization", &format!("Bearer {token}"))?;
    Ok(outgoing)
}

async fn member(context: Context<'_>, outgoing: Outgoing, name: &str) -> Result<String> {
    let reply = bridge::send(context.transport.as_ref(), outgoing).await;
    let body = reply.and_then(|reply| Ok(reply.json()?));
    let body = body.map_err(|error| error.context("asking the CI system for an ID token"))?;
    let assertion = body[name].as_str().map(str::to_owned);
    assertion.ok_or_else(|| Error::unexpected("the CI system's reply holds no ID token"))
}
