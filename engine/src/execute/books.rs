//! The records as they stand during a run. Every change goes to the journal as it is made.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::EngineError;
use crate::id;
use crate::state::{Edit, Instance, Ledger, Record, State};

pub(super) struct Books<'a> {
    ledger: &'a Ledger,
    pages: Mutex<Pages>,
}

#[derive(Default)]
struct Pages {
    records: BTreeMap<Instance, Arc<Record>>,
    /// Folded IDs in order, so that what lies under one is a range.
    ids: BTreeSet<(String, Instance)>,
    /// The folded IDs that this run has deleted from the cloud.
    deleted: HashSet<String>,
    next_instance: Instance,
}

impl<'a> Books<'a> {
    pub(super) fn open(ledger: &'a Ledger, state: &State) -> Self {
        let mut pages = Pages::default();
        state.records.values().for_each(|record| pages.put(record.clone()));
        Self { ledger, pages: Mutex::new(pages) }
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes edits, all or none. They are durable after the next [`Self::flush`].
    pub(super) fn enter(&self, edits: impl IntoIterator<Item = Edit>) {
        let mut pages = self.pages();
        let is_news = |edit: &Edit| match edit {
            Edit::Put(record) if pages.records.get(&record.instance) == Some(record) => false,
            Edit::Put(record) => {
                pages.put(record.clone());
                true
            }
            Edit::Remove(instance) => pages.remove(*instance),
            _ => true,
        };
        let edits: Vec<_> = edits.into_iter().filter(is_news).collect();
        if !edits.is_empty() {
            self.ledger.append(edits);
        }
    }

    /// Enters one record, and returns it as the books hold it.
    pub(super) fn put(&self, record: Record) -> Arc<Record> {
        let record = Arc::new(record);
        self.enter([Edit::Put(record.clone())]);
        self.get(record.instance).unwrap_or(record)
    }

    pub(super) async fn flush(&self) -> Result<(), EngineError> {
        self.ledger.flush().await
    }

    pub(super) fn get(&self, instance: Instance) -> Option<Arc<Record>> {
        self.pages().records.get(&instance).cloned()
    }

    pub(super) fn all(&self) -> Vec<Arc<Record>> {
        self.pages().records.values().cloned().collect()
    }

    pub(super) fn new_instance(&self) -> Instance {
        let mut pages = self.pages();
        let instance = pages.next_instance.max(1);
        pages.next_instance = instance.saturating_add(1);
        instance
    }

    /// The records with this ID.
    pub(super) fn at(&self, id: &str) -> Vec<Arc<Record>> {
        let folded = id::fold(id);
        self.pages().range(&folded, |other| other == folded)
    }

    /// The records under this ID, each before those that it lies under.
    pub(super) fn under(&self, id: &str) -> Vec<Arc<Record>> {
        let start = id::fold(id) + "/";
        let mut records =
            self.pages().range(&start, |other| !id.is_empty() && other.starts_with(&start));
        records.reverse();
        records
    }

    /// Drops the records of resources that have just left the cloud.
    pub(super) fn strike(&self, records: &[Arc<Record>]) {
        self.pages().deleted.extend(records.iter().map(|record| id::fold(&record.id)));
        self.enter(records.iter().map(|record| Edit::Remove(record.instance)));
    }

    /// Whether this run has deleted the resource with this ID.
    pub(super) fn has_deleted(&self, id: &str) -> bool {
        self.pages().deleted.contains(&id::fold(id))
    }
}

impl Pages {
    fn put(&mut self, record: Arc<Record>) {
        self.remove(record.instance);
        self.next_instance = self.next_instance.max(record.instance.saturating_add(1));
        self.ids.insert((id::fold(&record.id), record.instance));
        self.records.insert(record.instance, record);
    }

    fn remove(&mut self, instance: Instance) -> bool {
        let removed = self.records.remove(&instance);
        removed.is_some_and(|record| self.ids.remove(&(id::fold(&record.id), instance)))
    }

    fn range(&self, start: &str, goes_on: impl Fn(&str) -> bool) -> Vec<Arc<Record>> {
        let ids = self.ids.range((start.to_owned(), 0)..).take_while(|(id, _)| goes_on(id));
        ids.filter_map(|(_, instance)| self.records.get(instance).cloned()).collect()
    }
}

pub(super) fn put(record: Record) -> Edit {
    Edit::Put(Arc::new(record))
}
