//! The Blob services of the storage accounts that have been looked up.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::blob::BlobService;
use crate::lock;

type Slot = Arc<tokio::sync::Mutex<Option<Arc<BlobService>>>>;

/// Each account is looked up once for all its blobs: Storage allows few such calls.
#[derive(Default)]
pub(crate) struct Accounts(Mutex<HashMap<String, Slot>>);

impl Accounts {
    pub(crate) fn slot(&self, id: &str) -> Slot {
        lock(&self.0).entry(cairn_engine::id::fold(id)).or_default().clone()
    }

    /// Drops what is known of the accounts at or under a path that was deleted.
    pub(crate) fn forget(&self, path: &str) {
        let mut accounts = lock(&self.0);
        if !accounts.is_empty() {
            let path = cairn_engine::id::fold(path);
            accounts.retain(|id, _| cairn_engine::id::and_ancestors(id).all(|above| above != path));
        }
    }
}
