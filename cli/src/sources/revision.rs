//! The files of one git commit.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use cairn_engine::files::Files;

use super::Checkout;
use super::checkout::{git, is_private, off_limits, output_of};

/// A commit, read through one `git cat-file`. Links are followed as far as they stay inside it.
pub(crate) struct Revision {
    checkout: Checkout,
    commit: String,
    reader: Mutex<(Child, BufReader<ChildStdout>)>,
}

enum Object {
    File(Vec<u8>),
    /// With its object name.
    Folder(String),
    Missing,
}

impl Revision {
    /// `None` if the repository has no such commit.
    pub(crate) fn open(checkout: Checkout, reference: &str) -> io::Result<Option<Self>> {
        let verify = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
        let Ok(commit) = output_of(git().args(verify).arg(format!("{reference}^{{commit}}")))
        else {
            return Ok(None);
        };
        let mut batch = git();
        batch.args(["cat-file", "--batch", "--follow-symlinks"]);
        let mut child = batch.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let commit = String::from_utf8_lossy(&commit).trim().to_owned();
        Ok(Some(Self { checkout, commit, reader: Mutex::new((child, answers)) }))
    }

    fn object(&self, path: &Path) -> io::Result<Object> {
        let inside = self.checkout.inside(path)?;
        let name = inside.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
        if name.contains(['\n', '\r']) {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        let (child, answers) = &mut *self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        writeln!(child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, "{}:{name}", self.commit)?;
        let mut header = String::new();
        answers.read_line(&mut header)?;
        if header.ends_with(" missing\n") || header.ends_with(" submodule\n") {
            return Ok(Object::Missing);
        }
        let (kind, size) = header.trim_end().rsplit_once(' ').ok_or(io::ErrorKind::InvalidData)?;
        let mut content = Vec::new();
        answers.by_ref().take(size.parse().map_err(io::Error::other)?).read_to_end(&mut content)?;
        answers.skip_until(b'\n')?;
        match kind.split_once(' ') {
            Some((_, "blob")) => Ok(Object::File(content)),
            Some((tree, "tree")) => Ok(Object::Folder(tree.to_owned())),
            _ if kind == "symlink" => Err(off_limits(path)),
            _ => Ok(Object::Missing),
        }
    }

    /// `entered` holds the folders that links have led through, so that a loop ends.
    fn files_in(
        &self,
        folder: &Path,
        tree: String,
        entered: &[String],
    ) -> io::Result<Vec<PathBuf>> {
        if entered.contains(&tree) {
            return Err(io::Error::other(format!("`{}` is a loop of links", folder.display())));
        }
        let listing = output_of(git().args(["ls-tree", "-r", "-z", "--full-tree", &tree]))?;
        let entered = [entered, &[tree]].concat();
        let mut files = Vec::new();
        for entry in String::from_utf8_lossy(&listing).split('\0') {
            let Some((mode, name)) = entry.split_once('\t') else { continue };
            let (name, path) = (PathBuf::from(name), folder.join(name));
            match mode.split(' ').next() {
                _ if is_private(&name) => {}
                Some("160000") => {}
                Some("120000") => match self.object(&path)? {
                    Object::Folder(tree) => {
                        files.extend(
                            self.files_in(&path, tree, &entered)?.iter().map(|it| name.join(it)),
                        );
                    }
                    _ => files.push(name),
                },
                _ => files.push(name),
            }
        }
        Ok(files)
    }

    /// What git ignores, such as a built package, is in no commit. It counts as unchanged.
    fn is_ignored(&self, path: &Path) -> bool {
        path.exists() && output_of(git().args(["check-ignore", "--quiet", "--"]).arg(path)).is_ok()
    }

    fn missing(&self, path: &Path) -> io::Error {
        let message = format!("`{}` is not in commit {:.12}", path.display(), self.commit);
        io::Error::new(io::ErrorKind::NotFound, message)
    }
}

impl Files for Revision {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.object(path)? {
            Object::File(content) => Ok(content),
            Object::Folder(_) => Err(io::ErrorKind::IsADirectory.into()),
            Object::Missing if self.is_ignored(path) => self.checkout.read(path),
            Object::Missing => Err(self.missing(path)),
        }
    }

    fn walk(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        match self.object(folder)? {
            Object::Folder(tree) => {
                let mut files = self.files_in(folder, tree, &[])?;
                files.sort();
                Ok(files)
            }
            Object::File(_) => Err(io::ErrorKind::NotADirectory.into()),
            Object::Missing if self.is_ignored(folder) => self.checkout.walk(folder),
            Object::Missing => Err(self.missing(folder)),
        }
    }
}
