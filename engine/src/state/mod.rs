//! What cairn knows of a stack instance, and how that is kept safe.

mod ledger;
mod model;
mod store;

pub use ledger::{Access, Ledger, StateError};
pub use model::{Edit, Instance, Origin, Pending, Record, State, Status};
pub use store::Store;
