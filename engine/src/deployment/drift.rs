//! Nothing unseen: reads what a plan made from state alone would change, and finds the steps that
//! would undo something which that plan did not show.

use std::collections::{HashMap, HashSet};

use super::{Deployment, Scope, Session, Stop, read};
use crate::diff::{Change, Drift};
use crate::id::ResourceId;
use crate::path::PropertyPath;
use crate::plan::{Evidence, Obstacle, Op, Operation, OperationKind, Planned, RemovalKind, Step};
use crate::refresh::{Purpose, Refreshed};
use crate::resource::inline_children;
use crate::state::{Instance, Record, State, Status};
use crate::value::Value;

/// The plan as it is once the resources that it writes have been read. What was read is added to
/// `refreshed`.
pub(super) async fn read_touched(
    deployment: &Deployment,
    session: Session<'_>,
    scope: &Scope,
    mut planned: Planned,
    refreshed: &mut Refreshed,
) -> Result<Planned, Stop> {
    let (mut done, mut shown) = (HashSet::new(), None);
    // New outputs may bring further updates about, and those are read in their turn.
    loop {
        let overwritten = planned.operations.iter().filter(|it| match it.kind {
            OperationKind::Delete => planned.plan.steps[it.step].op == Op::Replace,
            OperationKind::Forget => it.hands_over,
            kind => kind == OperationKind::Update,
        });
        let overwritten = overwritten.filter(|it| !will_probably_send_nothing(&planned, it));
        let listed = planned
            .operations
            .iter()
            .filter(|it| it.kind == OperationKind::Update)
            .flat_map(listed_children)
            .collect();
        let unread: HashSet<_> =
            overwritten.filter_map(instance).filter(|it| done.insert(*it)).collect();
        // What is still pending after recovery has just been looked at, or cannot be.
        let wanted = |record: &Record| {
            unread.contains(&record.instance) && record.status.pending().is_none()
        };
        let state = as_last_read(&planned, session);
        let found = read(session, &state, &wanted, Purpose::Write(&listed)).await?;
        if found.edits.is_empty() {
            break;
        }
        refreshed.edits.extend(found.edits);
        refreshed.drift.extend(found.drift);
        let next = deployment.plan_after(session, scope, refreshed).await?;
        shown.get_or_insert(std::mem::replace(&mut planned, next).plan.steps);
    }
    if let Some(shown) = shown {
        mark_unseen(&mut planned, &shown, &session.ledger.state());
    }
    mark_drifted_if_replaced(&mut planned, session).await?;
    let deleted = drift_of_deleted(&planned, session).await;
    planned.plan.drift.extend(deleted);
    if planned.plan.steps.iter().any(Step::sends) || !planned.plan.drift.is_empty() {
        planned.plan.evidence = Evidence::Touched;
    }
    Ok(planned)
}

/// The plan after a refresh. An update erases the entries that a neighbour keeps in its resource,
/// so where there is one they are drift after all, and the plan shows them going.
pub(super) async fn plan_refreshed(
    deployment: &Deployment,
    session: Session<'_>,
    scope: &Scope,
    mut refreshed: Refreshed,
) -> Result<(Planned, Refreshed), Stop> {
    loop {
        let planned = deployment.plan_after(session, scope, &refreshed).await?;
        let updates = planned.operations.iter().filter(|it| it.kind == OperationKind::Update);
        let erasing: HashSet<_> =
            updates.filter_map(instance).filter(|it| refreshed.shared.remove(it)).collect();
        if erasing.is_empty() {
            return Ok((planned, refreshed));
        }
        let state = as_last_read(&planned, session);
        let purpose = Purpose::DriftBeforeWrite(session.neighbours);
        let found = read(session, &state, &|it| erasing.contains(&it.instance), purpose).await?;
        refreshed.edits.extend(found.edits);
        refreshed.drift.retain(|old| found.drift.iter().all(|new| new.key != old.key));
        refreshed.drift.extend(found.drift);
        refreshed.drift.sort_by(|one, other| one.key.cmp(&other.key));
    }
}

/// The recorded state, with the providers' present settings: the recorded ones may be void.
fn as_last_read(planned: &Planned, session: Session<'_>) -> State {
    State { providers: planned.work.state.providers.clone(), ..session.ledger.state() }
}

fn listed_children(update: &Operation) -> impl Iterator<Item = ResourceId> + use<> {
    let id = update.record.as_ref().map_or("", |record| &record.id);
    inline_children(update.resource_type.schema(), id, &update.inputs).known.into_keys()
}

/// Whether it is half of a replacement that will probably be skipped, with nothing to update.
fn will_probably_send_nothing(planned: &Planned, operation: &Operation) -> bool {
    let is_unknown = |change: &Change| change.new.as_ref().is_some_and(Value::has_unknown);
    let mut changes = planned.plan.steps[operation.step].changes.iter();
    planned.is_unlikely(operation)
        && changes.all(|it| is_unknown(it) || is_generated(operation, it))
}

/// A name that only a replacement would draw.
fn is_generated(operation: &Operation, change: &Change) -> bool {
    let naming = operation.resource_type.schema().naming.as_ref();
    !change.forces_replacement && naming.is_some_and(|it| change.path.root() == Some(&it.property))
}

