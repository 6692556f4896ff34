//! The answers that the types of one refresh share.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value as Json;
use tokio::sync::{Mutex, OnceCell};

/// One look at many resources, in which the types that list children go before the others. It is
/// over before its run writes anything, and its answers go with it, so none of them can stand in
/// for a later read. A key must tell who asks, and for what.
#[derive(Default)]
pub struct Sweep(Mutex<HashMap<String, Arc<OnceCell<Option<Json>>>>>);

impl Sweep {
    /// What the first `read` under this key gave.
    pub async fn once(
        &self,
        key: String,
        read: impl Future<Output = Option<Json>>,
    ) -> Option<Json> {
        let answer = self.0.lock().await.entry(key).or_default().clone();
        answer.get_or_init(|| read).await.clone()
    }

    /// The answer under this key, if there is one already.
    pub async fn known(&self, key: &str) -> Option<Json> {
        self.0.lock().await.get(key)?.get()?.clone()
    }
}
