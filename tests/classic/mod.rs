//! The classic `azure` types, and the replacements and resource options that they call for.

mod accounts;
mod deletion;
mod echo;
mod options;
mod pool;
mod spelling;
mod storage;

use serde_json::Value;

use crate::support::stacks::{applied, writes};
use crate::support::{Project, resource_id};

/// A group, a Batch account and a pool. The pool comes last, so that it can be added to.
const LAB: &str = "\
name: lab
resources:
  rg:
    type: azure:core:ResourceGroup
    properties: {name: lab, location: North Europe}
  acct:
    type: azure:batch:Account
    properties: {name: labbatch, resourceGroupName: '${rg.name}'}
  pool:
    type: azure:batch:Pool
    properties:
      name: render
      resourceGroupName: ${rg.name}
      accountName: ${acct.name}
      vmSize: Standard_D2s_v3
      nodeAgentSkuId: batch.node.ubuntu 22.04
      storageImageReference: {publisher: canonical, offer: jammy, sku: 22_04-lts, version: latest}
      fixedScale: {targetDedicatedNodes: 2}
";

/// A native resource in the lab, with no reference to anything.
const FLEET: &str = "  fleet:
    type: azure-native:containerservice:Fleet
    properties:
      fleetName: edge
      resourceGroupName: lab
      location: westeurope
      tags: {colour: Blue}
";

/// The lab with more lines after it, applied, and its requests forgotten.
fn lab(more: &str) -> Project {
    applied(&format!("{LAB}{more}"))
}

fn account_id() -> String {
    resource_id("lab", "Microsoft.Batch/batchAccounts/labbatch")
}

fn pool_id() -> String {
    format!("{}/pools/render", account_id())
}

fn fleet_id() -> String {
    resource_id("lab", "Microsoft.ContainerService/fleets/edge")
}

/// All that was written to a resource, with what a read withholds.
#[track_caller]
fn written(project: &Project, id: &str) -> Value {
    project.cloud.written(id).unwrap().unwrap_or_else(|| panic!("there is no {id}"))
}

fn exists(project: &Project, id: &str) -> bool {
    project.cloud.get(id).unwrap().is_some()
}

/// Changes a resource behind cairn's back.
fn tamper(project: &Project, id: &str, change: impl FnOnce(&mut Value)) {
    let mut body = project.cloud.get(id).unwrap().unwrap();
    change(&mut body);
    project.cloud.put(id, body).unwrap();
}

/// The step of one resource in the JSON plan.
#[track_caller]
fn step(project: &Project, key: &str) -> Value {
    let plan = project.plan();
    let found = plan["steps"].as_array().unwrap().iter().find(|step| step["key"] == key);
    found.unwrap_or_else(|| panic!("no step for {key} in {plan:#}")).clone()
}

/// The keys in state, sorted.
fn recorded(project: &Project) -> Vec<String> {
    let list = project.run(&["state", "list", "--json"]).success().json();
    let mut keys: Vec<_> = list
        .as_array()
        .unwrap()
        .iter()
        .map(|record| record["key"].as_str().unwrap().to_owned())
        .collect();
    keys.sort();
    keys
}
