//! What cairn knows of a stack instance, and how that is kept safe.
//!
//! A [`Ledger`] reads the state file and its journal from a [`Store`], and records [`Edit`]s.
//! The functions in [`maintenance`] work on a state as a whole.

mod format;
mod history;
mod ledger;
mod load;
pub mod maintenance;
mod model;
mod sealing;
mod stores;
#[cfg(test)]
mod tests;
mod writer;

pub use ledger::{Access, Ledger};
pub use model::{Edit, Instance, Origin, Pending, Record, State, Status};
pub use stores::{Attempt, FileStore, Holder, Lock, MemoryStore, Part, Store};
