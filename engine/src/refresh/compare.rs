//! Holds one answer against one record.

use std::borrow::Cow;
use std::sync::Arc;

use super::keyless;
use crate::diff::{self, Basis, Change, Drift};
use crate::mask::SecretTexts;
use crate::path::PropertyPath;
use crate::provider::Observed;
use crate::resource::inline_children;
use crate::schema::{ResourceSchema, Shape, Signature};
use crate::state::{Edit, Origin, Record, Status};
use crate::value::{Map, Value};

/// What one read means for state, and for the user.
#[derive(Default)]
pub(super) struct Update {
    pub(super) edit: Option<Edit>,
    pub(super) drift: Option<Drift>,
    /// A neighbour's entries were passed over.
    pub(super) is_shared: bool,
}

impl Update {
    /// Whether it has drift, or changes an output that others may be built from. Lists of objects
    /// do not count: they tell of children and users, and change whenever one of those is written.
    pub(super) fn matters(&self, schema: &ResourceSchema, record: &Record) -> bool {
        let own = |record: &Record| {
            let mut outputs = record.outputs.clone();
            let are_objects = |items: &[Value]| items.iter().all(|it| it.as_object().is_some());
            outputs.retain(|_, it| !it.as_list().is_some_and(are_objects));
            outputs
        };
        self.drift.is_some()
            || matches!(&self.edit, Some(Edit::Put(new)) if has_news(&schema.signature, &own(record), &own(new)))
    }
}

pub(super) fn compare(
    schema: &ResourceSchema,
    record: &Record,
    answer: Option<Observed>,
    secrets: &SecretTexts,
) -> Update {
    match answer {
        Some(observed) if observed.is_forgotten => Update::default(),
        // It may yet land, and only its record would show that it is ours.
        None if matches!(record.status, Status::Creating(_)) => Update::default(),
        None => {
            let was_leaving = record.retired || matches!(record.status, Status::Deleting(_));
            let drift = (!was_leaving).then(|| Drift { vanished: true, ..drift_of(record) });
            Update { edit: Some(Edit::Remove(record.instance)), drift, is_shared: false }
        }
        Some(observed)
            if record.status == Status::Failed
                && !record.retired
                && !record.live.is_empty()
                && schema.has_own_id() =>
        {
            present(schema, record, beside_attempts(schema, record, observed), secrets)
        }
        // The answer may echo a secret of a write that state has not seen.
        Some(_) if record.status != Status::Ready || record.retired => Update::default(),
        Some(observed) => present(schema, record, observed, secrets),
    }
}

/// An answer with the last one's values wherever an unfinished write may have had a hand.
fn beside_attempts(schema: &ResourceSchema, record: &Record, mut observed: Observed) -> Observed {
    let signature = &schema.signature;
    for attempt in &record.attempts {
        for change in diff::between_inputs(signature, &record.inputs, attempt) {
            // The cloud may derive one member of an object from another, but not one tag.
            let input = change.path.root().and_then(|name| signature.inputs.properties.get(name));
            let is_map = input.is_some_and(|it| matches!(it.shape, Shape::Map(_)));
            let depth = change.path.0.len().min(1 + usize::from(is_map));
            change.path.to(depth).copy(&record.live, &mut observed.live);
        }
    }
    Observed { outputs: record.outputs.clone(), private: record.private.clone(), ..observed }
}

fn drift_of(record: &Record) -> Drift {
    let Record { key, token, id, .. } = record;
    Drift { key: key.clone(), token: token.clone(), id: id.clone(), ..Drift::default() }
}

