//! What cairn knows of a stack instance, and how that is kept safe.
//!
//! A [`Ledger`] reads the state file and its journal from a [`Store`], and records [`Edit`]s.
//! The functions in [`care`] work on a state as a whole.

pub mod care;
pub(crate) mod disk;
mod error;
mod format;
mod history;
mod ledger;
mod load;
mod model;
mod scribe;
mod sealing;
mod shared;
mod stores;
#[cfg(test)]
mod tests;

pub use disk::create_folder;
pub use error::StateError;
pub use ledger::{Access, Ledger};
pub use model::{Edit, Instance, Origin, Pending, Record, State, Status};
pub(crate) use shared::SharedMap;
pub use stores::{Attempt, FileStore, Holder, Lock, MemoryStore, Part, Store};
