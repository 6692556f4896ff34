//! A create that may or may not have landed: does the resource exist, and is it ours?

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::provider::{Call, Observed, ProviderError, ResourceType};
use crate::schema::Existence;
use crate::state::{Pending, Record};

/// How long after it was journalled an unanswered create is still expected to show.
const LANDING_TIME: SignedDuration = SignedDuration::from_secs(15);
/// The pauses between the reads that must all find nothing, however old the create is.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// How far from the journal's time a creation time may lie: clocks differ, and retries take time.
const EARLIEST: SignedDuration = SignedDuration::from_mins(-5);
const LATEST: SignedDuration = SignedDuration::from_hours(3);

pub(super) enum Found {
    Ours(Box<Observed>),
    /// With the evidence.
    Foreign(String),
    Nothing,
}

pub(super) fn may_still_land(record: &Record) -> bool {
    record
        .status
        .pending()
        .is_some_and(|it| Timestamp::now().duration_since(it.since) < LANDING_TIME)
}

/// Reads once.
pub(super) async fn look(
    resource_type: &dyn ResourceType,
    call: Call<'_>,
    record: &Record,
) -> Result<Found, ProviderError> {
    let Some(observed) = resource_type.read(call, &record.id, Some(record.known())).await? else {
        return Ok(Found::Nothing);
    };
    let pending =
        record.status.pending().filter(|_| resource_type.schema().existence == Existence::Created);
    Ok(match pending.and_then(|pending| foreign_mark(&observed, pending)) {
        Some(evidence) => Found::Foreign(evidence),
        None => Found::Ours(Box::new(observed)),
    })
}

/// Reads until the resource shows, or until it no longer can: one "not found" proves nothing.
pub(super) async fn find_unconfirmed(
    resource_type: &dyn ResourceType,
    call: Call<'_>,
    record: &Record,
) -> Result<Found, ProviderError> {
    // Counted, not timed, so that a clock that was set back cannot prolong it.
    let while_landing =
        std::iter::repeat_n(Duration::from_secs(1), LANDING_TIME.as_secs() as usize);
    let mut pauses = PAUSES.into_iter().chain(while_landing.take_while(|_| may_still_land(record)));
    loop {
        let found = look(resource_type, call, record).await?;
        let (Found::Nothing, Some(pause)) = (&found, pauses.next()) else { return Ok(found) };
        call.progress.waiting("an unanswered create may still land");
        tokio::time::sleep(pause).await;
    }
}

fn foreign_mark(observed: &Observed, pending: &Pending) -> Option<String> {
    if let Some(creator) = &observed.created_by_other {
        return Some(format!("{creator} created it"));
    }
    // Once the cloud has accepted our create, no time can tell against it.
    let created = observed.created_at.filter(|_| pending.operation.is_none())?;
    let is_ours = (EARLIEST..=LATEST).contains(&created.duration_since(pending.since));
    (!is_ours).then(|| format!("it was created at {created}"))
}
