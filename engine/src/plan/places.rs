//! Finds the records of types that plan themselves, whose IDs say neither what their inputs would
//! make nor what holds them.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::HashMap;

use crate::id::{self, ResourceId};
use crate::provider::{Description, Environment, Settings};
use crate::state::{Instance, Record, State};
use crate::value::Value;

/// Most plans need neither index, so each is made on first use.
pub(super) struct Places<'a> {
    state: &'a State,
    environment: &'a Environment,
    by_claim: OnceCell<HashMap<String, Instance>>,
    by_end_of_path: OnceCell<HashMap<String, ResourceId>>,
}

impl<'a> Places<'a> {
    pub(super) fn new(state: &'a State, environment: &'a Environment) -> Self {
        Self { state, environment, by_claim: OnceCell::new(), by_end_of_path: OnceCell::new() }
    }

    fn describe(
        &self,
        record: &Record,
        settings: &Settings,
        private: &Value,
    ) -> Option<Description> {
        let found = self.environment.type_of(record).ok().filter(|it| it.schema().plans_itself)?;
        Some(found.describe(settings, &record.inputs, private))
    }

    pub(super) fn claim_of(&self, record: &Record) -> Option<String> {
        self.describe(record, &self.environment.settings_of(record, self.state), &Value::Null)?
            .claim
    }

    /// The record with this claim.
    pub(super) fn claimant(&self, claim: &str) -> Option<&'a Arc<Record>> {
        let records = self.state.records.values();
        let index = || records.filter_map(|it| Some((self.claim_of(it)?, it.instance))).collect();
        self.state.records.get(self.by_claim.get_or_init(index).get(claim)?)
    }

    /// The IDs of the records that hold this one's resource, nearest first.
    pub(super) fn holders_of(&self, record: &Record) -> Vec<ResourceId> {
        let ends = self.describe(record, &Settings::new(), &Value::Null).map(|it| it.inside);
        let holder = |end: &String| {
            self.by_end_of_path.get_or_init(|| self.ends_of_paths()).get(&id::fold(end)).cloned()
        };
        ends.iter().flatten().filter_map(holder).collect()
    }

    fn ends_of_paths(&self) -> HashMap<String, ResourceId> {
        let mut ends = HashMap::default();
        for record in self.state.records.values() {
            let found =
                self.environment.type_of(record).ok().filter(|it| it.schema().is_container());
            let Some(id) = found.and_then(|it| it.schema().id(&record.id)) else { continue };
            let other = self.describe(record, &Settings::new(), &record.private);
            let other = other.and_then(|it| it.also_known_as).map(|it| id::fold(&it));
            for path in other.as_deref().into_iter().chain([id.as_str()]) {
                let starts = path.match_indices('/').map(|(at, _)| at).chain([0]);
                ends.extend(starts.map(|at| (path[at..].to_owned(), id.clone())));
            }
        }
        ends
    }
}
