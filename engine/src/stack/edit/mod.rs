//! Edits a stack or config file in place, keeping its comments, encoding and line ends.

mod config;
mod fragment;
mod splice;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

pub(crate) use self::fragment::escape_ending;
pub use self::fragment::{Fragment, escape};
use self::splice::{Mapping, Splice};
use super::project::text_of;
use super::yaml::{self, Entry, Kind, Yaml};
use crate::diagnostic::Diagnostic;
use crate::files::{Disk, Files};

/// Why a file could not be edited. It is then left as it was.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct EditError {
    /// The cause.
    pub message: String,
    /// What to try.
    pub hint: Option<String>,
}

impl From<Diagnostic> for EditError {
    fn from(Diagnostic { message, hint, .. }: Diagnostic) -> Self {
        Self { message, hint }
    }
}

impl From<io::Error> for EditError {
    fn from(error: io::Error) -> Self {
        Self { message: error.to_string(), hint: None }
    }
}

/// A YAML or JSON file that is being edited.
pub struct Document {
    path: PathBuf,
    text: String,
    /// The encoding that its byte-order mark names.
    mark: Option<&'static Encoding>,
}

impl Document {
    /// Reads a file. One that does not exist is empty.
    pub fn open(path: &Path) -> Result<Self, EditError> {
        let bytes = match Disk.read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        let text = text_of(&path.to_string_lossy(), &bytes)?;
        let mark = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        Ok(Self { path: path.to_owned(), text, mark })
    }

    /// The text, with the edits so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Replaces the file in one step, keeping its permissions and any link that leads to it.
    pub fn save(&self) -> Result<(), EditError> {
        let marked: String =
            self.mark.map(|_| '\u{feff}').into_iter().chain(self.text.chars()).collect();
        let bytes = match self.mark {
            Some(mark) if mark == UTF_16LE => {
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(mark) if mark == UTF_16BE => {
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            _ => marked.into_bytes(),
        };
        let Ok(target) = fs_err::canonicalize(&self.path) else {
            self.path.parent().map(fs_err::create_dir_all).transpose()?;
            return Ok(fs_err::write(&self.path, bytes)?);
        };
        let mut file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.write_all(&bytes)?;
        file.as_file().set_permissions(fs_err::metadata(&target)?.permissions())?;
        file.as_file().sync_all()?;
        file.persist(target).map_err(|error| error.error)?;
        Ok(())
    }

    /// Adds entries at the end of a section such as `resources`, which is made if need be.
    pub fn append(
        &mut self,
        section: &str,
        entries: &[(String, Fragment)],
    ) -> Result<(), EditError> {
        let root = self.parse(&self.text)?;
        let top = self.top(&root);
        let gap = if section == "resources" { "\n" } else { "" };
        let splice = match root.entry(section) {
            _ if entries.is_empty() => return Ok(()),
            Some(owner) => self.section(owner, &top).append(entries, gap),
            None => top.append(&[(section.to_owned(), Fragment::Map(entries.to_vec()))], gap),
        };
        let keys: Vec<_> = entries.iter().map(|(key, _)| key.as_str()).collect();
        self.apply(splice, &root, section, &keys, true)
    }

    fn top<'a>(&'a self, root: &'a Yaml) -> Mapping<'a> {
        Mapping { text: &self.text, yaml: root, owner: None }
    }

    fn section<'a>(&'a self, owner: &'a Entry, top: &'a Mapping) -> Mapping<'a> {
        Mapping { text: &self.text, yaml: &owner.value, owner: Some((owner, top)) }
    }

    fn parse(&self, text: &str) -> Result<Yaml, EditError> {
        let parsed = yaml::parse(text, 0);
        let cause = parsed.diagnostics.first().map_or("it does not hold a mapping", |d| &d.message);
        let message = format!("{} cannot be edited: {cause}", self.path.display());
        let root =
            parsed.root.filter(|root| parsed.diagnostics.is_empty() && root.entries().is_some());
        root.ok_or(EditError { message, hint: None })
    }

    /// Makes a splice, if the result reads as it did but for `keys` in `section`, which are then
    /// `present` or not. Anchors can make a change reach further than its text.
    fn apply(
        &mut self,
        (range, new): Splice,
        old: &Yaml,
        section: &str,
        keys: &[&str],
        present: bool,
    ) -> Result<(), EditError> {
        let is_crlf = self.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let new = if is_crlf { new.replace('\n', "\r\n") } else { new };
        let parts = self.text.get(..range.start).zip(self.text.get(range.end..));
        let text = parts.map(|(before, after)| [before, &new, after].concat()).unwrap_or_default();
        let keys: std::collections::HashSet<_> = keys.iter().copied().collect();
        let split = |root: &Yaml| -> (Vec<Entry>, usize) {
            let outside = root.entries().unwrap_or_default().iter();
            let inside = root.get(section).and_then(Yaml::entries).unwrap_or_default();
            let others = outside.filter(|entry| !entry.key.eq_ignore_ascii_case(section));
            let (changed, kept): (Vec<_>, _) =
                inside.iter().partition(|entry| keys.contains(&*entry.key));
            (others.chain(kept).cloned().collect(), changed.len())
        };
        let (kept, changed) = split(&self.parse(&text).map_err(|_| self.too_intricate(section))?);
        if changed != keys.len() * usize::from(present) || !same_entries(&kept, &split(old).0) {
            return Err(self.too_intricate(section));
        }
        self.text = text;
        Ok(())
    }

    fn too_intricate(&self, section: &str) -> EditError {
        EditError {
            message: format!("`{section}` in {} cannot be edited safely", self.path.display()),
            hint: Some("it may share text through an anchor; make the change by hand".to_owned()),
        }
    }
}

fn same_entries(one: &[Entry], other: &[Entry]) -> bool {
    one.len() == other.len()
        && one.iter().zip(other).all(|(a, b)| a.key == b.key && same(&a.value, &b.value))
}

fn same(one: &Yaml, other: &Yaml) -> bool {
    match (&one.kind, &other.kind) {
        (Kind::Plain(a), Kind::Plain(b)) | (Kind::Quoted(a), Kind::Quoted(b)) => a == b,
        (Kind::List(a), Kind::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| same(a, b))
        }
        (Kind::Map(a), Kind::Map(b)) => same_entries(a, b),
        _ => false,
    }
}
