//! The whole reach of each deletion: Azure deletes what lies under an ID along with it.

use std::collections::{HashMap, HashSet};

use super::decide::Decision;
use super::deletions::Deletion;
use super::inputs::Inputs;
use super::pass::Findings;
use super::{Op, Step};
use crate::id;
use crate::schema::Existence;
use crate::state::Instance;

/// A deletion that takes whatever lies under it.
struct Reach<'a> {
    step: &'a mut Step,
    /// The ID exists again afterwards.
    is_remade: bool,
}

/// Tells each deletion what goes with it, and blocks one that would take something that stays.
pub(super) fn show(inputs: &Inputs<'_>, found: &mut Findings, deletions: &mut [Deletion]) {
    let is_doomed = |decision: &Decision| decision.replacement().is_some();
    if deletions.is_empty() && !found.decisions.iter().flatten().any(|it| is_doomed(it)) {
        return;
    }
    let survivors = survivors(inputs, found, deletions);
    let replaced =
        found.decisions.iter_mut().flatten().filter(|it| is_doomed(it)).filter_map(|decision| {
            let Decision { record, resource_type, step, .. } = &mut **decision;
            Some((record.as_ref()?, &*resource_type, step.as_mut()?))
        });
    let deleted = deletions.iter_mut().map(|it| (&it.record, &it.resource_type, &mut it.step));
    let mut reaches = HashMap::new();
    let mut doomed = Vec::new();
    for (record, resource_type, step) in replaced.chain(deleted) {
        doomed.push((record, step.key.clone(), step.retained));
        if !step.retained && resource_type.schema().existence == Existence::Created {
            let is_remade = step.op == Op::Replace && (step.old_id.is_none() || step.id.is_none());
            reaches.insert(id::fold(&record.id), Reach { step, is_remade });
        }
    }
    for (record, key, retained) in doomed {
        let folded = id::fold(&record.id);
        for above in id::ancestors(&folded) {
            let Some(Reach { step, .. }) = reaches.get_mut(above) else { continue };
            if retained {
                step.unmanaged.push(record.id.clone())
            } else {
                step.takes.push(key.clone())
            }
        }
    }
    for (key, folded) in survivors {
        for above in id::ancestors(&folded) {
            if let Some(Reach { step, is_remade: false }) = reaches.get_mut(above) {
                step.takes.push(key.clone());
                step.blocked.get_or_insert_with(|| {
                    format!(
                        "`{key}` lies under it and is to stay; remove or move `{key}` too, or keep \
                     this resource with `retainOnDelete` or `cairn state rm {}`",
                        step.key
                    )
                });
            }
        }
    }
    for Reach { step, .. } in reaches.into_values() {
        step.takes.sort();
        step.takes.dedup();
    }
}

/// The key and folded ID of everything that is to exist after the plan.
fn survivors(
    inputs: &Inputs<'_>,
    found: &Findings,
    deletions: &[Deletion],
) -> Vec<(String, String)> {
    let mut accounted: HashSet<Instance> = deletions.iter().map(|it| it.record.instance).collect();
    let mut survivors = Vec::new();
    for (node, decision) in inputs.stack.nodes.iter().zip(&found.decisions) {
        let Some(decision) = decision.as_ref().filter(|it| !it.held) else { continue };
        accounted.extend(decision.record.as_ref().map(|record| record.instance));
        survivors.extend(decision.desired.id().map(|id| (node.key.clone(), id::fold(id))));
    }
    let untouched = inputs.state.records.values().filter(|it| !accounted.contains(&it.instance));
    survivors.extend(untouched.map(|record| (record.key.clone(), id::fold(&record.id))));
    survivors
}
