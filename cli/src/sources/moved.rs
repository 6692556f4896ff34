//! The files of a project whose folder has another name in the working tree.

use std::io;
use std::path::{Path, PathBuf};

use cairn_engine::files::{Files, Folder, Hidden, Reader};

/// The command line spells its paths from the new folder, and the project's files from the old.
pub(crate) struct Moved {
    pub(crate) old: Folder,
    pub(crate) new: Folder,
    /// The folders that the command line names.
    pub(crate) given: Vec<PathBuf>,
}

impl Moved {
    fn start_of(&self, path: &Path) -> &Folder {
        if self.given.iter().any(|it| path.starts_with(it)) { &self.new } else { &self.old }
    }
}

impl Files for Moved {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.start_of(path).read(path)
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        self.start_of(path).open(path)
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        self.start_of(folder).walk(folder, hidden)
    }

    fn root(&self) -> &Path {
        self.old.root()
    }

    fn is_known_private(&self, path: &Path) -> bool {
        self.start_of(path).is_known_private(path)
    }
}
