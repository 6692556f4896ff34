//! Where state and its journal are kept.

/// A place for the bytes of one stack instance's state, journal and lock.
pub trait Store: Send + Sync {}
