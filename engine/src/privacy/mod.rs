//! Keeps the text of private files, such as `.env`, out of plans and errors.
//!
//! Such text is not always a secret, since a secret needs a key and cannot be in a name. It is
//! kept from being shown, and becomes a secret only where git may commit the state.

mod repository;

mod taint;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};

pub(crate) use self::repository::{may_be_committed, private_among};
pub(crate) use self::taint::{places, places_to_encrypt, private_keys};
use crate::diagnostic::{Diagnostic, Span};
use crate::files::Files;
use crate::mask::SecretTexts;
use crate::schema::FileUse;
use crate::stack::{NodeId, Stack};
use crate::value::{Map, Value};

/// A shorter piece of a file tells nothing, and would be found in any message.
const SHORTEST_PIECE: usize = 6;

/// Where a stack may cut a line to take a piece of it.
const SEPARATORS: [char; 10] = ['=', '"', '\'', ' ', '\t', ':', ';', ',', '@', '|'];

/// Public keys and certificates. The rule for secrets still finds a private key in one.
const PUBLIC_EXTENSIONS: [&str; 3] = ["pub", "crt", "cer"];

/// The reads of a private file's text that a stack has made so far.
pub(crate) struct PrivateReads<'a> {
    stack: &'a Stack,
    /// The expressions that made them.
    sites: HashSet<Span>,
    files: HashSet<PathBuf>,
    /// By stack reference, the outputs that hold such text.
    passed_on: BTreeMap<NodeId, Map>,
    /// The least that a place has to tell of a file, to count.
    usage: FileUse,
}

impl<'a> PrivateReads<'a> {
    pub(crate) fn of(stack: &'a Stack) -> Self {
        let reads = stack.file_reads.telling(FileUse::Text);
        let files = stack.file_reads.private(|paths| {
            let known = paths.iter().filter(|path| stack.files.is_known_private(path)).cloned();
            known.chain(private_among(stack.files.root(), paths.iter())).collect()
        });
        let sites = reads.iter().filter(|(_, path)| files.contains(path)).map(|it| it.0).collect();
        Self { stack, sites, files, passed_on: stack.file_reads.passed_on(), usage: FileUse::Text }
    }

    /// The reads whose text may be confidential. A path that is not known yet may lead anywhere.
    fn to_encrypt(stack: &'a Stack) -> Self {
        let mut own = Self::of(stack);
        own.files.retain(|path| {
            path.extension().is_none_or(|it| !PUBLIC_EXTENSIONS.iter().any(|public| it == *public))
        });
        let reads = stack.file_reads.telling(FileUse::Text).into_iter();
        let known = reads.filter(|(_, path)| own.files.contains(path)).map(|(site, _)| site);
        own.sites = known.chain(stack.file_reads.undecided()).collect();
        own
    }

    /// The reads by `stack` of the files that `revision` lacks, and took from the disk instead.
    pub(crate) fn unversioned(stack: &'a Stack, revision: &dyn Files) -> Self {
        let mut reads = stack.file_reads.telling(FileUse::Digest);
        reads.retain(|(_, path)| revision.is_known_private(path));
        let (sites, files) = reads.into_iter().unzip();
        Self { stack, sites, files, passed_on: BTreeMap::new(), usage: FileUse::Digest }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    /// Takes the files' text out of messages.
    pub(crate) fn redact<'m>(&self, messages: impl IntoIterator<Item = &'m mut String>) {
        let mut messages = messages.into_iter().peekable();
        if messages.peek().is_none() {
            return;
        }
        let mut recorded = self.stack.file_reads.texts_in_ids();
        for output in self.passed_on.values().flat_map(Map::values) {
            output.any(&mut |leaf| {
                recorded.extend(leaf.as_str().map(str::to_owned));
                false
            });
        }
        if self.is_empty() && recorded.is_empty() {
            return;
        }
        let contents = self.files.iter().filter_map(|path| self.stack.files.read(path).ok());
        let texts: Vec<_> = contents
            .flat_map(|it| [BASE64_STANDARD.encode(&it), String::from_utf8_lossy(&it).into_owned()])
            .chain(recorded)
            .collect();
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let pieces = lines.flat_map(|line| line.split(SEPARATORS).chain([line]));
        let pieces: Vec<_> =
            pieces.filter(|it| it.len() >= SHORTEST_PIECE).map(Value::secret).collect();
        let needles = SecretTexts::of(&pieces);
        for message in messages {
            // A message may quote only the start of a long value.
            let is_excerpt = |quoted: &str| {
                let quoted = quoted.trim_matches(['"', '…', '.']);
                quoted.len() >= SHORTEST_PIECE && texts.iter().any(|text| text.contains(quoted))
            };
            let parts = message.split('`').enumerate();
            let parts =
                parts.map(|(at, it)| if at % 2 == 1 && is_excerpt(it) { "[secret]" } else { it });
            *message = needles.redact(&parts.collect::<Vec<_>>().join("`"));
        }
    }

    pub(crate) fn redact_diagnostics(&self, diagnostics: &mut [Diagnostic]) {
        self.redact(
            diagnostics.iter_mut().flat_map(|it| it.hint.iter_mut().chain([&mut it.message])),
        );
    }
}

/// `diagnostics`, with no text of a private file.
pub(crate) fn redacted(stack: &Stack, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    if !diagnostics.is_empty() {
        PrivateReads::of(stack).redact_diagnostics(&mut diagnostics);
    }
    diagnostics
}
