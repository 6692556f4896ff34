//! What a record stands for when it cannot be taken at its word: after an import, or after a
//! write that did not finish.

use std::collections::HashSet;

use super::inline_children;
use crate::diff::Change;
use crate::diff::{self, Basis};
use crate::mask::SecretTexts;
use crate::path::PropertyPath;
use crate::schema::ResourceSchema;
use crate::schema::Signature;
use crate::state::State;
use crate::state::{Origin, Record};
use crate::value::{Map, Value};

/// The inputs that `record` stands for. An import has only the cloud's answer to go by.
pub(crate) fn baseline(signature: &Signature, record: &Record, desired: &Map) -> Map {
    let mut inputs = trusting(signature, record, desired);
    declared_late(signature, record, &inputs)
        .iter()
        .for_each(|path| path.copy(&record.inputs, &mut inputs));
    inputs
}

/// The same, if all that could not be read is as `desired` has it.
fn trusting(signature: &Signature, record: &Record, desired: &Map) -> Map {
    let mut inputs = match record.origin {
        Origin::Declared => record.inputs.clone(),
        Origin::Imported => diff::reconcile(signature, desired, Basis::Unsent, &record.inputs),
    };
    record.unreadable.iter().for_each(|path| path.copy(desired, &mut inputs));
    inputs
}

/// Where `desired` has a value that no read could confirm, and that an update can carry.
pub(crate) fn unconfirmed(
    signature: &Signature,
    record: &Record,
    desired: &Map,
) -> Vec<PropertyPath> {
    unconfirmed_in(signature, record, &trusting(signature, record, desired))
}

fn unconfirmed_in(signature: &Signature, record: &Record, trusting: &Map) -> Vec<PropertyPath> {
    let is_unread = |change: &Change| {
        let is_withheld = || {
            change.new.as_ref().is_some_and(Value::has_secret)
                || diff::is_withheld(signature, trusting, &change.path)
        };
        record.unreadable.iter().any(|path| path.overlaps(&change.path))
            || (change.old.is_none()
                && is_withheld()
                && !diff::is_default(signature, trusting, &change.path))
    };
    let changes = diff::between_inputs(signature, &record.inputs, trusting).into_iter();
    let sendable =
        changes.filter(|it| it.new.is_some() && !it.forces_replacement && it.neighbours.is_none());
    sendable.filter(is_unread).map(|change| change.path).collect()
}

/// Those of the unconfirmed values that were not declared at the import, and so must be sent.
fn declared_late(signature: &Signature, record: &Record, trusting: &Map) -> Vec<PropertyPath> {
    let trusted = match (&record.trusted, record.origin) {
        (Some(trusted), _) => trusted.as_slice(),
        (None, Origin::Declared) if !record.unreadable.is_empty() => &[],
        (None, _) => return Vec::new(),
    };
    let mut paths = unconfirmed_in(signature, record, trusting);
    paths.retain(|path| !trusted.iter().any(|it| it.overlaps(path)));
    paths
}

/// An imported record, as if `declared` had been applied to it. What the resource has beyond the
/// declaration was set by somebody else, so it is preserved, and such children are unmanaged.
pub(crate) fn declared_import(schema: &ResourceSchema, record: &Record, declared: &Map) -> Record {
    let mut inputs = diff::reconcile(&schema.signature, declared, Basis::Unsent, &record.inputs);
    let baseline = baseline(&schema.signature, record, declared);
    unconfirmed(&schema.signature, record, declared)
        .iter()
        .for_each(|path| path.copy(&baseline, &mut inputs));
    let ours = inline_children(schema, &record.id, declared).known;
    let listed = inline_children(schema, &record.id, &inputs).known.into_keys();
    let unmanaged = listed.filter(|child| !ours.contains_key(child));
    let mut record = Record {
        origin: Origin::Declared,
        unmanaged_children: unmanaged.map(|child| child.as_str().to_owned()).collect(),
        inputs,
        ..record.clone()
    };
    record.preserve(schema, record.live.clone());
    record
}

