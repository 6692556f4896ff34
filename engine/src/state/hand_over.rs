//! Passes records from one state to another.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Edit, Ledger, Move, Origin, Owner, Record, State};
use crate::error::EngineError;
use crate::id;
use crate::value::Value;

/// A move of records that has been checked, and not yet begun.
pub struct HandOver {
    /// The records that leave their state.
    pub records: Vec<Arc<Record>>,
    /// What puts them into the other.
    pub arrival: Vec<Edit>,
    /// What notes, in their own state, where they go.
    departure: Edit,
}

impl HandOver {
    /// Checks that `to`, the state of `owner`, can take the records that `names` name in `from`,
    /// that of `project`. What an earlier attempt has moved there is passed over.
    pub fn new(
        names: &[String],
        (from, project): (&State, &str),
        (to, owner): (&State, Owner),
    ) -> Result<Self, EngineError> {
        let away = Move::To(owner.project.clone());
        let has_left = |record: &Arc<Record>| from.moves.get(&record.key) == Some(&away);
        let is_moved = |name: &String| {
            let name = std::slice::from_ref(name);
            from.select(name).is_err() && to.select(name).is_ok_and(|it| it.iter().any(has_left))
        };
        let names: Vec<_> = names.iter().filter(|name| !is_moved(name)).cloned().collect();
        let records = from.select(&names)?;
        let departure = noting(&records, from, &away);
        if records.is_empty() {
            return Ok(Self { records, arrival: Vec::new(), departure });
        }
        check_destination(from, to, &owner)?;
        let mut arrival = copies(&records, from, to, has_left)?;
        arrival.push(noting(&records, to, &Move::From(project.to_owned())));
        arrival.extend([providers(&records, from, to)?, private_places(&records, from, to)]);
        arrival.extend(from.cloud.clone().map(Edit::Cloud));
        arrival.push(Edit::Owner(owner));
        Ok(Self { records, arrival, departure })
    }

    /// Moves the records. Wherever it is cut short, each is in one state at least, and neither
    /// stack deletes it for want of a declaration, or makes it anew for want of a record.
    pub async fn carry_out(self, from: &Ledger, to: &Ledger) -> Result<(), EngineError> {
        let is_locked = |value: &Value| {
            value.any(&mut |it| matches!(it, Value::Sealed(text) if !text.is_empty()))
        };
        let mut arriving = State::default();
        self.arrival.iter().for_each(|edit| arriving.apply(edit.clone()));
        // The other state has another key, so ciphertext cannot be copied.
        if arriving.values().any(is_locked) {
            from.require_key()?;
        }
        to.require_key_for(&self.arrival)?;
        let guarded = |record: &Arc<Record>| {
            Edit::Put(Arc::new(Record { origin: Origin::Imported, ..Record::clone(record) }))
        };
        from.append(self.records.iter().map(guarded).chain([self.departure]).collect());
        from.flush().await?;
        to.append(self.arrival);
        to.flush().await?;
        from.append(from.state().forgetting(&self.records));
        from.flush().await
    }
}

impl State {
    /// The edit that drops each move which an apply has seen its declaration follow, if there is one.
    pub(crate) fn settling_moves(&self, is_declared: impl Fn(&str) -> bool) -> Option<Edit> {
        if self.moves.is_empty() {
            return None;
        }
        let origins: HashMap<_, _> = self.records.values().map(|it| (&it.key, it.origin)).collect();
        let mut moves = self.moves.clone();
        moves.retain(|key, moved| match origins.get(key) {
            Some(origin) => *origin == Origin::Imported,
            None => matches!(moved, Move::To(_)) && is_declared(key),
        });
        (moves != self.moves).then_some(Edit::Moves(moves))
    }
}

fn noting(records: &[Arc<Record>], state: &State, end: &Move) -> Edit {
    let mut moves = state.moves.clone();
    moves.extend(records.iter().map(|it| (it.key.clone(), end.clone())));
    Edit::Moves(moves)
}

/// Whether `other` is the copy of `record` that an earlier attempt made. An apply may have changed
/// that since, and then only an ID in the cloud tells: every password has the same one.
fn is_copy(other: &Record, record: &Record, was_begun: bool) -> bool {
    let is_alike = (&other.inputs, &other.outputs, &other.private)
        == (&record.inputs, &record.outputs, &record.private);
    (&other.token, &other.id) == (&record.token, &record.id)
        && (is_alike || (was_begun && record.id.starts_with('/')))
}

