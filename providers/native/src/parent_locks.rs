//! One lock for each parent whose children Azure will not write at the same time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use cairn_engine::id;
use cairn_engine::provider::Progress;

/// Held while a resource, or one of its children, is written.
pub(crate) type ParentLock = tokio::sync::OwnedMutexGuard<()>;

#[derive(Default)]
pub(crate) struct ParentLocks(Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>);

impl ParentLocks {
    /// Waits for the lock of `owner`. Whoever needs two takes the parent's first.
    pub(crate) async fn lock(&self, owner: &str, progress: &dyn Progress) -> ParentLock {
        let queue = {
            let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(queues.entry(id::fold(owner)).or_default())
        };
        if let Ok(lock) = Arc::clone(&queue).try_lock_owned() {
            return lock;
        }
        progress.waiting(&format!("another write to {}", id::name(owner)));
        queue.lock_owned().await
    }
}
