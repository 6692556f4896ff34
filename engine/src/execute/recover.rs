//! Finds out what became of the writes that a dead run left in flight.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::StreamExt;

use super::context::Context;
use super::pending_create::wait_for_outcome;
use super::pending_create::{Ownership, probe};
use super::verify;
use super::working_state::put;
use crate::events::{Activity, Controls, Failure};
use crate::provider::{Call, Environment, ProviderError, ResourceType};
use crate::schema::Existence;
use crate::state::Instance;
use crate::state::{Edit, Ledger, Record, State, Status};
use crate::value::Value;

/// The records of whose unfinished writes nothing could be found out, each with the cause. They
/// stay as they are, and so does whatever needs them.
pub(crate) type Unrecovered = BTreeMap<Instance, Failure>;

/// Waits for each write whose end was not seen, and records what it finds. Only reads the cloud.
/// Every command that writes runs it before it plans.
pub(crate) async fn recover(
    ledger: &Ledger,
    environment: &Environment,
    controls: &Controls<'_>,
) -> Result<Unrecovered, Vec<Failure>> {
    let state = ledger.state();
    let in_flight: Vec<_> =
        state.records.values().filter(|it| it.status.pending().is_some()).collect();
    let Some(first) = in_flight.first() else { return Ok(Unrecovered::new()) };
    let refusal = |message, hint| vec![Failure { key: first.key.clone(), message, hint }];
    environment.admit(&state).map_err(|error| refusal(error.message, error.hint))?;
    let yields_secrets = |record: &&Arc<Record>| {
        environment.type_of(record).is_ok_and(|it| it.schema().yields_secrets)
    };
    if in_flight.iter().any(yields_secrets) {
        ledger.require_key().map_err(|error| refusal(error.message, error.hint))?;
    }
    let context = Context::new(ledger, &state, environment, controls);
    let recover = async |record: &&Arc<Record>| {
        let outcome =
            context.watched(&record.key, Activity::Recover, recover_one(&context, &state, record));
        let mut error = outcome.await.err()?;
        error.message.insert_str(0, "could not find out what became of an earlier run's write: ");
        error.hint.get_or_insert_with(|| {
            "it is still on record: remove the cause and run this again".to_owned()
        });
        Some((record.instance, context.failure(&record.key, error)))
    };
    let outcomes =
        futures::stream::iter(&in_flight).map(recover).buffer_unordered(controls.parallel.max(1));
    Ok(outcomes.filter_map(async |failure| failure).collect().await)
}

async fn recover_one(
    context: &Context<'_>,
    state: &State,
    record: &Arc<Record>,
) -> Result<(), ProviderError> {
    let resource_type = context.environment.type_of(record)?;
    let settings = context.environment.settings_of(record, state);
    let tracker = context.tracker(&record.key, record.instance);
    let timeouts = context.environment.timeouts_of(record);
    let timeout = match record.status {
        Status::Creating(_) => timeouts.create,
        Status::Updating(_) => timeouts.update,
        _ => timeouts.delete.or(record.delete_timeout),
    };
    let call = tracker.call(&settings, timeout);
    if matches!(record.status, Status::Creating(_)) {
        let finding = recover_create(context, &*resource_type, call, record).await?;
        context.notice(&record.key, &finding);
        return Ok(());
    }
    let operation = record.status.pending().and_then(|pending| pending.operation.as_deref());
    let left = resource_type.recover(call, &record.id, record.prior(), operation).await?;
    let left = left.filter(|left| !left.is_forgotten);
    let is_delete = matches!(record.status, Status::Deleting(_));
    let finding = if is_delete && left.is_none() {
        context.state.remove_deleted(&context.state.with_contents(resource_type.schema(), record));
        "an unfinished delete has ended"
    } else {
        context.state.put(Record { status: Status::Failed, ..Record::clone(record) });
        if is_delete {
            "an unfinished delete left it in place"
        } else {
            "an unfinished update will be sent again"
        }
    };
    context.notice(&record.key, finding);
    Ok(())
}

async fn recover_create(
    context: &Context<'_>,
    resource_type: &dyn ResourceType,
    call: Call<'_>,
    record: &Arc<Record>,
) -> Result<String, ProviderError> {
    let schema = resource_type.schema();
    // The next create would not know what a late one made, so that is waited for now.
    let outcome = match schema.plans_itself && record.private != Value::Null {
        true => wait_for_outcome(resource_type, call, record, &context.environment.clock).await?,
        false => probe(resource_type, call, record).await?,
    };
    Ok(match outcome {
        // The record stays, so that a create that lands late is still known to be ours.
        Ownership::Absent => "an unfinished create has left nothing so far".to_owned(),
        Ownership::Foreign(id, evidence) => {
            let is_predecessor = |old: &Arc<Record>| {
                old.retired
                    && old.key == record.key
                    && old.generation.wrapping_add(1) == record.generation
            };
            let predecessor = context.state.all().into_iter().find(is_predecessor);
            let reinstated =
                predecessor.map(|old| put(Record { retired: false, ..Record::clone(&old) }));
            context.state.apply(reinstated.into_iter().chain([Edit::Remove(record.instance)]));
            format!("{id} is not from our unfinished create: {evidence}")
        }
        Ownership::Ours(observed) => {
            let mut found = context.with_answer(schema, Record::clone(record), *observed);
            // That something exists shows that our write landed only if a write is what makes it.
            let is_proven = schema.existence == Existence::Created
                && verify::residue(&schema.signature, &found.inputs, &found.live).is_empty()
                && found.attempts.is_empty();
            if !is_proven {
                found.status = Status::Failed;
            }
            context.state.put(found);
            "an unfinished create has landed, and is now in state".to_owned()
        }
    })
}
