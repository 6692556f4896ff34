//! `authorization:RoleManagementPolicy`, which always exists. The rules that it had before the
//! first write are kept in private state, and each comes back when the stack lets go of it.

use async_trait::async_trait;
use cairn_arm::{Method, Session};
use cairn_engine::provider::{Call, Known, Observed, ProviderError};
use cairn_engine::schema::{Existence, ResourceSchema};
use cairn_engine::value::{Map, Value};
use serde_json::json;

use super::Peculiarities;
use super::parts::found;
use crate::resource::Generic;

pub(super) struct RolePolicy;

fn declares(inputs: &Map, rule: &Value) -> bool {
    let rules = inputs.get("rules").and_then(Value::as_list).unwrap_or_default();
    rules.iter().any(|own| own.get("id") == rule.get("id"))
}

/// Puts back the rules that `known` declares and `wanted` does not.
async fn restore(
    generic: &Generic,
    session: &Session<'_>,
    (id, known): (&str, Known<'_>),
    wanted: &Map,
) -> cairn_arm::Result<()> {
    let original = known.private.as_list().unwrap_or_default().iter();
    let released = original.filter(|rule| declares(known.inputs, rule) && !declares(wanted, rule));
    let rules: Vec<_> = released.map(Value::to_revealed_json).collect();
    if !rules.is_empty() {
        let request = generic.request(id, None).body(json!({"properties": {"rules": rules}}));
        found(session.send(Method::PATCH, &request).await)?;
    }
    Ok(())
}

#[async_trait]
impl Peculiarities for RolePolicy {
    fn amend(&self, schema: &mut ResourceSchema) {
        schema.existence = Existence::WithParent;
    }

    fn resets(&self) -> bool {
        true
    }

    async fn read(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        let private = known.map(|known| known.private.clone()).unwrap_or_default();
        let observed = generic.plain_read(call, id, known).await?;
        Ok(observed.map(|observed| Observed { private, ..observed }))
    }

    async fn write(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let session = generic.open(call)?;
        let private = match previous.filter(|previous| previous.private.as_list().is_some()) {
            Some(previous) => {
                restore(generic, &session, (id, previous), inputs).await?;
                previous.private.clone()
            }
            None => {
                let current = generic.fetch(&session, id, None).await?.unwrap_or_default();
                current["properties"]["rules"].clone().into()
            }
        };
        let body = generic.send(&session, id, inputs, previous.map(|known| known.inputs)).await?;
        Ok(Observed { private, ..generic.observe(&session, id, &body, Some(inputs))? })
    }

    async fn delete(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        Ok(restore(generic, &generic.open(call)?, (id, known), &Map::new()).await?)
    }
}
