//! Stack files that are not on disk.

use cairn_engine::files::{Hidden, Reader};
use std::io;
use std::path::{Path, PathBuf};

use cairn_engine::files::{Disk, Files};

/// The disk, with one file as it is about to be.
pub(crate) struct Overlay {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path == self.path { Ok(self.text.clone().into_bytes()) } else { Disk.read(path) }
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        Disk.open(path)
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        Disk.walk(folder, hidden)
    }
}

/// A stack that declares nothing, and no other file.
pub(crate) struct EmptyStack;

impl EmptyStack {
    pub(crate) const FILE: &str = "cairn.yaml";
}

impl Files for EmptyStack {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let is_own = path == Path::new(Self::FILE);
        if is_own { Ok(b"{}".to_vec()) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    fn walk(&self, _: &Path, _: Hidden) -> io::Result<Vec<PathBuf>> {
        Err(io::ErrorKind::NotFound.into())
    }
}
