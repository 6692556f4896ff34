//! The records as they stand during a run. Every change goes to the journal as it is made.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::id::ResourceId;
use crate::provider::Environment;
use crate::schema::ResourceSchema;
use crate::state::{Edit, Instance, Ledger, Record, State};

pub(super) struct WorkingState<'a> {
    ledger: &'a Ledger,
    environment: &'a Environment,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    records: BTreeMap<Instance, Arc<Record>>,
    /// Canonical IDs in order, so that the descendants of one are a range.
    ids: BTreeSet<(String, Instance)>,
    /// The IDs that this run has deleted from the cloud.
    deleted: HashSet<ResourceId>,
    next_instance: Instance,
}

impl<'a> WorkingState<'a> {
    pub(super) fn open(ledger: &'a Ledger, state: &State, environment: &'a Environment) -> Self {
        let mut index = Index::default();
        state.records.values().for_each(|record| index.put(record.clone(), environment));
        Self { ledger, environment, index: Mutex::new(index) }
    }

    fn index(&self) -> MutexGuard<'_, Index> {
        self.index.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes edits, all or none. They are durable after the ledger's next flush.
    pub(super) fn apply(&self, edits: impl IntoIterator<Item = Edit>) {
        let mut index = self.index();
        let changes_something = |edit: &Edit| match edit {
            Edit::Put(record) if index.records.get(&record.instance) == Some(record) => false,
            Edit::Put(record) => {
                index.put(record.clone(), self.environment);
                true
            }
            Edit::Remove(instance) => index.remove(*instance, self.environment),
            _ => true,
        };
        let edits: Vec<_> = edits.into_iter().filter(changes_something).collect();
        if !edits.is_empty() {
            self.ledger.append(edits);
        }
    }

    /// Sets one record, and returns it as it is now held.
    pub(super) fn put(&self, record: Record) -> Arc<Record> {
        let record = Arc::new(record);
        self.apply([Edit::Put(record.clone())]);
        self.get(record.instance).unwrap_or(record)
    }

    pub(super) fn get(&self, instance: Instance) -> Option<Arc<Record>> {
        self.index().records.get(&instance).cloned()
    }

    pub(super) fn all(&self) -> Vec<Arc<Record>> {
        self.index().records.values().cloned().collect()
    }

    pub(super) fn new_instance(&self) -> Instance {
        let mut index = self.index();
        let instance = index.next_instance.max(1);
        index.next_instance = instance.saturating_add(1);
        instance
    }

    /// The records with this ID.
    pub(super) fn at(&self, id: &ResourceId) -> Vec<Arc<Record>> {
        self.index().range(id.as_str(), |other| other == id.as_str())
    }

    /// The records under this ID, children before their parents.
    pub(super) fn under(&self, id: &ResourceId) -> Vec<Arc<Record>> {
        let start = format!("{}/", id.as_str());
        let mut records = self.index().range(&start, |other| other.starts_with(&start));
        records.reverse();
        records
    }

    /// The records that deleting `record`'s resource takes, and then that record itself.
    pub(super) fn with_contents(
        &self,
        schema: &ResourceSchema,
        record: &Arc<Record>,
    ) -> Vec<Arc<Record>> {
        let id = schema.id(&record.id).filter(|_| schema.is_container());
        id.iter().flat_map(|id| self.under(id)).chain([record.clone()]).collect()
    }

    /// Drops the records of resources that have just been deleted.
    pub(super) fn remove_deleted(&self, records: &[Arc<Record>]) {
        self.index().deleted.extend(records.iter().filter_map(|it| self.environment.id_of(it)));
        self.apply(records.iter().map(|record| Edit::Remove(record.instance)));
    }

    /// Whether this run has deleted the resource with this ID.
    pub(super) fn has_deleted(&self, id: &ResourceId) -> bool {
        self.index().deleted.contains(id)
    }
}

impl Index {
    fn put(&mut self, record: Arc<Record>, environment: &Environment) {
        let is_same_id = |old: &Arc<Record>| old.id == record.id && old.token == record.token;
        if !self.records.get(&record.instance).is_some_and(is_same_id) {
            self.remove(record.instance, environment);
            self.ids.extend(id_entry(&record, environment));
        }
        self.next_instance = self.next_instance.max(record.instance.saturating_add(1));
        self.records.insert(record.instance, record);
    }

    fn remove(&mut self, instance: Instance, environment: &Environment) -> bool {
        let removed = self.records.remove(&instance);
        if let Some(entry) = removed.as_ref().and_then(|record| id_entry(record, environment)) {
            self.ids.remove(&entry);
        }
        removed.is_some()
    }

    fn range(&self, start: &str, goes_on: impl Fn(&str) -> bool) -> Vec<Arc<Record>> {
        let ids = self.ids.range((start.to_owned(), 0)..).take_while(|(id, _)| goes_on(id));
        ids.filter_map(|(_, instance)| self.records.get(instance).cloned()).collect()
    }
}

fn id_entry(record: &Record, environment: &Environment) -> Option<(String, Instance)> {
    Some((environment.id_of(record)?.as_str().to_owned(), record.instance))
}

pub(super) fn put(record: Record) -> Edit {
    Edit::Put(Arc::new(record))
}
