//! The engine of cairn: it loads a stack, plans it against state and executes the plan.
//!
//! [`deployment`] is the way in. Data flows one way: [`load`] → [`plan`] → findings → execution →
//! [`state`]. Loading, planning and checking are pure; the cloud is reached only through the
//! traits in [`provider`].

#![warn(missing_docs)]

pub mod asset;
mod check;
pub mod deployment;
pub mod diagnostic;
pub mod diff;
pub mod disk;
pub mod edit;
pub mod error;
mod eval;
pub mod events;
mod execute;
pub mod files;
pub mod findings;
mod graph;
pub mod id;
pub mod import;
mod limits;
pub mod load;
mod mask;
mod naming;
mod nodes;
pub mod path;
pub mod plan;
mod privacy;
pub mod provider;
mod reads;
pub mod refresh;
mod resource;
pub mod review;
pub mod schema;
pub mod secrets;
mod settings;
pub mod stack;
pub mod state;
pub mod sweep;
pub mod value;
mod yaml;
