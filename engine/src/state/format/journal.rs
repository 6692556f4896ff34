//! The journal: lines of `CHECKSUM JSON`. The first names the state file that it follows, and
//! each later one is a list of edits that hold together or not at all. A checksum covers the one
//! before it, so a line that is lost or out of place is noticed like one that is altered.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::record::{StoredMap, StoredOwner, StoredPlaces, StoredProviders, StoredRecord};
use super::{Refusal, Stored, VERSION, damaged, newer_version, unstorable};
use crate::error::EngineError;
use crate::secrets::Encryption;
use crate::state::{Edit, Instance, Move};

const CHECKSUM_DIGITS: usize = 16;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Heading {
    follows: Option<String>,
    format_version: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Entry {
    Put(StoredRecord),
    Remove(Instance),
    Cloud(String),
    Owner(StoredOwner),
    PrivatePlaces(StoredPlaces),
    Moves(BTreeMap<String, Move>),
    DependencyLists(BTreeMap<String, Vec<String>>),
    Seed(String),
    Generation(String, Option<u32>),
    Providers(StoredProviders),
    Outputs(StoredMap),
    Encryption(Encryption),
}

impl From<Edit> for Entry {
    fn from(edit: Edit) -> Self {
        match edit {
            Edit::Put(record) => Self::Put(StoredRecord(record)),
            Edit::Remove(instance) => Self::Remove(instance),
            Edit::Cloud(cloud) => Self::Cloud(cloud),
            Edit::PrivatePlaces(places) => Self::PrivatePlaces(places.into()),
            Edit::Moves(moves) => Self::Moves(moves),
            Edit::DependencyLists(lists) => Self::DependencyLists(lists),
            Edit::Owner(owner) => Self::Owner(StoredOwner(owner)),
            Edit::Seed(seed) => Self::Seed(seed),
            Edit::Generation(name, next) => Self::Generation(name, next),
            Edit::Providers(providers) => Self::Providers(providers.into()),
            Edit::Outputs(outputs) => Self::Outputs(StoredMap(outputs)),
        }
    }
}

/// What a journal says.
#[derive(Debug, Default, PartialEq)]
pub(in crate::state) struct Journal {
    /// The digest of the state file that it follows; none if there was no file.
    pub(in crate::state) follows: Option<String>,
    pub(in crate::state) edits: Vec<Edit>,
    encryption: Option<Encryption>,
}

impl Journal {
    pub(in crate::state) fn replay(&self, mut stored: Stored) -> Stored {
        self.edits.iter().for_each(|edit| stored.state.apply(edit.clone()));
        Stored { encryption: self.encryption.clone().or(stored.encryption), ..stored }
    }

    fn take(&mut self, entry: Entry) {
        self.edits.push(match entry {
            Entry::Put(record) => Edit::Put(record.0),
            Entry::Remove(instance) => Edit::Remove(instance),
            Entry::Cloud(cloud) => Edit::Cloud(cloud),
            Entry::PrivatePlaces(places) => Edit::PrivatePlaces(places.into()),
            Entry::Moves(moves) => Edit::Moves(moves),
            Entry::DependencyLists(lists) => Edit::DependencyLists(lists),
            Entry::Owner(owner) => Edit::Owner(owner.0),
            Entry::Seed(seed) => Edit::Seed(seed),
            Entry::Generation(name, next) => Edit::Generation(name, next),
            Entry::Providers(providers) => Edit::Providers(providers.into()),
            Entry::Outputs(outputs) => Edit::Outputs(outputs.0),
            Entry::Encryption(encryption) => return self.encryption = Some(encryption),
        });
    }
}

/// The checksum of the last line so far.
#[derive(Default)]
pub(in crate::state) struct Chain(String);

impl Chain {
    /// Starts a journal.
    pub(in crate::state) fn start(
        follows: Option<String>,
        out: &mut Vec<u8>,
    ) -> Result<Self, EngineError> {
        let mut chain = Self::default();
        chain.write_line(&Heading { follows, format_version: VERSION }, out)?;
        Ok(chain)
    }

    /// Writes one record. `encryption` goes with the first secret.
    pub(in crate::state) fn write(
        &mut self,
        encryption: Option<Encryption>,
        edits: Vec<Edit>,
        out: &mut Vec<u8>,
    ) -> Result<(), EngineError> {
        let encryption = encryption.map(Entry::Encryption).into_iter();
        let entries: Vec<_> = encryption.chain(edits.into_iter().map(Entry::from)).collect();
        self.write_line(&entries, out)
    }

    fn write_line(&mut self, line: &impl Serialize, out: &mut Vec<u8>) -> Result<(), EngineError> {
        let json = serde_json::to_vec(line).map_err(unstorable)?;
        self.0 = self.next(&json);
        for piece in [self.0.as_bytes(), b" ", &json, b"\n"] {
            out.extend_from_slice(piece);
        }
        Ok(())
    }

    fn next(&self, json: &[u8]) -> String {
        let mut digits =
            hex::encode(Sha256::new().chain_update(&self.0).chain_update(json).finalize());
        digits.truncate(CHECKSUM_DIGITS);
        digits
    }

    /// The JSON of the next line, if its checksum holds.
    fn read_line<'a>(&mut self, line: &'a [u8]) -> Option<&'a [u8]> {
        let (checksum, json) = split(line)?;
        let expected = self.next(json);
        (checksum == expected.as_bytes()).then(|| self.0 = expected).map(|()| json)
    }
}

fn split(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (checksum, rest) = line.split_at_checked(CHECKSUM_DIGITS)?;
    Some((checksum, rest.strip_prefix(b" ")?))
}

/// Whether a bad last line is what an interrupted write leaves: a record that never ends. One
/// that is whole and still bad was altered, and the write that it announced may have been sent.
fn is_torn(line: &[u8]) -> bool {
    let json = line.get(CHECKSUM_DIGITS + 1..).unwrap_or_default();
    let whole = serde_json::Deserializer::from_slice(json).into_iter::<IgnoredAny>().next();
    let is_record = line.iter().take(CHECKSUM_DIGITS).all(u8::is_ascii_hexdigit)
        && matches!(json.first(), Some(b'[' | b'{'));
    !(is_record && matches!(whole, Some(Ok(_))))
}

pub(in crate::state) fn parse(bytes: &[u8]) -> Result<Journal, Refusal> {
    let (mut journal, mut chain) = (Journal::default(), Chain::default());
    let mut lines = bytes.trim_ascii_end().split(|byte| *byte == b'\n').zip(1usize..).peekable();
    while let Some((line, number)) = lines.next() {
        // A file system may pad an interrupted write with zeros.
        let line = line.trim_ascii_end();
        let padding = line.iter().rev().take_while(|byte| **byte == 0).count();
        let line = line.get(..line.len() - padding).unwrap_or_default();
        let Some(json) = chain.read_line(line) else {
            if lines.peek().is_none() && is_torn(line) {
                break;
            }
            return Err(damaged(format!("line {number} does not match its checksum")));
        };
        let unreadable = |error| damaged(format!("line {number} cannot be read ({error})"));
        if number == 1 {
            if let Some(newer) = newer_version(json) {
                return Err(newer);
            }
            journal.follows = serde_json::from_slice::<Heading>(json).map_err(unreadable)?.follows;
        } else {
            let entries: Vec<Entry> = serde_json::from_slice(json).map_err(unreadable)?;
            entries.into_iter().for_each(|entry| journal.take(entry));
        }
    }
    Ok(journal)
}
