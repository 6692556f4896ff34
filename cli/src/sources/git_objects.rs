//! Questions to git, each kind through one process however many are asked.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use super::checkout::git;

/// A git command that answers each line of its input.
struct Batch {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    fn start(top: &Path, arguments: &[&str]) -> io::Result<Self> {
        let mut command = git();
        command.current_dir(top).args(arguments).env("GIT_FLUSH", "1");
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, answers })
    }

    fn ask(&mut self, question: &str) -> io::Result<()> {
        self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(question.as_bytes())
    }
}

pub(super) enum Object {
    File(Vec<u8>),
    /// Its own object name, and its entries by name.
    Folder(String, HashMap<String, TreeEntry>),
    /// A link that leads out of the commit.
    Outside,
    Missing,
}

#[derive(Clone)]
pub(super) struct TreeEntry {
    pub(super) kind: EntryKind,
    pub(super) object: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryKind {
    File,
    Folder,
    Link,
    Submodule,
}

/// The repository's objects.
pub(super) struct Objects(Batch);

impl Objects {
    pub(super) fn start(top: &Path) -> io::Result<Self> {
        Batch::start(top, &["cat-file", "--batch", "--follow-symlinks"]).map(Self)
    }

    /// `name` is an object's name, or `COMMIT:PATH`.
    pub(super) fn get(&mut self, name: &str) -> io::Result<Object> {
        if name.contains(['\n', '\r']) {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        self.0.ask(&format!("{name}\n"))?;
        let (answers, mut header) = (&mut self.0.answers, String::new());
        answers.read_line(&mut header)?;
        if header.ends_with(" missing\n") || header.ends_with(" submodule\n") {
            return Ok(Object::Missing);
        }
        let (kind, size) = header.trim_end().rsplit_once(' ').ok_or(io::ErrorKind::InvalidData)?;
        let mut content = Vec::new();
        answers.by_ref().take(size.parse().map_err(io::Error::other)?).read_to_end(&mut content)?;
        answers.skip_until(b'\n')?;
        Ok(match kind.split_once(' ') {
            Some((_, "blob")) => Object::File(content),
            Some((tree, "tree")) => {
                Object::Folder(tree.to_owned(), entries(&content, tree.len() / 2))
            }
            _ if kind == "symlink" => Object::Outside,
            _ => Object::Missing,
        })
    }
}

/// A tree is a run of `MODE NAME`, a NUL, and a hash of `hash_bytes`.
fn entries(mut tree: &[u8], hash_bytes: usize) -> HashMap<String, TreeEntry> {
    let next = || {
        let (head, rest) = tree.split_at(tree.iter().position(|byte| *byte == 0)?);
        let (hash, rest) = rest.get(1..)?.split_at_checked(hash_bytes)?;
        tree = rest;
        let head = String::from_utf8_lossy(head);
        let (mode, name) = head.split_once(' ')?;
        let kind = match mode {
            "40000" => EntryKind::Folder,
            "120000" => EntryKind::Link,
            "160000" => EntryKind::Submodule,
            _ => EntryKind::File,
        };
        Some((name.to_owned(), TreeEntry { kind, object: hex::encode(hash) }))
    };
    std::iter::from_fn(next).collect()
}

/// The working tree's `.gitignore` files.
pub(super) struct IgnoreRules(Batch);

impl IgnoreRules {
    /// With the index, each answer would take a pass over all of it.
    pub(super) fn start(top: &Path) -> io::Result<Self> {
        let arguments =
            ["check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching"];
        Batch::start(top, &arguments).map(Self)
    }

    /// `path` starts at the repository's root.
    pub(super) fn ignore(&mut self, path: &str) -> io::Result<bool> {
        self.0.ask(&format!("./{path}\0"))?;
        // The answer is the rule's file, its line, its pattern, and the path.
        let fields: Vec<_> = self.0.answers.by_ref().split(0).take(4).collect::<io::Result<_>>()?;
        let pattern = fields.get(2).ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(pattern.first().is_some_and(|first| *first != b'!'))
    }
}
