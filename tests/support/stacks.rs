//! Small stacks that many tests start from.

use super::{Project, resource_id};

/// The group `lab` under the key `group`, and the fleet `edge` in it under the key `fleet`.
pub const FLEET: &str = "\
name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  fleet:
    type: azure-native:containerservice:Fleet
    properties:
      fleetName: edge
      resourceGroupName: ${group.name}
      location: westeurope
      hubProfile: {dnsPrefix: first}
      tags: {tier: bronze}
";

/// The declaration of one more fleet in `lab`, to append to [`FLEET`].
pub fn fleet(name: &str, options: &str) -> String {
    format!(
        "  {name}:
    type: azure-native:containerservice:Fleet
    properties: {{fleetName: {name}, resourceGroupName: \"${{group.name}}\"}}
    options: {{{options}}}
"
    )
}

/// The ID of a fleet in `lab`.
pub fn fleet_id(name: &str) -> String {
    resource_id("lab", &format!("Microsoft.ContainerService/fleets/{name}"))
}

/// A project whose stack has been applied, with the requests of that forgotten.
pub fn applied(stack: &str) -> Project {
    let project = Project::new(stack);
    project.apply();
    project.cloud.take_requests();
    project
}

/// Each write since the last call, as its method and the last part of its path.
pub fn writes(project: &Project) -> Vec<String> {
    let name = |path: &str| path.rsplit('/').next().unwrap().to_owned();
    project.take_writes().iter().map(|it| format!("{} {}", it.method, name(&it.path))).collect()
}

/// The group `lab`, the account `acme`, and its container `web`.
pub const STORAGE: &str = "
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

/// A blob in `web` under the key `page`, to append to [`STORAGE`].
pub fn blob(name: &str, source: &str) -> String {
    format!(
        "  page:
    type: azure-native:storage:Blob
    properties: {{accountName: acme, resourceGroupName: lab, containerName: web, blobName: {name}, source: {source}}}
"
    )
}

/// The folder `name`, synced to `web`, to append to [`STORAGE`].
pub fn folder(name: &str) -> String {
    format!(
        "  {name}:
    type: synced-folder:AzureBlobFolder
    properties: {{path: ./{name}, storageAccountName: acme, resourceGroupName: lab, containerName: web}}
"
    )
}

/// Kills an apply while it waits for the reply to one write.
pub fn kill_at(project: &Project, write: super::Rule) {
    let held = project.cloud.script(write.hold());
    let running = project.start(&["apply", "--yes"]);
    assert!(held.wait_for(1), "{}", running.kill());
    running.kill();
    held.release();
}
