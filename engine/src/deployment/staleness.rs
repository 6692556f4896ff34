//! Refuses state that version control has taken back while the cloud went on.
//!
//! A revert restores the stack and its committed state together, so the plan is empty though the
//! cloud still has the change. A later state says where to look, and the cloud decides.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Session, Stop, read};
use crate::findings::{blocked, bulleted};
use crate::refresh::Purpose;
use crate::state::{Edit, LaterState, Precedence, Record, State, Status};

pub(super) async fn check(
    session: Session<'_>,
    from_elsewhere: Option<LaterState>,
) -> Result<(), Stop> {
    let later = match (session.ledger.precedence(), from_elsewhere) {
        (Precedence::Before(later), _) => *later,
        (Precedence::Unknown, Some(later)) => later,
        (Precedence::Newest, _) | (Precedence::Unknown, None) => return Ok(()),
    };
    let (present, environment) = (session.ledger.as_opened(), session.environment);
    if environment.admit(&later.state).is_err() || environment.admit(present).is_err() {
        return Ok(());
    }
    let by_id = |state: &State| -> HashMap<_, Arc<Record>> {
        state.records.values().filter_map(|it| Some((environment.id_of(it)?, it.clone()))).collect()
    };
    let (ours, theirs) = (by_id(present), by_id(&later.state));

    let mut stale = Vec::new();
    let mut differing = HashSet::new();
    for (id, record) in &ours {
        let other = theirs.get(id);
        if other.is_none_or(|other| other.inputs != record.inputs) {
            differing.insert(record.instance);
        }
        // No read can tell which of two secrets the cloud has.
        let mut secrets = record.inputs.iter().filter(|(_, value)| value.has_sealed());
        let is_same_key =
            |other: &&Arc<Record>| later.is_certain && other.instance == record.instance;
        if let Some(other) = other.filter(is_same_key)
            && secrets.any(|(name, value)| {
                other.inputs.get(name).is_some_and(|it| it.has_sealed() && it != value)
            })
        {
            stale.push(format!("{}: a later run changed a secret of it", record.key));
        }
    }
    let state = session.ledger.state();
    let drift = read(
        session,
        &state,
        &|it| differing.contains(&it.instance),
        Purpose::Drift(session.neighbours),
    )
    .await?
    .drift;
    stale.extend(drift.iter().map(|it| {
        format!("{}: {}", it.key, if it.vanished { "it is gone" } else { "it has other values" })
    }));
    let forgotten = theirs.iter().filter(|(id, it)| {
        !ours.contains_key(*id) && !it.retain_on_delete && it.status == Status::Ready
    });
    stale.extend(
        still_there(session, &later.state, forgotten.map(|(_, it)| it.instance).collect()).await?,
    );
    if stale.is_empty() {
        return Ok(());
    }
    stale.sort();
    let message = format!(
        "nothing was changed: this state is older than what a later run did, as after `git revert` or a checkout\n{}",
        bulleted(&stale)
    );
    let hint = format!(
        "restore the later state with `{}` and apply again, which undoes that run; or pass --refresh to go on from this one",
        later.way_back
    );
    Err(blocked(message).hint(hint).into())
}

/// Those of these records of `later` whose resources exist.
async fn still_there(
    session: Session<'_>,
    later: &State,
    mut instances: HashSet<u64>,
) -> Result<Vec<String>, Stop> {
    let is_read = |record: &Record| {
        session.environment.type_of(record).is_ok_and(|it| it.schema().has_own_id())
    };
    instances.retain(|instance| later.records.get(instance).is_some_and(|it| is_read(it)));
    let edits = read(
        session,
        later,
        &|it| instances.contains(&it.instance),
        Purpose::Drift(session.neighbours),
    )
    .await?
    .edits;
    for edit in edits {
        if let Edit::Remove(instance) = edit {
            instances.remove(&instance);
        }
    }
    let records = instances.iter().filter_map(|instance| later.records.get(instance));
    Ok(records.map(|it| format!("{}: {} exists, and this state lacks it", it.key, it.id)).collect())
}
