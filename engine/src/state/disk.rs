//! Writes to the local disk that survive a crash.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A `*` also keeps out the folders, and with them the sandbox's state.
const GITIGNORE: &str =
    "# State may be committed. Keys, locks, journals and history may not.\n*\n!/*.state.json\n";

/// Makes a folder for cairn's files. If it is `.cairn` or lies directly in it, `.cairn` gets its
/// `.gitignore` before anything else can be written there.
pub fn create_folder(folder: &Path) -> io::Result<()> {
    if !folder.is_dir() {
        fs_err::create_dir_all(folder)?;
        sync_folder_of(folder)?;
    }
    let own = folder.ancestors().take(2).find(|path| path.ends_with(".cairn"));
    if let Some(own) = own.filter(|own| !own.join(".gitignore").exists()) {
        // A temporary file would be private to its owner.
        let mut draft = tempfile::Builder::new().make_in(own, |path| File::create_new(path))?;
        draft.write_all(GITIGNORE.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(own.join(".gitignore"))?;
    }
    Ok(())
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if_present(fs_err::read(path))
}

/// Makes a file's creation, renaming or removal durable. Windows cannot open a folder to do so.
pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    if cfg!(unix) { fs_err::File::open(folder_of(path))?.sync_all() } else { Ok(()) }
}

/// Replaces `path` atomically, by way of `draft`, which gets the permissions of `like`.
pub(crate) fn replace(path: &Path, draft: &Path, like: &Path, bytes: &[u8]) -> io::Result<()> {
    let write = || {
        let mut file = fs_err::File::create(draft)?;
        if let Some(metadata) = if_present(fs_err::metadata(like))? {
            file.set_permissions(metadata.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        fs_err::rename(draft, path)
    };
    // On a full disk, half a draft would hold the space that the next run needs.
    write().inspect_err(|_| drop(fs_err::remove_file(draft)))?;
    sync_folder_of(path)
}
