//! Holds one answer against one record.

use std::borrow::Cow;
use std::sync::Arc;

use super::keyless;
use crate::diff::{self, Basis};
use crate::mask::SecretTexts;
use crate::plan::{Change, Drift};
use crate::provider::Observed;
use crate::schema::{ResourceSchema, Signature};
use crate::state::{Edit, Origin, Record, Status};
use crate::value::{Map, Value};

/// What one read means for state, and for the user.
#[derive(Default)]
pub(super) struct Finding {
    pub(super) edit: Option<Edit>,
    pub(super) drift: Option<Drift>,
}

pub(super) fn compare(
    schema: &ResourceSchema,
    record: &Record,
    answer: Option<Observed>,
    secrets: &SecretTexts,
) -> Finding {
    match answer {
        // It may yet land, and only its record would show that it is ours.
        None if matches!(record.status, Status::Creating(_)) => Finding::default(),
        None => {
            let was_leaving = record.retired || matches!(record.status, Status::Deleting(_));
            let drift = (!was_leaving).then(|| Drift { vanished: true, ..drift_of(record) });
            Finding { edit: Some(Edit::Remove(record.instance)), drift }
        }
        // The answer may echo a secret of a write that state has not seen.
        Some(_) if record.status != Status::Ready || record.retired => Finding::default(),
        Some(observed) => present(&schema.signature, record, observed, secrets),
    }
}

fn drift_of(record: &Record) -> Drift {
    let Record { key, token, id, .. } = record;
    Drift { key: key.clone(), token: token.clone(), id: id.clone(), ..Drift::default() }
}

fn present(
    signature: &Signature,
    record: &Record,
    observed: Observed,
    secrets: &SecretTexts,
) -> Finding {
    let Observed { mut live, mut outputs, private, .. } = observed;
    for (answer, object, earlier) in [
        (&mut live, &signature.inputs, &record.live),
        (&mut outputs, &signature.outputs, &record.outputs),
    ] {
        secrets.mark(answer, signature, object, &record.inputs);
        keyless::keep_marks(answer, earlier, &record.inputs);
    }
    let earlier = match record.live.is_empty() {
        true => Cow::Owned(presumed_answer(signature, record, &live, &outputs)),
        false => Cow::Borrowed(&record.live),
    };
    let changes = diff::between_answers(signature, &earlier, &live);
    let is_first_answer = record.live.is_empty() && !live.is_empty();
    if changes.is_empty() && !is_first_answer && !has_news(signature, &record.outputs, &outputs) {
        return Finding::default();
    }
    let is_bare_import = record.origin == Origin::Imported && record.inputs == record.live;
    let inputs = match is_bare_import {
        true => live.clone(),
        false => diff::reconcile(signature, &record.inputs, Basis::Earlier(&earlier), &live),
    };
    let refreshed = Record { inputs, live, outputs, private, ..record.clone() };
    Finding {
        edit: Some(Edit::Put(Arc::new(refreshed))),
        drift: (!changes.is_empty()).then(|| Drift { changes, ..drift_of(record) }),
    }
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
