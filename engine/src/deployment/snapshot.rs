//! A record of every file that a stack read, from which it can be loaded again.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use super::attachments::Attachments;
use crate::files::Files;
use crate::files::{Hidden, Reader};
use crate::mask::evidence;
use crate::privacy;

/// Code and pages are left out, since they speak of passwords without holding any.
const SETTINGS_EXTENSIONS: [&str; 15] = [
    "",
    "cfg",
    "conf",
    "config",
    "env",
    "ini",
    "json",
    "key",
    "pem",
    "properties",
    "tfvars",
    "toml",
    "txt",
    "yaml",
    "yml",
];
/// How much of such a file is looked at.
const SETTINGS_BYTES: u64 = 1 << 20;

/// Files and folder listings, by their path from the deployment's folder.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Snapshot {
    /// In base64.
    files: BTreeMap<String, String>,
    /// Where the files of assets are among the attachments.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    attached: BTreeMap<String, Range<u64>>,
    #[serde(skip)]
    pub(super) attachments: Option<Attachments>,
    /// A listing that leaves out hidden files is under `FOLDER/*`.
    folders: BTreeMap<String, Vec<String>>,
    /// The files that were private. Where the plan is applied, there may be no checkout to tell.
    #[serde(default)]
    private: BTreeSet<String>,
}

/// Files, with a note kept of each answer. Asked twice, it answers the same.
pub(super) struct Recorder {
    files: Arc<dyn Files>,
    so_far: Mutex<Snapshot>,
}

/// A snapshot in the place of a folder. Nothing else exists.
pub(super) struct Replay {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) folder: PathBuf,
}

impl Recorder {
    pub(super) fn new(files: Arc<dyn Files>) -> Self {
        Self { files, so_far: Mutex::default() }
    }

    pub(super) fn snapshot(&self) -> Snapshot {
        let snapshot = self.so_far().clone();
        let paths: Vec<_> =
            snapshot.files.keys().chain(snapshot.attached.keys()).map(PathBuf::from).collect();
        let private = privacy::private_among(self.root(), paths.iter());
        Snapshot { private: private.iter().map(|path| portable(path, self)).collect(), ..snapshot }
    }

    fn so_far(&self) -> MutexGuard<'_, Snapshot> {
        self.so_far.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Files for Recorder {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let (mut snapshot, name) = (self.so_far(), portable(path, self));
        snapshot.read(&name).or_else(|_| {
            let content = self.files.read(path)?;
            snapshot.files.insert(name, BASE64_STANDARD.encode(&content));
            Ok(content)
        })
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        let (mut snapshot, name) = (self.so_far(), portable(path, self));
        snapshot.open(&name).or_else(|_| {
            let content = self.files.open(path)?;
            let attachments = snapshot.attachments.clone().map_or_else(Attachments::new, Ok)?;
            let range = snapshot.attachments.insert(attachments).append(content)?;
            snapshot.attached.insert(name.clone(), range);
            snapshot.open(&name)
        })
    }

    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        let (mut snapshot, name) = (self.so_far(), listing(portable(folder, self), hidden));
        snapshot.walk(&name).or_else(|_| {
            let files = self.files.walk(folder, hidden)?;
            snapshot.folders.insert(name, files.iter().map(|it| portable(it, self)).collect());
            Ok(files)
        })
    }

    fn root(&self) -> &Path {
        self.files.root()
    }
}

impl Files for Replay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.snapshot.read(&portable(path, self))
    }

    fn open(&self, path: &Path) -> io::Result<Reader> {
        self.snapshot.open(&portable(path, self))
    }

    /// Version 1 listed hidden files too, and its steps have the hash of that listing.
    fn walk(&self, folder: &Path, hidden: Hidden) -> io::Result<Vec<PathBuf>> {
        let name = portable(folder, self);
        self.snapshot.walk(&listing(name.clone(), hidden)).or_else(|_| self.snapshot.walk(&name))
    }

    fn root(&self) -> &Path {
        &self.folder
    }

    fn is_known_private(&self, path: &Path) -> bool {
        self.snapshot.private.contains(&portable(path, self))
    }
}

impl Snapshot {
    pub(super) fn has_private_files(&self) -> bool {
        !self.private.is_empty()
    }

    /// Whether a private file has a name that tools keep credentials under, or settings with one.
    pub(super) fn has_private_credentials(&self) -> bool {
        let starts =
            [".env", ".git-credentials", ".netrc", ".npmrc", ".pypirc", "local.settings.json"];
        let has_line = |path: &str| {
            let mut start = Vec::new();
            self.open(path)
                .and_then(|file| file.take(SETTINGS_BYTES).read_to_end(&mut start))
                .is_ok()
                && evidence::has_credential_line(&String::from_utf8_lossy(&start))
        };
        self.private.iter().any(|path| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let extension = name.rsplit_once('.').map_or("", |(_, it)| it).to_ascii_lowercase();
            starts.iter().any(|start| name.starts_with(start))
                || (SETTINGS_EXTENSIONS.contains(&extension.as_str()) && has_line(path))
        })
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        match self.files.get(name) {
            Some(content) => BASE64_STANDARD.decode(content).map_err(io::Error::other),
            None if self.folders.contains_key(name) => Err(io::ErrorKind::IsADirectory.into()),
            None => Err(missing(name)),
        }
    }

    fn open(&self, name: &str) -> io::Result<Reader> {
        match self.attachments.as_ref().zip(self.attached.get(name)) {
            Some((attachments, range)) => Ok(attachments.open(range.clone())),
            None => Ok(Box::new(io::Cursor::new(self.read(name)?))),
        }
    }

    fn walk(&self, name: &str) -> io::Result<Vec<PathBuf>> {
        match self.folders.get(name) {
            Some(files) => Ok(files.iter().map(PathBuf::from).collect()),
            None if self.files.contains_key(name) => Err(io::ErrorKind::NotADirectory.into()),
            None => Err(missing(name)),
        }
    }
}

fn listing(folder: String, hidden: Hidden) -> String {
    if hidden == Hidden::Skipped { folder + "/*" } else { folder }
}

fn missing(name: &str) -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, format!("the saved plan does not hold `{name}`"))
}

/// A path that means the same in another checkout, on any system.
fn portable(path: &Path, files: &dyn Files) -> String {
    let here =
        path.is_absolute().then(|| std::path::absolute(files.root().join(".")).ok()).flatten();
    let path = here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    let parts = path.components().filter_map(|component| match component {
        Component::CurDir => None,
        Component::RootDir => Some("".into()),
        other => Some(other.as_os_str().to_string_lossy()),
    });
    parts.collect::<Vec<_>>().join("/")
}