fn present(
    schema: &ResourceSchema,
    record: &Record,
    observed: Observed,
    secrets: &SecretTexts,
) -> Update {
    let signature = &schema.signature;
    let Observed { mut live, mut outputs, private, fault, modified_by, modified_at, .. } = observed;
    for (answer, object, earlier) in [
        (&mut live, &signature.inputs, &record.live),
        (&mut outputs, &signature.outputs, &record.outputs),
    ] {
        secrets.mark(answer, signature, object, &record.inputs);
        keyless::keep_marks(answer, earlier, &record.inputs);
    }
    let mut earlier = match record.live.is_empty() {
        true => Cow::Owned(presumed_answer(signature, record, &live, &outputs)),
        false => Cow::Borrowed(&record.live),
    };
    for path in schema.read_apart.iter().filter(|path| path.find(&record.inputs).is_some()) {
        if path.find(&earlier).is_none() {
            path.copy(&record.inputs, earlier.to_mut());
        }
        if path.find(&live).is_none() {
            path.copy(&earlier, &mut live);
        }
    }
    let mut changes = diff::between_answers(signature, &earlier, &live);
    let fault =
        fault.filter(|_| record.status == Status::Ready).map(|fault| secrets.redact(&fault));
    let status = if fault.is_some() { Status::Failed } else { record.status.clone() };
    changes.extend(fault.map(|it| Change {
        path: PropertyPath::of("error"),
        new: Some(it.into()),
        ..Change::default()
    }));
    let is_first_answer = record.live.is_empty() && !live.is_empty();
    if changes.is_empty() && !is_first_answer && !has_news(signature, &record.outputs, &outputs) {
        return Update::default();
    }
    // Some services do not keep these up to date, and they then still tell of our own last write.
    let was_recorded = |test: &dyn Fn(&str) -> bool| {
        record.outputs.values().any(|it| it.any(&mut |leaf| leaf.as_str().is_some_and(test)))
    };
    let is_stale = was_recorded(&|text| modified_at.is_some() && text.parse().ok() == modified_at)
        && was_recorded(&|text| modified_by.as_deref() == Some(text));
    let (changed_by, changed_at) = if is_stale {
        (None, None)
    } else {
        (modified_by.map(|it| secrets.redact(&it)), modified_at)
    };
    let is_bare_import = record.origin == Origin::Imported && record.inputs == record.live;
    let inputs = match is_bare_import {
        true => live.clone(),
        false => diff::reconcile(signature, &record.inputs, Basis::Earlier(&earlier), &live),
    };
    // Without the key, the provider could not read its private state, and so has none to give.
    let private = if record.private.has_sealed() { record.private.clone() } else { private };
    let mut refreshed = Record { inputs, live, outputs, private, status, ..record.clone() }
        .with_private_marked(schema);
    if record.origin == Origin::Declared && !changes.is_empty() {
        let whole = if record.preserved.is_empty() { &record.inputs } else { &record.preserved };
        let whole =
            diff::reconcile(signature, whole, Basis::EarlierWhole(&earlier), &refreshed.live);
        refreshed.preserve(schema, whole);
        refreshed.unmanaged_children = unmanaged_children(schema, record, &refreshed.inputs);
    }
    Update {
        edit: Some(Edit::Put(Arc::new(refreshed))),
        drift: (!changes.is_empty()).then(|| Drift {
            changes,
            changed_by,
            changed_at,
            ..drift_of(record)
        }),
        is_shared: false,
    }
}

/// The children in `inputs` that `record` lacks, or holds as somebody else's.
fn unmanaged_children(schema: &ResourceSchema, record: &Record, inputs: &Map) -> Vec<String> {
    let mut ours = inline_children(schema, &record.id, &record.inputs).known;
    record.unmanaged_children.iter().for_each(|child| drop(ours.remove(child.as_str())));
    let listed = inline_children(schema, &record.id, inputs).known.into_keys();
    listed.filter(|child| !ours.contains_key(child)).map(|it| it.as_str().to_owned()).collect()
}

/// Whether an output has changed, other than those, such as an ETag, that change all the time.
fn has_news(signature: &Signature, old: &Map, new: &Map) -> bool {
    let is_volatile = |name| signature.outputs.properties.get(name).is_some_and(|it| it.volatile);
    let differs = |name| match (old.get(name), new.get(name)) {
        (Some(old), Some(_)) if old.has_sealed() => false,
        (old, new) => old != new,
    };
    old.keys().chain(new.keys()).any(|name| !is_volatile(name) && differs(name))
}

/// Stands in for the earlier answer of a record that another tool wrote: the present answer,
/// except where that differs from the inputs and the recorded outputs show that it has moved.
fn presumed_answer(signature: &Signature, record: &Record, live: &Map, outputs: &Map) -> Map {
    let actual = diff::reconcile(signature, &record.inputs, Basis::Sent, live);
    let has_moved = |change: &Change| {
        let place = change.path.before_index();
        let [old, new] = [&record.outputs, outputs].map(|it| place.find(it).map(Value::revealed));
        old != new
    };
    let mut earlier = live.clone();
    for change in diff::between_answers(signature, &record.inputs, &actual) {
        if has_moved(&change) {
            change.path.before_index().copy(&record.inputs, &mut earlier);
        }
    }
    earlier
}
