//! The Azure Resource Manager client of cairn.
//!
//! [`Connections`] is made once for a run and does nothing until a request needs it. Each call of
//! a provider opens a [`Session`], whose requests share that call's deadline. A request signs in,
//! waits for quota, is repeated while that may help, and is followed to the end of its operation.

#![warn(missing_docs)]

mod account;
mod auth;
pub mod batch;
mod blob;
pub mod children;
mod cloud;
mod connections;
mod contents;
mod download;
mod error;
mod exchange;
mod fault;
mod http;
pub mod id;
mod listed;
pub mod managed;
mod member;
mod operation;
mod pace;
mod purpose;
mod register;
mod relay;
mod replies;
mod request;
mod retry;
mod schedule;
mod session;
mod settings;
mod signed_in;
pub mod template;
#[cfg(test)]
mod tests;
mod vault;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use blob::{BlobAuth, BlobRequest, BlobService};
pub use cloud::{is_loopback, secure_url};
pub use connections::Connections;
pub use error::{Error, Result};
pub use http::Reply;
pub use member::member_at;
pub use relay::{Answer, Relayed};
pub use request::Request;
pub use reqwest::Method;
pub use session::Session;
pub use settings::{classic_settings_signature, settings_signature};
pub use signed_in::ClientConfig;

/// Every value under these locks is valid after each statement, so a panic elsewhere spoils none.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
