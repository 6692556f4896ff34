//! `sql:Server` and `sql:ManagedInstance`. Their Entra administrator can be changed only through
//! two children (azure-rest-api-specs#20156), and with Entra-only sign-in Azure refuses a write
//! that has the SQL password (pulumi-azure-native#2937).

use async_trait::async_trait;
use cairn_arm::Method;
use cairn_engine::provider::{Observed, PriorState, ProviderError};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use crate::outcome::after_write;
use crate::resource::{Hooks, Target};

const ADMINISTRATORS: &str = "administrators";
const PASSWORD: &str = "administratorLoginPassword";
const ENTRA_ONLY: &str = "azureADOnlyAuthentication";

pub(super) struct SqlServer;

fn administrator(block: &Json) -> Json {
    json!({"properties": {"administratorType": "ActiveDirectory", "login": block["login"], "sid": block["sid"], "tenantId": block["tenantId"]}})
}

/// Entra-only sign-in needs an administrator, so it is turned off first and on last.
async fn change_administrator(
    target: &Target<'_>,
    old: &Json,
    new: &Json,
) -> cairn_arm::Result<()> {
    let child = |path: &str| target.request_to(&format!("{}/{path}", target.id));
    let set_entra_only = async |is_on: bool| {
        let request = child("azureADOnlyAuthentications/Default")
            .body(json!({"properties": {ENTRA_ONLY: is_on}}));
        target.session.send(Method::PUT, &request).await.map(drop)
    };
    let [was_on, is_on] = [old, new].map(|block| block[ENTRA_ONLY] == true);
    if was_on && !is_on {
        set_entra_only(false).await?;
    }
    let request = child("administrators/ActiveDirectory");
    match administrator(new) {
        same if same == administrator(old) => {}
        _ if new["sid"].is_null() => target.session.delete(&request).await?,
        body => drop(target.session.send(Method::PUT, &request.body(body)).await?),
    }
    if is_on && !was_on { set_entra_only(true).await } else { Ok(()) }
}

#[async_trait]
impl Hooks for SqlServer {
    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        let Some((previous, _)) = target.in_good_order(previous).await? else {
            return target.observe(&target.send(inputs, previous).await?, Some(inputs));
        };
        let [old, new] = [previous.inputs, inputs].map(|it| it[ADMINISTRATORS].to_revealed_json());
        if old != new {
            change_administrator(target, &old, &new).await.map_err(after_write)?;
        }
        let mut sent = inputs.clone();
        let is_same = |value: &Value| value.revealed() == previous.inputs[PASSWORD].revealed();
        sent.retain(|name, value| name != ADMINISTRATORS && !(name == PASSWORD && is_same(value)));
        let body = target.send(&sent, Some(previous)).await;
        let body =
            body.map_err(|error| if old == new { error.into() } else { after_write(error) })?;
        target.observe(&body, Some(inputs))
    }
}
