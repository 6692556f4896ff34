//! A create that may or may not have landed: does the resource exist, and is it ours?

use std::time::Duration;

use jiff::SignedDuration;

use super::verify;
use crate::path::PropertyPath;
use crate::provider::Clock;
use crate::provider::{Call, Observed, ProviderError, ReadHint, ResourceType};
use crate::schema::{ResourceSchema, Shape};
use crate::state::{Pending, Record};
use crate::value::{Map, Value};

/// How long after it was journalled an unanswered create is still expected to show.
const LANDING_TIME: SignedDuration = SignedDuration::from_secs(15);

/// The pauses between the reads that must all find nothing, however old the create is.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// How far from the journal's time a creation time may lie: clocks differ, and retries take time.
const EARLIEST: SignedDuration = SignedDuration::from_mins(-5);
const LATEST: SignedDuration = SignedDuration::from_hours(3);

pub(super) enum Ownership {
    Ours(Box<Observed>),
    /// With its ID and the evidence.
    Foreign(String, String),
    Absent,
}

pub(super) fn may_still_land(record: &Record, clock: &Clock) -> bool {
    let age = |pending: &Pending| clock.now().duration_since(pending.since);
    record.status.pending().is_some_and(|pending| age(pending) < LANDING_TIME)
}

/// Waits for the create to end, and reads once.
pub(super) async fn probe(
    resource_type: &dyn ResourceType,
    call: Call<'_>,
    record: &Record,
) -> Result<Ownership, ProviderError> {
    let operation = record.status.pending().and_then(|pending| pending.operation.as_deref());
    // Such a type finds what it made by its own trail, even where the ID was foreseen.
    let id = if resource_type.schema().plans_itself { "" } else { &record.id };
    let found = resource_type.recover(call, id, record.prior(), operation).await?;
    Ok(ownership(resource_type.schema(), record, found))
}

/// Reads until the resource shows, or until it no longer can: one "not found" proves nothing.
pub(super) async fn wait_for_outcome(
    resource_type: &dyn ResourceType,
    call: Call<'_>,
    record: &Record,
    clock: &Clock,
) -> Result<Ownership, ProviderError> {
    // Counted, not timed, so that a clock that was set back cannot prolong it.
    let while_landing =
        std::iter::repeat_n(Duration::from_secs(1), LANDING_TIME.as_secs() as usize);
    let mut pauses =
        PAUSES.into_iter().chain(while_landing.take_while(|_| may_still_land(record, clock)));
    loop {
        let found = match record.id.is_empty() || resource_type.schema().plans_itself {
            true => probe(resource_type, call, record).await?,
            false => {
                let read = resource_type.read(call, &record.id, ReadHint::Recorded(record.prior()));
                ownership(resource_type.schema(), record, read.await?)
            }
        };
        let (Ownership::Absent, Some(pause)) = (&found, pauses.next()) else { return Ok(found) };
        call.progress.waiting("an unanswered create may still land");
        tokio::time::sleep(pause).await;
    }
}

fn ownership(schema: &ResourceSchema, record: &Record, found: Option<Observed>) -> Ownership {
    let Some(observed) = found else { return Ownership::Absent };
    let pending = record.status.pending().filter(|_| schema.is_container());
    match pending.and_then(|pending| evidence_against(schema, record, &observed, pending)) {
        Some(evidence) => Ownership::Foreign(observed.id, evidence),
        None => Ownership::Ours(Box::new(observed)),
    }
}

fn evidence_against(
    schema: &ResourceSchema,
    record: &Record,
    observed: &Observed,
    pending: &Pending,
) -> Option<String> {
    if let Some(creator) = &observed.created_by_other {
        return Some(format!("{creator} created it"));
    }
    // Once the cloud has accepted our create, neither time nor content can tell against it.
    if pending.operation.is_some() {
        return None;
    }
    let delay = observed.created_at.map(|created| (created, created.duration_since(pending.since)));
    if let Some((created, _)) = delay.filter(|(_, delay)| !(EARLIEST..=LATEST).contains(delay)) {
        return Some(format!("it was created at {created}"));
    }
    // A type that plans itself knows its own spellings, and has found nothing left to do.
    if schema.plans_itself && !observed.failed {
        return None;
    }
    let is_prompt = delay.is_some_and(|(_, delay)| delay.abs() < LANDING_TIME);
    let attempts = [&record.inputs].into_iter().chain(&record.attempts);
    let conflicts: Option<Vec<_>> =
        attempts.map(|sent| conflict(schema, sent, &observed.live, is_prompt)).collect();
    Some(format!("its `{}` is not what was sent", conflicts?.first()?))
}

/// A place where the resource cannot be the result of writing `sent`. The cloud respells text and
/// leaves values out, so neither counts. A policy may add or drop a tag, so that does not count
/// against a resource that `is_prompt`: created just as ours would have been. Nor does an added one
/// beside all of those that were sent.
fn conflict(
    schema: &ResourceSchema,
    sent: &Map,
    live: &Map,
    is_prompt: bool,
) -> Option<PropertyPath> {
    let is_entry = |path: &PropertyPath| {
        let input = path.root().and_then(|name| schema.signature.inputs.properties.get(name));
        path.0.len() == 2
            && input.is_some_and(|it| matches!(it.shape, Shape::Map(_)) && !it.cloud_default)
    };
    let was_sent = |entry: &PropertyPath| entry.to(1).find(sent).is_some_and(|map| !map.is_blank());
    let differences = verify::residue(&schema.signature, sent, live).into_iter();
    let mut conflicts = differences.filter(|change| match (&change.old, &change.new) {
        (Some(Value::String(found)), Some(Value::String(sent))) => {
            is_entry(&change.path) || !is_respelling(found, sent)
        }
        (Some(Value::Bool(_)), Some(Value::Bool(_)))
        | (Some(Value::Number(_)), Some(Value::Number(_))) => true,
        (Some(_), None) => is_entry(&change.path) && !is_prompt && !was_sent(&change.path),
        (None, Some(_)) => is_entry(&change.path) && !is_prompt,
        _ => false,
    });
    conflicts.next().map(|change| change.path)
}

/// Whether one text holds the other, but for case and punctuation, as `1.30.2` holds `1.30`.
fn is_respelling(left: &str, right: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let (left, right) = (letters(left), letters(right));
    left.contains(&right) || right.contains(&left)
}
