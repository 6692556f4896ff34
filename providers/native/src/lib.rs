//! The azure-native package of cairn.
//!
//! One implementation, driven by the catalog, serves every type and function. `hooks` holds
//! the types that depart from it in some call, and `custom` those that the catalog cannot describe.

#![warn(missing_docs)]

mod address;
mod custom;
pub mod discover;
mod function;
mod hooks;
mod locate;
mod members;
mod outcome;
mod package;
mod parent_locks;
mod properties;
mod refusal;
mod resource;
mod shared;
mod signature;
mod version;
mod wire;

pub use custom::synced_folder_package;
pub use locate::token_of;
pub use package::package;
