//! Edits a stack or config file in place, keeping its comments, encoding and line ends.

mod config;
mod effect;
mod fragment;
mod splice;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use self::effect::Effect;
pub(crate) use self::fragment::escape_ending;
pub use self::fragment::{Fragment, escape};
use self::splice::{Outline, Splice};
use super::source::{text_of, with_line_feeds};
use super::yaml::{self};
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
        let old = self.outline(&self.text)?;
        let gap = if section == "resources" { "\n" } else { "" };
        let splice = match old.root.entry(section) {
            _ if entries.is_empty() => return Ok(()),
            Some(owner) => old.section(owner).append(entries, gap),
            None => old.top().append(&[(section.to_owned(), Fragment::Map(entries.to_vec()))], gap),
        };
        self.apply(splice, &old, section, Effect::Sets(entries))
    }

    fn outline(&self, text: &str) -> Result<Outline, EditError> {
        let text = with_line_feeds(text.to_owned());
        let parsed = yaml::parse(&text, 0);
        let cause = parsed.diagnostics.first().map_or("it does not hold a mapping", |d| &d.message);
        let message = format!("{} cannot be edited: {cause}", self.path.display());
        let root =
            parsed.root.filter(|root| parsed.diagnostics.is_empty() && root.entries().is_some());
        Ok(Outline { text, root: root.ok_or(EditError { message, hint: None })? })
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
    ) -> Result<(), EditError> {
        let new = new.replace('\n', self.line_end());
        let parts = self.text.get(..range.start).zip(self.text.get(range.end..));
        let text = parts.map(|(before, after)| [before, &new, after].concat());
        let is_right = |text: &String| {
            self.outline(text).is_ok_and(|new| effect.is_only_change(section, &old.root, &new.root))
        };
        self.text = text.filter(is_right).ok_or_else(|| self.too_intricate(section))?;
        Ok(())
    }

    fn too_intricate(&self, section: &str) -> EditError {
        EditError {
            message: format!("`{section}` in {} cannot be edited safely", self.path.display()),
            hint: Some("it may share text through an anchor; make the change by hand".to_owned()),
        }
    }
}
