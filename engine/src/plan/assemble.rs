//! Turns what the last pass found into a plan.

use super::dag::Dag;
use super::holdings::Holdings;
use super::inputs::Inputs;
use super::needs::Needs;
use super::operations::{Builder, summarize};
use super::pass::Outcome;
use super::{Op, Plan, Planned, Work, deletions, targets};
use super::{Uncompared, UncomparedKind};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::in_file_order;
use crate::diff;
use crate::schema::Signature;
use crate::state::State;
use crate::value::Map;

pub(super) fn assemble(
    inputs: &Inputs<'_>,
    (mut found, dag): (Outcome, Dag),
) -> Result<Planned, Vec<Diagnostic>> {
    let Inputs { stack, state, options, .. } = *inputs;
    // A destroy needs no sound program, but a slip on its command line may aim it elsewhere.
    let counts = |it: &&Diagnostic| {
        !options.destroy || (it.span.is_none() && !stack.unused_overrides.is_empty())
    };
    found.diagnostics.extend(stack.diagnostics.iter().filter(counts).cloned());
    found.diagnostics.extend(targets::unknown_keys(stack, state, options));
    let is_faulty = |found: &Outcome| found.diagnostics.iter().any(Diagnostic::is_error);
    let deletions =
        if is_faulty(&found) { Vec::new() } else { deletions::find(inputs, &mut found) };
    if is_faulty(&found) {
        return Err(in_file_order(found.diagnostics));
    }

    let outputs = outputs(inputs, &found);
    let output_diff =
        diff::diff(&Signature::default(), &state.outputs, &outputs, diff::Sides::Inputs);
    let mut plan = Plan {
        outputs: output_diff.changes,
        drift: options.drift.clone(),
        warnings: in_file_order(found.diagnostics),
        ..Plan::default()
    };
    let of_outputs = output_diff.uncompared.into_iter();
    plan.uncompared.extend(of_outputs.map(|path| Uncompared {
        key: "outputs".to_owned(),
        path,
        kind: UncomparedKind::Secret,
    }));
    let mut changing = Vec::new();
    for node in &dag.order {
        let Some(decision) = &mut found.decisions[*node] else { continue };
        let key = &stack.nodes[*node].key;
        let remote = decision.remote_assets().map(|path| (path, UncomparedKind::RemoteAsset));
        let secrets = decision.uncompared.iter().map(|path| (path.clone(), UncomparedKind::Secret));
        plan.uncompared.extend(secrets.chain(remote).map(|(path, kind)| Uncompared {
            key: key.clone(),
            path,
            kind,
        }));
        plan.same += usize::from(decision.step.is_none() && decision.record.is_some());
        let Some(step) = &mut decision.step else { continue };
        // A create's changes repeat its inputs, and only the views need them.
        let changes = if step.op == Op::Create {
            std::mem::take(&mut step.changes)
        } else {
            step.changes.clone()
        };
        plan.steps.push(super::Step { changes, ..step.clone() });
        changing.push(*node);
    }
    plan.steps.extend(deletions.iter().map(|deletion| deletion.step.clone()));
    if options.destroy {
        plan.same = state.records.len() - deletions.len();
    }

    let mut builder =
        Builder::new(inputs, Holdings::new(inputs, &found.decisions, !plan.steps.is_empty()));
    let mut steps = plan.steps.iter_mut().enumerate();
    for (node, (at, step)) in changing.into_iter().zip(&mut steps) {
        found.decisions[node]
            .iter()
            .for_each(|decision| builder.declared(node, decision, at, step));
    }
    deletions
        .iter()
        .zip(steps)
        .for_each(|(deletion, (at, step))| builder.deleted(deletion, at, step));
    let operations = builder.finish(&plan.steps);
    summarize(&operations, &mut plan.steps);

    let work = Work {
        state: State {
            providers: inputs.environment.providers_to_record(state, found.providers),
            ..state.clone()
        },
        seed: inputs.seed.clone(),
        options: options.clone(),
        needs: Needs::new(&dag, &found.decisions, stack),
        dag,
        values: found.values,
        decisions: found.decisions,
        answered: found.answered,
        denies_risk: false,
        outputs,
    };
    Ok(Planned { plan, operations, work })
}

/// The stack's outputs as they will be. With `--target`, what cannot be known stays as it is.
fn outputs(inputs: &Inputs<'_>, found: &Outcome) -> Map {
    let is_partial = !inputs.targets.is_empty();
    if inputs.options.destroy {
        return if is_partial { inputs.state.outputs.clone() } else { Map::new() };
    }
    crate::nodes::outputs(inputs.stack, &found.values, is_partial.then_some(&inputs.state.outputs))
}
