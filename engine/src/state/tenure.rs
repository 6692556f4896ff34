//! How long a lock that lapses is sure to be held.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

/// Shared between a lock's keeper and those who write under it. The default never lapses.
#[derive(Clone, Default)]
pub struct Tenure(Arc<Mutex<Option<Term>>>);

/// The monotonic clock stands still while a machine sleeps, and the wall clock can be set back,
/// so a term is measured by both.
#[derive(Clone, Copy)]
pub struct Term {
    ends: Instant,
    ends_by_wall_clock: SystemTime,
}

impl Term {
    /// A term that starts now. Start it before the request that earns it is sent.
    pub fn from_now(length: Duration) -> Self {
        Self { ends: Instant::now() + length, ends_by_wall_clock: SystemTime::now() + length }
    }
}

impl Tenure {
    /// Notes that the lock is held for this term.
    pub fn extend(&self, term: Term) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Some(term);
    }

    /// Whether nobody else can have the lock yet.
    pub fn is_sure(&self) -> bool {
        let term = *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        term.is_none_or(|it| Instant::now() < it.ends && SystemTime::now() < it.ends_by_wall_clock)
    }
}