/// Inputs that cover both `last` and the `attempts` that may have landed since: every member and
/// item of any of them, and wherever they disagree, a value that a write of `desired` must change.
pub(crate) fn covering(last: &Map, attempts: &[Map], desired: &Map) -> Map {
    attempts.iter().fold(last.clone(), |so_far, attempt| cover_members(&so_far, attempt, desired))
}

fn cover_members(left: &Map, right: &Map, desired: &Map) -> Map {
    let merged = right.iter().map(|(key, theirs)| {
        let value =
            left.get(key).map_or_else(|| theirs.clone(), |ours| cover(ours, theirs, &desired[key]));
        (key.clone(), value)
    });
    left.clone().into_iter().chain(merged).collect()
}

fn cover(left: &Value, right: &Value, desired: &Value) -> Value {
    let covered = match (left.exposed(), right.exposed()) {
        (ours, theirs) if ours == theirs => return left.clone(),
        (Value::Object(ours), Value::Object(theirs)) => {
            cover_members(ours, theirs, desired.as_object().unwrap_or(&Map::new())).into()
        }
        (Value::List(ours), Value::List(theirs)) => Value::List([ours.as_slice(), theirs].concat()),
        (ours, theirs) => if ours == desired.exposed() { theirs } else { ours }.clone(),
    };
    let is_secret = [left, right].iter().any(|side| matches!(side, Value::Secret(_)));
    if is_secret { Value::secret(covered) } else { covered }
}

impl Record {
    /// Notes what `whole`, the resource in the shape of inputs, has beyond this record's inputs.
    pub(crate) fn preserve(&mut self, schema: &ResourceSchema, mut whole: Map) {
        // Such a provider keeps what it was not told of by itself.
        if schema.plans_itself {
            return;
        }
        // A provider keeps the children in a list that the stack leaves to others.
        for list in schema.child_lists.iter().filter(|it| it.path.find(&self.inputs).is_none()) {
            list.path.copy(&Map::new(), &mut whole);
        }
        let preserved = diff::with_preserved(&schema.signature, &self.inputs, &whole, &self.inputs);
        self.preserved = if preserved == self.inputs { Map::new() } else { preserved };
    }

    /// A provider's private state describes the content that it sent, so it is as secret as that.
    /// That of a type which plans itself holds the whole resource.
    pub(crate) fn with_private_marked(mut self, schema: &ResourceSchema) -> Self {
        let is_described = |it: &Value| {
            it.has_secret() && (schema.plans_itself || matches!(it.exposed(), Value::Asset(_)))
        };
        let answers = [&self.outputs, &self.live].into_iter().filter(|_| schema.plans_itself);
        let all = answers.chain([&self.inputs]).chain(&self.attempts);
        let is_secret = all.flat_map(Map::values).any(is_described);
        if self.private != Value::Null && is_secret {
            self.private = Value::secret(self.private);
        }
        self
    }
}

impl State {
    /// The texts of its secrets. A provider's private state is secret as a whole if any of it is,
    /// so what its record also holds in the clear does not count.
    pub(crate) fn secret_texts(&self) -> SecretTexts {
        let own = self.providers.values().chain([&self.outputs]).flat_map(Map::values);
        let mut texts = SecretTexts::of(own);
        for record in self.records.values() {
            let others = || record.values().filter(|it| !std::ptr::eq(*it, &record.private));
            texts.learn(others());
            let Value::Secret(private) = &record.private else {
                texts.learn([&record.private]);
                continue;
            };
            let mut clear = HashSet::from([record.id.as_str()]);
            others().for_each(|value| add_clear_texts(value, &mut clear));
            let unless_clear = |leaf: &Value| match leaf.as_str() {
                Some(text) if clear.contains(text) => Value::Null,
                _ => leaf.clone(),
            };
            texts.learn([&Value::secret(private.map_leaves(&unless_clear))]);
        }
        texts
    }
}

fn add_clear_texts<'a>(value: &'a Value, texts: &mut HashSet<&'a str>) {
    match value {
        Value::String(text) => drop(texts.insert(text)),
        Value::List(items) => items.iter().for_each(|it| add_clear_texts(it, texts)),
        Value::Object(members) => members.values().for_each(|it| add_clear_texts(it, texts)),
        _ => {}
    }
}
