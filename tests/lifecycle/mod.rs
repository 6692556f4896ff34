//! Nothing is removed or undone that the plan did not show. The planner's own rules are tested in
//! the engine; these need the real providers, the real binary, or a kill.

mod children;
mod identity;
mod killed;
mod stale_state;
mod success;
mod unseen;

use crate::support::{Project, Rule};
use serde_json::Value;

const APPLY: &[&str] = &["apply", "--yes"];

const STORAGE: &str = "
name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westeurope}
  account:
    type: azure-native:storage:StorageAccount
    properties: {accountName: acme, resourceGroupName: lab, kind: StorageV2, sku: {name: Standard_LRS}}
  web:
    type: azure-native:storage:BlobContainer
    properties: {accountName: acme, resourceGroupName: lab, containerName: web}
";

fn blob(name: &str, source: &str) -> String {
    format!(
        "  page:
    type: azure-native:storage:Blob
    properties: {{accountName: acme, resourceGroupName: lab, containerName: web, blobName: {name}, source: {source}}}
"
    )
}

fn folder(name: &str) -> String {
    format!(
        "  {name}:
    type: synced-folder:AzureBlobFolder
    properties: {{path: ./{name}, storageAccountName: acme, resourceGroupName: lab, containerName: web}}
"
    )
}

/// Kills an apply while it waits for the reply to one write.
fn kill_at(project: &Project, write: Rule) {
    let held = project.cloud.script(write.hold());
    let running = project.start(APPLY);
    assert!(held.wait_for(1), "{}", running.kill());
    running.kill();
    held.release();
}

fn tamper(project: &Project, id: &str, change: impl FnOnce(&mut Value)) {
    let mut body = project.cloud.get(id).unwrap().unwrap();
    change(&mut body);
    project.cloud.put(id, body).unwrap();
}
