//! Creates and updates.

use cairn_arm::Session;
use cairn_arm::template::Parsed;
use cairn_engine::provider::{Effect, LOCATION, Observed, PriorState, ProviderError};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::{ClassicResource, singletons};
use crate::hooks::Target;
use crate::json::{put, revealed};
use crate::singleton::Singleton;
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
        let (mut body, mut bodies, due) = match current {
            Some((previous, mut body)) => {
                let bodies = self.read_singletons(&target, &[previous.inputs, inputs]).await?;
                put(&mut body, "", bodies.clone());
                let live = self.definition.inputs.restore(&self.live(address, &body), None);
                let signature = &self.schema.signature;
                let update =
                    Update::new(&self.definition, signature, &live, previous.inputs, inputs);
                let due = self.due_after_update(target.id, &update, &live, previous, inputs)?;
                // Only a whole body repairs a resource whose last write failed.
                let body = match session.provenance(&body).failed {
                    true => self.create(&target, inputs).await?,
                    false => self.update(&target, &update, body, inputs).await?,
                };
                (self.definition.own_part(body), bodies, due)
            }
            None => (self.create(&target, inputs).await?, json!({}), self.due_after_create(inputs)),
        };
        for due in due {
            singletons::write(&target, due, &mut bodies).await.map_err(halfway)?;
        }
        for Singleton { collection, .. } in self.singletons_of(inputs) {
            put(&mut body, collection, bodies[collection].take());
        }
        let mut observed = self.observe(session, address, &body, Some(inputs));
        observed.outputs.extend(self.keys(&target, &body, previous).await.map_err(after_write)?);
        Ok(observed)
    }

    /// The body of a create. Secrets pass through the table's codecs, so the parts that they
    /// decide are found by encoding a second time without them.
    pub(super) fn body(&self, inputs: &Map) -> Value {
        let masked = Value::from(inputs.clone()).to_masked_json();
        marked(self.own_body(inputs), &self.definition.body(&masked))
    }

    fn own_body(&self, inputs: &Map) -> Json {
        self.definition.own_part(self.definition.body(&revealed(inputs)))
    }

    async fn create(&self, target: &Target<'_>, inputs: &Map) -> Result<Json, ProviderError> {
        if self.schema.inherits_location && !inputs.contains_key(LOCATION) {
            return Err(ProviderError::refused("it has no location, and none to inherit")
                .hint("set its `location`, or the config key `azure:location`"));
        }
        let mut body = self.own_body(inputs);
        let deferred = self.definition.hooks.defer(&mut body);
        let mut body = target.session.put(&target.request().body(body)).await?;
        if let Some(patch) = deferred {
            let patched = target.session.patch(&target.request().body(patch)).await;
            body = patched.map_err(|error| halfway(error.into()))?;
        }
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
        let patch = update.patch().map(|patch| self.definition.own_part(patch));
        let patch = patch.filter(|patch| *patch != json!({}));
        let Some(patch) = patch.or_else(|| Some(hooks.fault(&current)?.1)) else {
            return Ok(current);
        };
        hooks.prepare_update(target, &current, inputs).await?;
        let first = hooks.first_patches(&current, &revealed(inputs));
        let failure = |error: cairn_arm::Error| match first.is_empty() {
            true => error.into(),
            false => halfway(error.into()),
        };
        for patch in &first {
            target.session.patch(&target.request().body(patch.clone())).await.map_err(failure)?;
        }
        let body = target.session.patch(&target.request().body(patch)).await.map_err(|error| {
            let is_refusal = update.is_restricted() && matches!(error.status(), Some(400 | 409));
            let error = failure(error);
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

/// The refusal of a later write leaves the earlier ones standing.
fn halfway(error: ProviderError) -> ProviderError {
    match error.effect {
        Effect::Refused => ProviderError { effect: Effect::Failed, ..error },
        Effect::Failed | Effect::Uncertain => error,
    }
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
