//! What a stack declares, as far as that can be told in spite of its errors.
//!
//! An import needs this before any plan can be made: a declaration may be complete only once its
//! record says which of its inputs cannot be read.

use std::collections::BTreeMap;

use super::dag::Dag;
use super::decision::Decision;
use super::facts::Facts;
use super::inputs::Inputs;
use super::needs::Needs;
use super::{PlanOptions, fixpoint};
use crate::graph::Graph;
use crate::mask::SecretTexts;
use crate::provider::{Environment, Settings};
use crate::stack::Stack;
use crate::state::State;

pub(crate) struct Survey {
    /// By node. One may be missing after an error.
    pub(crate) decisions: Vec<Option<Box<Decision>>>,
    pub(crate) graph: Graph,
    pub(crate) needs: Needs,
    /// The own properties of each explicit provider, by key.
    pub(crate) providers: BTreeMap<String, Settings>,
    pub(crate) secrets: SecretTexts,
}

impl Survey {
    /// With no read: whatever follows from a function or a `get` is unknown.
    pub(crate) fn offline(stack: &Stack, state: &State, environment: &Environment) -> Self {
        let options = PlanOptions::default();
        let inputs = Inputs::new(stack, state, environment, &options);
        Self::of(&inputs, fixpoint::solve(&inputs, &Facts::default()))
    }

    pub(crate) async fn online(stack: &Stack, state: &State, environment: &Environment) -> Self {
        let options = PlanOptions::default();
        let inputs = Inputs::new(stack, state, environment, &options);
        Self::of(&inputs, fixpoint::with_reads(&inputs, |_| false).await)
    }

    fn of(inputs: &Inputs<'_>, (mut found, dag): (super::pass::Outcome, Dag)) -> Self {
        found.decisions.resize_with(dag.order.len(), || None);
        Self {
            needs: Needs::new(&dag, &found.decisions, inputs.stack),
            decisions: found.decisions,
            graph: dag.graph,
            providers: inputs.environment.providers_to_record(inputs.state, found.providers),
            secrets: found.secrets,
        }
    }
}
