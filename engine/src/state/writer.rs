//! The writer of state. It holds the lock, and is all that writes the journal and the state file.

use std::sync::Arc;
use std::time::Duration;

use super::Run;
use super::format::journal::Chain;
use super::format::{self, StateFile, Stored};
use super::load::Loaded;
use super::{Edit, Lock, Part, Store, history, sealing, stores};
use crate::error::EngineError;
use crate::secrets::Keyring;

pub(super) struct Writer {
    pub(super) store: Arc<dyn Store>,
    pub(super) lock: Box<dyn Lock>,
    /// What the state file and the journal say together.
    pub(super) stored: Stored,
    /// The digest of the state file.
    file: Option<String>,
    /// Set while there is a journal.
    chain: Option<Chain>,
    /// The run that the history names for what is saved.
    pub(super) run: Option<Run>,
}

impl Writer {
    pub(super) async fn lock(
        store: Arc<dyn Store>,
        timeout: Duration,
        notice: &(dyn Fn(&str) + Sync),
    ) -> Result<Self, EngineError> {
        let lock = stores::acquire(&*store, timeout, notice).await?;
        Ok(Self { store, lock, stored: Stored::default(), file: None, chain: None, run: None })
    }

    /// Starts from what was read under the lock. A dead run's journal is folded at once, so
    /// nothing is ever appended after a torn record.
    pub(super) async fn resume(&mut self, loaded: Loaded) -> Result<(), EngineError> {
        self.stored = loaded.stored;
        self.expect_file(loaded.file.as_deref());
        if loaded.is_ahead {
            self.chain = Some(Chain::default());
            self.fold_as(history::run_of(&*self.store, None).await).await
        } else if loaded.has_journal {
            self.lock.clear_journal().await
        } else {
            Ok(())
        }
    }

    /// Notes the state file as it was read, which is the only one that may be replaced.
    pub(super) fn expect_file(&mut self, file: Option<&[u8]>) {
        self.file = file.map(format::digest);
    }

    /// Whether a version in the history is the state file.
    pub(super) fn is_current(&self, version: &history::Version) -> bool {
        self.file.as_ref().is_some_and(|digest| version.holds(digest))
    }

    /// Journals some records in one write. Edits that change nothing are left out.
    pub(super) async fn commit(
        &mut self,
        records: Vec<Vec<Edit>>,
        keyring: &Keyring,
    ) -> Result<(), EngineError> {
        if self.lock.needs_new_journal() {
            self.fold_as(None).await?;
        }
        let (mut lines, is_first) = (Vec::new(), self.chain.is_none());
        for edits in records {
            self.record(edits, keyring, &mut lines)?;
        }
        if lines.is_empty() {
            return Ok(());
        }
        if let Some(run) = self.run.as_ref().filter(|_| is_first) {
            history::keep_run(&mut *self.lock, None, run).await;
        }
        self.lock.append(lines).await
    }

    fn record(
        &mut self,
        edits: Vec<Edit>,
        keyring: &Keyring,
        lines: &mut Vec<u8>,
    ) -> Result<(), EngineError> {
        let (mut changes, mut used) = (Vec::new(), None);
        for mut edit in edits {
            used = sealing::seal(&mut edit, keyring)?.or(used);
            if self.is_changed_by(&edit) {
                self.stored.state.apply(edit.clone());
                changes.push(edit);
            }
        }
        if changes.is_empty() {
            return Ok(());
        }
        let chain = match &mut self.chain {
            Some(chain) => chain,
            none => none.insert(Chain::start(self.file.clone(), lines)?),
        };
        let news = used.filter(|used| self.stored.encryption.as_ref() != Some(used));
        self.stored.encryption = news.clone().or(self.stored.encryption.take());
        chain.write(news, changes, lines)
    }

    fn is_changed_by(&self, edit: &Edit) -> bool {
        let state = &self.stored.state;
        match edit {
            Edit::Put(record) => state.records.get(&record.instance) != Some(record),
            Edit::Remove(instance) => state.records.contains_key(instance),
            Edit::Cloud(cloud) => state.cloud.as_ref() != Some(cloud),
            Edit::PrivatePlaces(places) => state.private_places != *places,
            Edit::Moves(moves) => state.moves != *moves,
            Edit::DependencyLists(lists) => state.dependency_lists != *lists,
            Edit::Owner(owner) => state.owner.as_ref() != Some(owner),
            Edit::Seed(seed) => state.seed.as_ref() != Some(seed),
            Edit::Generation(name, next) => state.generations.get(name) != next.as_ref(),
            Edit::Providers(providers) => state.providers != *providers,
            Edit::Outputs(outputs) => state.outputs != *outputs,
        }
    }

    /// Like [`Self::fold`], for what is not the whole of this run's work.
    async fn fold_as(&mut self, run: Option<Run>) -> Result<(), EngineError> {
        let own = std::mem::replace(&mut self.run, run);
        let folded = self.fold().await;
        self.run = own;
        folded
    }

    /// Moves what the journal says into the state file.
    pub(super) async fn fold(&mut self) -> Result<(), EngineError> {
        if self.chain.take().is_some() {
            self.replace_file(format::render(&self.stored)?).await?;
            if !self.stored.state.has_ciphertext() {
                self.stored.encryption = None;
            }
            self.lock.clear_journal().await?;
        }
        Ok(())
    }

    /// Replaces the state file, keeping both the old one and the new one in the history.
    pub(super) async fn replace_file(&mut self, new: StateFile) -> Result<(), EngineError> {
        let StateFile { content, digest } = new;
        if self.file.as_ref() == Some(&digest) {
            return Ok(());
        }
        let old = self.store.read(Part::State).await?;
        // A file that was removed meanwhile, as by `git clean`, holds nothing to lose.
        if old.is_some() && old.as_deref().map(format::digest) != self.file {
            let place = self.store.describe(Part::State);
            return Err(EngineError::state(format!(
                "{place} was changed while cairn held its lock"
            ))
            .hint("this run's work is in the journal; `cairn plan` shows the way on"));
        }
        if let (Some(old), Some(digest)) = (old, &self.file) {
            history::keep(&*self.store, &mut *self.lock, (old.into(), digest), None).await?;
        }
        self.lock.save(content.clone()).await?;
        // State is safe without this copy, and the next save makes up for a missing one.
        drop(
            history::keep(&*self.store, &mut *self.lock, (content, &digest), self.run.as_ref())
                .await,
        );
        self.file = Some(digest);
        Ok(())
    }

    /// Adds the state file to the history, unless it is the newest there.
    pub(super) async fn keep_present(&mut self) -> Result<(), EngineError> {
        match self.store.read(Part::State).await?.zip(self.file.as_ref()) {
            Some((file, digest)) => {
                history::keep(
                    &*self.store,
                    &mut *self.lock,
                    (file.into(), digest),
                    self.run.as_ref(),
                )
                .await
            }
            None => Ok(()),
        }
    }

    /// Releases the lock, however the work under it ended.
    pub(super) async fn finish<T>(self, outcome: Result<T, EngineError>) -> Result<T, EngineError> {
        let released = self.lock.release().await;
        outcome.and_then(|outcome| released.map(|()| outcome))
    }
}
