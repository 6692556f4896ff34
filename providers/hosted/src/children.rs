//! The providers that one run has started, and the thread that they live on.

use std::collections::HashMap;
use std::future::Future;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use cairn_arm::Connections;
use cairn_engine::provider::Settings;
use tempfile::TempDir;
use tokio::runtime::Handle;
use tokio_util::sync::DropGuard;

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::gateway::{Gateway, Role};
use crate::launch::{Launch, launch};
use crate::lock;
use crate::protocol::{Plugin, Schemas};

/// What all the projects of one run share. It starts nothing until a type needs it.
pub struct Children {
    pub(crate) connections: Arc<Connections>,
    pub(crate) cache: Cache,
    listener: Box<dyn Fn(&str) + Send + Sync>,
    thread: OnceLock<Result<Handle>>,
    schemas: Mutex<HashMap<String, Arc<Schemas>>>,
    running: Mutex<Vec<(Purpose, Slot)>>,
    /// Each is held by the create that may next send writes of one pattern.
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    /// A rehearsal with a child of its own takes as much memory as any child.
    pub(crate) private_rehearsals: tokio::sync::Semaphore,
}

/// A failure to start is kept, so that a thousand resources do not each try again.
type Slot = Arc<tokio::sync::Mutex<Option<Result<Arc<Child>>>>>;

/// Calls with the same purpose share a child.
#[derive(Clone, PartialEq)]
pub(crate) struct Purpose {
    pub(crate) binary: PathBuf,
    pub(crate) role: Role,
    pub(crate) settings: Settings,
    /// Where it runs, unless that is a folder of its own.
    pub(crate) folder: Option<PathBuf>,
}

/// A provider that is ready for calls.
pub(crate) struct Child {
    pub(crate) plugin: Plugin,
    pub(crate) gateway: Option<Arc<Gateway>>,
    pub(crate) _serving: Option<DropGuard>,
    pub(crate) folder: TempDir,
}

impl Children {
    /// `listener` hears of downloads.
    pub fn new(
        connections: Arc<Connections>,
        listener: impl Fn(&str) + Send + Sync + 'static,
    ) -> Self {
        Self {
            connections,
            cache: Cache::of_user(),
            listener: Box::new(listener),
            thread: OnceLock::new(),
            schemas: Mutex::default(),
            running: Mutex::default(),
            turns: Mutex::default(),
            private_rehearsals: tokio::sync::Semaphore::new(2),
        }
    }

    /// Ends every child, and removes its files.
    pub fn shut_down(&self) {
        let slots = std::mem::take(&mut *lock(&self.running));
        let children = slots.iter().filter_map(|(_, slot)| slot.try_lock().ok()?.take()?.ok());
        for child in children {
            drop(self.block_on(child.plugin.process.end()));
            drop(std::fs::remove_dir_all(child.folder.path()));
        }
    }

    pub(crate) fn tell(&self, message: &str) {
        (self.listener)(message);
    }

    /// The planner is synchronous, so children are served by a thread that it never blocks.
    fn thread(&self) -> Result<&Handle> {
        let start = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let handle = runtime.handle().clone();
            std::thread::Builder::new()
                .name("providers".into())
                .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
            Ok(handle)
        };
        self.thread.get_or_init(start).as_ref().map_err(Error::clone)
    }

    /// Runs `work` to its end, though the caller may be in a runtime of its own.
    pub(crate) fn block_on<T: Send>(&self, work: impl Future<Output = T> + Send) -> Result<T> {
        let handle = self.thread()?;
        std::thread::scope(|scope| {
            let waiter =
                std::thread::Builder::new().spawn_scoped(scope, || handle.block_on(work))?;
            waiter.join().map_err(|_| Error::Ended(None))
        })
    }

    /// Runs what starts a process.
    pub(crate) async fn spawn<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.thread()?.spawn(work).await.map_err(std::io::Error::from)?
    }

    /// `hash` is that of the provider's files.
    pub(crate) fn schemas(&self, binary: &Path, hash: &str) -> Result<Arc<Schemas>> {
        let mut known = lock(&self.schemas);
        if let Some(schemas) = known.get(hash) {
            return Ok(schemas.clone());
        }
        let schemas = match self.cache.schemas(hash).and_then(|it| Schemas::decode(&it).ok()) {
            Some(cached) => cached,
            None => {
                let bytes = self.block_on(self.spawn(ask_for_schemas(binary.to_owned())))??;
                let schemas = Schemas::decode(&bytes)?;
                self.cache.keep_schemas(hash, &bytes);
                schemas
            }
        };
        Ok(known.entry(hash.to_owned()).or_insert(Arc::new(schemas)).clone())
    }

    /// The child for a purpose. One that has ended is started anew.
    pub(crate) async fn child<F>(
        &self,
        purpose: Purpose,
        start: impl FnOnce(Purpose) -> F,
    ) -> Result<Arc<Child>>
    where
        F: Future<Output = Result<Child>> + Send + 'static,
    {
        let slot = {
            let mut running = lock(&self.running);
            let found =
                running.iter().find(|(known, _)| *known == purpose).map(|(_, slot)| slot.clone());
            found.unwrap_or_else(|| running.push_mut((purpose.clone(), Slot::default())).1.clone())
        };
        let mut slot = slot.lock().await;
        match &*slot {
            Some(Ok(child)) if child.plugin.process.is_alive() => Ok(child.clone()),
            Some(Err(error)) if !error.is_interruption() => Err(error.clone()),
            _ => slot.insert(self.spawn(start(purpose)).await.map(Arc::new)).clone(),
        }
    }

    pub(crate) async fn turn(&self, pattern: String) -> tokio::sync::OwnedMutexGuard<()> {
        let turn = lock(&self.turns).entry(pattern).or_default().clone();
        turn.lock_owned().await
    }
}

/// A folder that only the user may enter.
pub(crate) fn private_folder() -> std::io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("cairn-").tempdir()
}

async fn ask_for_schemas(binary: PathBuf) -> Result<Vec<u8>> {
    let folder = private_folder()?;
    let (working_folder, private_folder) = (folder.path(), folder.path());
    let plugin =
        launch(Launch { binary: &binary, working_folder, private_folder, variables: Vec::new() })
            .await?;
    let schemas = plugin.schemas().await;
    plugin.process.end().await;
    schemas
}
