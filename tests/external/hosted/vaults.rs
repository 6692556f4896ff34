//! A vault's secret, whose ID changes with its value.

use super::hosting;
use crate::support::Project;

const SECRET: &str = "name: lab
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {name: lab, location: northeurope}
  vault:
    type: azure:keyvault:KeyVault
    properties:
      name: lab-vault
      resourceGroupName: ${group.name}
      skuName: standard
      tenantId: 00000000-0000-0000-0000-000000000002
  password:
    type: azure:keyvault:Secret
    properties: {name: password, keyVaultId: '${vault.id}', value: pL4nt3d-first}
  user:
    type: azure:authorization:UserAssignedIdentity
    properties:
      name: user
      resourceGroupName: ${group.name}
      tags: {reads: '${password.id}'}
  steady:
    type: azure:authorization:UserAssignedIdentity
    properties:
      name: steady
      resourceGroupName: ${group.name}
      tags: {reads: '${password.versionlessId}'}
outputs: {id: '${password.id}', version: '${password.version}', read: '${user.tags.reads}'}
";

#[test]
fn a_new_value_is_a_new_version_that_its_readers_follow() {
    let mut project = hosting(Project::new(SECRET));
    project.set_variable("CAIRN_PASSPHRASE", "planted");
    project.apply();
    let first = project.outputs();
    project.take_writes();

    project.edit("pL4nt3d-first", "pL4nt3d-second");
    assert_eq!(project.steps(), ["update password", "update user"]);
    project.apply().never_says("pL4nt3d");
    let (second, writes) = (project.outputs(), project.take_writes());
    assert!(writes.iter().all(|it| it.method != "DELETE"));
    assert_eq!(writes.iter().filter(|it| it.body["value"] == "pL4nt3d-second").count(), 1);
    assert_ne!(second["version"], first["version"]);
    assert!(second["id"].as_str().unwrap().ends_with(second["version"].as_str().unwrap()));
    assert_eq!(second["read"], second["id"]);
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();

    project.edit("name: password,", "name: password, contentType: text,");
    assert_eq!(project.steps(), ["update password"]);
    project.apply();
    assert_eq!(project.outputs(), second);
    project.destroy();
}
