//! Loading: from a stack's YAML files to a [`Stack`].

mod accesses;
mod compile;
mod components;
mod config;
mod config_key;
mod constants;
mod declaration;
mod excerpts;
mod expand;
mod expression;
mod hcl;
mod hosted;
mod library;
mod loader;
mod more_files;
mod names;
mod option_paths;
mod options;
mod order;
mod pending;
mod placement;
mod project;
mod removed;
mod rulebook;
mod scope;
mod secrecy;
pub(crate) mod secure;
mod template;
mod template_error;
#[cfg(test)]
mod tests;
mod verify;

use std::path::PathBuf;

pub(crate) use loader::UNNAMED_PROJECT;
pub use options::RESOURCE_OPTIONS;
pub use order::{load, load_config, load_config_with};
pub use rulebook::POLICY_KEY;

/// Which stack to load.
#[derive(Clone, Default)]
pub struct LoadOptions {
    /// The stack file, if it is not the usual one in the working directory.
    pub file: Option<PathBuf>,
    /// The stack instance, such as `dev`.
    pub instance: String,
    /// Config keys and values from the command line.
    pub overrides: Vec<(String, String)>,
    /// Opens `secure:` values. Without it they are sealed.
    pub passphrase: Option<String>,
    /// An expression to compile beside the program.
    pub query: Option<String>,
    /// It is only compared with, so files of rules that are missing or broken are passed over.
    pub is_base: bool,
    /// What a planner has found the open loops and conditions to be, by their keys.
    pub answers: crate::value::Map,
}
