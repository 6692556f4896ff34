//! Several projects on one sandbox. Each one's folder points to the folder that has the data.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::store::Store;

const POINTER: &str = "joined";
/// Each join adds one, and a pointer that was edited may lead in a circle.
const MOST_POINTERS: usize = 40;

/// The folder that has the data of the sandbox kept in `directory`.
pub(crate) fn home(directory: &Path) -> PathBuf {
    let next = |directory: &PathBuf| {
        Some(directory.join(fs_err::read_to_string(directory.join(POINTER)).ok()?))
    };
    let chain = std::iter::successors(Some(directory.to_owned()), next);
    chain.take(MOST_POINTERS).last().unwrap_or_else(|| directory.to_owned())
}

/// Makes the sandbox kept in `own` one with that in `shared`, which takes its resources.
pub fn join(own: &Path, shared: &Path) -> Result<(), Error> {
    let real = |directory: &Path| {
        let home = home(directory);
        fs_err::create_dir_all(&home).and_then(|()| fs_err::canonicalize(&home))
    };
    let (own, shared) = (real(own)?, real(shared)?);
    if own != shared {
        Store::new(Some(shared.clone())).take_in(Store::new(Some(own.clone())))?;
        let way = pathdiff::diff_paths(&shared, &own).unwrap_or(shared);
        fs_err::write(own.join(POINTER), way.as_os_str().as_encoded_bytes())?;
    }
    Ok(())
}
