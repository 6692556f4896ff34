//! `authorization:RoleManagementPolicy`, which always exists. The rules that it had before the
//! first write are kept in private state, and each comes back when the stack lets go of it.

use async_trait::async_trait;
use cairn_arm::Method;
use cairn_engine::provider::{Observed, PriorState, ProviderError, ReadHint};
use cairn_engine::schema::{Existence, ResourceSchema};
use cairn_engine::value::{Map, Value};
use serde_json::json;

use crate::outcome::found;
use crate::resource::{Deletion, Hooks, Target};

pub(super) struct RolePolicy;

fn declares(inputs: &Map, rule: &Value) -> bool {
    let rules = inputs.get("rules").and_then(Value::as_list).unwrap_or_default();
    rules.iter().any(|own| own.get("id") == rule.get("id"))
}

/// Puts back the rules that `prior` declares and `wanted` does not.
async fn restore(
    target: &Target<'_>,
    prior: PriorState<'_>,
    wanted: &Map,
) -> cairn_arm::Result<()> {
    let original = prior.private.as_list().unwrap_or_default().iter();
    let released = original.filter(|rule| declares(prior.inputs, rule) && !declares(wanted, rule));
    let rules: Vec<_> = released.map(Value::to_revealed_json).collect();
    if !rules.is_empty() {
        let request = target.request().body(json!({"properties": {"rules": rules}}));
        found(target.session.send(Method::PATCH, &request).await)?;
    }
    Ok(())
}

#[async_trait]
impl Hooks for RolePolicy {
    fn amend(&self, schema: &mut ResourceSchema) {
        schema.existence = Existence::WithParent;
    }

    fn deletion(&self) -> Option<Deletion> {
        Some(Deletion::Resets)
    }

    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let private = hint.prior().map(|prior| prior.private.clone()).unwrap_or_default();
        let observed = target.read(hint).await?;
        Ok(observed.map(|observed| Observed { private, ..observed }))
    }

    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        let private = match previous.filter(|previous| previous.private.as_list().is_some()) {
            Some(previous) => {
                restore(target, previous, inputs).await?;
                previous.private.clone()
            }
            None => {
                let current = target.fetch(None).await?.unwrap_or_default();
                current["properties"]["rules"].clone().into()
            }
        };
        let body = target.send(inputs, previous).await?;
        Ok(Observed { private, ..target.observe(&body, Some(inputs))? })
    }

    async fn delete(
        &self,
        target: &Target<'_>,
        prior: PriorState<'_>,
    ) -> Result<(), ProviderError> {
        Ok(restore(target, prior, &Map::new()).await?)
    }
}
