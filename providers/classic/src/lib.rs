//! The classic `azure` package of cairn.
//!
//! Pulumi's classic types wrap Terraform's azurerm provider, and most are left to it. Five are
//! written here, and send what that provider sends. Each is a table of fields in `types`, which one
//! generic resource interprets.

#![warn(missing_docs)]

mod client_config;
mod counterparts;
mod definition;
mod hooks;
mod json;
mod package;
mod resource;
mod singleton;
mod table;
#[cfg(test)]
mod tests;
mod types;
mod update;

pub use package::{package, short_form};
