//! Starts a provider, and connects to it.

#[cfg(target_os = "linux")]
mod linux;

use std::ffi::OsString;
use std::path::Path;

#[cfg(target_os = "linux")]
pub use self::linux::become_provider_if_asked;
#[cfg(target_os = "linux")]
pub(crate) use self::linux::launch;

/// How a provider is started.
pub(crate) struct Launch<'a> {
    pub(crate) binary: &'a Path,
    pub(crate) working_folder: &'a Path,
    /// For its socket. Nothing checks who connects, so only the user may enter it.
    pub(crate) private_folder: &'a Path,
    /// All of its environment, beside what the protocol needs.
    pub(crate) variables: Vec<(OsString, OsString)>,
}

/// Only Linux can end a child when its parent is killed.
#[cfg(not(target_os = "linux"))]
pub(crate) async fn launch(_: Launch<'_>) -> crate::error::Result<crate::protocol::Plugin> {
    Err(crate::error::Error::unusable(
        "Terraform providers run on Linux only",
        "run cairn in a Linux container or in WSL, or use azure-native types",
    ))
}

/// On Linux, turns this process into a provider if cairn started it for that.
#[cfg(not(target_os = "linux"))]
pub fn become_provider_if_asked() {}
