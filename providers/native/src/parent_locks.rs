//! One lock for each parent whose children Azure will not write at the same time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use cairn_engine::id;
use cairn_engine::provider::Progress;

/// Held while a resource, or one of its children, is written.
pub(crate) type ParentLock = tokio::sync::OwnedMutexGuard<()>;

/// A lock lives only while a write holds it or waits for it.
#[derive(Default)]
pub(crate) struct ParentLocks(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl ParentLocks {
    /// Waits for the lock of `owner`. Whoever needs two takes the parent's first.
    pub(crate) async fn lock(&self, owner: &str, progress: &dyn Progress) -> ParentLock {
        let queue = {
            let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            queues.retain(|_, queue| queue.strong_count() > 0);
            let known = queues.entry(id::fold(owner)).or_default();
            let queue = known.upgrade().unwrap_or_default();
            *known = Arc::downgrade(&queue);
            queue
        };
        if let Ok(lock) = Arc::clone(&queue).try_lock_owned() {
            return lock;
        }
        progress.waiting(&format!("another write to {}", id::name(owner)));
        queue.lock_owned().await
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_lock_excludes_while_it_is_held_and_is_then_let_go() {
        let locks = ParentLocks::default();
        let lock = |owner| locks.lock(owner, &()).now_or_never();
        let held = lock("/nets/a").unwrap();
        assert!(lock("/nets/b").is_some());
        assert!(lock("/nets/A").is_none());
        drop(held);
        assert!(lock("/nets/c").is_some());
        assert_eq!(locks.0.lock().unwrap().keys().collect::<Vec<_>>(), ["/nets/c"]);
    }
}
