//! The identity that a session runs as: its tokens, and what their claims say.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cairn_engine::provider::{Observed, SUBSCRIPTION};
use serde_json::Value as Json;

use super::Session;
use super::operation::Stage;
use crate::auth::Context;
use crate::cloud;
use crate::error::{Error, Result};

/// The claims that `systemData.createdBy` may hold for this identity.
const NAMING_CLAIMS: [&str; 7] =
    ["appid", "azp", "oid", "upn", "unique_name", "email", "preferred_username"];

/// Who cairn is signed in as. What neither the token nor the settings tell is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClientConfig {
    /// The application.
    pub client_id: String,
    /// The user or service principal, as role assignments name it.
    pub object_id: String,
    /// The subscription of the provider's settings.
    pub subscription_id: String,
    /// The directory that issued the token.
    pub tenant_id: String,
}

/// The claims of a token. They are not verified, and are used to grant nothing.
fn claims(token: &str) -> Option<Json> {
    let payload = token.split('.').nth(1)?.trim_end_matches('=');
    serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?).ok()
}

impl Session<'_> {
    /// Who cairn is signed in as.
    pub async fn client_config(&self) -> Result<ClientConfig> {
        let claims = claims(&self.access_token(None).await?).unwrap_or_default();
        let lookup = self.connections.lookup(self.settings);
        let find = |names: &[&str], setting| {
            let claim = names.iter().find_map(|name| claims[*name].as_str());
            claim.or_else(|| lookup.text(setting)).unwrap_or_default().to_owned()
        };
        Ok(ClientConfig {
            client_id: find(&["appid", "azp"], "clientId"),
            object_id: claims["oid"].as_str().unwrap_or_default().to_owned(),
            subscription_id: find(&[], SUBSCRIPTION),
            tenant_id: find(&["tid"], "tenantId"),
        })
    }

    /// A bearer token for the service at `audience`, by default Resource Manager.
    pub async fn access_token(&self, audience: Option<&str>) -> Result<String> {
        let scope = audience.map(|audience| format!("{}/.default", audience.trim_end_matches('/')));
        match scope.filter(|scope| *scope != self.own_scope()) {
            Some(scope) => self.in_time("sign-in", self.token_for(&scope, None)).await?,
            None => self.in_time("sign-in", self.own_token()).await?,
        }
    }

    /// What a body that was read says of how the resource came to be: whether it failed, and who
    /// made and changed it when. The other fields are empty.
    pub fn provenance(&self, body: &Json) -> Observed {
        let system_data = |name: &str| body.get("systemData")?.get(name)?.as_str();
        let time = |name| {
            let time = system_data(name)?;
            // Some providers give the year 1 for "not recorded".
            time.parse()
                .or_else(|_| format!("{time}Z").parse())
                .ok()
                .filter(|time| *time > jiff::Timestamp::UNIX_EPOCH)
        };
        let creator = system_data("createdBy").filter(|creator| self.is_someone_else(creator));
        Observed {
            failed: Stage::of_resource(body) == Stage::Failed,
            created_at: time("createdAt"),
            modified_by: system_data("lastModifiedBy")
                .filter(|it| !it.is_empty())
                .map(str::to_owned),
            modified_at: time("lastModifiedAt"),
            created_by_other: creator.map(str::to_owned),
            ..Observed::default()
        }
    }

    /// False where it cannot be told, as with a token that has no claims.
    fn is_someone_else(&self, creator: &str) -> bool {
        let ready = self.client.profile.ready_token.clone();
        let token = ready.or_else(|| self.client.tokens.cached(&self.own_scope()));
        let claims = token.as_deref().and_then(claims).unwrap_or_default();
        let names: Vec<_> =
            NAMING_CLAIMS.iter().filter_map(|name| claims[*name].as_str()).collect();
        // A guest's `unique_name` has its home directory in front: `live.com#ada@example.com`.
        let is_us = |name: &&str| name.split('#').any(|part| part.eq_ignore_ascii_case(creator));
        !creator.is_empty() && !names.is_empty() && !names.iter().any(is_us)
    }

    /// An endpoint that stands in for Resource Manager gets a token of its own, never Azure's.
    fn own_scope(&self) -> String {
        format!("{}/.default", cloud::base(self.endpoint()))
    }

    pub(crate) async fn own_token(&self) -> Result<String> {
        match &self.client.profile.ready_token {
            Some(token) => Ok(token.clone()),
            None => self.token_for(&self.own_scope(), None).await,
        }
    }

    /// The header that lets a write link to resources in other tenants.
    pub(crate) async fn auxiliary_tokens(&self) -> Result<Option<String>> {
        let mut tokens = Vec::new();
        for tenant in &self.client.profile.auxiliary_tenants {
            tokens
                .push(format!("Bearer {}", self.token_for(&self.own_scope(), Some(tenant)).await?));
        }
        Ok((!tokens.is_empty()).then(|| tokens.join(", ")))
    }

    pub(crate) async fn token_for(&self, scope: &str, tenant: Option<&str>) -> Result<String> {
        let credential = self.client.profile.credential.as_ref().ok_or_else(|| {
            Error::invalid(format!("there is no token for {scope}"))
                .hint("a ready token is sent to the Resource Manager endpoint alone")
        })?;
        let (transport, variables) = (&self.connections.transport, &self.connections.variables);
        let context = Context { transport, variables, scope, tenant };
        self.client.tokens.get(credential, context).await
    }
}
