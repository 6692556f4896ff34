//! What a plan would destroy that the cloud holds and state does not.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use futures::StreamExt;

use super::{Session, Stop};
use crate::diff;
use crate::error::EngineError;
use crate::findings::blocked;
use crate::id::ResourceId;
use crate::plan::{Operation, OperationKind, Planned, Removal, RemovalKind, summarize};
use crate::provider::{AtStake, Call, Observed, ProviderError, ReadHint};
use crate::resource::{
    Part, inline_children, overwritten_entries, recorded_entries, without_children,
};
use crate::schema::{ChildList, Existence, ResourceSchema};
use crate::state::{Origin, Record, State};
use crate::value::{Map, Value};

/// Adds that to the removals of the plan's operations.
pub(super) async fn find(planned: &mut Planned, session: Session<'_>) -> Result<(), EngineError> {
    add_overwritten(planned, session).await;
    let listed = add_overwritten_children(planned, session).await;
    add_contents(planned, session).await.and(listed)
}

/// Adds to each write the entries, such as blobs, that it is the first to declare and would
/// overwrite.
async fn add_overwritten(planned: &mut Planned, session: Session<'_>) {
    let Planned { plan, operations, work } = planned;
    let is_shared = |it: &Operation| {
        it.is_write()
            && it.resource_type.schema().existence == Existence::Shared
            && it.record.as_ref().is_none_or(|record| record.origin == Origin::Declared)
    };
    if !operations.iter().any(is_shared) {
        return;
    }
    let created = created_ids(operations);
    let held = recorded_entries(&work.state, session.environment);
    let look = async |operation: &mut Operation| {
        let decision = work.decisions[operation.node?].as_ref()?;
        let is_exempt = |id: &ResourceId| {
            held.contains(id) || id.ancestors().any(|above| created.contains(above))
        };
        let write = (&*decision.resource_type, &*decision.settings, &decision.desired);
        for (id, name) in overwritten_entries(write, &work.state, is_exempt).await {
            operation.removes.push(Removal { id, name, kind: RemovalKind::Unmanaged });
        }
        Some(())
    };
    let writes = futures::stream::iter(operations.iter_mut().filter(|it| is_shared(it)));
    writes.map(look).buffered(session.controls.parallel.max(1)).count().await;
    summarize(operations, &mut plan.steps);
}

/// Adds to each update the children that it is the first to list, where they exist with other
/// content and are no drift: their list is new, or the last answer has them already.
async fn add_overwritten_children(
    planned: &mut Planned,
    session: Session<'_>,
) -> Result<(), EngineError> {
    let Planned { plan, operations, work } = planned;
    let held = LazyCell::new(|| recorded_entries(&work.state, session.environment));
    let look = async |operation: &mut Operation| {
        let decision = operation.node.and_then(|node| work.decisions[node].as_deref());
        let Some((decision, record)) = decision.zip(operation.record.clone()) else {
            return Ok(());
        };
        let (schema, desired) = (decision.resource_type.schema(), &decision.desired.inputs);
        let is_new = |list: &ChildList| {
            let mut earlier = record.attempts.iter().chain([&record.inputs]);
            list.is_written
                && list.path.to(1).find(desired).is_some()
                && earlier.all(|it| list.path.find(it).is_none_or(Value::is_blank))
        };
        let mut passed_over = inline_children(schema, &record.id, &record.live).known;
        for inputs in record.attempts.iter().chain([&record.inputs]) {
            let own = inline_children(schema, &record.id, inputs).known;
            passed_over.retain(|id, part| part.is_removed_if_omitted && !own.contains_key(id));
        }
        let is_at_stake = |id: &ResourceId| {
            (schema.list_of(id.as_str()).is_some_and(is_new) || passed_over.contains_key(id))
                && !held.contains(id)
        };
        let listed = inline_children(schema, &record.id, desired);
        let may_list_any = listed.is_open
            && (schema.child_lists.iter().any(is_new) || passed_over.keys().any(is_at_stake));
        if !may_list_any && !listed.known.keys().any(is_at_stake) {
            return Ok(());
        }
        let (call, hint) = (Call::to_read(&decision.settings), ReadHint::Declared(desired));
        let read = decision.resource_type.read(call, &record.id, hint).await;
        let Some(Observed { live, .. }) =
            read.map_err(|it| cannot_look_inside(operation, &work.state, it))?
        else {
            return Ok(());
        };
        for (id, Part { name, .. }) in inline_children(schema, &record.id, &live).known {
            let is_overwritten = || match listed.known.contains_key(&id) {
                true => changes_child(schema, &record.id, &id, [&live, desired]),
                false => may_list_any,
            };
            if is_at_stake(&id) && is_overwritten() {
                operation.removes.push(Removal { id, name, kind: RemovalKind::Unmanaged });
            }
        }
        Ok(())
    };
    let updates = operations.iter_mut().filter(|it| it.kind == OperationKind::Update);
    let looks = futures::stream::iter(updates).map(look);
    let found: Vec<_> = looks.buffered(session.controls.parallel.max(1)).collect().await;
    summarize(operations, &mut plan.steps);
    found.into_iter().collect()
}

