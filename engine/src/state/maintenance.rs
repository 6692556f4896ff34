//! Care of a state as a whole: its history, its key and its place.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::Run;
use super::format::{self, Refusal, Stored};
use super::writer::Writer;
use super::{Part, State, Store, history, load, sealing};
use crate::error::EngineError;
use crate::secrets::KeySource;

/// How to wait for a lock.
#[derive(Clone, Copy)]
pub struct LockOptions<'a> {
    /// How long to wait for a run that is alive.
    pub lock_timeout: Duration,
    /// Told who holds the lock.
    pub notice: &'a (dyn Fn(&str) + Sync),
    /// Whom the history names for what is saved.
    pub run: Option<&'a Run>,
}

impl LockOptions<'_> {
    async fn lock(self, store: &Arc<dyn Store>) -> Result<Writer, EngineError> {
        let mut writer = Writer::lock(store.clone(), self.lock_timeout, self.notice).await?;
        writer.run = self.run.cloned();
        Ok(writer)
    }
}

/// One state in the history.
#[derive(Clone, Debug)]
pub struct Version {
    /// What [`rollback`] takes. It grows with each save.
    pub number: u64,
    /// When it joined the history.
    pub kept_at: Timestamp,
    /// How many resources it records; none if it cannot be used.
    pub resources: Option<usize>,
    /// The state file is this one.
    pub is_current: bool,
    /// The run that saved it, if that was noted.
    pub run: Option<Run>,
}

/// The history, oldest first. It can be listed even if the state file is damaged.
pub async fn history(store: &dyn Store) -> Result<Vec<Version>, EngineError> {
    let current = store.read(Part::State).await?.as_deref().map(format::digest);
    let kept = history::list(store).await?;
    let current = current.and_then(|digest| kept.iter().rfind(|version| version.holds(&digest)));
    let mut versions = Vec::new();
    for version in &kept {
        let file = store.read(Part::Version(&version.name)).await?;
        let stored = file.and_then(|file| format::parse(&file).ok());
        versions.push(Version {
            number: version.number,
            kept_at: version.kept_at,
            resources: stored.map(|stored| stored.state.records.len()),
            is_current: current == Some(version),
            run: history::run_of(store, Some(version.number)).await,
        });
    }
    Ok(versions)
}

/// When state was last saved, if its history says.
pub async fn last_change(store: &dyn Store) -> Result<Option<Timestamp>, EngineError> {
    Ok(history::list(store).await?.pop().map(|newest| newest.kept_at))
}

/// The state before a version of the history, and that version. Their secrets are sealed.
pub async fn around(store: &dyn Store, number: u64) -> Result<[State; 2], EngineError> {
    let after = read_version(store, number).await?.1.state;
    let before = match number {
        ..=1 => State::default(),
        _ => {
            read_version(store, number - 1)
                .await
                .map_err(|error| EngineError {
                    message: format!("cannot tell what version {number} changed: {error}"),
                    ..error
                })?
                .1
                .state
        }
    };
    Ok([before, after])
}

/// Removes a state that holds no resources, with its history, if `confirm` agrees.
pub async fn remove<E: From<EngineError>>(
    store: Arc<dyn Store>,
    locking: LockOptions<'_>,
    confirm: impl AsyncFnOnce(&State) -> Result<(), E>,
) -> Result<(), E> {
    let mut writer = locking.lock(&store).await?;
    let outcome = async {
        let state = load::load(&*store).await?.stored.state;
        if !state.records.is_empty() {
            let message = format!("{} still holds resources", store.describe(Part::State));
            return Err(EngineError::state(message)
                .hint(
                    "run `cairn destroy` first, or keep them and forget them with `cairn state rm`",
                )
                .into());
        }
        confirm(&state).await?;
        for name in store.versions().await? {
            writer.lock.forget_version(&name).await?;
        }
        Ok(writer.lock.remove().await?)
    };
    let outcome: Result<(), E> = outcome.await;
    let released = writer.finish(Ok(())).await;
    outcome.and(released.map_err(E::from))
}

/// Makes a state from the history the present one, if `confirm` agrees. It is shown the present
/// state, unless that cannot be read, and the one to restore. What is replaced joins the history,
/// damaged or not.
pub async fn rollback<E: From<EngineError>>(
    store: Arc<dyn Store>,
    number: u64,
    locking: LockOptions<'_>,
    confirm: impl AsyncFnOnce(Option<&State>, &State) -> Result<(), E>,
) -> Result<(), E> {
    let mut writer = locking.lock(&store).await?;
    let outcome = async {
        let (file, restored) = read_version(&*store, number).await?;
        let present = store.read(Part::State).await?;
        if let Some(Err(refusal @ (Refusal::Newer(_) | Refusal::Moved(_)))) =
            present.as_deref().map(format::parse)
        {
            return Err(load::refuse_state(&*store, refusal).into());
        }
        let loaded = load::load(&*store).await.ok();
        confirm(loaded.as_ref().map(|loaded| &loaded.stored.state), &restored.state).await?;
        match loaded {
            Some(loaded) => writer.resume(loaded).await?,
            // A journal stays, to be replayed if it follows the state that is restored.
            None => writer.expect_file(present.as_deref()),
        }
        Ok(writer.replace_file(file.into()).await?)
    };
    let outcome: Result<(), E> = outcome.await;
    let released = writer.finish(Ok(())).await;
    outcome.and(released.map_err(E::from))
}

