//! Reviews every step of a plan.

use std::cell::{LazyCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Change, Finding, Inspector, Reviewer, Source, Version};
use crate::id::{self, ResourceId};
use crate::plan::{Decision, Op, Operation, OperationKind, Planned};
use crate::provider::SUBSCRIPTION;
use crate::schema::Existence;
use crate::stack::{NodeId, Stack};
use crate::state::PrivatePlaces;

/// The findings, and the keys of the steps that could not be checked. With a `base`, its rules
/// hold, so that a branch cannot switch off its own check.
pub(crate) fn review(
    planned: &Planned,
    (stack, base): (&Stack, Option<&Stack>),
    inspector: Option<&dyn Inspector>,
    places: &PrivatePlaces,
) -> (Vec<Finding>, Vec<String>) {
    let private = |key: &str| Vec::from_iter(places.inputs.get(key).into_iter().flatten().cloned());
    let desired = |node: NodeId, decision: &Decision, is_new: bool| {
        let source = Source {
            resource_type: &*decision.resource_type,
            identity: &decision.desired.identity,
            subscription: decision.settings[SUBSCRIPTION].as_str(),
            inputs: &decision.desired.inputs,
            record: decision.record.as_deref().filter(|_| !is_new),
            private: &private(&stack.nodes[node].key),
        };
        Version::new(&source, stack.declaration(node).filter(|_| is_new), stack)
    };
    let by_id = LazyCell::new(|| {
        let ids = planned
            .work
            .declared()
            .filter_map(|it| Some((id::fold(&stack.outlines.filled(it.1.desired.id()?)), it)));
        ids.collect::<HashMap<_, _>>()
    });
    let looked_up = RefCell::new(HashMap::new());
    let declared = |id: &str| {
        let (node, decision) = *by_id.get(&id::fold(id))?;
        looked_up
            .borrow_mut()
            .entry(node)
            .or_insert_with(|| desired(node, decision, false).side.map(Arc::new))
            .clone()
    };
    let trusted = base.map(|it| &it.rulebook).filter(|it| it.exists);
    let rulebook = trusted.unwrap_or(&stack.rulebook);
    let reviewer = Reviewer {
        stack,
        inspector,
        rulebook,
        waives: base.is_none() || trusted.is_some(),
        declared: &declared,
    };
    let deletes = planned.operations.iter().filter(|it| it.kind == OperationKind::Delete);
    let deleted: HashSet<ResourceId> = deletes.filter_map(Operation::recorded_id).collect();
    let deleted: HashSet<&str> = deleted.iter().map(ResourceId::as_str).collect();

    let (mut findings, mut unchecked) = (Vec::new(), Vec::new());
    for own in planned.operations.chunk_by(|one, other| one.step == other.step) {
        let write = own.iter().find(|it| it.is_write());
        let delete = own.iter().find(|it| it.kind == OperationKind::Delete);
        let Some(operation) = write.or(delete) else { continue };
        let step = &planned.plan.steps[operation.step];
        let before = delete.or(write).filter(|_| step.op != Op::Create).and_then(|it| {
            Some(Version::recorded(
                &*it.resource_type,
                it.record.as_ref()?,
                &private(&step.key),
                stack,
            ))
        });
        let after = write.and_then(|it| {
            Some(desired(
                it.node?,
                planned.work.decisions[it.node?].as_ref()?,
                it.kind == OperationKind::Create,
            ))
        });
        let is_opaque = |it: &Version| {
            it.side
                .as_ref()
                .is_none_or(|side| inspector.is_some_and(|it| it.is_opaque(&side.request.kind)))
        };
        if after.as_ref().is_some_and(is_opaque)
            && operation.resource_type.schema().existence != Existence::Local
        {
            unchecked.push(step.key.clone());
        }
        let id = delete.and_then(Operation::recorded_id);
        findings.extend(reviewer.findings(&Change {
            key: &step.key,
            step: operation.step,
            op: step.op,
            before,
            after,
            resource_type: &*operation.resource_type,
            goes_with_parent:
                id.is_some_and(|id| id.ancestors().any(|above| deleted.contains(above))),
        }));
    }
    findings.sort_by_key(|it| (it.waived.is_some(), it.severity));
    (findings, unchecked)
}
