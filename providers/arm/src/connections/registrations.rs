//! The resource providers that this run has tried to register.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use crate::lock;

/// Whether each provider could be registered. Each is tried once, however many writes need it.
#[derive(Default)]
pub(crate) struct Registrations(Mutex<HashMap<String, Arc<OnceCell<bool>>>>);

impl Registrations {
    /// The outcome for the provider at this path, which the first to ask fills in.
    pub(crate) fn of(&self, provider: &str) -> Arc<OnceCell<bool>> {
        lock(&self.0).entry(provider.to_ascii_lowercase()).or_default().clone()
    }
}
