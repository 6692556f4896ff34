//! Writes to the local disk that survive a crash.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile};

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
    match own.map(|own| own.join(".gitignore")).filter(|rules| !rules.exists()) {
        Some(rules) => create(&rules, GITIGNORE.as_bytes(), Permissions::Like(&rules)),
        None => Ok(()),
    }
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
    if_present(read(path))
}

/// Unlike `fs_err`, the standard library gives an error for a file that does not fit in memory.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    std::fs::read(path).map_err(|error| {
        io::Error::new(error.kind(), format!("cannot read `{}`: {error}", path.display()))
    })
}

/// The end of a chain of links, whether or not a file is there yet.
pub(crate) fn link_target(path: &Path) -> PathBuf {
    /// As many as Linux follows.
    const MOST_LINKS: usize = 40;
    let follow = |link: &PathBuf| Some(folder_of(link).join(link.read_link().ok()?));
    let target =
        std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS).skip(1).last();
    target.map_or_else(|| path.to_owned(), |target| target.canonicalize().unwrap_or(target))
}

/// Whether a file is mounted by itself, so that it cannot be replaced.
pub(crate) fn is_mount_point(path: &Path) -> bool {
    let link = Builder::new().make_in(folder_of(path), |link| std::fs::hard_link(path, link));
    link.is_err_and(|error| error.kind() == io::ErrorKind::CrossesDevices)
}

/// Makes a file's creation, renaming or removal durable. Windows cannot open a folder to do so.
pub(crate) fn sync_folder_of(path: &Path) -> io::Result<()> {
    if cfg!(unix) { fs_err::File::open(folder_of(path))?.sync_all() } else { Ok(()) }
}

/// Who may read a file that is written.
#[derive(Clone, Copy)]
pub enum Permissions<'a> {
    /// Its owner alone.
    Private,
    /// Whoever may read this file or, if there is none, any new file.
    Like(&'a Path),
}

/// Replaces or makes a file, atomically and durably.
pub fn replace(path: &Path, bytes: &[u8], permissions: Permissions<'_>) -> io::Result<()> {
    replace_with(path, |file| file.write_all(bytes), permissions)
}

/// [`replace`], for content that is written piece by piece.
pub(crate) fn replace_with(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    permissions: Permissions<'_>,
) -> io::Result<()> {
    draft(path, fill, permissions)?.persist(path).map_err(|it| naming(path, it.error))?;
    sync_folder_of(path)
}

/// Makes a file like [`replace`], unless there is one already.
pub(crate) fn create(path: &Path, bytes: &[u8], permissions: Permissions<'_>) -> io::Result<()> {
    match draft(path, |file| file.write_all(bytes), permissions)?.persist_noclobber(path) {
        Err(it) if it.error.kind() != io::ErrorKind::AlreadyExists => Err(naming(path, it.error)),
        _ => sync_folder_of(path),
    }
}

/// The content in a temporary file beside `path`, which is removed if it is dropped.
fn draft(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    permissions: Permissions<'_>,
) -> io::Result<NamedTempFile> {
    let write = || {
        let mut draft = match permissions {
            Permissions::Private => NamedTempFile::new_in(folder_of(path))?,
            Permissions::Like(model) => {
                let draft = Builder::new().make_in(folder_of(path), |it| File::create_new(it))?;
                if let Some(metadata) = if_present(fs_err::metadata(model))? {
                    draft.as_file().set_permissions(metadata.permissions())?;
                }
                draft
            }
        };
        fill(&mut draft)?;
        draft.as_file().sync_all().map(|()| draft)
    };
    write().map_err(|error| naming(path, error))
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write `{}`: {error}", path.display()))
}
