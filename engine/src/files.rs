//! Every file that a stack reads comes through one trait, so that a stack can also be loaded
//! from a git revision or a saved plan, and be kept inside a folder.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A tree of files. A relative path starts at its [`Files::root`].
pub trait Files: Send + Sync {
    /// The whole file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Every file under a folder, at any depth, relative to it and sorted.
    fn walk(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    /// The folder on disk that it stands for. An empty path is the working directory.
    fn root(&self) -> &Path {
        Path::new("")
    }

    /// Whether a file's text must not be shown, whatever the disk says of that path.
    fn is_known_private(&self, _path: &Path) -> bool {
        false
    }
}

/// The files on disk, from a folder of their own.
pub(crate) struct Folder(pub(crate) PathBuf);

impl Files for Folder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Disk.read(&self.0.join(path))
    }

    fn walk(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        Disk.walk(&self.0.join(folder))
    }

    fn root(&self) -> &Path {
        &self.0
    }
}

/// The files on disk.
pub struct Disk;

/// Files are held in memory whole, so a larger one is refused.
const MAX_FILE_BYTES: u64 = 512 << 20;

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
            let limit = MAX_FILE_BYTES >> 20;
            let message = format!("`{}` is larger than the limit of {limit} MiB", path.display());
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    }

    fn walk(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        if !fs_err::metadata(folder)?.is_dir() {
            let message = format!("`{}` is not a folder", folder.display());
            return Err(io::Error::new(io::ErrorKind::NotADirectory, message));
        }
        let mut paths = Vec::new();
        for entry in walkdir::WalkDir::new(folder).follow_links(true) {
            let entry = entry?;
            if entry.file_type().is_file() {
                paths.extend(entry.path().strip_prefix(folder).map(Path::to_owned));
            }
        }
        paths.sort();
        Ok(paths)
    }
}

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark. `None` for anything else.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    // UTF-16 with no mark passes for UTF-8 with a NUL beside each letter.
    (!malformed && !text.contains('\0')).then(|| text.into_owned())
}
