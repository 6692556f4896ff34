//! The resources, in the order of their IDs, so that the descendants of one are a range.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;
use crate::data_file::DataFile;
use crate::id::Id;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Resource {
    /// What a read returns.
    pub(crate) body: Value,
    /// What was last written, with the members that a read withholds.
    pub(crate) sent: Value,
    /// What its made-up values come from.
    #[serde(default)]
    pub(crate) seed: String,
    /// What no other resource may have at the same time.
    #[serde(default)]
    pub(crate) claim: Option<String>,
}

/// What one request did: each key's new resource, or none if it was removed.
type Changes = Vec<(String, Option<Arc<Resource>>)>;

#[derive(Default)]
pub(crate) struct Store {
    resources: BTreeMap<String, Arc<Resource>>,
    /// Each resource's type and key, for lists that span groups.
    by_kind: BTreeSet<(String, String)>,
    /// The key of the resource that holds each claim.
    holders: HashMap<String, String>,
    /// How often this process has removed each key.
    removals: HashMap<String, u32>,
    directory: Option<PathBuf>,
    file: Option<DataFile>,
    unsaved: Changes,
}

impl Store {
    pub(crate) fn new(directory: Option<PathBuf>) -> Self {
        Self { directory, ..Self::default() }
    }

    /// Shuts out other processes and catches up with them. The first call loads the data.
    pub(crate) fn begin(&mut self) -> Result<(), Error> {
        self.catch_up().inspect_err(|_| self.forget())
    }

    /// Saves the changes since [`Self::begin`] as one, and lets other processes in.
    pub(crate) fn end(&mut self) -> Result<(), Error> {
        self.save().inspect_err(|_| self.forget())
    }

    /// Adds what `other` has and this lacks.
    pub(crate) fn take_in(mut self, mut other: Self) -> Result<(), Error> {
        other.begin()?;
        if !other.resources.is_empty() {
            self.begin()?;
            other.resources.retain(|key, _| !self.resources.contains_key(key));
            std::mem::take(&mut other.resources)
                .into_iter()
                .for_each(|(key, resource)| self.change(key, Some(resource)));
            self.end()?;
        }
        other.end()
    }

    fn catch_up(&mut self) -> Result<(), Error> {
        if let (None, Some(directory)) = (&self.file, self.directory.clone()) {
            self.file = Some(DataFile::open(&directory, |records| self.load(records))?);
        }
        let Some(file) = &mut self.file else { return Ok(()) };
        let records = file.lock()?;
        self.replay(records);
        Ok(())
    }

    fn save(&mut self) -> Result<(), Error> {
        let changes = std::mem::take(&mut self.unsaved);
        let Some(file) = &mut self.file else { return Ok(()) };
        if !changes.is_empty() {
            file.append(&changes)?;
        }
        file.unlock()
    }

    /// After a failure memory and disk may disagree, and the disk is what the next run will see.
    fn forget(&mut self) {
        *self = Self::new(self.directory.take());
    }

    fn replay(&mut self, records: Vec<Changes>) {
        records.into_iter().flatten().for_each(|(key, resource)| self.apply(key, resource));
    }

    /// Replays the data, and sums it up if most of it has been overwritten.
    fn load(&mut self, records: Vec<Changes>) -> Option<Changes> {
        let written: usize = records.iter().map(Vec::len).sum();
        self.replay(records);
        (written > 2 * self.resources.len()).then(|| {
            self.resources
                .iter()
                .map(|(key, resource)| (key.clone(), Some(resource.clone())))
                .collect()
        })
    }

    fn apply(&mut self, key: String, resource: Option<Arc<Resource>>) {
        let id = Id::parse(&key);
        // The sandbox's own notes and the directory's objects have no type of Resource Manager's.
        let is_typed = key.starts_with('/') && id.is_rooted();
        let indexed = (id.kind, key.clone());
        if let Some(claim) = self.resources.get(&key).and_then(|old| old.claim.as_ref()) {
            self.holders.remove(claim);
        }
        if let Some(resource) = resource {
            self.holders.extend(resource.claim.clone().map(|claim| (claim, key.clone())));
            self.by_kind.extend(is_typed.then_some(indexed));
            self.resources.insert(key, resource);
        } else {
            self.by_kind.remove(&indexed);
            self.resources.remove(&key);
        }
    }

    fn change(&mut self, key: String, resource: Option<Arc<Resource>>) {
        if self.file.is_some() {
            self.unsaved.push((key.clone(), resource.clone()));
        }
        self.apply(key, resource);
    }

    pub(crate) fn get(&self, key: &str) -> Option<Arc<Resource>> {
        self.resources.get(key).cloned()
    }

    pub(crate) fn insert(&mut self, key: &str, resource: Resource) {
        self.change(key.to_owned(), Some(Arc::new(resource)));
    }

    /// Removes a resource and its descendants.
    pub(crate) fn remove(&mut self, key: &str) {
        let mut keys: Vec<String> = self.under(key, "").map(|(key, _)| key.to_owned()).collect();
        keys.extend(self.resources.contains_key(key).then(|| key.to_owned()));
        for key in keys {
            *self.removals.entry(key.clone()).or_default() += 1;
            self.change(key, None);
        }
    }

    /// The seed of a new resource: the same in every run, yet not that of the one it replaces.
    pub(crate) fn fresh_seed(&self, key: &str) -> String {
        self.removals.get(key).map_or_else(|| key.to_owned(), |count| format!("{key} {count}"))
    }

    /// The key of the resource that holds a claim.
    pub(crate) fn holder(&self, claim: &str) -> Option<&str> {
        self.holders.get(claim).map(String::as_str)
    }

    /// The types of the stored resources, in order.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &str> {
        let after = |kind: &&str| {
            self.by_kind
                .range((format!("{kind}\0"), String::new())..)
                .next()
                .map(|(kind, _)| kind.as_str())
        };
        // A `$` marks what belongs to a data plane, such as a blob.
        std::iter::successors(after(&""), after).filter(|kind| !kind.contains('$'))
    }

    /// Everything under `key`, at any depth, that sorts after `after`.
    pub(crate) fn under<'a>(
        &'a self,
        key: &str,
        after: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Resource)> + use<'a> {
        let prefix = format!("{key}/");
        self.resources
            .range((Bound::Excluded(after.max(&prefix).to_owned()), Bound::Unbounded))
            .take_while(move |(key, _)| key.starts_with(&prefix))
            .map(|(key, resource)| (key.as_str(), &**resource))
    }

    /// The resources of one type under `scope` that sort after `after`.
    pub(crate) fn of_kind<'a>(
        &'a self,
        kind: &'a str,
        scope: &str,
        after: &str,
    ) -> impl Iterator<Item = (&'a str, &'a Resource)> + use<'a> {
        let prefix = format!("{scope}/");
        self.by_kind
            .range((
                Bound::Excluded((kind.to_owned(), after.max(&prefix).to_owned())),
                Bound::Unbounded,
            ))
            .take_while(move |(other, key)| other == kind && key.starts_with(&prefix))
            .filter_map(|(_, key)| Some((key.as_str(), &**self.resources.get(key)?)))
    }
}