fn check_destination(from: &State, to: &State, owner: &Owner) -> Result<(), EngineError> {
    if to.records.is_empty() {
        return Ok(());
    }
    if let Some((ours, theirs)) = from.cloud.as_ref().zip(to.cloud.as_ref()).filter(|(a, b)| a != b)
    {
        return Err(EngineError::state(format!(
            "this state belongs to the cloud `{ours}`, and the other to `{theirs}`"
        )));
    }
    match to.owner.as_ref().filter(|recorded| *recorded != owner) {
        None => Ok(()),
        Some(Owner { project, stack }) => Err(EngineError::state(format!(
            "the other state belongs to {project}/{stack}, not to {}/{}",
            owner.project, owner.stack
        ))
        .hint(
            "give each instance a state of its own or, if it was renamed, claim its state there",
        )),
    }
}

/// The records as `to` will hold them: as imports, with only their links to each other.
fn copies(
    records: &[Arc<Record>],
    from: &State,
    to: &State,
    has_left: impl Fn(&Arc<Record>) -> bool,
) -> Result<Vec<Edit>, EngineError> {
    let keys: HashSet<_> = records.iter().map(|it| &it.key).collect();
    let (mut by_key, mut by_id) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
    for record in to.records.values() {
        by_key.entry(&record.key).or_default().push(record);
        by_id.insert((&record.token, id::fold(&record.id)), record);
    }
    let copy = |(record, unused): (&Arc<Record>, _)| {
        let key = &record.key;
        if record.status.pending().is_some() || record.retired {
            return Err(EngineError::state(format!(
                "`{key}` has an unfinished write or replacement"
            ))
            .hint("run `cairn apply` first"));
        }
        let namesakes = by_key.get(key).map_or(&[][..], Vec::as_slice);
        let was_begun = has_left(record) && record.origin == Origin::Imported;
        let earlier = namesakes.iter().find(|it| is_copy(it, record, was_begun));
        if earlier.is_none() && !namesakes.is_empty() {
            return Err(key_is_taken(record, namesakes));
        }
        let twin = by_id
            .get(&(&record.token, id::fold(&record.id)))
            .filter(|it| it.key != *key && it.id.starts_with('/'));
        if let Some(twin) = twin {
            return Err(EngineError::state(format!(
                "the other state already has `{key}`, as `{}`",
                twin.key
            ))
            .hint("forget it here with `cairn state rm`"));
        }
        let flat =
            Record { dependencies: from.keys_in(&record.dependencies), ..Record::clone(record) };
        let linked = flat.relinked(|key| keys.contains(key).then(|| key.clone()));
        // An earlier attempt's copy stays as it is, since an apply may have changed it since.
        Ok(earlier.is_none().then(|| {
            Edit::Put(Arc::new(Record { instance: unused, origin: Origin::Imported, ..linked }))
        }))
    };
    records.iter().zip(to.next_instance()..).map(copy).filter_map(Result::transpose).collect()
}

fn key_is_taken(record: &Arc<Record>, namesakes: &[&Arc<Record>]) -> EngineError {
    let is_sealed = |it: &Arc<Record>| it.values().any(Value::has_sealed);
    let hint = match namesakes.iter().find(|it| it.token == record.token && it.id == record.id) {
        Some(_) if record.id.starts_with('/') => {
            "it has the same ID and other inputs; forget one of the two with `cairn state rm`"
        }
        Some(other) if is_sealed(other) || is_sealed(record) => {
            "only their secrets can tell whether it is this one, so give the key of both states"
        }
        _ => "give this one another key first, with `cairn state mv`",
    };
    EngineError::state(format!("the other state already has a resource `{}`", record.key))
        .hint(hint)
}

fn providers(records: &[Arc<Record>], from: &State, to: &State) -> Result<Edit, EngineError> {
    let mut providers = to.providers.clone();
    for (key, settings) in
        records.iter().filter_map(|it| from.providers.get_key_value(it.provider.as_ref()?))
    {
        if providers.insert(key.clone(), settings.clone()).is_some_and(|other| other != *settings) {
            return Err(EngineError::state(format!(
                "the other state has a provider `{key}` with other settings"
            ))
            .hint("give the two providers the same settings, or different keys, and apply first"));
        }
    }
    Ok(Edit::Providers(providers))
}

fn private_places(records: &[Arc<Record>], from: &State, to: &State) -> Edit {
    let mut places = to.private_places.clone();
    let own = records.iter().filter_map(|it| from.private_places.inputs.get_key_value(&it.key));
    places.inputs.extend(own.map(|(key, paths)| (key.clone(), paths.clone())));
    Edit::PrivatePlaces(places)
}
