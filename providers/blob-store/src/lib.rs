//! Shared cairn state in Azure Blob Storage.
//!
//! A state at `PATH` is these blobs:
//!
//! | blob | holds |
//! | --- | --- |
//! | `PATH` | The state file. A short lease on it, renewed in the background, is the lock. |
//! | `PATH.journal` | An append blob, with a lease of its own that each new holder takes over. |
//! | `PATH.lock` | Who holds the lock. Each renewal rewrites it, as a sign of life. |
//! | `PATH.history/*` | Earlier states. |

#![warn(missing_docs)]

mod address;
mod blobs;
mod lease;
mod listing;
mod store;

pub use store::BlobStore;
