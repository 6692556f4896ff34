//! Finds out what became of the writes that a dead run left in flight.

use std::sync::Arc;

use futures::StreamExt;

use super::books::put;
use super::doubt::{Found, look};
use super::site::Site;
use super::verify;
use crate::events::{Activity, Controls, Failure};
use crate::provider::{Call, Environment, ProviderError, ResourceType};
use crate::schema::Existence;
use crate::state::{Edit, Ledger, Record, State, Status};

/// Settles each write whose end was not seen, and records what it finds. Only reads the cloud.
/// Every command that writes runs it before it plans.
pub async fn recover(
    ledger: &Ledger,
    environment: &Environment,
    controls: &Controls<'_>,
) -> Result<(), Vec<Failure>> {
    let state = ledger.state();
    let in_flight: Vec<_> =
        state.records.values().filter(|it| it.status.pending().is_some()).collect();
    let Some(first) = in_flight.first() else { return Ok(()) };
    let refusal = |message, hint| vec![Failure { key: first.key.clone(), message, hint }];
    environment.admit(&state).map_err(|error| refusal(error.message, error.hint))?;
    let yields_secrets = |record: &&Arc<Record>| {
        environment.type_of(record).is_ok_and(|it| it.schema().yields_secrets)
    };
    if in_flight.iter().any(yields_secrets) {
        ledger.require_key().map_err(|error| refusal(error.message, error.hint))?;
    }
    let site = Site::new(ledger, &state, controls);
    let settle = async |record: &&Arc<Record>| {
        let outcome = site.watched(
            &record.key,
            Activity::Recover,
            settle(&site, environment, &state, record),
        );
        outcome.await.err().map(|error| site.failure(&record.key, error))
    };
    let outcomes =
        futures::stream::iter(&in_flight).map(settle).buffer_unordered(controls.parallel.max(1));
    let failures: Vec<_> = outcomes.filter_map(async |failure| failure).collect().await;
    if failures.is_empty() { Ok(()) } else { Err(failures) }
}

async fn settle(
    site: &Site<'_>,
    environment: &Environment,
    state: &State,
    record: &Arc<Record>,
) -> Result<(), ProviderError> {
    let resource_type = environment.type_of(record)?;
    let settings = environment.settings_of(record, state);
    let tracker = site.tracker(&record.key, record.instance);
    let call = tracker.call(&settings, None);
    let operation = record.status.pending().and_then(|pending| pending.operation.as_deref());
    resource_type.settle(call, &record.id, operation).await?;
    let needs_write = || put(Record { status: Status::Failed, ..Record::clone(record) });
    let finding = match record.status {
        Status::Creating(_) => settle_create(site, &*resource_type, call, record).await?,
        Status::Deleting(_)
            if resource_type.read(call, &record.id, Some(record.known())).await?.is_none() =>
        {
            let contains = resource_type.schema().existence == Existence::Created;
            let under = if contains { site.books.under(&record.id) } else { Vec::new() };
            site.books.strike(&[under, vec![record.clone()]].concat());
            "an unfinished delete has ended".to_owned()
        }
        Status::Deleting(_) => {
            site.books.enter([needs_write()]);
            "an unfinished delete left it in place".to_owned()
        }
        _ => {
            site.books.enter([needs_write()]);
            "an unfinished update will be sent again".to_owned()
        }
    };
    site.notice(&record.key, &finding);
    Ok(())
}

async fn settle_create(
    site: &Site<'_>,
    resource_type: &dyn ResourceType,
    call: Call<'_>,
    record: &Arc<Record>,
) -> Result<String, ProviderError> {
    let schema = resource_type.schema();
    Ok(match look(resource_type, call, record).await? {
        // The record stays, so that a create that lands late is still known to be ours.
        Found::Nothing => "an unfinished create has left nothing so far".to_owned(),
        Found::Foreign(evidence) => {
            let is_predecessor = |old: &Arc<Record>| {
                old.retired
                    && old.key == record.key
                    && old.generation.wrapping_add(1) == record.generation
            };
            let predecessor = site.books.all().into_iter().find(is_predecessor);
            let reinstated =
                predecessor.map(|old| put(Record { retired: false, ..Record::clone(&old) }));
            site.books.enter(reinstated.into_iter().chain([Edit::Remove(record.instance)]));
            format!("{} is not from our unfinished create: {evidence}", record.id)
        }
        Found::Ours(observed) => {
            let mut found = site.with_answer(schema, Record::clone(record), *observed);
            // That something exists shows that our write landed only if a write is what makes it.
            let is_proven = schema.existence == Existence::Created
                && verify::residue(&schema.signature, &found).is_empty();
            if !is_proven {
                found.status = Status::Failed;
            }
            site.books.put(found);
            "an unfinished create has landed, and is now in state".to_owned()
        }
    })
}
