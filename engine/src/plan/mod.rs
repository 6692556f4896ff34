//! Planning: a pure diff of a stack against state.
//!
//! A pass evaluates the stack in dependency order and decides each resource's step. Reads that it
//! lacks are made between passes, so nothing that decides ever waits or touches the network.

mod adopt;
mod annotate;
mod compare;
pub(crate) mod decide;
pub(crate) mod deletions;
mod foresee;
mod guards;
pub(crate) mod matching;
mod model;
mod pass;
pub(crate) mod reads;
mod replace;
mod settle;
pub(crate) mod subject;
pub(crate) mod survey;
mod unmanaged;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

pub use compare::compare;
pub use model::{Change, Drift, Neighbours, Note, Op, Plan, Reason, Step};
use sha2::{Digest, Sha256};
pub use unmanaged::list_unmanaged;

use self::decide::Decision;
use self::deletions::Deletion;
use self::pass::{Findings, Inputs, Mode};
use self::reads::Facts;
use self::settle::Dag;
use crate::diagnostic::Diagnostic;
use crate::diff;
use crate::provider::{Environment, SUBSCRIPTION, Settings};
use crate::schema::Signature;
use crate::stack::{NodeId, Stack};
use crate::state::{Record, State};
use crate::value::{Map, Value};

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
    pub(crate) work: Work,
}

/// The plan by node and by record, as the executor follows it.
pub(crate) struct Work {
    /// What it was planned against, with the present settings of explicit providers.
    pub(crate) state: State,
    pub(crate) seed: String,
    pub(crate) options: PlanOptions,
    pub(crate) dag: Dag,
    pub(crate) values: Vec<Value>,
    pub(crate) decisions: Vec<Option<Box<Decision>>>,
    pub(crate) deletions: Vec<Deletion>,
    /// The nodes whose reads were made while planning.
    pub(crate) answered: HashSet<NodeId>,
    pub(crate) outputs: Map,
    /// For each node, the resources that it needs, directly or through variables and calls.
    pub(crate) needs: Vec<Arc<[NodeId]>>,
    /// The record of each of the plan's steps.
    step_records: Vec<Option<Arc<Record>>>,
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
    let mut facts = Facts::default();
    loop {
        let (mut found, dag) = settle::settle(&inputs, &facts);
        let is_faulty =
            stack.diagnostics.iter().chain(&found.diagnostics).any(Diagnostic::is_error);
        if is_faulty || found.wanted.is_empty() {
            return assemble(&inputs, (found, dag));
        }
        facts.gather(std::mem::take(&mut found.wanted)).await;
    }
}

/// Every error and warning that can be found without the cloud.
pub fn validate(stack: &Stack, state: &State, environment: &Environment) -> Vec<Diagnostic> {
    let options = PlanOptions::default();
    let inputs = Inputs::new(stack, state, environment, &options, Mode::Live);
    let (found, _) = settle::settle(&inputs, &Facts::default());
    in_file_order(stack.diagnostics.iter().cloned().chain(found.diagnostics).collect())
}

impl Planned {
    /// Each resource's key, with the keys of those that it needs.
    pub fn dependencies(&self, stack: &Stack) -> Vec<(String, Vec<String>)> {
        let key = |node: &NodeId| stack.nodes[*node].key.clone();
        let work = &self.work;
        let declared = work.dag.order.iter().filter(|node| work.decisions[**node].is_some());
        let declared =
            declared.map(|node| (key(node), work.needs[*node].iter().map(key).collect()));
        let deleted =
            work.deletions.iter().map(|it| (it.record.key.clone(), it.record.dependencies.clone()));
        declared.chain(deleted).collect()
    }

    /// Whether any value of the stack is secret, in resources that do not change too.
    pub fn has_secrets(&self) -> bool {
        let work = &self.work;
        let inputs = work
            .decisions
            .iter()
            .flatten()
            .flat_map(|it| it.desired.inputs.values().chain([&it.trigger]));
        let settings = work.state.providers.values().flat_map(Map::values);
        work.values.iter().chain(inputs).chain(settings).any(Value::has_secret)
    }

