//! Entries that one declaration keeps in another resource, as tags at a scope do, or a subnet in
//! its network's list. They are not that resource's drift, and its updates must not erase them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::id;
use crate::path::PropertyPath;
use crate::provider::{Environment, Share};
use crate::schema::{Existence, Signature};
use crate::state::{Record, State};
use crate::value::{Map, Value};

/// Each by the folded ID of the owner.
pub(crate) struct Shares<'e> {
    environment: &'e Environment,
    entries: HashMap<String, Vec<Share>>,
    children: HashMap<String, Vec<Arc<Record>>>,
}

impl<'e> Shares<'e> {
    pub(crate) fn of<'a>(
        records: impl IntoIterator<Item = &'a Arc<Record>>,
        state: &State,
        environment: &'e Environment,
    ) -> Self {
        let mut entries = HashMap::<_, Vec<_>>::new();
        let mut children = HashMap::<_, Vec<_>>::new();
        for record in records {
            if let Some(parent) = id::ancestors(&record.id).nth(1) {
                children.entry(id::fold(parent)).or_default().push(Arc::clone(record));
            }
            let found = environment.type_of(record).ok();
            let found = found.filter(|found| found.schema().existence == Existence::Shared);
            if let Some(share) =
                found.and_then(|it| environment.describe(&*it, record, state).share)
            {
                entries.entry(id::fold(&share.owner)).or_default().push(share);
            }
        }
        Self { environment, entries, children }
    }

    pub(crate) fn has_entries_in(&self, owner: &str) -> bool {
        self.entries.contains_key(&id::fold(owner))
    }

    /// The entries in `owner` that its own `inputs` do not declare: the input, the key, the value.
    fn foreign(&self, owner: &str, inputs: &Map) -> Vec<(&str, &String, &Value)> {
        let shares = self.entries.get(&id::fold(owner)).into_iter().flatten();
        let entries = shares.flat_map(|share| {
            share.entries.iter().map(|(key, value)| (share.input.as_str(), key, value))
        });
        entries
            .filter(|(input, key, _)| inputs.get(input).and_then(|it| it.get(key)).is_none())
            .collect()
    }

    /// Makes a new answer for `record` agree with its last one on those entries.
    pub(crate) fn ignore_in(&self, record: &Record, live: &mut Map) {
        for (input, key, _) in self.foreign(&record.id, &record.inputs) {
            PropertyPath::of(input).key(key).copy(&record.live, live);
        }
        self.drop_children(record, live);
    }

    /// Takes out of the lists in `live` the new items that have records of their own.
    fn drop_children(&self, record: &Record, live: &mut Map) {
        let Some(children) = self.children.get(&id::fold(&record.id)) else { return };
        let Ok(owner) = self.environment.type_of(record) else { return };
        let mut lists = HashMap::<_, HashSet<_>>::new();
        for child in children {
            if let Some(list) = owner.schema().list_of(&child.id) {
                lists.entry(&list.path).or_default().insert(id::fold(id::name(&child.id)));
            }
        }
        for (list, mut apart) in lists {
            let known = [&record.inputs, &record.live].map(|it| list.find(it)?.as_list());
            for name in known.into_iter().flatten().flatten().flat_map(names) {
                apart.remove(&name);
            }
            if let Some(items) = list.find_list(live) {
                items.retain(|item| !names(item).any(|name| apart.contains(&name)));
            }
        }
    }

    /// Adds those entries to what is about to be written to `owner`.
    pub(crate) fn carry(&self, owner: &str, signature: &Signature, sent: &mut Map) {
        for (input, key, value) in self.foreign(owner, sent) {
            if signature.inputs.properties.contains_key(input) {
                let entry = Map::from([(key.clone(), value.clone())]);
                let holder = Map::from([(input.to_owned(), entry.into())]);
                sent.get_or_insert_with(input, || Map::new().into());
                PropertyPath::of(input).key(key).copy(&holder, sent);
            }
        }
    }
}

/// What a child's ID may end in: the item's `name`, or for an item with none, any of its texts.
fn names(item: &Value) -> impl Iterator<Item = String> {
    let members = item.as_object().into_iter().flatten();
    let naming = members.filter(|(key, _)| *key == "name" || item.get("name").is_none());
    naming.filter_map(|(_, member)| member.as_str()).map(id::fold)
}
