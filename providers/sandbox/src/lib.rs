//! A local Azure Resource Manager, reached over HTTP on loopback.
//!
//! It shares no code with cairn's engine or client, so that each checks the other.
//!
//! ```
//! use cairn_sandbox::{Options, SUBSCRIPTION, Sandbox};
//!
//! let sandbox = Sandbox::start(Options::default())?;
//! let group = format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/lab");
//! sandbox.put(&group, serde_json::json!({"location": "northeurope"}))?;
//! assert!(sandbox.url().starts_with("http://127.0.0.1:"));
//! assert_eq!(sandbox.ids()?, [group]);
//! # Ok::<(), cairn_sandbox::Error>(())
//! ```

#![warn(missing_docs)]

mod bodies;
mod cloud;
mod data_file;
mod draft;
mod error;
mod fault;
mod groups;
mod hosts;
mod http;
mod id;
mod identity;
mod invent;
mod joined;
mod json;
mod kinds;
mod lock;
mod operations;
mod options;
mod quota;
mod regions;
mod sandbox;
mod script;
mod server;
mod services;
mod shapes;
mod statuses;
mod store;
mod tls;

pub use error::Error;
pub use fault::Fault;
pub use identity::access_token;
pub use joined::join;
pub use options::Options;
pub use quota::Counts;
pub use sandbox::Sandbox;
pub use script::{Request, Rule, Script};

/// The subscription to use when none is configured. Any other works too.
pub const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000001";
/// The tenant of everything in the sandbox.
pub const TENANT: &str = "00000000-0000-0000-0000-000000000002";
/// The application that every caller is taken to be.
pub const CLIENT: &str = "00000000-0000-0000-0000-000000000003";
/// The object ID of [`CLIENT`]'s service principal.
pub const PRINCIPAL: &str = "00000000-0000-0000-0000-000000000004";
