//! The types that live inside a key vault.

use serde_json::Value;

use super::{converge, cut_from, in_group, writes};
use crate::support::{Project, resource_id};

fn in_vault(resources: &str) -> Project {
    let project = in_group(&format!(
        "
  vault:
    type: azure-native:keyvault:Vault
    properties:
      vaultName: safe
      resourceGroupName: lab
      tags: {{round: one}}
      properties:
        tenantId: ${{me.tenantId}}
        sku: {{family: A, name: standard}}{resources}"
    ));
    let me =
        "variables:\n  me: {fn::invoke: {function: azure-native:authorization:getClientConfig}}";
    project.edit("\nresources:", &format!("{me}\nresources:"));
    project
}

fn policies(project: &Project) -> Vec<Value> {
    let vault = project.cloud.get(&resource_id("lab", "Microsoft.KeyVault/vaults/safe"));
    vault.unwrap().unwrap()["properties"]["accessPolicies"].as_array().unwrap().clone()
}

#[test]
fn secrets_and_keys_are_deleted_at_the_vault() {
    let project = in_vault(
        "
  password:
    type: azure-native:keyvault:Secret
    properties: {resourceGroupName: lab, vaultName: safe, properties: {value: hunter2}}
  signer:
    type: azure-native:keyvault:Key
    properties: {resourceGroupName: lab, vaultName: safe, properties: {kty: RSA}}
",
    );
    project.run(&["plan"]).success().never_says("hunter2");
    converge(&project);
    assert!(!project.read(".cairn/dev.state.json").contains("hunter2"));

    project.take_writes();
    cut_from(&project, "password");
    project.apply();
    let mut paths: Vec<_> = project.take_writes().into_iter().map(|write| write.path).collect();
    paths.sort();
    assert_eq!(paths, ["/vault/safe/keys/signer", "/vault/safe/secrets/password"]);
}

#[test]
fn a_policy_changes_its_own_entry_and_survives_an_update_of_the_vault() {
    let policy = |key: &str, object: &str| {
        format!(
            "
  {key}:
    type: azure-native:keyvault:AccessPolicy
    properties:
      resourceGroupName: lab
      vaultName: safe
      policy:
        tenantId: ${{me.tenantId}}
        objectId: {object}
        permissions: {{secrets: [get, list]}}
"
        )
    };
    let project = in_vault(&(policy("mine", "${me.objectId}") + &policy("theirs", "someone")));
    converge(&project);
    project.take_writes();
    project.edit("round: one", "round: two");
    project.edit("[get, list]", "[get]");
    converge(&project);
    assert_eq!(writes(&project), ["PUT replace", "PUT replace", "PUT safe"]);
    assert_eq!(policies(&project).len(), 2);

    cut_from(&project, "theirs");
    converge(&project);
    let [left] = policies(&project).try_into().unwrap();
    assert_eq!(left["objectId"], cairn_sandbox::PRINCIPAL);
    assert_eq!(left["permissions"]["secrets"].to_string(), r#"["get"]"#);
    project.destroy();
}
