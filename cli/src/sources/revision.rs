//! The files of one git commit.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cairn_engine::files::{Files, Hidden, Reader};

use super::checkout::{Checkout, git, is_private, off_limits, output_of};
use super::git_objects::{EntryKind, IgnoreRules, Object, Objects, TreeEntry};

/// A commit. Links are followed as far as they stay inside it. What git ignores, such as a built
/// package, is in no commit, and is taken from the disk.
pub(crate) struct Revision {
    checkout: Checkout,
    pub(crate) commit: String,
    known: Mutex<Known>,
}

struct Known {
    objects: Objects,
    rules: Option<IgnoreRules>,
    /// By path from the root. git itself would search a folder anew for each file in it.
    folders: HashMap<PathBuf, Option<Arc<Tree>>>,
    /// The files and folders that were taken from the disk.
    ignored: HashSet<PathBuf>,
}

struct Tree {
    object: String,
    entries: HashMap<String, TreeEntry>,
}

impl Revision {
    /// `None` if the repository has no such commit.
    pub(crate) fn open(checkout: Checkout, reference: &str) -> io::Result<Option<Self>> {
        let verify = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
        let Ok(commit) = output_of(git().args(verify).arg(format!("{reference}^{{commit}}")))
        else {
            return Ok(None);
        };
        let (objects, (rules, folders, ignored)) =
            (Objects::start(checkout.top())?, Default::default());
        let commit = String::from_utf8_lossy(&commit).trim().to_owned();
        Ok(Some(Self {
            checkout,
            commit,
            known: Mutex::new(Known { objects, rules, folders, ignored }),
        }))
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn by_path(&self, inside: &Path) -> io::Result<Object> {
        self.known().objects.get(&format!("{}:{}", self.commit, with_slashes(inside)))
    }

    fn folder(&self, inside: &Path) -> io::Result<Option<Arc<Tree>>> {
        if let Some(tree) = self.known().folders.get(inside) {
            return Ok(tree.clone());
        }
        let tree = match self.object(inside)? {
            Object::Folder(object, entries) => Some(Arc::new(Tree { object, entries })),
            Object::Outside => return Err(off_limits(inside)),
            Object::File(_) | Object::Missing => None,
        };
        self.known().folders.insert(inside.to_owned(), tree.clone());
        Ok(tree)
    }

    fn object(&self, inside: &Path) -> io::Result<Object> {
        let Some((parent, name)) = inside.parent().zip(inside.file_name()) else {
            return self.by_path(inside);
        };
        let tree = self.folder(parent)?;
        match tree.as_ref().and_then(|tree| tree.entries.get(&*name.to_string_lossy())) {
            Some(TreeEntry { kind: EntryKind::Link, .. }) => self.by_path(inside),
            Some(TreeEntry { kind: EntryKind::Submodule, .. }) | None => Ok(Object::Missing),
            Some(TreeEntry { object, .. }) => self.known().objects.get(object),
        }
    }

    /// `entered` holds the folders above, so that a loop of links ends.
    fn files_in(
        &self,
        folder: &Path,
        tree: &Tree,
        hidden: Hidden,
        entered: &[&str],
    ) -> io::Result<Vec<PathBuf>> {
        if entered.contains(&tree.object.as_str()) {
            return Err(io::Error::other(format!("`{}` is a loop of links", folder.display())));
        }
        let entered = [entered, &[&tree.object]].concat();
        let mut files = Vec::new();
        for (name, entry) in &tree.entries {
            let (name, path) = (Path::new(name), folder.join(name));
            if hidden.skips(name) || entry.kind == EntryKind::Submodule {
                continue;
            }
            match (entry.kind != EntryKind::File).then(|| self.folder(&path)).transpose()?.flatten()
            {
                Some(inner) => files.extend(
                    self.files_in(&path, &inner, hidden, &entered)?.iter().map(|it| name.join(it)),
                ),
                None => files.extend((!is_private(&path)).then(|| name.to_owned())),
            }
        }
        Ok(files)
    }

    /// Succeeds if git ignores what is at `path`, which the commit lacks.
    fn take_from_disk(&self, path: &Path) -> io::Result<()> {
        if self.is_known_private(path) {
            return Ok(());
        }
        let (inside, mut known) = (self.checkout.inside(path)?, self.known());
        let mut rules =
            known.rules.take().map_or_else(|| IgnoreRules::start(self.checkout.top()), Ok)?;
        // git gives up on a path through a link, and is then started again.
        let answer = if path.exists() { rules.ignore(&with_slashes(&inside)) } else { Ok(false) };
        known.rules = answer.is_ok().then_some(rules);
        if !answer.unwrap_or(false) {
            let message = format!("`{}` is not in commit {:.12}", path.display(), self.commit);
            return Err(io::Error::new(io::ErrorKind::NotFound, message));
        }
        known.ignored.insert(inside);
        Ok(())
    }

    /// `None` for a file that is taken from the disk.
    fn content(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        match self.object(&self.checkout.inside(path)?)? {
            Object::File(content) => Ok(Some(content)),
            Object::Folder(..) => Err(io::ErrorKind::IsADirectory.into()),
            Object::Outside => Err(off_limits(path)),
            Object::Missing => self.take_from_disk(path).map(|()| None),
        }
    }
}

/// Every file of a commit, by its path from the working directory.
pub(crate) fn paths_in(commit: &str) -> io::Result<Vec<PathBuf>> {
    let names = output_of(git().args(["ls-tree", "-r", "-z", "--name-only", commit, "--", ":/"]))?;
    Ok(String::from_utf8_lossy(&names).split_terminator('\0').map(PathBuf::from).collect())
}

fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

impl Files for Revision {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.content(path)?.map_or_else(|| self.checkout.read(path), Ok)
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        match self.content(path)? {
            Some(content) => Ok(Box::new(io::Cursor::new(content))),
            None => self.checkout.open(path),
        }
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        let inside = self.checkout.inside(folder)?;
        match self.folder(&inside)? {
            Some(tree) => {
                let mut files = self.files_in(&inside, &tree, hidden, &[])?;
                files.sort();
                Ok(files)
            }
            None if self.content(folder)?.is_some() => Err(io::ErrorKind::NotADirectory.into()),
            None => self.checkout.walk(folder, hidden),
        }
    }

    fn is_known_private(&self, path: &Path) -> bool {
        let (inside, known) = (self.checkout.inside(path), self.known());
        inside.is_ok_and(|inside| inside.ancestors().any(|above| known.ignored.contains(above)))
    }
}
