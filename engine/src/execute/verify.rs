//! Holds what the cloud read back against what was sent.

use crate::diff::{self, Basis, Change};
use crate::path::PropertyPath;
use crate::schema::Signature;
use crate::state::Record;
use crate::value::{Map, Value};

/// Flags in words. The one is never a spelling of the other.
const SWITCHES: [[&str; 2]; 3] = [["Allow", "Deny"], ["Enabled", "Disabled"], ["On", "Off"]];

/// The differences between a read-back and what was `sent`. The cloud may only have rewritten a
/// value, so none of these proves anything alone.
pub(super) fn residue(signature: &Signature, sent: &Map, live: &Map) -> Vec<Change> {
    diff::between_answers(signature, &diff::reconcile(signature, sent, Basis::Sent, live), sent)
}

/// What a create plainly did not set: a missing value, or another flag or number.
pub(super) fn dropped(signature: &Signature, record: &Record) -> Vec<PropertyPath> {
    if record.live.is_empty() {
        return Vec::new();
    }
    let is_plain = |change: &Change| match (&change.old, &change.new) {
        (None, Some(_)) => change.neighbours.is_none(),
        (Some(Value::String(theirs)), Some(Value::String(ours))) => SWITCHES.iter().any(|words| {
            [theirs, ours]
                .iter()
                .all(|side| words.iter().any(|word| word.eq_ignore_ascii_case(side)))
                && !theirs.eq_ignore_ascii_case(ours)
        }),
        (Some(Value::Bool(_)), Some(Value::Bool(_)))
        | (Some(Value::Number(_)), Some(Value::Number(_))) => true,
        _ => false,
    };
    residue(signature, &record.inputs, &record.live)
        .into_iter()
        .filter(is_plain)
        .map(|change| change.path)
        .collect()
}

/// The `changes` that an update did not make: the read-back neither shows them nor has moved.
pub(super) fn not_made(
    signature: &Signature,
    old: &Record,
    new: &Record,
    changes: &[Change],
) -> Vec<PropertyPath> {
    if new.live.is_empty() {
        return Vec::new();
    }
    let residue = residue(signature, &new.inputs, &new.live);
    let moved = diff::between_answers(signature, &old.live, &new.live);
    let is_not_made = |change: &&Change| {
        let place = change.path.before_index();
        // A secret that differs from the read-back both before and after is merely hidden.
        let is_shown = |left: &Change| {
            let revealed = |side: &Option<Value>| side.as_ref().map(Value::revealed);
            !change.new.as_ref().is_some_and(Value::has_secret)
                || revealed(&left.old) == revealed(&change.old)
        };
        residue.iter().any(|left| left.path.overlaps(&change.path) && is_shown(left))
            && !moved.iter().any(|it| it.path.overlaps(&place))
    };
    // Where the schema knows what "not set" comes to, an absent value says as much as any.
    let misses_by_default = |change: &&Change| {
        let Some(root) = change.path.root() else { return false };
        let Some(unset) = signature.inputs.properties.get(root).and_then(|it| it.unset.clone())
        else {
            return false;
        };
        let unset = Map::from([(root.to_owned(), unset)]);
        let or_unset = |side: &Map| {
            let mut whole = unset.clone();
            if change.path.find(side).is_some() {
                change.path.copy(side, &mut whole);
            }
            whole
        };
        let misses = diff::between_answers(signature, &or_unset(&new.inputs), &or_unset(&new.live));
        change.neighbours.is_none()
            && (change.new.is_none() || change.path.find(&new.live).is_none())
            && change.path.find(&unset).is_some()
            && !misses.is_empty()
            && !moved.iter().any(|it| it.path.overlaps(&change.path))
    };
    changes
        .iter()
        .filter(|it| is_not_made(it) || misses_by_default(it))
        .map(|change| change.path.clone())
        .collect()
}

/// Where the resource had drifted from its inputs, and an update of something else left it so.
/// Taking that into the read-back would hide it from every later refresh.
pub(super) fn drift_left(
    signature: &Signature,
    old: &Record,
    new: &Record,
    changes: &[Change],
) -> Vec<PropertyPath> {
    let residue = residue(signature, &new.inputs, &new.live);
    if residue.is_empty() || old.live.is_empty() {
        return Vec::new();
    }
    let is_left = |path: &PropertyPath| {
        residue.iter().any(|it| it.path.overlaps(path))
            && !changes.iter().any(|it| it.path.overlaps(&path.before_index()))
    };
    let moved = diff::between_answers(signature, &old.live, &new.live);
    moved.into_iter().map(|change| change.path).filter(is_left).collect()
}

/// The resource as it is now, in the shape of inputs, with what the cloud withholds taken from
/// the record.
pub(super) fn present_inputs(signature: &Signature, record: &Record, live: &Map) -> Map {
    let mut present =
        diff::reconcile(signature, &record.inputs, Basis::Earlier(&record.live), live);
    fill_in(&mut present, live);
    present
}

fn fill_in(present: &mut Map, live: &Map) {
    for (name, value) in live {
        match (present.get_mut(name), value) {
            (None, _) => drop(present.insert(name.clone(), value.clone())),
            (Some(Value::Object(inner)), Value::Object(members)) => fill_in(inner, members),
            (Some(_), _) => {}
        }
    }
}
