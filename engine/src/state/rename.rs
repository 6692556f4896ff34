//! Changes of key and removals by hand, which keep the records' links to each other whole.

use std::collections::BTreeMap;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Edit, Move, Record, State};
use crate::diagnostic::closest;
use crate::error::EngineError;
use crate::id;

impl Record {
    /// The record with each key that it names replaced, or dropped where `follow` gives `None`.
    pub(crate) fn relinked(&self, follow: impl Fn(&String) -> Option<String>) -> Self {
        Self {
            dependencies: self.dependencies.iter().filter_map(&follow).collect(),
            deleted_with: self.deleted_with.as_ref().and_then(&follow),
            ..self.clone()
        }
    }
}

impl State {
    /// The records that keys or IDs name. A key names both halves of a replacement, the present
    /// one first.
    pub fn select(&self, names: &[String]) -> Result<Vec<Arc<Record>>, EngineError> {
        let (mut by_key, mut by_id) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for record in self.records.values() {
            by_key.entry(record.key.as_str()).or_default().push(record);
            by_id.entry(id::fold(&record.id)).or_default().push(record);
        }
        let (mut selected, mut seen) = (Vec::new(), HashSet::new());
        for name in names {
            let at_id = || {
                let mut found = by_id.get(&id::fold(name)).filter(|_| name.contains('/'))?.clone();
                // Some IDs differ in case alone.
                if found.iter().any(|record| record.id == *name) {
                    found.retain(|record| record.id == *name);
                }
                Some(found)
            };
            let under = || {
                Some(
                    self.records
                        .values()
                        .filter(|it| id::is_key_under(&it.key, name))
                        .collect::<Vec<_>>(),
                )
                .filter(|it| !it.is_empty())
            };
            let found = by_key.get(name.as_str()).cloned().or_else(at_id).or_else(under);
            let mut found = found.ok_or_else(|| self.unknown(name))?;
            found.sort_by_key(|record| record.retired);
            selected.extend(found.into_iter().filter(|it| seen.insert(it.instance)).cloned());
        }
        Ok(selected)
    }

    fn unknown(&self, name: &str) -> EngineError {
        let hint = match closest(name, self.records.values().map(|record| record.key.as_str())) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`cairn state list` shows the keys and IDs".to_owned(),
        };
        EngineError::state(format!("state has no resource `{name}`")).hint(hint)
    }

    /// The edits that give the records with the key `from` the key `to`.
    pub fn moving(&self, from: &str, to: &str) -> Result<Vec<Edit>, EngineError> {
        if self.records.values().any(|record| record.key == to) {
            return Err(EngineError::state(format!("state already has a resource `{to}`"))
                .hint("move that one out of the way first"));
        }
        let follow = |key: &String| if key == from { to.to_owned() } else { key.clone() };
        let mut edits = self.revising(|record| Record {
            key: follow(&record.key),
            // A logical name that the stack set by itself has nothing to do with the key.
            name: if record.key == from { follow(&record.name) } else { record.name.clone() },
            ..record.relinked(|key| Some(follow(key)))
        });
        edits.extend(self.relinking_lists(|key| Some(follow(key))));
        edits.push(Edit::PrivatePlaces(self.private_places.clone().following(from, to).tidy()));
        let mut moves = self.moves.clone();
        if let Some(moved) = moves.remove(from) {
            moves.insert(to.to_owned(), moved);
            edits.push(Edit::Moves(moves));
        }
        Ok(edits)
    }

    /// The edits that drop these records, and the links to them.
    pub fn forgetting(&self, records: &[Arc<Record>]) -> Vec<Edit> {
        let mut rest = self.clone();
        records.iter().for_each(|record| rest.apply(Edit::Remove(record.instance)));
        let mut gone: HashSet<_> = records.iter().map(|record| &record.key).collect();
        rest.records.values().for_each(|record| _ = gone.remove(&record.key));
        let mut edits =
            rest.revising(|it| it.relinked(|key| (!gone.contains(key)).then(|| key.clone())));
        edits.extend(self.relinking_lists(|key| (!gone.contains(key)).then(|| key.clone())));
        edits.extend(records.iter().map(|record| Edit::Remove(record.instance)));
        let mut moves = self.moves.clone();
        moves.retain(|key, it| matches!(it, Move::To(_)) || !gone.contains(key));
        edits.extend((moves != self.moves).then_some(Edit::Moves(moves)));
        edits
    }

    /// The dependency lists, changed as [`Record::relinked`] changes a record.
    pub(crate) fn relinked_lists(
        &self,
        follow: impl Fn(&String) -> Option<String>,
    ) -> BTreeMap<String, Vec<String>> {
        let lists = self.dependency_lists.iter();
        lists
            .map(|(name, keys)| (name.clone(), keys.iter().filter_map(&follow).collect()))
            .collect()
    }

    fn relinking_lists(&self, follow: impl Fn(&String) -> Option<String>) -> Option<Edit> {
        Some(self.relinked_lists(follow))
            .filter(|it| *it != self.dependency_lists)
            .map(Edit::DependencyLists)
    }

    /// An edit for each record that `change` changes.
    fn revising(&self, change: impl Fn(&Record) -> Record) -> Vec<Edit> {
        let revised = self.records.values().map(|record| (record, change(record)));
        revised.filter(|(old, new)| ***old != *new).map(|(_, new)| Edit::Put(new.into())).collect()
    }
}
