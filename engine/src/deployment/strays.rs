//! Tells what is managed from what somebody has added, and reviews the latter.

use std::collections::{HashMap, HashSet};

use super::Deployment;
use crate::events::Controls;
use crate::id;
use crate::import::{self, Wanted};
use crate::plan::{Planned, Stray};
use crate::privacy::PrivateReads;
use crate::provider::Environment;
use crate::resource::inline_children;
use crate::review::{Subject, Version};
use crate::state::Record;
use crate::state::{Edit, State};
use crate::value::Map;

impl Deployment {
    /// The folded IDs of all that a plan declares or some states hold, listed children included.
    pub fn managed_ids<'a>(
        planned: &Planned,
        states: impl IntoIterator<Item = &'a State>,
        environment: &Environment,
    ) -> HashSet<String> {
        let mut ids = HashSet::new();
        for (_, decision) in planned.work.declared() {
            let Some(own) = decision.desired.id() else { continue };
            let children =
                inline_children(decision.resource_type.schema(), own, &decision.desired.inputs)
                    .known;
            ids.extend(children.keys().map(|it| it.as_str()).chain([own]).map(id::fold));
        }
        let listed = |record: &'a std::sync::Arc<Record>| {
            let children = environment
                .type_of(record)
                .map(|it| inline_children(it.schema(), &record.id, &record.inputs).known)
                .unwrap_or_default();
            let foreign: HashSet<_> =
                record.unmanaged_children.iter().map(|it| id::fold(it)).collect();
            let own = children
                .into_keys()
                .map(|it| id::fold(it.as_str()))
                .filter(move |it| !foreign.contains(it));
            own.chain([id::fold(&record.id)]).chain(other_paths(record, environment))
        };
        ids.extend(states.into_iter().flat_map(|it| it.records.values()).flat_map(listed));
        ids
    }

    /// Reads each resource, and says what it exposes. One that cannot be read has no remarks.
    pub async fn strays(
        &self,
        found: &[Wanted],
        environment: &Environment,
        controls: &Controls<'_>,
    ) -> Vec<Stray> {
        let read = import::read(found, &self.stack, &State::default(), environment, controls).await;
        let remarks = |edit: &Edit| {
            let Edit::Put(record) = edit else { return None };
            let side =
                Version::recorded(&*environment.type_of(record).ok()?, record, &[], &self.stack)
                    .into_side()?;
            let subject = Subject {
                before: None,
                after: Some(&side),
                written: &|| None,
                is_update: false,
                goes_with_parent: false,
                declared: &|_| None,
            };
            Some((id::fold(&record.id), self.packages.inspector.as_ref()?.exposures(&subject)))
        };
        let mut remarks: HashMap<_, _> = read.edits.iter().filter_map(remarks).collect();
        let stray = |it: &Wanted| Stray {
            id: it.id.clone(),
            token: it.token.clone(),
            remarks: remarks.remove(&id::fold(&it.id)).unwrap_or_default(),
        };
        let mut strays: Vec<_> = found.iter().map(stray).collect();
        PrivateReads::of(&self.stack).redact(strays.iter_mut().map(|it| &mut it.id));
        strays.sort_by_key(|it| {
            (it.remarks.is_empty(), it.remarks.iter().map(|it| it.severity).min())
        });
        strays
    }
}

/// What a record of a type that plans itself accounts for beside its ID: its path, and the items
/// of its lists, which are named like the collections that they are in.
fn other_paths(record: &Record, environment: &Environment) -> Vec<String> {
    let Some(found) = environment.type_of(record).ok().filter(|it| it.schema().plans_itself) else {
        return Vec::new();
    };
    let items = record.inputs.iter().flat_map(|(list, items)| {
        let names = items.as_list().into_iter().flatten().filter_map(|it| it.get("name")?.as_str());
        names.map(move |name| format!("{}/{list}/{name}", record.id))
    });
    let own = found.describe(&Map::new(), &record.inputs, &record.private).also_known_as;
    items.chain(own).map(|it| id::fold(&it)).collect()
}
