//! Turns what the last pass found into a plan.

use super::deletions;
use super::inputs::Inputs;
use super::pass::Findings;
use super::settle::Dag;
use super::{Op, Plan, Planned, Step, Work, guards, reach};
use crate::diagnostic::Diagnostic;
use crate::diff;
use crate::schema::Signature;
use crate::state::State;
use crate::value::Map;

pub(super) fn assemble(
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
    reach::show(inputs, &mut found, &mut deletions);

    let outputs = outputs(inputs, &found);
    let output_diff =
        diff::diff(&Signature::default(), &state.outputs, &outputs, diff::Sides::Inputs);
    let mut plan = Plan {
        outputs: output_diff.changes,
        drift: options.drift.clone(),
        warnings: in_file_order(found.diagnostics),
        ..Plan::default()
    };
    let changing = found.decisions.iter().flatten().filter(|it| it.step.is_some());
    plan.steps.reserve(changing.count() + deletions.len());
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
        state: State {
            providers: inputs.environment.providers_to_record(state, found.providers),
            ..state.clone()
        },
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

pub(super) fn in_file_order(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort();
    diagnostics.dedup();
    diagnostics
}
