//! Gets a new token. A credential of `azure_identity` is made for each, as its own cache would
//! hand back a token that Azure has just refused.

use std::sync::Arc;
use std::time::Duration;

use azure_core::cloud::{CloudConfiguration, CustomConfiguration};
use azure_identity::{
    ClientAssertionCredential, ClientAssertionCredentialOptions, ClientSecretCredential,
    ClientSecretCredentialOptions, ManagedIdentityCredential, ManagedIdentityCredentialOptions,
    UserAssignedId,
};
use reqwest::Method;
use url::Url;

use super::assertion::{self, Assertion};
use super::bridge::{self, Bridge};
use super::choice::{Application, Kind, Proof};
use super::outcome::{LONGEST_LIFETIME, sign_in_error, token_of};
use super::tokens::Token;
use super::{Context, Credential, azure_cli, certificate};
use crate::cloud;
use crate::error::{Error, Result};
use crate::http::Outgoing;
use crate::settings::describe;

impl Credential {
    pub(super) async fn fetch(&self, context: Context<'_>) -> Result<Token> {
        let fetched = match &self.0 {
            Kind::Application(application) => application.fetch(context).await,
            Kind::ManagedIdentity { client_id, endpoint: None } => {
                managed_identity(client_id.clone(), context).await
            }
            Kind::ManagedIdentity { client_id, endpoint: Some(endpoint) } => {
                managed_identity_at(endpoint, client_id.as_deref(), context).await
            }
            Kind::Cli { tenant, subscription } => {
                let tenant = context.tenant.or(tenant.as_deref());
                azure_cli::token(tenant, subscription.as_deref(), context).await
            }
            Kind::Unusable { message, hint } => {
                Err(hint.iter().fold(Error::invalid(message), Error::hint))
            }
        };
        fetched.map_err(|error| sign_in_error(self.name(), &error))
    }
}

impl Application {
    async fn fetch(&self, context: Context<'_>) -> Result<Token> {
        let tenant = context.tenant.unwrap_or(&self.tenant);
        let client_id = self.client_id.text()?;
        let bridge = Bridge::new(context.transport, self.authority.scheme() == "http");
        let mut client_options = bridge.options();
        let mut authority = CustomConfiguration::default();
        authority.authority_host = self.authority.as_str().replacen("http:", "https:", 1);
        client_options.cloud = Some(Arc::new(CloudConfiguration::Custom(authority)));
        let assertion = match &self.proof {
            Proof::Secret(secret) => {
                let options = Some(ClientSecretCredentialOptions { client_options });
                let secret = secret.text()?.into();
                let credential = ClientSecretCredential::new(tenant, client_id, secret, options);
                return token_of(credential, context.scope).await.map_err(|e| bridge.explain(&e));
            }
            Proof::Certificate { source, password } => {
                let audience =
                    format!("{}/{tenant}/oauth2/v2.0/token", cloud::base(&self.authority));
                certificate::assertion(source, password, &client_id, &audience)?
            }
            Proof::Federated(source) => source.text()?,
            Proof::GitHub { url, token, audience } => {
                assertion::from_github(context, url, token, audience).await?
            }
            Proof::Pipelines { url, token, connection } => {
                assertion::from_pipelines(context, url, token, connection).await?
            }
        };
        let options = Some(ClientAssertionCredentialOptions { client_options });
        let assertion = Assertion(assertion.into());
        let credential =
            ClientAssertionCredential::new(tenant.to_owned(), client_id, assertion, options);
        token_of(credential, context.scope).await.map_err(|error| bridge.explain(&error))
    }
}

async fn managed_identity(client_id: Option<String>, context: Context<'_>) -> Result<Token> {
    let bridge = Bridge::new(context.transport, false);
    let credential = ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions {
        user_assigned_id: client_id.map(UserAssignedId::ClientId),
        client_options: bridge.options(),
    }));
    let hint = "in Cloud Shell, on an Arc server, in Azure ML or in Service Fabric, turn `useMsi` off and run `az login --identity`";
    token_of(credential, context.scope).await.map_err(|error| match bridge.explain(&error) {
        error if error.advice().is_none() => error.hint(hint),
        error => error,
    })
}

/// `azure_identity` cannot be given another address for the metadata service.
async fn managed_identity_at(
    endpoint: &str,
    client_id: Option<&str>,
    context: Context<'_>,
) -> Result<Token> {
    let mut url = Url::parse(endpoint).map_err(|error| {
        Error::invalid(format!("{} is not a URL: {error}", describe("msiEndpoint")))
    })?;
    url.query_pairs_mut()
        .append_pair("api-version", "2018-02-01")
        .append_pair("resource", context.scope.trim_end_matches("/.default"))
        .extend_pairs(client_id.map(|id| ("client_id", id)));
    let mut outgoing = Outgoing::new(Method::GET, url);
    outgoing.set_header("metadata", "true")?;
    let body = bridge::send(context.transport.as_ref(), outgoing).await?.json()?;
    let seconds = |name: &str| body[name].as_u64().or_else(|| body[name].as_str()?.parse().ok());
    let now = jiff::Timestamp::now().as_second().unsigned_abs();
    let lifetime = seconds("expires_in").or_else(|| seconds("expires_on")?.checked_sub(now));
    let secret = body["access_token"].as_str();
    Ok(Token {
        secret: secret.ok_or_else(|| Error::unexpected("the reply holds no token"))?.to_owned(),
        lifetime: Duration::from_secs(lifetime.unwrap_or_default()).min(LONGEST_LIFETIME),
    })
}
