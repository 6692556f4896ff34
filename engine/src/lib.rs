//! The engine of cairn: it loads a stack, plans it against state and executes the plan.
//!
//! Data flows one way: [`stack`] → [`plan`] → [`execute`] → [`state`]. Loading and planning are
//! pure; the cloud is reached only through the traits in [`provider`].

#![warn(missing_docs)]

pub mod asset;
mod check;
pub mod diagnostic;
pub mod diff;
pub mod disk;
pub mod edit;
pub mod error;
mod eval;
pub mod events;
pub mod execute;
pub mod files;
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
pub mod provider;
mod reads;
pub mod refresh;
pub mod schema;
pub mod secrets;
mod settings;
mod shares;
pub mod stack;
pub mod state;
pub mod vacancy;
pub mod value;
mod yaml;
