//! What every pass of one plan works from.

use std::cell::OnceCell;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use super::decision::Decision;
use super::places::Places;
use super::symbolic::Placeholders;
use super::{PlanOptions, matching};
use crate::id::ResourceId;
use crate::provider::{Description, Environment, ProviderError, ResourceType, SUBSCRIPTION};
use crate::resource::{Parts, declared_import, has_parts, has_recorded_asset};
use crate::stack::Stack;
use crate::state::Instance;
use crate::state::{Origin, Record, State, Status};
use crate::value::{Map, Value};

pub(super) struct Inputs<'a> {
    pub(super) stack: &'a Stack,
    pub(super) state: &'a State,
    pub(super) environment: &'a Environment,
    pub(super) options: &'a PlanOptions,
    pub(super) mode: Mode,
    pub(super) seed: String,
    pub(super) records_by_id: HashMap<ResourceId, &'a Arc<Record>>,
    pub(super) places: Places<'a>,
    /// The old halves of unfinished replacements, by key.
    pub(super) retired: HashMap<&'a str, Vec<&'a Arc<Record>>>,
    /// The keys that `--target` names.
    pub(super) targets: HashSet<&'a str>,
    /// The keys that `--replace` names.
    pub(super) requested: HashSet<&'a str>,
    /// The keys of what a refresh found gone.
    pub(super) vanished: HashSet<&'a str>,
    /// Set in a comparison of two revisions.
    pub(super) placeholders: Option<Placeholders>,
    part_holders: OnceCell<HashMap<ResourceId, Instance>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// Against real state, with reads.
    Live,
    /// The base of a comparison: what the cloud would decide is a symbol.
    Base,
    /// The head of a comparison, against the state that its base would leave.
    Head,
}

impl<'a> Inputs<'a> {
    pub(super) fn new(
        stack: &'a Stack,
        state: &'a State,
        environment: &'a Environment,
        options: &'a PlanOptions,
    ) -> Self {
        let vanished = options.drift.iter().filter(|drift| drift.vanished);
        let mut retired = HashMap::<_, Vec<_>>::default();
        for record in state.records.values().rev().filter(|record| record.retired) {
            retired.entry(record.key.as_str()).or_default().push(record);
        }
        Self {
            stack,
            state,
            environment,
            options,
            mode: Mode::Live,
            seed: seed(stack, state, environment),
            records_by_id: matching::by_id(state, environment),
            places: Places::new(state, environment),
            retired,
            targets: options.targets.iter().map(String::as_str).collect(),
            requested: options.replace.iter().map(String::as_str).collect(),
            vanished: vanished.map(|drift| drift.key.as_str()).collect(),
            placeholders: None,
            part_holders: OnceCell::new(),
        }
    }

    /// The same, as one side of a comparison.
    pub(super) fn comparing(self, mode: Mode, placeholders: &Placeholders) -> Self {
        Self { mode, placeholders: Some(placeholders.clone()), ..self }
    }

    /// A type as this plan asks it.
    pub(super) fn asked(&self, resource_type: Arc<dyn ResourceType>) -> Arc<dyn ResourceType> {
        match &self.placeholders {
            Some(placeholders) => placeholders.wrap(resource_type),
            None => resource_type,
        }
    }

    /// `inputs` with text in place of each symbol of a comparison.
    pub(super) fn spelled_out(&self, inputs: &Map) -> Map {
        self.placeholders.as_ref().map_or_else(|| inputs.clone(), |it| it.spelled_out(inputs))
    }

    pub(super) fn type_of(&self, record: &Record) -> Result<Arc<dyn ResourceType>, ProviderError> {
        self.environment.type_of(record).map(|found| self.asked(found))
    }

    pub(super) fn describe(
        &self,
        resource_type: &dyn ResourceType,
        record: &Record,
    ) -> Description {
        self.environment.describe(resource_type, record, self.state)
    }

    /// The parts that a declaration asks for.
    pub(super) fn declared_parts(&self, decision: &Decision) -> Parts {
        let (mut parts, inputs) = (Parts::default(), &decision.desired.inputs);
        let private = decision
            .record
            .as_ref()
            .filter(|it| !decision.writes() || has_recorded_asset(inputs, &it.inputs))
            .map(|it| &it.private);
        let description = decision.resource_type.describe(
            &decision.settings,
            inputs,
            private.unwrap_or(&Value::Null),
        );
        if let Some(id) = decision.desired.id() {
            parts.add(decision.resource_type.schema(), id, &self.spelled_out(inputs), &description);
        }
        parts
    }

    /// The parts that a record's resource may have, unfinished writes included. An import's lists
    /// count only where the `update` of it declares them.
    pub(super) fn recorded_parts(
        &self,
        resource_type: &dyn ResourceType,
        record: &Record,
        update: Option<&Decision>,
    ) -> Parts {
        let (mut parts, schema) = (Parts::default(), resource_type.schema());
        if !has_parts(schema) {
            return parts;
        }
        let last = match update.filter(|_| record.origin == Origin::Imported) {
            Some(update) => declared_import(schema, record, &update.desired.inputs).inputs,
            None => record.inputs.clone(),
        };
        let settings = self.environment.settings_of(record, self.state);
        for inputs in [&last].into_iter().chain(&record.attempts) {
            let description = resource_type.describe(&settings, inputs, &record.private);
            parts.add(schema, &record.id, &self.spelled_out(inputs), &description);
        }
        parts
    }

    /// The record whose declaration made the part with this ID.
    pub(super) fn part_holder(&self, id: &ResourceId) -> Option<&'a Arc<Record>> {
        let index = || {
            let mut holders = HashMap::default();
            let is_declared = |it: &&Arc<Record>| {
                it.origin == Origin::Declared && !matches!(it.status, Status::Creating(_))
            };
            for record in self.state.records.values().filter(is_declared) {
                let Ok(resource_type) = self.type_of(record) else { continue };
                let mut parts = self.recorded_parts(&*resource_type, record, None).known;
                record.unmanaged_children.iter().for_each(|it| drop(parts.remove(it.as_str())));
                holders.extend(parts.into_keys().map(|part| (part, record.instance)));
            }
            holders
        };
        self.state.records.get(self.part_holders.get_or_init(index).get(id)?)
    }
}

/// The seed in state or, before there is one, a seed that every plan derives alike.
pub(super) fn seed(stack: &Stack, state: &State, environment: &Environment) -> String {
    state.seed.clone().unwrap_or_else(|| {
        let subscriptions =
            environment.settings.values().filter_map(|it| it.get(SUBSCRIPTION)?.as_str());
        let parts: Vec<_> =
            [stack.project.as_str(), &stack.instance].into_iter().chain(subscriptions).collect();
        hex::encode(&Sha256::digest(parts.join("\n"))[..16])
    })
}
