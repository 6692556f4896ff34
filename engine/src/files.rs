//! Every file that a stack reads comes through one trait, so that a stack can also be loaded
//! from a git revision or a saved plan, and be kept inside a folder.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The content of a file, as a stream.
pub type Reader = Box<dyn Read + Send>;

/// What a walk does with the files and folders whose names start with a dot.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Hidden {
    /// They count like any other.
    Included,
    /// They are not looked at.
    Skipped,
}

impl Hidden {
    /// Whether a walk passes over this path, which starts at the folder that is walked.
    pub fn skips(self, path: &Path) -> bool {
        self == Self::Skipped && path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
    }
}

/// A tree of files. A relative path starts at its [`Files::root`].
pub trait Files: Send + Sync {
    /// The whole file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The file of an asset, which may be too large for memory.
    fn open(&self, path: &Path) -> io::Result<Reader> {
        Ok(Box::new(io::Cursor::new(self.read(path)?)))
    }

    /// Every file under a folder, at any depth, relative to it and sorted.
    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>>;

    /// The folder on disk that it stands for. An empty path is the working directory.
    fn root(&self) -> &Path {
        Path::new("")
    }

    /// Whether a file's text must not be shown, whatever the disk says of that path.
    fn is_known_private(&self, _path: &Path) -> bool {
        false
    }
}

/// Files, seen from a folder among them.
pub struct Folder {
    path: PathBuf,
    files: std::sync::Arc<dyn Files>,
}

impl Folder {
    /// `files`, with relative paths starting at `path`.
    pub fn new(path: &Path, files: std::sync::Arc<dyn Files>) -> Self {
        Self { path: path.to_owned(), files }
    }
}

impl Files for Folder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.files.read(&self.path.join(path))
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        self.files.open(&self.path.join(path))
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        self.files.walk(&self.path.join(folder), hidden)
    }

    fn root(&self) -> &Path {
        &self.path
    }

    fn is_known_private(&self, path: &Path) -> bool {
        self.files.is_known_private(&self.path.join(path))
    }
}

/// The files on disk.
pub struct Disk;

/// The most that is held in memory whole.
const MAX_FILE_BYTES: u64 = 512 << 20;
/// The most that is streamed.
const MAX_ASSET_BYTES: u64 = 256 << 30;

fn too_large(path: &Path, limit: &str) -> io::Error {
    let message = format!("`{}` is larger than the limit of {limit}", path.display());
    io::Error::new(io::ErrorKind::FileTooLarge, message)
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = fs_err::File::open(path)?;
        let mut length = file.metadata()?.len();
        let mut bytes = Vec::new();
        if length <= MAX_FILE_BYTES {
            bytes.reserve_exact(length as usize);
            // A pipe or a device has no length to go by.
            length = file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64;
        }
        if length > MAX_FILE_BYTES {
            return Err(too_large(path, &format!("{} MiB", MAX_FILE_BYTES >> 20)));
        }
        Ok(bytes)
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        // An asset is read twice, to plan and to send, which a pipe or a device does not allow.
        let metadata = fs_err::metadata(path)?;
        if metadata.is_dir() {
            let message = format!("`{}` is a folder, not a file", path.display());
            return Err(io::Error::new(io::ErrorKind::IsADirectory, message));
        } else if !metadata.is_file() {
            return Err(io::Error::other(format!("`{}` is not a regular file", path.display())));
        } else if metadata.len() > MAX_ASSET_BYTES {
            return Err(too_large(path, &format!("{} GiB", MAX_ASSET_BYTES >> 30)));
        }
        Ok(Box::new(fs_err::File::open(path)?))
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        walk_disk(folder, &|name| hidden.skips(name), &|_| Ok(()))
    }
}

/// [`Files::walk`] on the disk. `skips` and `admit_link` are given paths that start at `folder`.
pub fn walk_disk(
    folder: &Path,
    skips: &dyn Fn(&Path) -> bool,
    admit_link: &dyn Fn(&Path) -> io::Result<()>,
) -> io::Result<Vec<PathBuf>> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    if !fs_err::metadata(folder)?.is_dir() {
        let message = format!("`{}` is not a folder", folder.display());
        return Err(io::Error::new(io::ErrorKind::NotADirectory, message));
    }
    let is_skipped = |path: &Path| path.strip_prefix(folder).is_ok_and(skips);
    let entries = walkdir::WalkDir::new(folder).follow_links(true).into_iter();
    let mut paths = Vec::new();
    for entry in entries.filter_entry(|entry| !is_skipped(entry.path())) {
        let entry = match entry {
            // A link to nowhere fails before the filter sees it.
            Err(error) if error.path().is_some_and(is_skipped) => continue,
            entry => entry?,
        };
        let name = entry.path().strip_prefix(folder).map_err(io::Error::other)?;
        if entry.path_is_symlink() {
            admit_link(name)?;
        }
        paths.extend(entry.file_type().is_file().then(|| name.to_owned()));
    }
    paths.sort();
    Ok(paths)
}

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark. `None` for anything else.
pub fn decode(bytes: &[u8]) -> Option<String> {
    decode_in_place(bytes).map(Cow::into_owned)
}

/// [`decode`], with no copy of a file that is UTF-8.
pub(crate) fn decode_in_place(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 with no mark passes for UTF-8 with a NUL beside each letter.
    (!malformed && !text.contains('\0')).then_some(text)
}
