//! The packages that need no cloud: `std` functions, `random` and `tls` resources, and Pulumi's
//! own stash and stack references.

#![warn(missing_docs)]

mod functions;
mod inputs;
mod local;
mod package;
mod properties;
mod pulumi;
mod random;
mod tls;

use std::sync::Arc;

use cairn_engine::provider::Packages;

use crate::package::Builtins;
pub use crate::pulumi::{StackOutputs, StackReader};

/// Adds `std`, `random`, `tls` and `pulumi` to `packages`. Stack references read through `stacks`.
pub fn register(packages: Packages, stacks: Arc<dyn StackReader>) -> Packages {
    packages
        .with("std", Builtins::package("std", Vec::new, functions::all))
        .with("random", Builtins::package("random", random::all, Vec::new))
        .with("tls", Builtins::package("tls", tls::all, Vec::new))
        .with(
            "pulumi",
            Builtins::package("pulumi", pulumi::all, move || pulumi::functions(&stacks)),
        )
}