async fn read_version(store: &dyn Store, number: u64) -> Result<(Vec<u8>, Stored), EngineError> {
    let error = |cause: &str| {
        EngineError::state(format!("version {number} {cause}"))
            .hint("`cairn state history` lists the versions")
    };
    let absent = || error("is not in the history");
    let versions = history::list(store).await?;
    let version = versions.iter().find(|version| version.number == number).ok_or_else(absent)?;
    let file = store.read(Part::Version(&version.name)).await?.ok_or_else(absent)?;
    let stored = format::parse(&file).map_err(|_| error("is not a usable state"))?;
    Ok((file, stored))
}

/// Encrypts every secret again: with `new_passphrase`, or else with a new key file. The history
/// is emptied, since the old key opens it. Returns false if there is no secret.
pub async fn rekey(
    store: Arc<dyn Store>,
    keys: KeySource,
    new_passphrase: Option<String>,
    locking: LockOptions<'_>,
) -> Result<bool, EngineError> {
    let mut writer = locking.lock(&store).await?;
    let outcome = async {
        let loaded = load::load(&*store).await?;
        if !loaded.stored.state.has_ciphertext() {
            return Ok(false);
        }
        let (old, state) = load::unseal(&*store, &loaded.stored, keys)?;
        old.require()?;
        let new = old.start_rotation(new_passphrase)?;
        writer.resume(loaded).await?;
        let mut stored = Stored::default();
        for mut edit in sealing::as_edits(&state) {
            stored.encryption = sealing::seal(&mut edit, &new)?.or(stored.encryption);
            stored.state.apply(edit);
        }
        let file = format::render(&stored)?;
        let digest = file.digest.clone();
        writer.replace_file(file).await?;
        for version in history::list(&*store).await? {
            if !version.holds(&digest) {
                writer.lock.forget_version(&version.name).await?;
            }
        }
        Ok(new.finish_rotation().map(|()| true)?)
    };
    let outcome = outcome.await;
    writer.finish(outcome).await
}

/// Moves a state to a store that holds none, and leaves a pointer in its place. Repeating a move
/// that was cut short finishes it. A `shared` destination takes no secrets under a key file.
/// Returns how many resources it records.
pub async fn transfer(
    from: Arc<dyn Store>,
    to: Arc<dyn Store>,
    shared: bool,
    locking: LockOptions<'_>,
) -> Result<usize, EngineError> {
    let (origin, destination) = (from.describe(Part::State), to.describe(Part::State));
    if origin == destination {
        return Err(EngineError::state(format!("state is at {origin} already")));
    }
    let mut source = locking.lock(&from).await?;
    let outcome = async {
        let loaded = load::load(&*from).await?;
        if loaded.file.is_none() && !loaded.is_ahead {
            return Err(EngineError::state(format!("there is no state at {origin}")));
        }
        if shared && loaded.stored.encryption.as_ref().is_some_and(|used| used.is_key_file()) {
            return Err(EngineError::state("shared state needs a passphrase, not a key file")
                .hint("put one in CAIRN_NEW_PASSPHRASE and run `cairn state rekey` first"));
        }
        source.resume(loaded).await?;
        let mut target = locking.lock(&to).await?;
        let received = receive(&mut target, &source.stored).await;
        target.finish(received).await?;
        source.replace_file(format::render_moved(destination.clone())?).await?;
        Ok(source.stored.state.records.len())
    };
    let outcome = outcome.await;
    source.finish(outcome).await
}

async fn receive(target: &mut Writer, stored: &Stored) -> Result<(), EngineError> {
    let file = target.store.read(Part::State).await?;
    if let Some(Err(Refusal::Moved(_))) = file.as_deref().map(format::parse) {
        target.expect_file(file.as_deref());
    } else {
        let loaded = load::load(&*target.store).await?;
        let count = loaded.stored.state.records.len();
        if count > 0 && loaded.stored.state != stored.state {
            let place = target.store.describe(Part::State);
            return Err(EngineError::state(format!("{place} holds another state"))
                .hint("choose a place that is free"));
        }
        target.resume(loaded).await?;
    }
    target.replace_file(format::render(stored)?).await
}
