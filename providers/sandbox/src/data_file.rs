//! The file that keeps a sandbox between runs: one appended line for each request that changed
//! anything.
//!
//! A process takes the file's lock for each request and first reads what others have appended.
//! Lines are base64, so that a search through the project does not turn up what was sent to the
//! sandbox.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use fs_err::{File, OpenOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

use crate::Error;

pub(crate) struct DataFile {
    path: PathBuf,
    file: File,
    /// How much of the file this process has seen.
    offset: u64,
    /// Locked in shared mode while `file` is open, so that nobody replaces the file meanwhile.
    _users: File,
}

impl DataFile {
    /// Opens the data and hands its records to `load`, which may return one that stands for them
    /// all.
    pub(crate) fn open<T: Serialize + DeserializeOwned>(
        directory: &Path,
        load: impl FnOnce(Vec<T>) -> Option<T>,
    ) -> Result<Self, Error> {
        fs_err::create_dir_all(directory)?;
        let opening = open_private(&directory.join("opening.lock"))?;
        opening.file().lock()?;
        let users = open_private(&directory.join("users.lock"))?;
        let alone = users.file().try_lock().is_ok();
        if alone {
            users.file().unlock()?;
        }
        users.file().lock_shared()?;
        let path = directory.join("resources.log");
        let mut data = Self { file: open_private(&path)?, path, offset: 0, _users: users };
        let summary = load(data.lock()?);
        data.unlock()?;
        if let Some(record) = summary.filter(|_| alone) {
            data.replace(directory, &record)?;
        }
        Ok(data)
    }

    fn replace(&mut self, directory: &Path, record: &impl Serialize) -> Result<(), Error> {
        let (file, draft) = NamedTempFile::new_in(directory)?.into_parts();
        (self.file, self.offset) = (File::from_parts(file, &self.path), 0);
        self.append(record)?;
        self.file.sync_all()?;
        Ok(draft.persist(&self.path).map_err(std::io::Error::from)?)
    }

    /// Takes the lock, and returns the records that this process has not seen.
    pub(crate) fn lock<T: DeserializeOwned>(&mut self) -> Result<Vec<T>, Error> {
        self.file.file().lock()?;
        let mut tail = Vec::new();
        self.file.seek(SeekFrom::Start(self.offset))?;
        self.file.read_to_end(&mut tail)?;
        let mut records = Vec::new();
        for line in tail.split_inclusive(|byte| *byte == b'\n') {
            let Some(encoded) = line.strip_suffix(b"\n") else {
                // Its writer was killed before it could answer, so the request never happened.
                self.file.set_len(self.offset)?;
                break;
            };
            let record = BASE64_STANDARD
                .decode(encoded)
                .ok()
                .and_then(|json| serde_json::from_slice(&json).ok());
            records.push(record.ok_or_else(|| Error::Damaged(self.path.clone()))?);
            self.offset += line.len() as u64;
        }
        Ok(records)
    }

    pub(crate) fn append(&mut self, record: &impl Serialize) -> Result<(), Error> {
        let json = serde_json::to_vec(record).map_err(std::io::Error::from)?;
        let line = BASE64_STANDARD.encode(json) + "\n";
        self.file.seek(SeekFrom::Start(self.offset))?;
        self.file.write_all(line.as_bytes())?;
        self.offset += line.len() as u64;
        Ok(())
    }

    pub(crate) fn unlock(&self) -> Result<(), Error> {
        Ok(self.file.file().unlock()?)
    }
}

fn open_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)
}
