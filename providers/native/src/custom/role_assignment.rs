//! `authorization:RoleAssignment`. One that is delegated across tenants can be read only by
//! naming the tenant of its managed identity.

use async_trait::async_trait;
use cairn_arm::{Method, Request, id};
use cairn_engine::provider::{Call, Known, Observed, ProviderError};

use super::Peculiarities;
use super::parts::text;
use crate::resource::Generic;

pub(super) struct RoleAssignment;

#[async_trait]
impl Peculiarities for RoleAssignment {
    async fn read(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        let declared = known.map(|known| known.inputs);
        let identity = declared.and_then(|it| text(it, "delegatedManagedIdentityResourceId"));
        let Some(home) = identity.and_then(|identity| id::parse(identity)?.subscription) else {
            return generic.plain_read(call, id, known).await;
        };
        let session = generic.open(call)?;
        let home = Request::new(format!("/subscriptions/{home}"), "2022-12-01");
        let home = session.query(Method::GET, &home).await?;
        let tenant = home["tenantId"].as_str().unwrap_or_default();
        let body = session.get(&generic.request(id, None).query("tenantId", tenant)).await?;
        body.map(|body| generic.observe(&session, id, &body, declared)).transpose()
    }
}