    /// The ID of each declared resource, where that is known, whether or not it changes.
    pub fn declared_ids(&self) -> impl Iterator<Item = &str> {
        self.work.decisions.iter().flatten().filter_map(|decision| decision.desired.id())
    }
}

impl<'a> Inputs<'a> {
    fn new(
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
fn seed(stack: &Stack, state: &State, environment: &Environment) -> String {
    state.seed.clone().unwrap_or_else(|| {
        let subscriptions =
            environment.settings.values().filter_map(|it| it.get(SUBSCRIPTION)?.as_str());
        let parts: Vec<_> =
            [stack.project.as_str(), &stack.instance].into_iter().chain(subscriptions).collect();
        hex::encode(&Sha256::digest(parts.join("\n"))[..16])
    })
}

fn assemble(
    inputs: &Inputs<'_>,
    (mut found, dag): (Findings, Dag),
) -> Result<Planned, Vec<Diagnostic>> {
    let Inputs { stack, state, options, .. } = *inputs;
    found.diagnostics.extend(stack.diagnostics.iter().filter(|_| !options.destroy).cloned());
    found.diagnostics.extend(guards::unknown_keys(stack, state, options));
    let is_faulty = |found: &Findings| found.diagnostics.iter().any(Diagnostic::is_error);
    let mut deletions =
        if is_faulty(&found) { Vec::new() } else { deletions::find(inputs, &mut found) };
    if is_faulty(&found) {
        return Err(in_file_order(found.diagnostics));
    }
    deletions::show_reach(inputs, &mut found, &mut deletions);

    let outputs = outputs(inputs, &found);
    let output_diff =
        diff::diff(&Signature::default(), &state.outputs, &outputs, diff::Sides::Inputs);
    let mut plan = Plan {
        outputs: output_diff.changes,
        drift: options.drift.clone(),
        warnings: in_file_order(found.diagnostics),
        ..Plan::default()
    };
    let mut step_records = Vec::new();
    for node in &dag.order {
        let Some(decision) = &mut found.decisions[*node] else { continue };
        let key = &stack.nodes[*node].key;
        plan.uncompared.extend(decision.uncompared.drain(..).map(|path| (key.clone(), path)));
        plan.same += usize::from(decision.step.is_none() && decision.record.is_some());
        step_records.extend(decision.step.as_ref().map(|_| decision.record.clone()));
        plan.steps.extend(decision.step.as_mut().map(|step| match step.op {
            // A create's changes repeat its inputs, and only the views need them.
            Op::Create => Step { changes: std::mem::take(&mut step.changes), ..step.clone() },
            _ => step.clone(),
        }));
    }
    step_records.extend(deletions.iter().map(|deletion| Some(deletion.record.clone())));
    plan.steps.extend(deletions.iter().map(|deletion| deletion.step.clone()));
    if options.destroy {
        plan.same = state.records.len() - deletions.len();
    }
    let work = Work {
        state: State { providers: providers(state, found.providers), ..state.clone() },
        seed: inputs.seed.clone(),
        options: options.clone(),
        needs: dag.resources_needed(&found.decisions),
        dag,
        values: found.values,
        decisions: found.decisions,
        deletions,
        answered: found.answered,
        outputs,
        step_records,
    };
    Ok(Planned { plan, work })
}

/// The stack's outputs as they will be. With `--target`, what cannot be known stays as it is.
fn outputs(inputs: &Inputs<'_>, found: &Findings) -> Map {
    let is_partial = !inputs.options.targets.is_empty();
    if inputs.options.destroy {
        return if is_partial { inputs.state.outputs.clone() } else { Map::new() };
    }
    crate::nodes::outputs(inputs.stack, &found.values, is_partial.then_some(&inputs.state.outputs))
}

/// Recorded providers, with the declared settings of those that are still declared, so that a
/// renewed credential also deletes what was made with the old one.
fn providers(state: &State, declared: BTreeMap<String, Settings>) -> BTreeMap<String, Settings> {
    let is_readable =
        |(_, own): &(String, Settings)| !own.values().any(|it| it.has_unknown() || it.has_sealed());
    state.providers.clone().into_iter().chain(declared.into_iter().filter(is_readable)).collect()
}

fn in_file_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort();
    diagnostics.dedup();
    diagnostics
}
