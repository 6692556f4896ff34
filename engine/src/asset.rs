//! Assets and archives: content that is compared by its hash and read only when it is sent.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::files::{Files, Hidden, Reader};

/// A file, a text or an archive.
#[derive(Clone)]
pub struct Asset {
    sha256: String,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Forgotten,
    Text(String),
    File {
        files: Arc<dyn Files>,
        path: PathBuf,
        zipped: bool,
    },
    Remote {
        url: String,
        zipped: bool,
    },
    /// Sorted by name. None of them has entries of its own.
    Entries(Vec<(String, Arc<Asset>)>),
}

impl Asset {
    /// An asset as state remembers it: a hash with no content.
    pub fn from_sha256(sha256: String) -> Self {
        Self { sha256, content: Content::Forgotten }
    }

    /// The content's SHA-256, in hex.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// Whether its bytes are a zip file.
    pub fn is_archive(&self) -> bool {
        self.is_packed() || matches!(self.content, Content::Entries(_))
    }

    /// Whether it is an archive that was a zip file to begin with.
    pub(crate) fn is_packed(&self) -> bool {
        matches!(
            self.content,
            Content::File { zipped: true, .. } | Content::Remote { zipped: true, .. }
        )
    }

    /// The files of an archive made from a folder or from other assets, by their paths with `/`.
    pub fn entries(&self) -> &[(String, Arc<Self>)] {
        match &self.content {
            Content::Entries(entries) => entries,
            _ => &[],
        }
    }

    /// Where a remote asset is to be fetched from. Such an asset is compared by this alone.
    pub fn url(&self) -> Option<&str> {
        match &self.content {
            Content::Remote { url, .. } => Some(url),
            _ => None,
        }
    }

    /// The bytes to upload; for an archive, a zip file. If a file has changed since it was hashed,
    /// the read that reaches its end fails.
    pub fn open(&self) -> io::Result<Reader> {
        Ok(match &self.content {
            Content::Forgotten => {
                return Err(io::Error::other("state holds only the asset's hash"));
            }
            Content::Remote { .. } => {
                return Err(io::Error::other("a remote asset cannot be used here"));
            }
            Content::Text(text) => Box::new(Cursor::new(text.clone())),
            Content::Entries(entries) => Box::new(zip(entries)?),
            Content::File { files, path, .. } => Box::new(Verified {
                hashing: Hashing::new(files.open(path)?),
                expected: self.sha256.clone(),
                path: path.clone(),
            }),
        })
    }

    pub(crate) fn from_text(text: String) -> Self {
        Self { sha256: digest(text.as_bytes()), content: Content::Text(text) }
    }

    pub(crate) fn from_url(url: String, zipped: bool) -> Self {
        let sha256 = digest(format!("url\0{url}").as_bytes());
        Self { sha256, content: Content::Remote { url, zipped } }
    }

    /// An archive of `members`. The entries of a member that has some go under its name.
    pub(crate) fn from_members(members: impl IntoIterator<Item = (String, Arc<Self>)>) -> Self {
        let mut entries = BTreeMap::new();
        for (name, member) in members {
            let Content::Entries(nested) = &member.content else {
                entries.insert(name, member);
                continue;
            };
            for (inner, asset) in nested {
                let path = match name.trim_end_matches('/') {
                    "" | "." => inner.clone(),
                    folder => format!("{folder}/{inner}"),
                };
                entries.insert(path, Arc::clone(asset));
            }
        }
        let mut hasher = Sha256::new();
        for (name, asset) in &entries {
            hasher.update(format!("{}:{name}{}", name.len(), asset.sha256));
        }
        let content = Content::Entries(entries.into_iter().collect());
        Self { sha256: hex::encode(hasher.finalize()), content }
    }

    fn from_file(files: &Arc<dyn Files>, path: PathBuf, zipped: bool) -> io::Result<Self> {
        let sha256 = digest_of_stream(files.open(&path)?)?;
        Ok(Self { sha256, content: Content::File { files: Arc::clone(files), path, zipped } })
    }

