//! Planning: a pure diff of a stack against state.

mod model;

pub use model::{Change, Drift, Neighbours, Note, Op, Plan, Reason, Step};

use crate::diagnostic::Diagnostic;
use crate::provider::{Environment, ProviderError};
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
    pub plan: Plan,
}

/// Plans `stack` against `state`. Reads the cloud only for functions, `get` and `import`, and
/// only once the whole stack has passed its checks. The error holds the warnings too.
pub async fn plan(
    _stack: &Stack,
    _state: &State,
    _environment: &Environment,
    _options: &PlanOptions,
) -> Result<Planned, Vec<Diagnostic>> {
    todo!()
}

/// Every error and warning that can be found without the cloud.
pub fn validate(_stack: &Stack, _state: &State, _environment: &Environment) -> Vec<Diagnostic> {
    todo!()
}

/// What `head` changes compared with `base`, with no state and no network.
/// An error names the stack that its diagnostics point into.
pub fn compare<'a>(
    _base: (&'a Stack, &Environment),
    _head: (&'a Stack, &Environment),
    _options: &PlanOptions,
) -> Result<Plan, (&'a Stack, Vec<Diagnostic>)> {
    todo!()
}

/// Fills in [`Step::unmanaged`] for each container that the plan deletes.
pub async fn list_unmanaged(
    _planned: &mut Planned,
    _environment: &Environment,
) -> Result<(), ProviderError> {
    todo!()
}

impl Planned {
    /// Each resource's key, with the keys of those that it needs.
    pub fn dependencies(&self) -> Vec<(String, Vec<String>)> {
        todo!()
    }
}
