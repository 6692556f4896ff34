//! The harness: a scratch project, the real binary, and a sandbox for it to talk to.

mod echo;
pub mod estate;
pub mod forge;
pub mod git;
mod project;
mod recorded;
mod run;
pub mod stacks;

use std::path::{Path, PathBuf};

pub use cairn_sandbox::{Request, Rule, SUBSCRIPTION, Sandbox};
pub use echo::{Echo, Received};
pub use project::Project;
pub use run::{Run, Running};

/// The ID of a resource group in the sandbox's subscription.
pub fn group_id(name: &str) -> String {
    format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/{name}")
}

/// The ID of something in a group, such as `Microsoft.ContainerService/fleets/edge`.
pub fn resource_id(group: &str, path: &str) -> String {
    format!("{}/providers/{path}", group_id(group))
}

/// A path from the root of this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The path in a variable that the external tests need, such as `CAIRN_PEERS`.
pub fn required_path(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("this test needs {variable}")).into()
}

/// A path in the reference data.
pub fn shared(path: &str) -> PathBuf {
    required_path("CAIRN_SHARED").join(path)
}
