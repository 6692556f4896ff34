//! The generated key file: one key to a line, the current one first. It holds a second key only
//! during a rotation, so that a crash leaves state readable on either side of its rewrite.

use std::io;
use std::path::Path;

use super::cipher::random;
use crate::disk::{self, Permissions};

/// The keys in the file; none if there is no file.
pub(super) fn read(path: &Path) -> io::Result<Vec<String>> {
    let bytes = disk::read_if_present(path)?.unwrap_or_default();
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.split_whitespace().map(str::to_owned).collect())
}

pub(super) fn new_key() -> io::Result<String> {
    random::<32>().map(hex::encode).ok_or_else(|| io::Error::other("no source of randomness"))
}

/// Makes the file with a new key, unless another process has just done so.
pub(super) fn create(path: &Path) -> io::Result<()> {
    disk::create_folder(disk::folder_of(path))?;
    disk::create(path, (new_key()? + "\n").as_bytes(), Permissions::Private)
}

pub(super) fn replace(path: &Path, keys: &[String]) -> io::Result<()> {
    disk::create_folder(disk::folder_of(path))?;
    disk::replace(path, (keys.join("\n") + "\n").as_bytes(), Permissions::Private)
}
