//! `dbforpostgresql:Configuration`: a server's parameter, which a delete sets to its default.

use async_trait::async_trait;
use cairn_arm::Method;
use cairn_engine::provider::{Call, Known, ProviderError};
use cairn_engine::schema::{Existence, ResourceSchema};
use serde_json::json;

use super::Peculiarities;
use super::parts::found;
use crate::resource::Generic;

pub(super) struct ServerParameter;

#[async_trait]
impl Peculiarities for ServerParameter {
    fn amend(&self, schema: &mut ResourceSchema) {
        schema.existence = Existence::WithParent;
    }

    fn resets(&self) -> bool {
        true
    }

    async fn delete(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        _: Known<'_>,
    ) -> Result<(), ProviderError> {
        let session = generic.open(call)?;
        let current = generic.fetch(&session, id, None).await?.unwrap_or_default();
        let [default, source] = ["defaultValue", "source"].map(|name| &current["properties"][name]);
        if !default.is_null() {
            let body = json!({"properties": {"value": default, "source": source}});
            found(session.send(Method::PUT, &generic.request(id, None).body(body)).await)?;
        }
        Ok(())
    }
}
