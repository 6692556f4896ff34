//! The cloud's time. Recovery holds the journal's times against the cloud's, and the local clock
//! may be minutes off.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp};

/// A reply's date has whole seconds, and is a little old when it arrives.
const TOLERANCE_SECONDS: i64 = 2;

/// The local clock, corrected by what the cloud last said. Clones share the correction.
#[derive(Clone, Debug, Default)]
pub struct Clock(Arc<AtomicI64>);

impl Clock {
    /// The present time.
    pub fn now(&self) -> Timestamp {
        let (local, offset) = (Timestamp::now(), self.0.load(Ordering::Relaxed));
        local.checked_add(SignedDuration::from_secs(offset)).unwrap_or(local)
    }

    /// Takes in the time of a reply that has just come.
    pub fn set(&self, reply: Timestamp) {
        let offset = reply.duration_since(Timestamp::now()).as_secs();
        self.0.store(if offset.abs() > TOLERANCE_SECONDS { offset } else { 0 }, Ordering::Relaxed);
    }
}
