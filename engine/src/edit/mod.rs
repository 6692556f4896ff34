//! Edits a stack or config file in place, keeping its comments, encoding and line ends.

mod config;
mod effect;
mod fragment;
mod input;
mod lock;
mod splice;

use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use self::effect::Effect;
pub(crate) use self::fragment::escape_ending;
pub use self::fragment::{Fragment, escape};
pub(crate) use self::input::{InputEdit, Obstacle};
use self::splice::{Outline, Splice};
use crate::diagnostic::Diagnostic;
use crate::disk::{self, Permissions};
use crate::error::{EngineError, ErrorKind};
use crate::files::{Disk, Files};
use crate::stack::source::{text_of, with_line_feeds};
use crate::yaml;

fn unedited(cause: impl ToString) -> EngineError {
    EngineError::new(ErrorKind::Edit, cause.to_string())
}

fn refused(fault: Diagnostic) -> EngineError {
    EngineError { hint: fault.hint, ..unedited(fault.message) }
}

/// A file that does not exist is empty.
fn bytes_of(path: &Path) -> Result<Vec<u8>, EngineError> {
    match Disk.read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        bytes => bytes.map_err(unedited),
    }
}

/// The end of a chain of links, which need not exist yet. A circle fails when it is read.
fn target_of(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let next = |link: &PathBuf| Some(disk::folder_of(link).join(fs_err::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next);
    chain.take(MOST_LINKS).last().unwrap_or_else(|| path.to_owned())
}

/// A YAML or JSON file that is being edited.
#[derive(Clone)]
pub struct Document {
    path: PathBuf,
    text: String,
    /// The encoding that its byte-order mark names.
    mark: Option<&'static Encoding>,
    /// What the file held when it was read.
    original: Vec<u8>,
}

impl Document {
    /// Reads a file. One that does not exist is empty.
    pub fn open(path: &Path) -> Result<Self, EngineError> {
        let bytes = bytes_of(path)?;
        let text = text_of(&path.to_string_lossy(), &bytes).map_err(refused)?;
        let mark = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        Ok(Self { path: path.to_owned(), text, mark, original: bytes })
    }

    /// Reads, edits and saves a file under its lock, so that runs at the same time take turns.
    pub fn update<T>(
        path: &Path,
        edit: impl FnOnce(&mut Self) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let target = target_of(path);
        let _lock = lock::acquire(&target).map_err(unedited)?;
        let mut document = Self::open(path)?;
        let text = document.text.clone();
        let outcome = edit(&mut document)?;
        if document.text != text {
            document.replace(&target)?;
        }
        Ok(outcome)
    }

    /// The text, with the edits so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Replaces the file in one step, keeping its permissions and any link that leads to it.
    /// Refuses if someone has changed the file since it was read.
    pub fn save(&self) -> Result<(), EngineError> {
        let target = target_of(&self.path);
        let _lock = lock::acquire(&target).map_err(unedited)?;
        self.replace(&target)
    }

    fn replace(&self, target: &Path) -> Result<(), EngineError> {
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
        // An editor takes no lock.
        if bytes_of(target)? != self.original {
            let message = format!("{} was changed while this command ran", self.path.display());
            return Err(unedited(message).hint("it is left as it is now; run the command again"));
        }
        disk::replace(target, &bytes, Permissions::Like(target)).map_err(unedited)
    }

    /// Adds entries at the end of a section such as `resources`, which is made if need be.
    pub fn append(
        &mut self,
        section: &str,
        entries: &[(String, Fragment)],
    ) -> Result<(), EngineError> {
        let old = self.outline(&self.text)?;
        let gap = if section == "resources" { "\n" } else { "" };
        let splice = match old.root.entry(section) {
            _ if entries.is_empty() => return Ok(()),
            Some(owner) => old.section(owner).append(entries, gap),
            None => old.top().append(&[(section.to_owned(), Fragment::Map(entries.to_vec()))], gap),
        };
        self.apply(splice, &old, section, Effect::Sets(entries))
    }

    fn outline(&self, text: &str) -> Result<Outline, EngineError> {
        let text = with_line_feeds(text.to_owned());
        let parsed = yaml::parse(&text, 0);
        let path = self.path.display();
        // The fault's own words may quote a secret.
        if let Some(fault) = parsed.diagnostics.first() {
            let before = fault.span.and_then(|span| text.get(..span.start as usize));
            let line = before.unwrap_or_default().matches('\n').count() + 1;
            return Err(unedited(format!(
                "{path} cannot be edited: line {line} is not valid YAML"
            ))
            .hint("`cairn validate` says why"));
        }
        let root = parsed.root.filter(|root| root.entries().is_some());
        let no_mapping =
            || unedited(format!("{path} cannot be edited: it does not hold a mapping"));
        Ok(Outline { text, root: root.ok_or_else(no_mapping)?, anchors: parsed.anchors })
    }

    /// That of its first line.
    fn line_end(&self) -> &'static str {
        let from_first = self.text.trim_start_matches(|letter| letter != '\r' && letter != '\n');
        ["\r\n", "\r"].into_iter().find(|end| from_first.starts_with(end)).unwrap_or("\n")
    }

    /// Makes a splice, if the result reads as it did but for `effect` in `section`. Anchors can
    /// make a change reach further than its text.
    fn apply(
        &mut self,
        (range, new): Splice,
        old: &Outline,
        section: &str,
        effect: Effect<'_>,
    ) -> Result<(), EngineError> {
        let new = new.replace('\n', self.line_end());
        let parts = self.text.get(..range.start).zip(self.text.get(range.end..));
        let text = parts.map(|(before, after)| [before, &new, after].concat());
        let is_right = |text: &String| {
            self.outline(text).is_ok_and(|new| effect.is_only_change(section, &old.root, &new.root))
        };
        self.text = text.filter(is_right).ok_or_else(|| self.too_intricate(section))?;
        Ok(())
    }

    fn too_intricate(&self, section: &str) -> EngineError {
        unedited(format!("`{section}` in {} cannot be edited safely", self.path.display()))
            .hint("it may share text through an anchor; make the change by hand")
    }
}
