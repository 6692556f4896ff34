//! Entries that one declaration keeps in another resource, as tags at a scope do. They are not
//! that resource's drift, and its updates must not erase them.

use std::collections::HashMap;
use std::sync::Arc;

use crate::id;
use crate::path::PropertyPath;
use crate::provider::{Environment, Share};
use crate::schema::Signature;
use crate::state::Record;
use crate::value::{Map, Value};

/// By the folded ID of their owner.
pub(crate) struct Shares(HashMap<String, Vec<Share>>);

impl Shares {
    pub(crate) fn of<'a>(
        records: impl IntoIterator<Item = &'a Arc<Record>>,
        environment: &Environment,
    ) -> Self {
        let mut shares = HashMap::<_, Vec<_>>::new();
        for record in records {
            let found = environment.type_of(record).ok();
            if let Some(share) = found.and_then(|found| found.share(&record.inputs)) {
                shares.entry(id::fold(&share.owner)).or_default().push(share);
            }
        }
        Self(shares)
    }

    /// The entries in `owner` that its own `inputs` do not declare: the input, the key, the value.
    fn foreign(&self, owner: &str, inputs: &Map) -> Vec<(&str, &String, &Value)> {
        let shares = self.0.get(&id::fold(owner)).into_iter().flatten();
        let entries = shares.flat_map(|share| {
            share.entries.iter().map(|(key, value)| (share.input.as_str(), key, value))
        });
        entries
            .filter(|(input, key, _)| inputs.get(*input).and_then(|it| it.get(key)).is_none())
            .collect()
    }

    /// Makes a new answer for `record` agree with its last one on those entries.
    pub(crate) fn overlook(&self, record: &Record, live: &mut Map) {
        for (input, key, _) in self.foreign(&record.id, &record.inputs) {
            PropertyPath::of(input).key(key).copy(&record.live, live);
        }
    }

    /// Adds those entries to what is about to be written to `owner`.
    pub(crate) fn carry(&self, owner: &str, signature: &Signature, sent: &mut Map) {
        for (input, key, value) in self.foreign(owner, sent) {
            if signature.inputs.properties.contains_key(input) {
                let entry = Map::from([(key.clone(), value.clone())]);
                let holder = Map::from([(input.to_owned(), entry.into())]);
                sent.entry(input.to_owned()).or_insert_with(|| Map::new().into());
                PropertyPath::of(input).key(key).copy(&holder, sent);
            }
        }
    }
}
