//! The azure-native package of cairn.
//!
//! One implementation, driven by the catalog, serves every type and function. The few that are
//! more than a Resource Manager call are in `custom`.

mod address;
mod custom;
pub mod discover;
mod function;
mod locate;
mod package;
mod resource;
mod signature;
mod turns;
mod wire;

pub use custom::synced_folder_package;
pub use locate::{ChildCollection, child_collections, token_of};
pub use package::package;
