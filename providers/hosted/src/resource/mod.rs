//! A provider's resource type, behind cairn's trait.

mod create;
mod describe;
mod listed;
mod plan;
mod read;
mod recover;
mod rehearse;
mod state;
mod write;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use cairn_engine::provider::{
    Action, AtStake, Call, Description, Forecast, Observed, PriorState, Proposal, ProviderError,
    ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::{Map, Value};
use sha2::{Digest, Sha256};

pub use self::state::private_state;
use crate::children::Child;
use crate::error::{Error, Result};
use crate::gateway::Role;
use crate::protocol::{Schema, State};
use crate::provider::Provider;

pub(crate) struct Resource {
    provider: Arc<Provider>,
    terraform: Schema,
    schema: ResourceSchema,
    /// It owns the resource of Resource Manager at its ID.
    is_owner: bool,
    /// By a hash of the question. A plan asks each several times.
    forecasts: Mutex<HashMap<String, Forecast>>,
    /// The plans of creates that were wholly known, by the hash of their configuration.
    planned_creates: Mutex<HashMap<String, State>>,
    /// A rehearsed first write for each group of resources that are alike but for their names.
    rehearsed: Mutex<HashMap<String, cairn_arm::Relayed>>,
}

impl Resource {
    /// The child for calls about a resource with these inputs.
    async fn child(&self, role: Role, settings: &Settings, inputs: &Map) -> Result<Arc<Child>> {
        let child = self.provider.child(role, settings, self.names_a_file(inputs)).await?;
        child.gateway.iter().for_each(|it| it.secrets.learn(inputs));
        Ok(child)
    }
}

/// The same for equal values, secrets and all.
fn hash_of<const N: usize>(maps: [&Map; N]) -> String {
    let json: serde_json::Value =
        maps.into_iter().map(|it| Value::from(it.clone()).to_revealed_json()).collect();
    hex::encode(Sha256::digest(json.to_string()))
}

#[async_trait]
impl ResourceType for Resource {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, private: &Value) -> Description {
        self.description(settings, inputs, private)
    }

    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        proposal.context.map(|context| self.forecast(proposal, context)).unwrap_or_default()
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> std::result::Result<Option<Observed>, ProviderError> {
        let read = tokio::time::timeout(call.timeout, self.observe(call.settings, id, hint));
        Ok(read.await.map_err(|_| Error::Timeout)??)
    }

    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> std::result::Result<Option<Observed>, ProviderError> {
        match action {
            Action::Write(inputs, None) => Box::pin(self.create(call, inputs)).await.map(Some),
            Action::Write(inputs, Some(prior)) => {
                Box::pin(self.update(call, id, inputs, prior)).await.map(Some)
            }
            Action::Delete(prior) => Box::pin(self.delete(call, id, prior)).await.map(|()| None),
        }
    }

    async fn recover(
        &self,
        call: Call<'_>,
        id: &str,
        prior: PriorState<'_>,
        operation: Option<&str>,
    ) -> std::result::Result<Option<Observed>, ProviderError> {
        match id.is_empty() {
            true => {
                Ok(Box::pin(self.find_unfinished(call, prior.inputs, prior.private, operation))
                    .await?)
            }
            false => self.read(call, id, ReadHint::Recorded(prior)).await,
        }
    }

    async fn contents(
        &self,
        call: Call<'_>,
        id: &str,
        at_stake: AtStake<'_>,
    ) -> std::result::Result<Vec<String>, ProviderError> {
        let (AtStake::Children(inputs), true) =
            (at_stake, self.is_owner && cairn_arm::id::is_id(id))
        else {
            return Ok(Vec::new());
        };
        let mut contents = self.provider.children.connections.open(call)?.contents(id).await?;
        // A child that the declaration lists, such as a subnet, is named somewhere in it.
        contents.retain(|child| {
            let name = cairn_engine::id::name(child);
            let mut is_it = |it: &Value| {
                it.get("name")
                    .and_then(Value::as_str)
                    .is_some_and(|it| cairn_engine::id::same(it, name))
            };
            !inputs.values().any(|it| it.any(&mut is_it))
        });
        Ok(contents)
    }
}
