//! Stack files that are not on disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cairn_engine::files::{Disk, Files};
use cairn_engine::files::{Hidden, Reader};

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

/// A stack that declares nothing. Its only other files are the policy folders in these, if any.
pub(crate) struct EmptyStack(pub(crate) Option<Arc<dyn Files>>);

impl EmptyStack {
    pub(crate) const FILE: &str = "cairn.yaml";

    fn others(&self) -> io::Result<&dyn Files> {
        self.0.as_deref().ok_or(io::ErrorKind::NotFound.into())
    }
}

impl Files for EmptyStack {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match path.parent().is_none_or(|folder| folder.as_os_str().is_empty()) {
            true if path == Path::new(Self::FILE) => Ok(b"{}".to_vec()),
            true => Err(io::ErrorKind::NotFound.into()),
            false => self.others()?.read(path),
        }
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        self.others()?.walk(folder, hidden)
    }
}
