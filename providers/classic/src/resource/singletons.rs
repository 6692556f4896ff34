//! Reads and writes of the children that hold some of a resource's inputs.

use cairn_engine::diff::Change;
use cairn_engine::provider::{PriorState, ProviderError};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::ClassicResource;
use crate::hooks::Target;
use crate::json::{find, put, remove, revealed};
use crate::singleton::Singleton;
use crate::update::Update;

/// The private state of a resource whose create was cut off before it wrote its singletons.
pub(super) const UNFINISHED: &str = "unfinished";

/// A singleton, and the body that it is to get.
pub(super) type Due = (&'static Singleton, Json);

/// Whether the record is that of a create which was not seen to end. It has no outputs at first.
pub(super) fn is_unfinished(prior: PriorState<'_>) -> bool {
    prior.outputs.is_empty() || prior.private.as_str() == Some(UNFINISHED)
}

impl ClassicResource {
    pub(super) fn singletons_of<'a>(
        &self,
        inputs: &'a Map,
    ) -> impl Iterator<Item = &'static Singleton> + use<'a> {
        self.definition.singletons.iter().filter(|it| inputs.contains_key(it.input))
    }

    /// The body of each singleton that any of `inputs` declares, under its collection.
    pub(super) async fn read_singletons(
        &self,
        target: &Target<'_>,
        inputs: &[&Map],
    ) -> Result<Json, ProviderError> {
        let mut bodies = json!({});
        for singleton in self.definition.singletons {
            if inputs.iter().any(|inputs| inputs.contains_key(singleton.input))
                && let Some(body) = target.session.get(&target.action(&singleton.path())).await?
            {
                bodies[singleton.collection] = settings_in(&body);
            }
        }
        Ok(bodies)
    }

    /// Takes out of `body` the singletons that are not as `inputs` declare, and names their inputs.
    /// Azure's initial settings would otherwise make the engine take the resource for a stranger's.
    pub(super) fn drop_unwritten(&self, body: &mut Json, inputs: &Map) -> Vec<&'static str> {
        let table = &self.definition.inputs;
        let live = table.restore(&table.decode(body), None);
        let mut unwritten = Vec::new();
        for singleton in self.singletons_of(inputs) {
            if !self.differences_in(singleton, &live, inputs).is_empty() {
                remove(body, singleton.collection);
                unwritten.push(singleton.input);
            }
        }
        unwritten
    }

    /// What a create writes after the resource itself.
    pub(super) fn due_after_create(&self, inputs: &Map) -> Vec<Due> {
        let body = self.definition.body(&revealed(inputs));
        self.singletons_of(inputs).map(|it| (it, body[it.collection].clone())).collect()
    }

    /// What an update writes after the resource itself, which reads as `live`.
    pub(super) fn due_after_update(
        &self,
        id: &str,
        update: &Update<'_>,
        live: &Map,
        prior: PriorState<'_>,
        inputs: &Map,
    ) -> Result<Vec<Due>, ProviderError> {
        let mut due = Vec::new();
        for singleton in self.definition.singletons.iter().filter(|it| update.changes(it.input)) {
            // Only then has the plan been made from what the child holds.
            let is_recorded = is_unfinished(prior) || prior.outputs.contains_key(singleton.input);
            if let Some(body) = update.wanted(singleton.collection) {
                if !is_recorded {
                    self.check_takeover(singleton, live, prior.inputs, inputs)?;
                }
                due.push((singleton, body.clone()));
            } else if !prior.spares(&singleton.entry(id).id)
                && (is_recorded || self.differences_in(singleton, live, prior.inputs).is_empty())
            {
                let mut inputs = revealed(inputs);
                inputs[singleton.input] = (singleton.initial)(&inputs);
                due.push((singleton, self.definition.body(&inputs)[singleton.collection].take()));
            }
        }
        Ok(due)
    }

    /// Refuses a first declaration that turns off what somebody has turned on. No plan showed that.
    fn check_takeover(
        &self,
        singleton: &Singleton,
        live: &Map,
        written: &Map,
        inputs: &Map,
    ) -> Result<(), ProviderError> {
        let is_on = |value: Option<&Value>| {
            value.is_some_and(|value| !value.is_blank() && value.as_bool() != Some(false))
        };
        let is_lost = |change: &Change| {
            is_on(change.old.as_ref())
                && !is_on(change.new.as_ref())
                && !is_on(change.path.find(written))
        };
        let lost = self.differences_in(singleton, live, inputs).into_iter().filter(is_lost);
        let lost: Vec<_> = lost.map(|change| format!("`{}`", change.path)).collect();
        if lost.is_empty() {
            return Ok(());
        }
        let message = format!("it would turn off {}, which the stack never set", lost.join(", "));
        Err(ProviderError::refused(message).hint(format!(
            "declare what is to stay, and take the rest out in a later apply; if an {} has these \
             settings, keep them in one place",
            singleton.counterpart
        )))
    }

    fn differences_in(&self, singleton: &Singleton, live: &Map, inputs: &Map) -> Vec<Change> {
        let mut changes = self.definition.differences(&self.schema.signature, live, inputs);
        changes.retain(|change| change.path.root() == Some(singleton.input));
        changes
    }
}

/// Writes one singleton, and brings `bodies` up to date.
pub(super) async fn write(
    target: &Target<'_>,
    (singleton, wanted): Due,
    bodies: &mut Json,
) -> Result<(), ProviderError> {
    let request = || target.action(&singleton.path());
    if let Some(first) = (singleton.first_write)(&bodies[singleton.collection], &wanted) {
        target.session.put(&request().body(first)).await?;
    }
    bodies[singleton.collection] = settings_in(&target.session.put(&request().body(wanted)).await?);
    Ok(())
}

/// A child that has never been written may have no `properties`.
fn settings_in(body: &Json) -> Json {
    let mut settings = json!({ "properties": {} });
    if let Some(properties) = find(body, "properties") {
        put(&mut settings, "properties", properties.clone());
    }
    settings
}
