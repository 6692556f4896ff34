//! State in memory, for simulations.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use super::{Attempt, Content, Holder, Lock, Part, Store};
use crate::error::EngineError;

/// A store that remembers each of its writes, so that a simulation can crash at any of them.
/// A write is one line of the journal, one save of state or one clearing of the journal.
/// Clones share their contents.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    writes: Vec<Write>,
    versions: BTreeMap<String, Vec<u8>>,
    holder: Option<Holder>,
    /// Counts the times that the lock was taken or broken, which outdates the last holder.
    epoch: u64,
    capacity: Option<usize>,
    /// The journal counts as full at this many lines.
    journal_limit: Option<usize>,
}

#[derive(Clone)]
enum Write {
    State(Arc<[u8]>),
    Line(Arc<[u8]>),
    Clear,
}

impl MemoryStore {
    /// How many writes it has taken.
    pub fn writes(&self) -> usize {
        self.contents().writes.len()
    }

    /// What a crash after the first `writes` writes would have left: a separate, unlocked store.
    pub fn as_of(&self, writes: usize) -> Self {
        let writes = self.contents().writes.iter().take(writes).cloned().collect();
        Self(Arc::new(Mutex::new(Contents { writes, ..Contents::default() })))
    }

    /// Fails each write after the first `writes`, as a full disk would. `None` lifts the limit.
    pub fn fail_after(&self, writes: Option<usize>) {
        self.contents().capacity = writes;
    }

    #[cfg(test)]
    pub(in crate::state) fn limit_journal(&self, lines: Option<usize>) {
        self.contents().journal_limit = lines;
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Store for MemoryStore {
    fn describe(&self, part: Part<'_>) -> String {
        match part {
            Part::State => "the state",
            Part::Journal => "the journal",
            Part::Version(name) => name,
        }
        .to_owned()
    }

    async fn read(&self, part: Part<'_>) -> Result<Option<Vec<u8>>, EngineError> {
        let contents = self.contents();
        let (mut state, mut journal) = (None, Vec::new());
        for write in &contents.writes {
            match write {
                Write::State(bytes) => state = Some(&**bytes),
                Write::Line(line) => journal.push(&**line),
                Write::Clear => journal.clear(),
            }
        }
        Ok(match part {
            Part::State => state.map(<[u8]>::to_vec),
            Part::Journal => (!journal.is_empty()).then(|| journal.concat()),
            Part::Version(name) => contents.versions.get(name).cloned(),
        })
    }

    async fn versions(&self) -> Result<Vec<String>, EngineError> {
        Ok(self.contents().versions.keys().cloned().collect())
    }

    async fn siblings(&self, _: &str) -> Result<Vec<String>, EngineError> {
        Ok(Vec::new())
    }

    async fn try_lock(&self, holder: &Holder) -> Result<Attempt, EngineError> {
        let mut contents = self.contents();
        if contents.holder.is_some() {
            return Ok(Attempt::Held(contents.holder.clone()));
        }
        contents.holder = Some(holder.clone());
        contents.epoch += 1;
        Ok(Attempt::Taken(Box::new(MemoryLock { store: self.clone(), epoch: contents.epoch })))
    }

    async fn break_lock(&self) -> Result<bool, EngineError> {
        let mut contents = self.contents();
        contents.epoch += 1;
        Ok(contents.holder.take().is_some())
    }
}

struct MemoryLock {
    store: MemoryStore,
    epoch: u64,
}

impl MemoryLock {
    fn held(&self) -> Result<MutexGuard<'_, Contents>, EngineError> {
        let contents = Some(self.store.contents()).filter(|contents| contents.epoch == self.epoch);
        contents.ok_or_else(|| EngineError::state("the lock was lost"))
    }

    fn write(&self, write: Write) -> Result<(), EngineError> {
        let mut contents = self.held()?;
        if contents.capacity.is_some_and(|capacity| contents.writes.len() >= capacity) {
            return Err(EngineError::state("the store is full"));
        }
        contents.writes.push(write);
        Ok(())
    }
}

impl Drop for MemoryLock {
    fn drop(&mut self) {
        if let Ok(mut contents) = self.held() {
            contents.holder = None;
        }
    }
}

#[async_trait]
impl Lock for MemoryLock {
    async fn save(&mut self, state: Content) -> Result<(), EngineError> {
        self.write(Write::State(state.to_bytes()?.into()))
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<(), EngineError> {
        let mut lines = lines.split_inclusive(|byte| *byte == b'\n');
        lines.try_for_each(|line| self.write(Write::Line(line.into())))
    }

    fn needs_new_journal(&self) -> bool {
        let contents = self.store.contents();
        let lines = contents.writes.iter().rev().take_while(|it| matches!(it, Write::Line(_)));
        contents.journal_limit.is_some_and(|limit| lines.count() >= limit)
    }

    async fn clear_journal(&mut self) -> Result<(), EngineError> {
        self.write(Write::Clear)
    }

    async fn keep_version(&mut self, name: &str, state: Content) -> Result<(), EngineError> {
        self.held()?.versions.insert(name.to_owned(), state.to_bytes()?);
        Ok(())
    }

    async fn forget_version(&mut self, name: &str) -> Result<(), EngineError> {
        self.held()?.versions.remove(name);
        Ok(())
    }

    async fn remove(&mut self) -> Result<(), EngineError> {
        self.held()?.writes.clear();
        Ok(())
    }

    async fn release(self: Box<Self>) -> Result<(), EngineError> {
        Ok(())
    }
}
