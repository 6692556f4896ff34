//! Files that are kept inside a repository, but for some folders that the command line names.

use std::io;
use std::path::{Component, Path, PathBuf};

use cairn_engine::files::{Disk, Files, Hidden, Reader};

/// The command line is the CI job's, and no pull request chooses it.
pub(crate) struct Trusting<F> {
    files: F,
    folders: Vec<PathBuf>,
}

impl<F: Files> Trusting<F> {
    pub(crate) fn new(files: F, folders: &[PathBuf]) -> Self {
        Self { files, folders: folders.to_vec() }
    }

    /// The path on disk, if it is in a trusted folder.
    fn trusted(&self, path: &Path) -> Option<PathBuf> {
        let is_plain = |rest: &Path| {
            rest.components().all(|it| matches!(it, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b".")))
        };
        // One of several projects reaches it from its own folder.
        let depth = path.components().take_while(|it| matches!(it, Component::Normal(_))).count();
        let back = path
            .components()
            .skip(depth)
            .take(depth)
            .filter(|it| *it == Component::ParentDir)
            .count();
        let path: PathBuf =
            path.components().skip(if back == depth { 2 * depth } else { 0 }).collect();
        self.folders
            .iter()
            .any(|folder| path.strip_prefix(folder).is_ok_and(is_plain))
            .then_some(path)
    }
}

impl<F: Files> Files for Trusting<F> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.trusted(path).map_or_else(|| self.files.read(path), |path| Disk.read(&path))
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        self.files.open(path)
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        self.trusted(folder)
            .map_or_else(|| self.files.walk(folder, hidden), |folder| Disk.walk(&folder, hidden))
    }

    fn is_known_private(&self, path: &Path) -> bool {
        self.files.is_known_private(path)
    }
}
