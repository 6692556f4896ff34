//! A record of every file that a stack read, from which it can be loaded again.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_engine::files::{Disk, Files};
use serde::{Deserialize, Serialize};

/// Files and folder listings, by their path from the working directory. Nothing else exists.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// In base64.
    files: BTreeMap<String, String>,
    folders: BTreeMap<String, Vec<String>>,
}

/// The disk, with a note kept of each answer. Asked twice, it answers the same.
#[derive(Default)]
pub(crate) struct Recorder(Mutex<Snapshot>);

impl Recorder {
    pub(crate) fn snapshot(&self) -> Snapshot {
        self.so_far().clone()
    }

    fn so_far(&self) -> MutexGuard<'_, Snapshot> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Files for Recorder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let mut snapshot = self.so_far();
        snapshot.read(path).or_else(|_| {
            let content = Disk.read(path)?;
            snapshot.files.insert(portable(path), BASE64_STANDARD.encode(&content));
            Ok(content)
        })
    }

    fn walk(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut snapshot = self.so_far();
        snapshot.walk(folder).or_else(|_| {
            let files = Disk.walk(folder)?;
            snapshot
                .folders
                .insert(portable(folder), files.iter().map(|it| portable(it)).collect());
            Ok(files)
        })
    }
}

impl Files for Snapshot {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let name = portable(path);
        match self.files.get(&name) {
            Some(content) => BASE64_STANDARD.decode(content).map_err(io::Error::other),
            None if self.folders.contains_key(&name) => Err(io::ErrorKind::IsADirectory.into()),
            None => Err(missing(&name)),
        }
    }

    fn walk(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let name = portable(folder);
        match self.folders.get(&name) {
            Some(files) => Ok(files.iter().map(PathBuf::from).collect()),
            None if self.files.contains_key(&name) => Err(io::ErrorKind::NotADirectory.into()),
            None => Err(missing(&name)),
        }
    }
}

fn missing(name: &str) -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, format!("the saved plan does not hold `{name}`"))
}

/// A path that means the same in another checkout, on any system.
fn portable(path: &Path) -> String {
    let here = path.is_absolute().then(std::env::current_dir).and_then(Result::ok);
    let path = here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    let parts = path.components().filter_map(|component| match component {
        Component::CurDir => None,
        Component::RootDir => Some("".into()),
        other => Some(other.as_os_str().to_string_lossy()),
    });
    parts.collect::<Vec<_>>().join("/")
}
