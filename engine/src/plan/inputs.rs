//! What every pass of one plan works from.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use sha2::{Digest, Sha256};

use super::{PlanOptions, matching};
use crate::provider::{Environment, SUBSCRIPTION};
use crate::stack::Stack;
use crate::state::{Record, State};

pub(super) struct Inputs<'a> {
    pub(super) stack: &'a Stack,
    pub(super) state: &'a State,
    pub(super) environment: &'a Environment,
    pub(super) options: &'a PlanOptions,
    pub(super) mode: Mode,
    pub(super) seed: String,
    pub(super) records_by_id: HashMap<String, &'a Arc<Record>>,
    /// The keys that `--replace` names.
    pub(super) requested: HashSet<&'a str>,
    /// The keys of what a refresh found gone.
    pub(super) vanished: HashSet<&'a str>,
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
        mode: Mode,
    ) -> Self {
        let vanished = options.drift.iter().filter(|drift| drift.vanished);
        Self {
            stack,
            state,
            environment,
            options,
            mode,
            seed: seed(stack, state, environment),
            records_by_id: matching::by_id(state, &environment.packages),
            requested: options.replace.iter().map(String::as_str).collect(),
            vanished: vanished.map(|drift| drift.key.as_str()).collect(),
        }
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
