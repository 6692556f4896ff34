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

    fn holder(&self, path: &Path) -> &dyn Files {
        let is_plain = |rest: &Path| {
            rest.components().all(|it| matches!(it, Component::Normal(name) if !name.as_encoded_bytes().starts_with(b".")))
        };
        let is_trusted =
            self.folders.iter().any(|folder| path.strip_prefix(folder).is_ok_and(is_plain));
        if is_trusted { &Disk } else { &self.files }
    }
}

impl<F: Files> Files for Trusting<F> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.holder(path).read(path)
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        self.files.open(path)
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        self.holder(folder).walk(folder, hidden)
    }

    fn is_known_private(&self, path: &Path) -> bool {
        self.files.is_known_private(path)
    }
}
