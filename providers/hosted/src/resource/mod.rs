//! A provider's resource type, behind cairn's trait.

mod complete_mode;
mod create;
mod describe;
mod home;
mod listed;
mod placement;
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
use crate::provider::{Family, Provider};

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

    async fn admit(
        &self,
        settings: &Settings,
        private: &Value,
        may_sign_in: bool,
    ) -> std::result::Result<(), ProviderError> {
        Ok(self.home(settings, private, may_sign_in).await.map(drop)?)
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> std::result::Result<Option<Observed>, ProviderError> {
        let private = hint.prior().map_or(&Value::Null, |it| it.private);
        let home = self.home(call.settings, private, true).await?;
        let read = tokio::time::timeout(call.timeout, self.observe(call.settings, id, hint));
        let mut found = read.await.map_err(|_| Error::Timeout)??;
        match &mut found {
            Some(observed) => home.note(observed),
            None => home.require_proof(private)?,
        }
        Ok(found)
    }

    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> std::result::Result<Option<Observed>, ProviderError> {
        let private = match action {
            Action::Write(_, None) => &Value::Null,
            Action::Write(_, Some(prior)) | Action::Delete(prior) => prior.private,
        };
        let home = self.home(call.settings, private, true).await?;
        let mut written = match action {
            Action::Write(inputs, None) => Box::pin(self.create(call, inputs, &home)).await,
            Action::Write(inputs, Some(prior)) => {
                Box::pin(self.update(call, id, inputs, prior)).await
            }
            Action::Delete(prior) => {
                // An ID of Graph that a read has found is proof enough.
                if self.provider.family == Family::Other {
                    home.require_proof(private)?;
                }
                return Box::pin(self.delete(call, id, prior)).await.map(|()| None);
            }
        };
        match &mut written {
            Ok(observed) => home.note(observed),
            Err(error) => error.partial.iter_mut().for_each(|it| home.note(it)),
        }
        written.map(Some)
    }

    async fn recover(
        &self,
        call: Call<'_>,
        id: &str,
        prior: PriorState<'_>,
        operation: Option<&str>,
    ) -> std::result::Result<Option<Observed>, ProviderError> {
        if !id.is_empty() {
            return self.read(call, id, ReadHint::Recorded(prior)).await;
        }
        let home = self.home(call.settings, prior.private, true).await?;
        let mut found =
            Box::pin(self.find_unfinished(call, prior.inputs, prior.private, operation)).await?;
        found.iter_mut().for_each(|it| home.note(it));
        Ok(found)
    }

    async fn contents(
        &self,
        call: Call<'_>,
        id: &str,
        at_stake: AtStake<'_>,
    ) -> std::result::Result<Vec<String>, ProviderError> {
        if let AtStake::Cleared(inputs, prior) = at_stake {
            return self.cleared(call, id, inputs, prior).await;
        }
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
