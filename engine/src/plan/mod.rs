//! Planning: a pure diff of a stack against state.
//!
//! A pass evaluates the stack in dependency order and decides each resource's step. Reads that it
//! lacks are made between passes, so nothing that decides ever waits or touches the network.

mod adopt;
mod annotate;
mod assemble;
mod compare;
pub(crate) mod decide;
pub(crate) mod deletions;
mod facts;
mod foresee;
mod guards;
mod inputs;
mod lookups;
pub(crate) mod matching;
mod model;
mod pass;
mod reach;
mod replace;
mod settle;
pub(crate) mod subject;
pub(crate) mod survey;
mod unmanaged;
mod work;

pub use compare::compare;
pub use model::{Drift, Note, Op, Plan, Reason, Step};
pub use unmanaged::list_unmanaged;
pub(crate) use work::Work;

use self::assemble::{assemble, in_file_order};
use self::facts::Facts;
use self::inputs::{Inputs, Mode};
use self::pass::Findings;
use self::settle::Dag;
use crate::diagnostic::Diagnostic;
pub use crate::diff::change::{Change, Neighbours};
use crate::provider::Environment;
use crate::stack::Stack;
use crate::state::State;

/// What to plan.
#[derive(Clone, Debug, Default)]
pub struct PlanOptions {
    /// Delete everything. The stack's declarations are not looked at.
    pub destroy: bool,
    /// Keys to keep to, with what they need. Empty means all.
    pub targets: Vec<String>,
    /// Keys to replace even if nothing forces it.
    pub replace: Vec<String>,
    /// What a refresh of the state that is planned against has just found.
    pub drift: Vec<Drift>,
}

/// A plan, with what the executor needs to carry it out.
pub struct Planned {
    /// What the views show.
    pub plan: Plan,
    pub(crate) work: Work,
}

/// Plans `stack` against `state`. Reads the cloud only for functions, `get` and `import`, and
/// only once the whole stack has passed its checks. The error holds the warnings too.
pub async fn plan(
    stack: &Stack,
    state: &State,
    environment: &Environment,
    options: &PlanOptions,
) -> Result<Planned, Vec<Diagnostic>> {
    environment.admit(state).map_err(|error| vec![error])?;
    let inputs = Inputs::new(stack, state, environment, options, Mode::Live);
    if options.destroy {
        return assemble(&inputs, (settle::providers_only(&inputs), Dag::default()));
    }
    let is_faulty = |found: &Findings| {
        stack.diagnostics.iter().chain(&found.diagnostics).any(Diagnostic::is_error)
    };
    assemble(&inputs, settle::with_reads(&inputs, is_faulty).await)
}

/// Every error and warning that can be found without the cloud.
pub fn validate(stack: &Stack, state: &State, environment: &Environment) -> Vec<Diagnostic> {
    let options = PlanOptions::default();
    let inputs = Inputs::new(stack, state, environment, &options, Mode::Live);
    let (found, _) = settle::settle(&inputs, &Facts::default());
    in_file_order(stack.diagnostics.iter().cloned().chain(found.diagnostics).collect())
}
