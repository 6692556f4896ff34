//! Lets writes that Azure would refuse together take turns.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use cairn_engine::id;
use cairn_engine::provider::Progress;

/// Held while a resource, or one of its children, is written.
pub(crate) type Turn = tokio::sync::OwnedMutexGuard<()>;

#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>);

impl Turns {
    /// Waits for the turn at `owner`. Whoever needs two takes the parent's first.
    pub(crate) async fn take(&self, owner: &str, progress: &dyn Progress) -> Turn {
        let queue = {
            let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            Arc::clone(queues.entry(id::fold(owner)).or_default())
        };
        if let Ok(turn) = Arc::clone(&queue).try_lock_owned() {
            return turn;
        }
        progress.waiting(&format!("another write to {}", id::name(owner)));
        queue.lock_owned().await
    }
}
