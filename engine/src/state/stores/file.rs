//! State in a file, with its journal, lock and history beside it.

use std::fs::TryLockError;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use async_trait::async_trait;
use fs_err::{File, OpenOptions};

use super::{Attempt, Content, Holder, Lock, Part, Store};
use crate::disk::{self, Permissions};
use crate::error::EngineError;

/// State on the local disk.
#[derive(Clone, Debug)]
pub struct FileStore {
    state: PathBuf,
}

impl FileStore {
    /// The store whose state file is `path`. A link is followed, so that all who reach one state
    /// share one lock, and saving does not replace the link.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { state: disk::link_target(&path.into()) }
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        disk::with_suffix(&self.state, suffix)
    }

    fn path(&self, part: Part<'_>) -> PathBuf {
        match part {
            Part::State => self.state.clone(),
            Part::Journal => self.beside(".journal"),
            Part::Version(name) => self.beside(".history").join(name),
        }
    }

    /// The lock is on a file of its own, since each save replaces the state file.
    fn take_lock(&self, holder: &Holder) -> io::Result<Option<File>> {
        disk::create_folder(disk::folder_of(&self.state))?;
        let path = self.beside(".lock");
        let mut file = OpenOptions::new().write(true).create(true).truncate(false).open(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
        }
        file.set_len(0)?;
        file.write_all(&serde_json::to_vec(holder)?)?;
        Ok(Some(file))
    }

    fn holder(&self) -> Option<Holder> {
        serde_json::from_slice(&fs_err::read(self.beside(".lock")).ok()?).ok()
    }

    fn replace(&self, path: &Path, content: &Content) -> io::Result<()> {
        disk::create_folder(disk::folder_of(path))?;
        disk::replace_with(path, |file| content.write_to(file), Permissions::Like(&self.state))
    }
}

#[async_trait]
impl Store for FileStore {
    fn describe(&self, part: Part<'_>) -> String {
        self.path(part).display().to_string()
    }

    fn file(&self) -> Option<&Path> {
        Some(&self.state)
    }

    async fn read(&self, part: Part<'_>) -> Result<Option<Vec<u8>>, EngineError> {
        disk::read_if_present(&self.path(part)).map_err(failure)
    }

    async fn versions(&self) -> Result<Vec<String>, EngineError> {
        let entries = disk::if_present(fs_err::read_dir(self.beside(".history")));
        let entries = entries.map_err(failure)?.into_iter().flatten();
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        names.collect::<io::Result<_>>().map_err(failure)
    }

    async fn siblings(&self, placeholder: &str) -> Result<Vec<String>, EngineError> {
        let Some((depth, folder)) = self
            .state
            .ancestors()
            .enumerate()
            .find(|(_, it)| !it.to_string_lossy().contains(placeholder))
        else {
            return Ok(Vec::new());
        };
        let entries =
            walkdir::WalkDir::new(Path::new(".").join(folder)).min_depth(depth).max_depth(depth);
        let paths = entries
            .follow_links(true)
            .into_iter()
            .flatten()
            .map(|it| it.path().display().to_string());
        Ok(super::fillings(
            &Path::new(".").join(&self.state).display().to_string(),
            placeholder,
            paths,
        ))
    }

    async fn try_lock(&self, holder: &Holder) -> Result<Attempt, EngineError> {
        Ok(match self.take_lock(holder).map_err(failure)? {
            Some(_) if disk::is_mount_point(&self.state) => {
                let message = format!(
                    "{} is mounted as a single file, so it cannot be saved",
                    self.state.display()
                );
                return Err(EngineError::state(message)
                    .hint("mount its folder, which also keeps the journal and the lock"));
            }
            Some(file) => {
                Attempt::Taken(Box::new(FileLock { store: self.clone(), file, journal: None }))
            }
            None => Attempt::Held(self.holder()),
        })
    }

    async fn break_lock(&self) -> Result<bool, EngineError> {
        let file = disk::if_present(File::open(self.beside(".lock"))).map_err(failure)?;
        match file.map_or(Ok(()), |file| file.try_lock()) {
            Ok(()) => Ok(false),
            Err(TryLockError::Error(error)) => Err(failure(error)),
            Err(TryLockError::WouldBlock) => {
                let holder = self.holder().map_or("a process".to_owned(), |by| by.to_string());
                let state = self.state.display();
                Err(EngineError::state(format!("{state} is locked by {holder}, which is running"))
                    .hint("a file's lock ends with its process: let that finish, or stop it"))
            }
        }
    }
}

struct FileLock {
    store: FileStore,
    file: File,
    journal: Option<File>,
}

#[async_trait]
impl Lock for FileLock {
    async fn save(&mut self, state: Content) -> Result<(), EngineError> {
        let store = self.store.clone();
        // A lock on a file that was removed keeps nobody out.
        if !store.beside(".lock").exists() {
            let taken = store.take_lock(&Holder::this_process()).map_err(failure)?;
            self.file =
                taken.ok_or_else(|| EngineError::lock_lost(&store.describe(Part::State)))?;
        }
        blocking(move || store.replace(&store.state, &state)).await
    }

    async fn append(&mut self, lines: Vec<u8>) -> Result<(), EngineError> {
        let (open, path) = (self.journal.take(), self.store.path(Part::Journal));
        let append = move || {
            let mut journal = match open {
                Some(journal) => journal,
                None => {
                    let journal = OpenOptions::new().append(true).create(true).open(&path)?;
                    disk::sync_folder_of(&path).map(|()| journal)?
                }
            };
            journal.write_all(&lines)?;
            journal.sync_data().map(|()| journal)
        };
        self.journal = Some(blocking(append).await?);
        Ok(())
    }

    /// `git clean` removes the journal, and writes to it would still succeed.
    fn needs_new_journal(&self) -> bool {
        self.journal.is_some() && !self.store.path(Part::Journal).exists()
    }

    async fn clear_journal(&mut self) -> Result<(), EngineError> {
        self.journal = None;
        let path = self.store.path(Part::Journal);
        blocking(move || {
            disk::if_present(fs_err::remove_file(&path))?;
            disk::sync_folder_of(&path)
        })
        .await
    }

    async fn keep_version(&mut self, name: &str, state: Content) -> Result<(), EngineError> {
        let (store, path) = (self.store.clone(), self.store.path(Part::Version(name)));
        blocking(move || store.replace(&path, &state)).await
    }

    async fn forget_version(&mut self, name: &str) -> Result<(), EngineError> {
        fs_err::remove_file(self.store.path(Part::Version(name))).map_err(failure)
    }

    async fn remove(&mut self) -> Result<(), EngineError> {
        self.clear_journal().await?;
        disk::if_present(fs_err::remove_dir(self.store.beside(".history"))).map_err(failure)?;
        let files = [self.store.state.clone(), self.store.beside(".lock")];
        files
            .into_iter()
            .try_for_each(|it| disk::if_present(fs_err::remove_file(it)).map(drop))
            .map_err(failure)
    }

    async fn release(self: Box<Self>) -> Result<(), EngineError> {
        self.file.set_len(0).and_then(|()| self.file.unlock()).map_err(failure)
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<T, EngineError> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|end| Err(end.into())).map_err(failure)
}

fn failure(error: io::Error) -> EngineError {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let described = EngineError::state(format!("cannot use state: {error}"));
    match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => {
            described.hint("make room on the disk and run the command again; nothing is lost")
        }
        _ => described,
    }
}
