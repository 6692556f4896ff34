//! The state file and the journal, as `docs/state-format.md` describes them. Both hold ciphertext
//! only: sealing and opening are done elsewhere. Version 2 adds fields to version 1.

pub(super) mod journal;
mod record;
pub(super) mod values;

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};
use std::sync::Arc;

use digest_io::IoWrapper;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::record::{
    StoredMap, StoredOwner, StoredPlaces, StoredProviders, StoredRecord, is_default,
};
use super::stores::unstorable;
use super::{Content, Move, Record, State};
use crate::error::EngineError;
use crate::secrets::Encryption;

const VERSION: u64 = 2;
const WRITE_BYTES: usize = 256 * 1024;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// State as it is stored, with every secret sealed.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Stored {
    pub(super) state: State,
    pub(super) encryption: Option<Encryption>,
}

/// A state file that is to be written.
pub(super) struct StateFile {
    pub(super) content: Content,
    /// See [`digest`].
    pub(super) digest: String,
}

impl From<Vec<u8>> for StateFile {
    fn from(bytes: Vec<u8>) -> Self {
        Self { digest: digest(&bytes), content: bytes.into() }
    }
}

/// Why some bytes are not a state, or not a journal, that can be used.
#[derive(Debug, PartialEq)]
pub(super) enum Refusal {
    Damaged(String),
    Conflict { line: usize },
    Newer(u64),
    Moved(String),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a cairn state")]
struct Document {
    #[serde(default, skip_serializing_if = "is_default")]
    cloud: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    dependency_lists: BTreeMap<String, Vec<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    encryption: Option<Encryption>,
    format_version: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    generations: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    moved_to: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    moves: BTreeMap<String, Move>,
    #[serde(default, skip_serializing_if = "is_default")]
    outputs: StoredMap,
    #[serde(default, skip_serializing_if = "is_default")]
    owner: Option<StoredOwner>,
    #[serde(default, skip_serializing_if = "is_default")]
    private_places: StoredPlaces,
    #[serde(default, skip_serializing_if = "is_default")]
    providers: StoredProviders,
    resources: Vec<StoredRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    seed: Option<String>,
}

/// The one field that every format version has.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Versioned {
    format_version: u64,
}

fn newer_version(json: &[u8]) -> Option<Refusal> {
    let Versioned { format_version } = serde_json::from_slice(json).ok()?;
    (format_version > VERSION).then_some(Refusal::Newer(format_version))
}

pub(super) fn render(stored: &Stored) -> Result<StateFile, EngineError> {
    let state = &stored.state;
    let mut resources: Vec<_> = state.records.values().cloned().map(StoredRecord).collect();
    resources.sort_by(|left, right| left.0.key.cmp(&right.0.key));
    render_document(Document {
        cloud: state.cloud.clone(),
        dependency_lists: state.dependency_lists.clone(),
        // With the last secret goes the tie to its key.
        encryption: stored.encryption.clone().filter(|_| state.has_ciphertext()),
        format_version: least_version(state),
        owner: state.owner.clone().map(StoredOwner),
        private_places: state.private_places.clone().into(),
        generations: state.generations.clone(),
        moved_to: None,
        moves: state.moves.clone(),
        outputs: StoredMap(state.outputs.clone()),
        providers: state.providers.clone().into(),
        resources,
        seed: state.seed.clone(),
    })
}

/// A state that version 1 can hold keeps its bytes, and so its digest, which saved plans name.
fn least_version(state: &State) -> u64 {
    let needs_more = |record: &Arc<Record>| {
        !(record.attempts.is_empty()
            && record.trusted.is_none()
            && record.preserved.is_empty()
            && record.unmanaged_children.is_empty())
    };
    if state.owner.is_some()
        || !state.dependency_lists.is_empty()
        || !state.moves.is_empty()
        || !is_default(&state.private_places)
        || state.records.values().any(needs_more)
    {
        VERSION
    } else {
        1
    }
}

/// What is left in the place of a state that was moved, so that nobody starts afresh there.
pub(super) fn render_moved(destination: String) -> Result<StateFile, EngineError> {
    let moved_to = Some(destination);
    render_document(Document { format_version: 1, moved_to, ..Document::default() })
}

fn render_document(document: Document) -> Result<StateFile, EngineError> {
    let content = Content::new(move |out| {
        let mut out = BufWriter::with_capacity(WRITE_BYTES, out);
        serde_json::to_writer_pretty(&mut out, &document)?;
        out.write_all(b"\n").and_then(|()| out.flush())
    });
    let mut hasher = IoWrapper(Sha256::new());
    content.write_to(&mut hasher).map_err(unstorable)?;
    Ok(StateFile { content, digest: hex::encode(hasher.0.finalize()) })
}

pub(super) fn parse(bytes: &[u8]) -> Result<Stored, Refusal> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let text = str::from_utf8(bytes).map_err(|_| damaged("it is not UTF-8 text"))?;
    let document: Document = serde_json::from_str(text).map_err(|error| diagnose(text, &error))?;
    match (document.format_version, document.moved_to) {
        (0, _) => return Err(damaged("there is no format version 0")),
        (..=VERSION, None) => {}
        (..=VERSION, Some(destination)) => return Err(Refusal::Moved(destination)),
        (newer, _) => return Err(Refusal::Newer(newer)),
    }
    let mut state = State {
        cloud: document.cloud,
        dependency_lists: document.dependency_lists,
        owner: document.owner.map(|owner| owner.0),
        private_places: document.private_places.into(),
        moves: document.moves,
        seed: document.seed,
        generations: document.generations,
        providers: document.providers.into(),
        outputs: document.outputs.0,
        ..State::default()
    };
    insert_records(&mut state, document.resources)?;
    Ok(Stored { state, encryption: document.encryption })
}

/// Two branches that each add a resource give both one number, and git merges them cleanly.
fn insert_records(state: &mut State, resources: Vec<StoredRecord>) -> Result<(), Refusal> {
    let mut displaced = Vec::new();
    for StoredRecord(record) in resources {
        displaced.extend(state.records.insert(record.instance, record));
    }
    for record in displaced {
        let twin = state.records.get(&record.instance).is_some_and(|kept| kept.key == record.key);
        let instance = state.next_instance();
        if twin || state.records.contains_key(&instance) {
            return Err(damaged(format!("it records {:?} twice", record.key)));
        }
        state.records.insert(instance, Record { instance, ..Record::clone(&record) }.into());
    }
    Ok(())
}

fn diagnose(text: &str, error: &serde_json::Error) -> Refusal {
    let is_marker =
        |line: &str| ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark));
    if let Some(index) = text.lines().position(is_marker) {
        Refusal::Conflict { line: index + 1 }
    } else if text.trim().is_empty() {
        damaged("it is empty")
    } else if error.is_eof() {
        damaged(format!("it is cut short at line {}", error.line()))
    } else {
        newer_version(text.as_bytes()).unwrap_or_else(|| damaged(error.to_string()))
    }
}

fn damaged(cause: impl Into<String>) -> Refusal {
    Refusal::Damaged(cause.into())
}

/// The SHA-256 of a state file, the same whatever line ends a checkout gave it.
pub(super) fn digest(bytes: &[u8]) -> String {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let mut hasher = Sha256::new();
    if bytes.contains(&b'\r') {
        bytes.split(|byte| *byte == b'\r').for_each(|piece| hasher.update(piece));
    } else {
        hasher.update(bytes);
    }
    hex::encode(hasher.finalize())
}