/// Whether a write of `desired` changes or drops anything that one listed child has in `live`.
fn changes_child(
    schema: &ResourceSchema,
    parent: &str,
    child: &ResourceId,
    [live, desired]: [&Map; 2],
) -> bool {
    let [live, desired] =
        [live, desired].map(|it| without_children(schema, parent, it.clone(), |it| it != child));
    let list = schema.list_of(child.as_str());
    diff::between_answers(&schema.signature, &live, &desired).iter().any(|change| {
        list.is_some_and(|list| list.path.overlaps(&change.path))
            && change.old.as_ref().is_some_and(|old| !old.is_blank())
    })
}

fn cannot_look_inside(operation: &Operation, state: &State, error: ProviderError) -> EngineError {
    let error = state.secret_texts().redact_error(error);
    let message = format!("cannot tell what else is in `{}`: {error}", operation.key);
    EngineError { hint: error.hint, ..blocked(message) }
}

fn created_ids(operations: &[Operation]) -> HashSet<ResourceId> {
    let creates = operations.iter().filter(|it| it.kind == OperationKind::Create);
    creates.filter_map(|it| it.writes.clone()).collect()
}

/// Adds to each delete what is inside its resource and is not in state, and the same to each write
/// that clears a scope which exists already.
async fn add_contents(planned: &mut Planned, session: Session<'_>) -> Result<(), EngineError> {
    let Planned { plan, operations, work } = planned;
    let takes_contents = |it: &Operation| match it.kind {
        OperationKind::Delete => it.resource_type.schema().is_container(),
        _ => it.is_write() && it.clears.is_some(),
    };
    if !operations.iter().any(takes_contents) {
        return Ok(());
    }
    let (state, environment) = (&work.state, session.environment);
    let other_path = |record: &Arc<Record>| {
        let found = environment.type_of(record).ok().filter(|it| it.schema().plans_itself)?;
        Some(ResourceId::path(&environment.describe(&*found, record, state).also_known_as?))
    };
    let recorded = state.records.values().flat_map(|it| [environment.id_of(it), other_path(it)]);
    let recorded: HashSet<_> = recorded.flatten().collect();
    let created = created_ids(operations);
    let list = async |operation: &mut Operation| {
        let record = operation.record.as_deref();
        let (settings, id, at_stake) = if let Some(scope) = &operation.clears {
            let decision = operation.node.and_then(|node| work.decisions[node].as_deref());
            let found = decision.and_then(|it| Some((it, it.desired.clears.as_deref()?)));
            let Some((decision, id)) = found.filter(|_| !created.contains(scope)) else {
                return Ok(());
            };
            let at_stake = AtStake::Cleared(&decision.desired.inputs, record.map(Record::prior));
            (Map::clone(&decision.settings), id, at_stake)
        } else {
            let Some(record) = record.filter(|it| !it.id.is_empty()) else { return Ok(()) };
            let settings = Map::clone(&environment.settings_of(record, state));
            (settings, record.id.as_str(), AtStake::Children(&record.inputs))
        };
        let call = Call::to_read(&settings);
        let contents = operation.resource_type.contents(call, id, at_stake).await;
        let contents = contents.map_err(|error| cannot_look_inside(operation, state, error))?;
        let mut known: HashSet<_> = operation.removes.iter().map(|it| it.id.clone()).collect();
        for name in contents {
            let id = ResourceId::path(&name);
            if !recorded.contains(&id) && known.insert(id.clone()) {
                operation.removes.push(Removal {
                    id,
                    name: Some(name),
                    kind: RemovalKind::Unmanaged,
                });
            }
        }
        Ok(())
    };
    let containers = futures::stream::iter(operations.iter_mut().filter(|it| takes_contents(it)));
    let listed: Vec<_> =
        containers.map(list).buffered(session.controls.parallel.max(1)).collect().await;
    summarize(operations, &mut plan.steps);
    listed.into_iter().collect()
}

/// With consent, the contents need not be known.
pub(super) fn offer_consent(error: EngineError) -> Stop {
    let ways = error.hint.iter().map(String::as_str);
    let ways: Vec<_> =
        ways.chain(["--delete-unmanaged deletes whatever is there, unseen"]).collect();
    Stop::Error(EngineError { hint: Some(ways.join("; ")), ..error })
}