    fn from_folder(files: &Arc<dyn Files>, folder: &Path, hidden: Hidden) -> io::Result<Self> {
        let member = |path: PathBuf| {
            let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
            Ok((parts.join("/"), Arc::new(Self::from_file(files, folder.join(&path), false)?)))
        };
        let members: io::Result<Vec<_>> =
            files.walk(folder, hidden)?.into_iter().map(member).collect();
        members.map(Self::from_members)
    }
}

impl PartialEq for Asset {
    fn eq(&self, other: &Self) -> bool {
        self.sha256 == other.sha256
    }
}

/// The content may be secret, so only the hash is shown.
impl fmt::Debug for Asset {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Asset({})", self.sha256)
    }
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256, in hex, of all that `reader` gives.
pub fn digest_of_stream(reader: impl Read) -> io::Result<String> {
    let mut hashing = Hashing::new(reader);
    io::copy(&mut hashing, &mut io::sink())?;
    Ok(hashing.digest())
}

struct Hashing<R> {
    reader: R,
    hasher: Sha256,
}

impl<R> Hashing<R> {
    fn new(reader: R) -> Self {
        Self { reader, hasher: Sha256::new() }
    }

    fn digest(&self) -> String {
        hex::encode(self.hasher.clone().finalize())
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.hasher.update(buffer.get(..count).unwrap_or_default());
        Ok(count)
    }
}

/// A file that must still be what was planned.
struct Verified {
    hashing: Hashing<Reader>,
    expected: String,
    path: PathBuf,
}

impl Read for Verified {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.hashing.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.hashing.digest() != self.expected {
            let message = format!("`{}` has changed since it was planned", self.path.display());
            return Err(io::Error::other(message));
        }
        Ok(count)
    }
}

/// The same entries always give the same bytes: no time is recorded.
fn zip(entries: &[(String, Arc<Asset>)]) -> io::Result<File> {
    let options = SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
    let mut writer = zip::ZipWriter::new(BufWriter::new(tempfile::tempfile()?));
    for (name, asset) in entries {
        // Files do not tell their mode, and a package may hold a program that has to run.
        writer.start_file(name.as_str(), options.unix_permissions(0o755))?;
        io::copy(&mut asset.open()?, &mut writer)?;
    }
    let mut file = writer.finish()?.into_inner()?;
    file.rewind().map(|()| file)
}

/// What a path is read as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reading {
    File,
    Zip,
    Folder(Hidden),
}

/// The assets that a stack has read. Each path is hashed once, however often it is evaluated.
#[derive(Default)]
pub(crate) struct Assets(Mutex<HashMap<(PathBuf, Reading), Arc<Asset>>>);

impl Assets {
    pub(crate) fn read(
        &self,
        files: &Arc<dyn Files>,
        path: PathBuf,
        reading: Reading,
    ) -> io::Result<Arc<Asset>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (path.clone(), reading);
        if let Some(asset) = known.get(&key) {
            return Ok(Arc::clone(asset));
        }
        let asset = Arc::new(match reading {
            Reading::Folder(hidden) => Asset::from_folder(files, &path, hidden)?,
            Reading::File | Reading::Zip => Asset::from_file(files, path, reading == Reading::Zip)?,
        });
        known.insert(key, Arc::clone(&asset));
        Ok(asset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Disk;

    #[test]
    fn an_archive_zips_what_was_planned_or_nothing() {
        let folder = tempfile::tempdir().unwrap();
        fs_err::create_dir(folder.path().join("css")).unwrap();
        fs_err::write(folder.path().join("css/site.css"), "planned").unwrap();
        let files: Arc<dyn Files> = Arc::new(Disk);
        let site = Arc::new(Asset::from_folder(&files, folder.path(), Hidden::Included).unwrap());
        let archive = Asset::from_members([("www".to_owned(), site)]);

        let mut bytes = Vec::new();
        archive.open().unwrap().read_to_end(&mut bytes).unwrap();
        let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
        let mut text = String::new();
        zip.by_name("www/css/site.css").unwrap().read_to_string(&mut text).unwrap();
        assert_eq!((zip.len(), text.as_str()), (1, "planned"));

        fs_err::write(folder.path().join("css/site.css"), "later").unwrap();
        assert!(archive.open().err().unwrap().to_string().contains("has changed since"));
    }
}
