//! Every file that a stack reads comes through one trait, so that a stack can also be loaded
//! from a git revision or a saved plan, and be kept inside a folder.

use std::io;
use std::path::{Path, PathBuf};

/// A tree of files. A relative path is relative to the working directory.
pub trait Files: Send + Sync {
    /// The whole file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Every file under a folder, at any depth, relative to it and sorted.
    fn walk(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;
}

/// The files on disk.
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        fs_err::read(path)
    }

    fn walk(&self, _folder: &Path) -> io::Result<Vec<PathBuf>> {
        todo!()
    }
}
