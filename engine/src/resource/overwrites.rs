//! The entries, such as blobs and tags, that a write would take from somebody else.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Desired, Parts};
use crate::id::{self, ResourceId};
use crate::provider::{AtStake, Call, Environment, ResourceType, Settings};
use crate::schema::Existence;
use crate::state::{Record, State};
use crate::value::Value;

/// The entries of a write that exist with other content, each with its name unless that may be
/// secret. A read that fails proves nothing: an earlier step may grant the right to make it.
pub(crate) async fn overwritten_entries(
    (resource_type, settings, desired): (&dyn ResourceType, &Settings, &Desired),
    state: &State,
    is_exempt: impl Fn(&ResourceId) -> bool,
) -> Vec<(ResourceId, Option<String>)> {
    let description = resource_type.describe(settings, &desired.inputs, &Value::Null);
    let new = description.all_entries().filter(|entry| !is_exempt(&entry.id));
    let mut new: BTreeMap<_, _> = new.map(|entry| (entry.name, entry.id)).collect();
    // The scope's own declaration may be what has the tag so far.
    if let Some(share) = description.share.as_ref().filter(|_| !new.is_empty()) {
        let is_owner = |it: &&Arc<Record>| id::same(&it.id, &share.owner);
        let own = state.records.values().find(is_owner).and_then(|it| it.inputs.get(&share.input));
        let own = own.and_then(Value::as_object).into_iter().flat_map(|it| it.keys());
        let own: HashSet<_> = own.map(|key| share.entry_id(key)).collect();
        new.retain(|_, id| !own.contains(id));
    }
    let Some(id) = desired.id().filter(|_| !new.is_empty()) else { return Vec::new() };
    let names: Vec<_> = new.keys().map(String::as_str).collect();
    let at_stake = AtStake::Entries(&names, &desired.inputs);
    let found = resource_type.contents(Call::to_read(settings), id, at_stake).await;
    let is_shown = !desired.inputs.values().any(Value::has_secret);
    let entry = |name: String| Some((new.get(&name)?.clone(), is_shown.then_some(name)));
    found.into_iter().flatten().filter_map(entry).collect()
}

/// The ID of each record, and of each entry that one holds.
pub(crate) fn recorded_entries(state: &State, environment: &Environment) -> HashSet<ResourceId> {
    let mut parts = Parts::default();
    for record in state.records.values() {
        let found = environment.type_of(record).ok();
        if let Some(shared) = found.filter(|it| it.schema().existence == Existence::Shared) {
            let settings = environment.settings_of(record, state);
            for inputs in record.attempts.iter().chain([&record.inputs]) {
                let description = shared.describe(&settings, inputs, &record.private);
                parts.add(shared.schema(), &record.id, inputs, &description);
            }
        }
    }
    let own = state.records.values().filter_map(|record| environment.id_of(record));
    parts.known.into_keys().chain(own).collect()
}
