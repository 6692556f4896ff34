//! What cairn knows of a stack instance, and how that is kept safe.
//!
//! A [`Ledger`] reads the state file and its journal from a [`Store`], and records [`Edit`]s.
//! The functions in [`maintenance`] work on a state as a whole.

mod format;
mod hand_over;
mod history;
mod later;
mod ledger;
mod load;
pub mod maintenance;
mod model;
mod rename;
mod run;
mod scrub;
mod sealing;
mod stores;
mod tenure;
#[cfg(test)]
mod tests;
mod writer;

pub use hand_over::HandOver;
pub use later::{LaterState, Precedence};
pub use ledger::{Access, Ledger};
pub(crate) use model::generation_key;
pub use model::{
    Edit, Instance, Move, Origin, Owner, Pending, PrivatePlaces, Record, State, Status,
};
pub use run::{Outcome, Run};
pub use stores::{Attempt, Content, FileStore, Holder, Lock, MemoryStore, Part, Store, fillings};
pub use tenure::{Tenure, Term};
