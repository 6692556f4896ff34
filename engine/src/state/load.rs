//! Reads the state file and replays its journal, or says why that cannot be done.

use std::collections::BTreeSet;

use super::format::journal::{self, Journal};
use super::format::{self, Refusal, Stored};
use super::{Edit, Part, State, Store, history, sealing};
use crate::error::EngineError;
use crate::secrets::{KeySource, Keyring};

/// How many of a stray journal's resources an error names.
const NAMED: usize = 10;

/// What a store holds.
pub(super) struct Loaded {
    /// With the journal replayed.
    pub(super) stored: Stored,
    /// The state file as it was read.
    pub(super) file: Option<Vec<u8>>,
    pub(super) has_journal: bool,
    /// The journal says something that the file does not.
    pub(super) is_ahead: bool,
}

/// Needs no lock. The journal is read first and a writer clears it last, so the file is never
/// older than the journal; if it is newer, the journal has changed too, and is read again.
pub(super) async fn load(store: &dyn Store) -> Result<Loaded, EngineError> {
    let mut lines = store.read(Part::Journal).await?;
    loop {
        let file = store.read(Part::State).await?;
        let saved = file.as_deref().map(format::parse).transpose();
        let saved = saved.map_err(|refusal| refuse_state(store, refusal))?.unwrap_or_default();
        let Some(bytes) = &lines else {
            return Ok(Loaded { stored: saved, file, has_journal: false, is_ahead: false });
        };
        let journal = journal::parse(bytes).map_err(|refusal| refuse_journal(store, refusal))?;
        let stored = journal.replay(saved.clone());
        // A journal that changes nothing was folded already, whichever file it names.
        if stored.state == saved.state {
            return Ok(Loaded { stored: saved, file, has_journal: true, is_ahead: false });
        }
        if journal.follows == file.as_deref().map(format::digest) {
            return Ok(Loaded { stored, file, has_journal: true, is_ahead: true });
        }
        let again = store.read(Part::Journal).await?;
        if again == lines {
            return Err(refuse_stray(store, &journal).await);
        }
        lines = again;
    }
}

/// Finds the key, and opens the secrets if it is there.
pub(super) fn unseal(
    store: &dyn Store,
    stored: &Stored,
    keys: KeySource,
) -> Result<(Keyring, State), EngineError> {
    let has_ciphertext = stored.state.has_ciphertext();
    let damaged = |cause: String| refuse_state(store, Refusal::Damaged(cause));
    if has_ciphertext && stored.encryption.is_none() {
        return Err(damaged("it holds secrets but no `encryption`".to_owned()));
    }
    let existing = stored.encryption.clone().filter(|_| has_ciphertext);
    let keyring = Keyring::open(keys, existing).map_err(|error| EngineError {
        message: format!("cannot open {}: {error}", store.describe(Part::State)),
        ..error.into()
    })?;
    let state = match if has_ciphertext { keyring.cipher()? } else { None } {
        Some(cipher) => sealing::open(&stored.state, &cipher)
            .map_err(|part| damaged(format!("a secret of {part} has been altered")))?,
        None => stored.state.clone(),
    };
    Ok((keyring, state))
}

pub(super) fn refuse_state(store: &dyn Store, refusal: Refusal) -> EngineError {
    let place = store.describe(Part::State);
    match refusal {
        Refusal::Damaged(cause) => EngineError::state(format!("{place} is damaged: {cause}")).hint(
            "restore it from version control, or pick a copy from `cairn state history` for \
             `cairn state rollback`",
        ),
        Refusal::Conflict { line } => {
            EngineError::state(format!("{place} has merge conflict markers at line {line}")).hint(
                "take one side whole (`git checkout --ours` or `--theirs`), run `cairn refresh`, \
                 and `cairn import` what only the other side created",
            )
        }
        Refusal::Newer(version) => newer(&place, version),
        Refusal::Moved(destination) => {
            let destination = destination.escape_debug();
            EngineError::state(format!("{place} was moved to {destination}"))
                .hint("name that place with --state, CAIRN_STATE or the config key `cairn:state`")
        }
    }
}

fn newer(place: &str, version: u64) -> EngineError {
    EngineError::state(format!("{place} has format version {version}, from a newer cairn"))
        .hint("upgrade cairn")
}

fn refuse_journal(store: &dyn Store, refusal: Refusal) -> EngineError {
    let place = store.describe(Part::Journal);
    match refusal {
        Refusal::Newer(version) => newer(&place, version),
        Refusal::Damaged(cause) => EngineError::state(format!("{place} is damaged: {cause}")).hint(
            "it records an interrupted run: keep a copy, delete that line and all after it, run \
             `cairn refresh`, and `cairn import` the IDs that only the deleted lines name",
        ),
        other => refuse_state(store, other),
    }
}

async fn refuse_stray(store: &dyn Store, journal: &Journal) -> EngineError {
    let ids: BTreeSet<_> = (journal.edits.iter())
        .filter_map(|edit| if let Edit::Put(record) = edit { Some(&record.id) } else { None })
        .filter(|id| !id.is_empty())
        .collect();
    let mut message = format!(
        "{} records an interrupted run on another version of {}",
        store.describe(Part::Journal),
        store.describe(Part::State)
    );
    if !ids.is_empty() {
        message.push_str("; that run touched:");
        message.extend(ids.iter().take(NAMED).map(|id| format!("\n  {}", id.escape_debug())));
    }
    if ids.len() > NAMED {
        message.push_str(&format!("\n  and {} more", ids.len() - NAMED));
    }
    let versions = history::list(store).await.unwrap_or_default();
    let way_back = match &journal.follows {
        None => "move the state file aside, since there was none then".to_owned(),
        Some(digest) => match versions.iter().rfind(|version| version.holds(digest)) {
            Some(version) => format!(
                "put that version back (check it out, or `cairn state rollback {}`)",
                version.number
            ),
            None => "check that version out again".to_owned(),
        },
    };
    EngineError::state(message).hint(format!(
        "{way_back}, and run `cairn apply` to finish the run; or, to give it up, delete the \
         journal and `cairn import` what it created"
    ))
}
