//! `dbforpostgresql:Configuration`: a server's parameter, which a delete sets to its default.

use async_trait::async_trait;
use cairn_arm::Method;
use cairn_engine::provider::{PriorState, ProviderError};
use cairn_engine::schema::{Existence, ResourceSchema};
use serde_json::json;

use crate::outcome::found;
use crate::resource::{Deletion, Hooks, Target};

pub(super) struct ServerParameter;

#[async_trait]
impl Hooks for ServerParameter {
    fn amend(&self, schema: &mut ResourceSchema) {
        schema.existence = Existence::WithParent;
    }

    fn deletion(&self) -> Option<Deletion> {
        Some(Deletion::Resets)
    }

    async fn delete(&self, target: &Target<'_>, _: PriorState<'_>) -> Result<(), ProviderError> {
        let current = target.fetch(None).await?.unwrap_or_default();
        let [default, source] = ["defaultValue", "source"].map(|name| &current["properties"][name]);
        if !default.is_null() {
            let body = json!({"properties": {"value": default, "source": source}});
            found(target.session.send(Method::PUT, &target.request().body(body)).await)?;
        }
        Ok(())
    }
}
