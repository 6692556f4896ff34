//! Creates and updates.

use cairn_arm::Session;
use cairn_arm::template::Parsed;
use cairn_engine::provider::{Effect, LOCATION, Observed, PriorState, ProviderError};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::ClassicResource;
use crate::hooks::Target;
use crate::json::revealed;
use crate::update::Update;

impl ClassicResource {
    pub(super) async fn write_and_observe(
        &self,
        session: &Session<'_>,
        address: &Parsed,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        let target = self.target(session, &address.id);
        let current = match previous {
            Some(previous) => session.get(&target.request()).await?.map(|body| (previous, body)),
            None => None,
        };
        let body = match current {
            // Only a whole body repairs a resource whose last write failed.
            Some((previous, body)) if !session.provenance(&body).failed => {
                let live = self.definition.inputs.restore(&self.live(address, &body), None);
                let update = Update::new(
                    &self.definition,
                    &self.schema.signature,
                    &live,
                    previous.inputs,
                    inputs,
                );
                self.update(&target, &update, body, inputs).await?
            }
            _ => self.create(&target, inputs).await?,
        };
        let mut observed = self.observe(session, address, &body, Some(inputs));
        observed.outputs.extend(self.keys(&target, &body, previous).await.map_err(after_write)?);
        Ok(observed)
    }

    /// The body of a create. Secrets pass through the table's codecs, so the parts that they
    /// decide are found by encoding a second time without them.
    pub(super) fn body(&self, inputs: &Map) -> Value {
        let masked = Value::from(inputs.clone()).to_masked_json();
        marked(self.definition.body(&revealed(inputs)), &self.definition.body(&masked))
    }

    async fn create(&self, target: &Target<'_>, inputs: &Map) -> Result<Json, ProviderError> {
        if self.schema.inherits_location && !inputs.contains_key(LOCATION) {
            return Err(ProviderError::refused("it has no location, and none to inherit")
                .hint("set its `location`, or the config key `azure:location`"));
        }
        let request = target.request().body(self.definition.body(&revealed(inputs)));
        let body = target.session.put(&request).await?;
        self.definition.hooks.finish(target, body).await.map_err(after_write)
    }

    async fn update(
        &self,
        target: &Target<'_>,
        update: &Update<'_>,
        current: Json,
        inputs: &Map,
    ) -> Result<Json, ProviderError> {
        let hooks = self.definition.hooks;
        let Some(patch) = update.patch().or_else(|| Some(hooks.fault(&current)?.1)) else {
            return Ok(current);
        };
        hooks.prepare_update(target, &current, inputs).await?;
        let body = target.session.patch(&target.request().body(patch)).await.map_err(|error| {
            let is_refusal = update.is_restricted() && matches!(error.status(), Some(400 | 409));
            let error = ProviderError::from(error);
            if is_refusal { error.hint(hooks.way_out()) } else { error }
        })?;
        let body = hooks.finish(target, body).await.map_err(after_write)?;
        let Some(patch) = update.second_patch(&body) else { return Ok(body) };
        match target.session.patch(&target.request().body(patch)).await {
            Ok(body) => Ok(body),
            // The first patch stands, and the engine reports what it left.
            Err(error) if error.effect() == Effect::Refused => Ok(body),
            Err(error) => Err(error.into()),
        }
    }
}

/// A later call's error must not pass for a refusal of the write, which has landed.
fn after_write(error: ProviderError) -> ProviderError {
    ProviderError { effect: Effect::Uncertain, ..error }
}

/// `body`, with a secret mark wherever `masked` differs.
fn marked(body: Json, masked: &Json) -> Value {
    match body {
        body if body == *masked => body.into(),
        Json::Object(members) if masked.is_object() => {
            let member = |(name, value): (String, _)| {
                let value = marked(value, &masked[&name]);
                (name, value)
            };
            Value::Object(members.into_iter().map(member).collect())
        }
        body => Value::secret(body),
    }
}
