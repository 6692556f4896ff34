//! Planning: a pure diff of a stack against state.
//!
//! A pass evaluates the stack in dependency order and decides each resource's step. Reads that it
//! lacks are made between passes, so nothing that decides ever waits or touches the network.

mod adopt;
mod annotate;
mod assemble;
mod choices;
mod compare;
mod continuation;
mod dag;
mod decide;
mod decision;
mod deletions;
mod facts;
mod finding;
mod fixpoint;
mod holdings;
mod inputs;
mod lookups;
mod matching;
mod model;
mod needs;
mod operation;
mod operations;
mod order;
mod pass;
mod places;
mod planned_outputs;
mod references;
mod renames;
mod replace;
mod survey;
mod symbolic;
mod targets;
mod work;

use self::assemble::assemble;
pub(crate) use self::choices::answers;
pub(crate) use self::compare::compare;
use self::dag::Dag;
pub(crate) use self::decision::Decision;
use self::facts::Facts;
pub use self::finding::Finding;
use self::inputs::Inputs;
pub(crate) use self::matching::by_id;
pub use self::model::{Evidence, Op, Plan, Reason, Step, Stray, Uncompared, UncomparedKind};
pub(crate) use self::operation::Obstacle;
pub use self::operation::{Operation, OperationKind, Removal, RemovalKind};
pub(crate) use self::operations::summarize;
pub(crate) use self::order::{Schedule, Task};
use self::pass::Outcome;
pub(crate) use self::references::references;
pub(crate) use self::survey::Survey;
pub(crate) use self::targets::spelled_out;
pub(crate) use self::work::Work;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::in_file_order;
use crate::diff::Drift;
use crate::privacy;
use crate::provider::Environment;
use crate::stack::{NodeKind, Stack};
use crate::state::State;
use crate::value::Value;

/// What to plan.
#[derive(Clone, Debug, Default)]
pub struct PlanOptions {
    /// Delete everything. Of the stack, only providers, `protect` and `retainOnDelete` count.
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
    /// What it does, in the order of its steps.
    pub operations: Vec<Operation>,
    pub(crate) work: Work,
}

impl Planned {
    /// Whether an operation is half of a replacement that rests only on an output of an update.
    /// That seldom changes, whereas an output of a new resource does.
    pub(crate) fn is_unlikely(&self, operation: &Operation) -> bool {
        let decisions = &self.work.decisions;
        let cause = |node: &usize| decisions[*node].as_ref()?.cause;
        let causes = std::iter::successors(operation.node, cause).take(decisions.len());
        let mut steps = causes.filter_map(|node| decisions[node].as_ref()?.step.as_ref());
        !operation.certain
            && steps
                .find(|step| !step.conditional)
                .is_some_and(|it| matches!(it.op, Op::Update | Op::Import))
    }
}

/// Plans `stack` against `state`. Reads the cloud only for functions, `get` and `import`, and
/// only once the whole stack has passed its checks. The error holds the warnings too.
pub(crate) async fn plan(
    stack: &Stack,
    state: &State,
    environment: &Environment,
    options: &PlanOptions,
) -> Result<Planned, Vec<Diagnostic>> {
    environment.admit(state).map_err(|error| vec![error])?;
    let options = &options.spelled_out(stack, state);
    let inputs = Inputs::new(stack, state, environment, options);
    if options.destroy {
        return assemble(&inputs, (fixpoint::for_destroy(&inputs), Dag::default()));
    }
    let is_faulty = |found: &Outcome| {
        stack.diagnostics.iter().chain(&found.diagnostics).any(Diagnostic::is_error)
    };
    let (mut found, dag) = fixpoint::with_reads(&inputs, is_faulty).await;
    if !is_faulty(&found) {
        found.diagnostics.extend(choices::faults(stack, &found.values, true));
    }
    let planned = assemble(&inputs, (found, dag));
    planned.map_err(|diagnostics| privacy::redacted(stack, diagnostics))
}

/// `state` with the settings that the stack now gives its explicit providers, since the recorded
/// credentials may be void.
pub fn with_present_providers(stack: &Stack, state: &State, environment: &Environment) -> State {
    if state.providers.is_empty() {
        return state.clone();
    }
    let is_provider = |node: &usize| matches!(stack.nodes[*node].kind, NodeKind::Provider { .. });
    let options = PlanOptions::default();
    let inputs = Inputs::new(stack, state, environment, &options);
    let found = fixpoint::pass_over(&inputs, (0..stack.nodes.len()).filter(is_provider));
    let is_sound = !stack.diagnostics.iter().chain(&found.diagnostics).any(Diagnostic::is_error);
    let declared = found.providers.into_iter().filter(|_| is_sound);
    State { providers: environment.providers_to_record(state, declared), ..state.clone() }
}

/// Every error and warning that can be found without the cloud.
pub fn validate(stack: &Stack, state: &State, environment: &Environment) -> Vec<Diagnostic> {
    let options = PlanOptions::default();
    let inputs = Inputs::new(stack, state, environment, &options);
    let (found, _) = fixpoint::solve(&inputs, &Facts::default());
    let mut diagnostics: Vec<_> =
        stack.diagnostics.iter().cloned().chain(found.diagnostics).collect();
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(choices::faults(stack, &found.values, false));
    }
    privacy::redacted(stack, in_file_order(diagnostics))
}

/// The value of the expression from the command line. Faults elsewhere in the stack count only if
/// they keep it from being known, and the cloud is read only if it needs that.
pub async fn query(
    stack: &Stack,
    state: &State,
    environment: &Environment,
) -> Result<Value, Vec<Diagnostic>> {
    let Some(node) = stack.query else { return Err(stack.diagnostics.clone()) };
    let options = PlanOptions::default();
    let inputs = Inputs::new(stack, state, environment, &options);
    let is_known = |found: &Outcome| found.values.get(node).is_some_and(|it| !it.has_unknown());
    let (found, _) = fixpoint::with_reads(&inputs, is_known).await;
    let value = found.values.get(node).cloned().unwrap_or(Value::UNKNOWN).settled();
    let mut errors: Vec<_> = stack
        .diagnostics
        .iter()
        .cloned()
        .chain(found.diagnostics)
        .filter(Diagnostic::is_error)
        .collect();
    let is_own =
        |it: &Diagnostic| it.span.is_some_and(|it| it.source == stack.nodes[node].span.source);
    if errors.iter().any(is_own) || !value.has_unknown() {
        errors.retain(is_own);
    }
    if !errors.is_empty() {
        return Err(privacy::redacted(stack, in_file_order(errors)));
    }
    Ok(value)
}
