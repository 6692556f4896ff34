//! Where state and its journal are kept.

mod content;
mod file;
mod holder;
mod memory;

use std::time::Duration;

use async_trait::async_trait;
pub use content::Content;
pub(super) use content::unstorable;
pub use file::FileStore;
pub use holder::Holder;
pub use memory::MemoryStore;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::Tenure;
use crate::error::EngineError;

const SHORTEST_POLL: Duration = Duration::from_millis(100);
const LONGEST_POLL: Duration = Duration::from_secs(1);

/// One of the things that a store keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    /// The state file.
    State,
    /// The edits since that was saved.
    Journal,
    /// A state in the history, by name.
    Version(&'a str),
}

/// A place for the bytes of one stack instance's state, journal and lock. Reading needs no lock
/// and creates nothing; all writing goes through a [`Lock`].
#[async_trait]
pub trait Store: Send + Sync {
    /// Where a part is, for messages. It holds no credential.
    fn describe(&self, part: Part<'_>) -> String;

    /// The state's path, if it is a file on this machine.
    fn file(&self) -> Option<&std::path::Path> {
        None
    }

    /// A part's bytes, if it exists.
    async fn read(&self, part: Part<'_>) -> Result<Option<Vec<u8>>, EngineError>;

    /// The names in the history, in any order.
    async fn versions(&self) -> Result<Vec<String>, EngineError>;

    /// The texts that give the place of a state, if they stand for `placeholder` in this one's.
    async fn siblings(&self, placeholder: &str) -> Result<Vec<String>, EngineError>;

    /// Tries once to take the lock.
    async fn try_lock(&self, holder: &Holder) -> Result<Attempt, EngineError>;

    /// Takes the lock away from whoever has it. False if nobody does.
    async fn break_lock(&self) -> Result<bool, EngineError>;
}

/// What came of trying to take the lock.
pub enum Attempt {
    /// The caller now has it.
    Taken(Box<dyn Lock>),
    /// A live process has it.
    Held(Option<Holder>),
    /// Its holder may be dead. Within seconds it lapses, or proves to be [`Self::Held`].
    InDoubt(Option<Holder>),
}

/// The right to write. Each write is durable when it returns, and fails if the lock was lost.
/// Dropping it is like dying: the lock ends by itself.
#[async_trait]
pub trait Lock: Send + Sync {
    /// Replaces the state, atomically.
    async fn save(&mut self, state: Content) -> Result<(), EngineError>;

    /// Adds whole lines to the journal.
    async fn append(&mut self, lines: Vec<u8>) -> Result<(), EngineError>;

    /// Whether the journal should be folded and cleared before more is appended: it is full, or
    /// somebody has removed it.
    fn needs_new_journal(&self) -> bool {
        false
    }

    /// Empties the journal.
    async fn clear_journal(&mut self) -> Result<(), EngineError>;

    /// Adds a state to the history.
    async fn keep_version(&mut self, name: &str, state: Content) -> Result<(), EngineError>;

    /// Removes a state from the history.
    async fn forget_version(&mut self, name: &str) -> Result<(), EngineError>;

    /// Removes the state, its journal and all that stands for its lock. The history must be empty.
    async fn remove(&mut self) -> Result<(), EngineError>;

    /// Cancelled once another may have the lock, for a lock that can be lost.
    fn loss(&self) -> CancellationToken {
        CancellationToken::new()
    }

    /// Until when it is sure to be held, for a lock that lapses.
    fn tenure(&self) -> Tenure {
        Tenure::default()
    }

    /// Gives the lock up.
    async fn release(self: Box<Self>) -> Result<(), EngineError>;
}

/// Takes the lock. `notice` is told whom it waits for.
pub(super) async fn acquire(
    store: &dyn Store,
    timeout: Duration,
    notice: &(dyn Fn(&str) + Sync),
) -> Result<Box<dyn Lock>, EngineError> {
    let (started, mut told) = (Instant::now(), String::new());
    loop {
        let (holder, alive) = match store.try_lock(&Holder::this_process()).await? {
            Attempt::Taken(lock) => return Ok(lock),
            Attempt::Held(holder) => (holder, true),
            Attempt::InDoubt(holder) => (holder, false),
        };
        let holder = holder.map_or("another process".to_owned(), |holder| holder.to_string());
        let locked = format!("{} is locked by {holder}", store.describe(Part::State));
        if alive && started.elapsed() >= timeout {
            return Err(EngineError::state(locked).hint(
                "wait for that run with --lock-timeout, such as `--lock-timeout 10m`; \
                 the lock of a run that has died ends by itself",
            ));
        }
        if told != locked {
            notice(&format!("{locked}; waiting"));
            told = locked;
        }
        tokio::time::sleep((started.elapsed() / 2).clamp(SHORTEST_POLL, LONGEST_POLL)).await;
    }
}

/// What stands for `placeholder` in each of the `paths` that fits `template`. What a store keeps
/// beside a state fits none.
pub fn fillings(
    template: &str,
    placeholder: &str,
    paths: impl Iterator<Item = String>,
) -> Vec<String> {
    let Some(start) = template.find(placeholder) else { return Vec::new() };
    let filling = |path: String| {
        let rest = path.get(start..)?;
        let mut candidates = (1..=rest.len()).filter_map(|end| rest.get(..end));
        candidates.find(|it| template.replace(placeholder, it) == path).map(str::to_owned)
    };
    let states =
        paths.filter(|path| ![".journal", ".lock", ".history"].iter().any(|it| path.ends_with(it)));
    states.filter_map(filling).filter(|it| !it.contains(['/', '\\'])).collect()
}
