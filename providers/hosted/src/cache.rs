//! What is kept between runs: unpacked providers, their hashes and their schemas.

use std::io;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_engine::asset::digest_of_stream;
use cairn_engine::disk::{self, Permissions};
use sha2::{Digest, Sha256};

use crate::variable;

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(crate) fn of_user() -> Self {
        let chosen = variable("CAIRN_CACHE_DIR").map(PathBuf::from);
        let usual = || dirs::cache_dir().unwrap_or_else(|| ".cairn".into()).join("cairn");
        Self { folder: chosen.unwrap_or_else(usual) }
    }

    /// Laid out as `CAIRN_PLUGIN_DIR` is.
    pub(crate) fn providers(&self) -> PathBuf {
        self.folder.join("providers")
    }

    /// The schemas of the provider whose files have this hash.
    pub(crate) fn schemas(&self, hash: &str) -> Option<Vec<u8>> {
        std::fs::read(self.entry("schemas", hash)).ok()
    }

    /// A cache that cannot be written only makes the next run slower.
    pub(crate) fn keep_schemas(&self, hash: &str, schemas: &[u8]) {
        drop(write_whole(&self.entry("schemas", hash), schemas));
    }

    /// The `h1:` hash of a file, or of a folder's files. azurerm's takes half a second, so it is
    /// kept for as long as the file system says that nothing has touched them.
    pub(crate) fn hash(&self, path: &Path) -> io::Result<String> {
        let mut files = Vec::new();
        for entry in walkdir::WalkDir::new(path).follow_links(true) {
            let entry = entry?;
            files.extend(entry.file_type().is_file().then(|| entry.into_path()));
        }
        files.sort_by(|left, right| left.as_os_str().cmp(right.as_os_str()));
        let stamps = files.iter().map(|file| Ok((file, stamp(&fs_err::metadata(file)?)?)));
        let entry = self
            .entry("hashes", &format!("{path:?} {:?}", stamps.collect::<io::Result<Vec<_>>>()?));
        if let Ok(known) = std::fs::read_to_string(&entry) {
            return Ok(known);
        }
        let mut listing = Sha256::new();
        for file in &files {
            let name = file.strip_prefix(path).unwrap_or(file).display();
            listing.update(format!("{}  {name}\n", digest_of_stream(fs_err::File::open(file)?)?));
        }
        let hash = format!("h1:{}", BASE64_STANDARD.encode(listing.finalize()));
        drop(write_whole(&entry, hash.as_bytes()));
        Ok(hash)
    }

    fn entry(&self, kind: &str, key: &str) -> PathBuf {
        self.folder.join(kind).join(hex::encode(Sha256::digest(key)))
    }
}

/// Another run reads all of the file or none of it.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs_err::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
    disk::replace(path, bytes, Permissions::Like(path))
}

/// The time of an inode's last change cannot be set back, unlike that of its content.
#[cfg(unix)]
fn stamp(file: &std::fs::Metadata) -> io::Result<String> {
    use std::os::unix::fs::MetadataExt;
    Ok(format!("{:?}", (file.len(), file.modified()?, file.ino(), file.ctime(), file.ctime_nsec())))
}

#[cfg(not(unix))]
fn stamp(file: &std::fs::Metadata) -> io::Result<String> {
    Ok(format!("{:?}", (file.len(), file.modified()?)))
}
