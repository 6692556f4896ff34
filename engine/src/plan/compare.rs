//! What one revision of a stack changes against another, with no state and no network.
//!
//! The base is planned against nothing, and its plan is taken for state. Whatever the cloud would
//! have decided is a symbol there, which the head sees again wherever nothing it comes from changed.

use std::sync::Arc;

use super::assemble::assemble;
use super::facts::Facts;
use super::inputs::{self, Inputs, Mode};
use super::symbolic::{self, Placeholders};
use super::{Decision, Uncompared, UncomparedKind};
use super::{PlanOptions, Planned, fixpoint};
use crate::diagnostic::Diagnostic;
use crate::path::PropertyPath;
use crate::privacy::{self, PrivateReads};
use crate::provider::{Environment, SUBSCRIPTION};
use crate::stack::{NodeKind, Stack};
use crate::state::{Edit, Instance, Record, State};
use crate::value::Value;

/// What `head` changes compared with `base`. An error names the stack that its diagnostics
/// point into.
pub(crate) fn compare<'a>(
    base: (&'a Stack, &Environment),
    head: (&'a Stack, &Environment),
    options: &PlanOptions,
) -> Result<Planned, (&'a Stack, Vec<Diagnostic>)> {
    let placeholders = Placeholders::default();
    let offline = |(stack, environment): (&'a Stack, _), state: &State, options, mode| {
        let inputs = Inputs::new(stack, state, environment, options).comparing(mode, &placeholders);
        assemble(&inputs, fixpoint::solve(&inputs, &Facts::default()))
            .map_err(|errors| (stack, privacy::redacted(stack, errors)))
    };
    let nothing =
        State { seed: Some(inputs::seed(head.0, &State::default(), head.1)), ..State::default() };
    let whole = PlanOptions::default();
    let before = offline(base, &nothing, &whole, Mode::Base)?;
    let (state, values) = (as_state(&before, base.0), before.work.values);
    super::choices::follow((base.0, &values), head.0);
    let options = &options.spelled_out(head.0, &state);
    let mut planned = offline(head, &state, options, Mode::Head)?;
    symbolic::conceal(&mut planned.plan);
    for step in planned.plan.steps.iter_mut().filter(|it| it.op != super::Op::Forget) {
        step.is_presumed = step.retained;
    }
    head.0.outlines.take_in(&base.0.outlines);
    placeholders.add_to(&head.0.outlines);
    let ignored = from_ignored_files(&planned, head.0, base.0);
    planned.plan.uncompared.extend(ignored);
    planned
        .plan
        .uncompared
        .extend(super::choices::uncompared((base.0, &values), (head.0, &planned.work.values)));
    let config = &head.0.config_file;
    if head.0.has_config_file && base.0.files.is_known_private(config) {
        let (key, path) = ("config".to_owned(), PropertyPath::of(&config.to_string_lossy()));
        planned.plan.uncompared.push(Uncompared { key, path, kind: UncomparedKind::IgnoredFile });
    }
    Ok(planned)
}

/// The inputs that look unchanged only because both sides read one file from the disk.
fn from_ignored_files(planned: &Planned, head: &Stack, base: &Stack) -> Vec<Uncompared> {
    let places = privacy::places(&PrivateReads::unversioned(head, &*base.files)).inputs;
    let of_resource = |(node, decision): (usize, &Decision)| {
        let key = &head.nodes[node].key;
        let paths =
            places.get(key).into_iter().flatten().filter(|path| decision.leaves_alone(path));
        let kind = UncomparedKind::IgnoredFile;
        paths
            .map(|path| Uncompared { key: key.clone(), path: path.clone(), kind })
            .collect::<Vec<_>>()
    };
    planned.work.declared().flat_map(of_resource).collect()
}

fn as_state(planned: &Planned, stack: &Stack) -> State {
    let work = &planned.work;
    let mut state =
        State { seed: Some(work.seed.clone()), outputs: work.outputs.clone(), ..State::default() };
    state.dependency_lists = work.needs.lists(stack);
    state.private_places = privacy::places(&PrivateReads::of(stack));
    for (node, decision) in work.decisions.iter().enumerate() {
        let (Some(decision), NodeKind::Resource(declaration), Value::Resource(value)) =
            (decision, &stack.nodes[node].kind, &work.values[node])
        else {
            continue;
        };
        let base = Record {
            instance: node as Instance,
            id: decision.desired.id().unwrap_or_default().to_owned(),
            version: decision.resource_type.schema().version.clone(),
            inputs: decision.desired.inputs.clone(),
            outputs: value.outputs.clone(),
            subscription: decision.settings[SUBSCRIPTION].as_str().map(str::to_owned),
            trigger: decision.trigger.clone(),
            ..Record::default()
        };
        state.apply(Edit::Put(Arc::new(work.declared_record(base, stack, node, declaration))));
    }
    state
}
