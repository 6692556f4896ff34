//! Looks at the IDs that a plan creates, before it writes to any.
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures::StreamExt;

use super::Session;
use crate::execute::Vacancies;
use crate::plan::{Decision, Obstacle, OperationKind, Planned};
use crate::provider::Observed;
use crate::provider::{Call, Listed, ReadHint};
use crate::schema::{ResourceSchema, Shape};
use crate::value::{Map, Value};

/// A create whose ID can be looked at before the run.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    operation: usize,
    id: &'a str,
    decision: &'a Decision,
}

/// Marks each create whose ID is taken, and returns the IDs that a read has just found free.
///
/// A read that fails proves nothing, since an earlier step may be what grants the right to make
/// it, and neither does a list that lacks the ID. Such a create reads again before it writes.
pub(super) async fn look_for_taken_ids(planned: &mut Planned, session: Session<'_>) -> Vacancies {
    let parallel = session.controls.parallel.max(1);
    let listed = futures::stream::iter(candidates(planned, session).into_values()).map(list);
    let listed: Vec<_> = listed.buffer_unordered(parallel).concat().await;
    let look = async |(candidate, listed): (Candidate<'_>, Listed)| {
        let Candidate { operation, id, decision } = candidate;
        let answer = match listed {
            Listed::Whole(_) | Listed::Present | Listed::Unknown => {
                let (call, hint) = (
                    Call::to_read(&decision.settings),
                    ReadHint::Declared(&decision.desired.inputs),
                );
                decision
                    .resource_type
                    .read(call, id, hint)
                    .await
                    .ok()
                    .map(|found| found.is_some_and(|it| is_taken(decision, &it)))
            }
            Listed::Missing => None,
        };
        (operation, answer, tokio::time::Instant::now())
    };
    let found: Vec<_> =
        futures::stream::iter(listed).map(look).buffer_unordered(parallel).collect().await;

    let mut vacancies = Vacancies::default();
    let follows_a_write = planned.work.needing(Decision::writes);
    for (operation, is_taken, at) in found {
        let operation = &mut planned.operations[operation];
        match (is_taken, operation.node) {
            (Some(true), _) => operation.obstacles.push(Obstacle::IdTaken),
            // An earlier step may make the resource on the side.
            (Some(false), Some(node)) if !follows_a_write[node] => vacancies.note(node, at),
            _ => {}
        }
    }
    vacancies
}

/// The inputs that are maps whose entries are all somebody's, and none the cloud's own.
fn owned_maps(schema: &ResourceSchema) -> impl Iterator<Item = &String> {
    let inputs = schema.signature.inputs.properties.iter();
    inputs
        .filter(|(_, it)| {
            matches!(it.shape, Shape::Map(_)) && (!it.cloud_default || it.secret_unless_declared)
        })
        .map(|(name, _)| name)
}

/// What exists with its parent is taken once it has something that the create would erase.
fn is_taken(decision: &Decision, Observed { live, would_be_overwritten, .. }: &Observed) -> bool {
    let (schema, declared) = (decision.resource_type.schema(), &decision.desired.inputs);
    let would_lose = |name: &String| {
        let mut keys = live[name].as_object().into_iter().flat_map(Map::keys);
        !declared[name].is_opaque() && keys.any(|key| declared[name].get(key).is_none())
    };
    (schema.is_container() && !decision.desired.exists_with_parent)
        || *would_be_overwritten
        || owned_maps(schema).any(would_lose)
}

/// By type and provider. What is at an ID now says nothing if the run first creates a parent of
/// it, or removes it.
fn candidates<'a>(
    planned: &'a Planned,
    session: Session<'_>,
) -> BTreeMap<(usize, usize), Vec<Candidate<'a>>> {
    let Planned { operations, work, .. } = planned;
    let creates =
        || operations.iter().enumerate().filter(|(_, it)| it.kind == OperationKind::Create);
    let mut batches = BTreeMap::<_, Vec<_>>::new();
    if creates().next().is_none() {
        return batches;
    }
    let created: HashSet<_> =
        creates().filter_map(|(_, it)| Some(it.writes.as_ref()?.as_str())).collect();
    let records =
        work.state.records.values().chain(operations.iter().filter_map(|it| it.record.as_ref()));
    let recorded: HashSet<_> = records.filter_map(|it| session.environment.id_of(it)).collect();
    let removed: HashSet<_> =
        operations.iter().flat_map(|it| &it.removes).map(|it| it.id.as_str()).collect();
    for (at, operation) in creates() {
        let decision = operation.node.and_then(|node| work.decisions[node].as_deref());
        let Some((decision, id)) = decision.zip(operation.writes.as_ref()) else { continue };
        let is_telling = decision.resource_type.schema().has_own_id()
            && !recorded.contains(id)
            && !id.and_ancestors().any(|it| removed.contains(it))
            && !id.ancestors().any(|above| created.contains(above))
            && !decision.settings.values().any(Value::has_opaque);
        if let Some(id) = decision.desired.id().filter(|_| is_telling) {
            let way = (
                Arc::as_ptr(&decision.resource_type).addr(),
                Arc::as_ptr(&decision.settings).addr(),
            );
            batches.entry(way).or_default().push(Candidate { operation: at, id, decision });
        }
    }
    batches
}

async fn list(batch: Vec<Candidate<'_>>) -> Vec<(Candidate<'_>, Listed)> {
    let Some(&Candidate { decision: first, .. }) = batch.first() else { return Vec::new() };
    let wanted: Vec<_> =
        batch.iter().map(|it| (it.id, ReadHint::Declared(&it.decision.desired.inputs))).collect();
    let listed = first.resource_type.list(Call::to_read(&first.settings), &wanted, None).await;
    batch.into_iter().zip(listed).collect()
}