/// Such a replacement undoes drift only if it happens, so the drift stays out of the plan's steps.
async fn mark_drifted_if_replaced(planned: &mut Planned, session: Session<'_>) -> Result<(), Stop> {
    let unlikely = planned.operations.iter().filter(|it| will_probably_send_nothing(planned, it));
    let unlikely: HashSet<_> = unlikely.filter_map(instance).collect();
    let wanted = |record: &Record| unlikely.contains(&record.instance);
    let found =
        read(session, &planned.work.state, &wanted, Purpose::Write(&HashSet::new())).await?;
    let drift: HashMap<_, _> =
        found.drift.iter().filter(|it| !it.vanished).map(|it| (&it.key, it)).collect();
    for operation in planned.operations.iter_mut().filter(|it| it.kind == OperationKind::Delete) {
        let own =
            operation.record.as_ref().filter(|it| wanted(it)).and_then(|it| drift.get(&it.key));
        let paths = own.map(|drift| drift.changes.iter().map(|it| it.path.clone()).collect());
        operation.obstacles.extend(paths.map(Obstacle::DriftedIfReplaced));
    }
    Ok(())
}

fn instance(operation: &Operation) -> Option<Instance> {
    Some(operation.record.as_ref()?.instance)
}

/// A delete shows all of its resource going, so this is only for the user to see. It is sent even
/// if the resource cannot be read or found, since one "not found" proves nothing.
async fn drift_of_deleted(planned: &Planned, session: Session<'_>) -> Vec<Drift> {
    let removals = planned
        .operations
        .iter()
        .flat_map(|it| it.removed(|kind| matches!(kind, RemovalKind::Managed(_))));
    let inside_others: HashSet<_> = removals.map(|removal| &removal.id).collect();
    let deleted = planned.deleted().filter(|(operation, _)| {
        operation.kind == OperationKind::Delete
            && operation.recorded_id().is_none_or(|id| !inside_others.contains(&id))
    });
    let deleted: HashSet<_> = deleted.map(|(_, record)| record.instance).collect();
    let found = read(
        session,
        &planned.work.state,
        &|it| deleted.contains(&it.instance),
        Purpose::Write(&HashSet::new()),
    )
    .await;
    found.map(|found| found.drift).unwrap_or_default()
}

/// `shown` are the steps of the plan that was made from `before`.
fn mark_unseen(planned: &mut Planned, shown: &[Step], before: &State) {
    let Planned { plan, operations, .. } = planned;
    let place = |step: &'_ Step| (step.key.clone(), step.op.ends_record());
    let shown: HashMap<_, _> = shown.iter().map(|step| (place(step), step)).collect();
    let drift: HashMap<_, _> = plan.drift.iter().map(|drift| (&drift.key, drift)).collect();
    let ready: HashSet<_> =
        before.records.values().filter(|it| it.status == Status::Ready).map(|it| &it.key).collect();
    for operation in operations.iter_mut().filter(|it| it.kind != OperationKind::Record) {
        let step = &plan.steps[operation.step];
        let earlier = shown.get(&place(step)).copied();
        let recorded_key = earlier.unwrap_or(step).moved_from.as_ref().unwrap_or(&step.key);
        let is_foreseen = earlier.is_some_and(|it| {
            it.op == step.op && it.old_id == step.old_id && (step.conditional || !it.conditional)
        });
        let obstacle = match (drift.get(recorded_key), step.op) {
            // The list that takes it over is about to write all of it.
            (Some(drift), Op::Delete)
                if step.retained && operation.hands_over && !drift.vanished =>
            {
                Some(Obstacle::Drifted(drift.changes.iter().map(|it| it.path.clone()).collect()))
            }
            (_, Op::Delete | Op::Forget) => (!is_foreseen).then_some(Obstacle::Unforeseen),
            (Some(drift), _) if drift.vanished => {
                let was_update =
                    earlier.is_some_and(|it| !matches!(it.op, Op::Create | Op::Replace));
                (was_update && ready.contains(recorded_key)).then_some(Obstacle::Vanished)
            }
            (Some(drift), _) => {
                let loses_preserved = operation.drops_record()
                    && operation.record.as_ref().is_some_and(|record| {
                        before.records.get(&record.instance).is_some_and(|it| {
                            it.preserved != record.preserved && !record.preserved.is_empty()
                        })
                    });
                let undone =
                    undone(drift, step, earlier.map_or(&[], |it| &it.changes), loses_preserved);
                let is_escalated = step.op == Op::Replace && !is_foreseen;
                (!undone.is_empty())
                    .then_some(Obstacle::Drifted(undone))
                    .or(is_escalated.then_some(Obstacle::Unforeseen))
            }
            (None, Op::Replace) => (!is_foreseen).then_some(Obstacle::Unforeseen),
            (None, _) => None,
        };
        operation.obstacles.extend(obstacle);
    }
}

/// The places that have drifted, and that `step` changes in a way which was not `shown`.
fn undone(drift: &Drift, step: &Step, shown: &[Change], is_all_lost: bool) -> Vec<PropertyPath> {
    let shown: HashMap<_, Vec<_>> = shown.iter().fold(HashMap::new(), |mut by_path, change| {
        by_path.entry(&change.path).or_default().push(&change.old);
        by_path
    });
    let is_shown =
        |change: &&Change| shown.get(&change.path).is_some_and(|olds| olds.contains(&&change.old));
    let unseen: HashSet<_> =
        step.changes.iter().filter(|it| !is_shown(it)).map(|it| it.path.before_index()).collect();
    let above: HashSet<_> =
        unseen.iter().flat_map(|path| (1..path.0.len()).map(|depth| path.to(depth))).collect();
    let is_undone = |path: &&PropertyPath| {
        let path = path.before_index();
        is_all_lost
            || above.contains(&path)
            || (1..=path.0.len()).any(|depth| unseen.contains(&path.to(depth)))
    };
    drift.changes.iter().map(|change| &change.path).filter(is_undone).cloned().collect()
}
