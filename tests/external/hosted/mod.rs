//! Real Terraform providers, hosted by the real binary.

mod adopting;
mod declared;
mod examples;
mod kills;
mod lifecycle;
mod names;
mod parents;
mod registry;
mod secrets;
mod tenants;
mod vaults;

use std::path::{Path, PathBuf};

use crate::support::{Project, required_path};

/// A network with one subnet, in a group of cairn's own type.
const NETWORK: &str = "name: lab
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {name: lab, location: northeurope}
  network:
    type: azure:network:VirtualNetwork
    properties:
      name: hub
      resourceGroupName: ${group.name}
      addressSpaces: [10.0.0.0/16]
      tags: {tier: silver}
  subnet:
    type: azure:network/subnet:Subnet
    properties:
      name: apps
      resourceGroupName: ${group.name}
      virtualNetworkName: ${network.name}
      addressPrefixes: [10.0.1.0/24]
";

/// Gives a project the installed providers, and a cache that all tests share.
pub(crate) fn hosting(mut project: Project) -> Project {
    project.set_variable("CAIRN_PLUGIN_DIR", plugins().to_str().unwrap());
    project.set_variable("CAIRN_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/providers"));
    project
}

fn plugins() -> PathBuf {
    required_path("CAIRN_PEERS").join("plugins")
}

/// The binary of one of HashiCorp's providers.
fn binary_of(name: &str) -> PathBuf {
    let folder = plugins().join("registry.terraform.io/hashicorp").join(name);
    let mut files = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    files.find(|it| it.file_type().is_file()).unwrap().into_path()
}

/// The start of a stack that declares one provider.
fn declaring(name: &str, parameters: &str) -> String {
    format!(
        "name: lab\npackages:\n  {name}: {{source: terraform-provider, version: 1.0.0, parameters: [{parameters}]}}\n"
    )
}

/// The live processes that `parent` has started.
fn children_of(parent: u32) -> Vec<u32> {
    let processes = fs_err::read_dir("/proc").unwrap().flatten();
    let numbers = processes.filter_map(|it| it.file_name().to_str()?.parse().ok());
    numbers.filter(|process| parent_of(*process) == Some(parent)).collect()
}

/// `None` once the process has ended.
fn parent_of(process: u32) -> Option<u32> {
    let status =
        std::fs::read_to_string(Path::new("/proc").join(process.to_string()).join("stat")).ok()?;
    let mut fields = status.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| *state != "Z").and(fields.next()?.parse().ok())
}

fn signal(process: u32, signal: rustix::process::Signal) {
    let process = rustix::process::Pid::from_raw(process.try_into().unwrap()).unwrap();
    // It may have ended by itself just now.
    let _ = rustix::process::kill_process(process, signal);
}
