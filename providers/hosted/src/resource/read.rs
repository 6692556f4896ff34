//! Reading a resource, with a record or with nothing but its ID.

use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{LOCATION, Observed, ReadHint, Settings};
use cairn_engine::value::{Map, Value};

use super::Resource;
use super::state::SECRETS;
use crate::error::{Error, Result};
use crate::gateway::Role;
use crate::protocol::Field;
use crate::protocol::objects::{Blanks, is_same};
use crate::protocol::{Kind, Plugin, State};

impl Resource {
    pub(super) async fn observe(
        &self,
        settings: &Settings,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>> {
        let inputs = hint.inputs().cloned().unwrap_or_default();
        let child = self.child(Role::Live, settings, &inputs).await?;
        let plugin = &child.plugin;
        let known = match hint.prior() {
            Some(prior) => Some(self.state_of(plugin, id, prior).await?),
            None => plugin.import(&self.terraform, id).await?,
        };
        let Some(known) = known else { return Ok(None) };
        let Some(state) = plugin.read(&self.terraform, &known).await? else { return Ok(None) };
        let mut observed = self.observed(id, &inputs, &state);
        let inherited = hint.prior().and_then(|it| it.private.get(SECRETS)?.as_list());
        if hint.prior().is_some() && inherited.is_none() {
            return Ok(Some(observed));
        }
        let is_secret =
            |field: &Field| inherited.is_some_and(|it| it.contains(&field.name.as_str().into()));
        for (name, field) in self.terraform.block.properties() {
            for answer in
                [&mut observed.live, &mut observed.outputs].into_iter().filter(|_| is_secret(field))
            {
                answer.get_mut(name).into_iter().for_each(|it| *it = Value::secret(it.clone()));
            }
            if field.required && !observed.live.contains_key(name) {
                observed.unreadable.push(PropertyPath::of(name));
            }
        }
        if inputs.is_empty() {
            let planner = self.child(Role::Planner, settings, &inputs).await?;
            observed.declarable =
                Some(self.declarable(&planner.plugin, &state, observed.live.clone()).await);
        }
        Ok(Some(observed))
    }

    /// `live`, less whatever the provider would leave as it is anyway. The schema tells neither
    /// defaults nor which inputs exclude each other, so each is left out on trial.
    async fn declarable(&self, plugin: &Plugin, state: &State, mut live: Map) -> Map {
        let mut faults = self.faults(plugin, state, &live).await;
        let mut places = Vec::new();
        live.iter()
            .for_each(|(name, value)| add_places(PropertyPath::of(name), value, &mut places));
        let is_telling = |place: &PropertyPath| {
            ["name", LOCATION].iter().any(|it| *place == PropertyPath::of(it))
        };
        for place in places.iter().filter(|it| !is_telling(it)) {
            let mut without = live.clone();
            place.copy(&Map::new(), &mut without);
            if without != live {
                let now = self.faults(plugin, state, &without).await;
                if now.0 <= faults.0 && now.1 <= faults.1 {
                    (live, faults) = (without, now);
                }
            }
        }
        live
    }

    /// How many errors these inputs have, and how many attributes of the resource they would change.
    async fn faults(&self, plugin: &Plugin, state: &State, inputs: &Map) -> (usize, usize) {
        let config = self.config(inputs);
        let errors = match plugin.validate(Kind::Resource, &self.terraform, &config).await {
            Ok(()) => 0,
            Err(Error::Refusal(errors)) => errors.len(),
            Err(_) => usize::MAX,
        };
        let plan = plugin.plan(&self.terraform, Some(state), &config).await;
        (
            errors,
            plan.map_or(usize::MAX, |it| {
                self.differences(&state.object, &it.planned.object, Blanks::Agree)
            }),
        )
    }

    pub(super) fn differences(&self, before: &Map, after: &Map, blanks: Blanks) -> usize {
        let fields = self.terraform.block.properties().map(|(_, field)| field);
        fields.filter(|it| !is_same(&it.kind, &before[&it.name], &after[&it.name], blanks)).count()
    }
}

/// Each member of an object, before its own members.
fn add_places(place: PropertyPath, value: &Value, places: &mut Vec<PropertyPath>) {
    if !matches!(place.0.last(), Some(cairn_engine::path::Segment::Index(_))) {
        places.push(place.clone());
    }
    match value {
        Value::Object(members) => {
            members.iter().for_each(|(name, it)| add_places(place.key(name), it, places))
        }
        Value::List(items) => {
            items.iter().enumerate().for_each(|(at, it)| add_places(place.index(at), it, places))
        }
        _ => {}
    }
}
