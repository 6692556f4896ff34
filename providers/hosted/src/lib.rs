//! Terraform providers as packages of cairn.
//!
//! A provider runs as a child process and speaks plug-in protocol 5 or 6. Its schema becomes
//! cairn's under Pulumi's names, and each of its types is one more [`ResourceType`]. The Azure
//! providers get no credential: all their calls pass through a gateway in this process.
//!
//! [`ResourceType`]: cairn_engine::provider::ResourceType

#![warn(missing_docs)]

mod addresses;
mod cache;
mod children;
mod diagnostic;
mod error;
mod function;
mod gateway;
mod install;
mod launch;
mod names;
mod package;
mod process;
mod project;
mod protocol;
mod provider;
mod resource;
mod sources;

use std::ffi::OsString;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use children::Children;
pub use launch::become_provider_if_asked;
pub use names::classic::respelling_of_owner;
pub use names::token_of;
pub use project::Project;
pub use resource::private_state;
pub use sources::Trust;

/// Every value under these locks is valid after each statement, so a panic elsewhere spoils none.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An environment variable, unless it is empty.
fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
