//! `authorization:RoleAssignment`. One that is delegated across tenants can be read only by
//! naming the tenant of its managed identity.

use async_trait::async_trait;
use cairn_arm::{Method, Request, id};
use cairn_engine::provider::{Observed, ProviderError, ReadHint};

use crate::members::text;
use crate::resource::{Hooks, Target};

pub(super) struct RoleAssignment;

#[async_trait]
impl Hooks for RoleAssignment {
    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let declared = hint.inputs();
        let identity = declared.and_then(|it| text(it, "delegatedManagedIdentityResourceId"));
        let Some(home) = identity.and_then(|identity| id::parse(identity)?.subscription) else {
            return target.read(hint).await;
        };
        let home = Request::new(format!("/subscriptions/{home}"), "2022-12-01");
        let home = target.session.query(Method::GET, &home).await?;
        let tenant = home["tenantId"].as_str().unwrap_or_default();
        let body = target.session.get(&target.request().query("tenantId", tenant)).await?;
        body.map(|body| target.observe(&body, declared)).transpose()
    }
}
