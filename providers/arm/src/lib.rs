//! The Azure Resource Manager client of cairn.
//!
//! [`Connections`] is made once for a run and does nothing until a request needs it. Each call of
//! a provider opens a [`Session`], whose requests share that call's deadline. A request signs in,
//! waits for quota, is repeated while that may help, and is followed to the end of its operation.

#![warn(missing_docs)]

mod auth;
pub mod batch;
mod blob;
pub mod children;
mod cloud;
mod connections;
mod error;
mod fault;
mod http;
pub mod id;
pub mod managed;
mod member;
mod pace;
mod purpose;
mod replies;
mod reply;
mod request;
mod retry;
mod session;
mod settings;
mod shared_key;
pub mod template;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use blob::{BlobAuth, BlobRequest, BlobService};
pub use cloud::{is_loopback, secure_url};
pub use connections::Connections;
pub use error::{Error, Result};
pub use member::member_at;
pub use reply::Reply;
pub use request::Request;
pub use reqwest::Method;
pub use session::Session;
pub use session::complete_mode::group_cleared_by;
pub use session::relay::{Answer, Relayed};
pub use session::signed_in::ClientConfig;
pub use settings::{classic_settings_signature, settings_signature};

/// Every value under these locks is valid after each statement, so a panic elsewhere spoils none.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
