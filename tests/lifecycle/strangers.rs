//! Writes that would delete or overwrite somebody else's resource on the side.

use serde_json::json;

use super::{APPLY, STORAGE};
use crate::support::stacks::{applied, writes};
use crate::support::{Project, resource_id};

/// A value that no plan knows.
const DRAW: &str = "  draw: {type: 'random:RandomInteger', properties: {min: 1, max: 2}}\n";

#[test]
fn complete_mode_takes_somebody_elses_resource_only_with_consent() {
    let owner = applied(STORAGE);
    owner.take_writes();
    let project = Project::on(owner.cloud.clone());
    let deploying = |resource: &str| {
        project.set_stack(&format!(
            "resources:
  run:
    type: azure-native:resources:Deployment
    properties:
      resourceGroupName: lab
      properties:
        mode: Complete
        template:
          parameters: {{account: {{type: string, defaultValue: acme}}}}
          resources: [{resource}]
"
        ));
    };
    let account = |more: &str| {
        format!("{{type: Microsoft.Storage/storageAccounts, apiVersion: '2024-01-01', {more}}}")
    };
    let named = "name: \"[parameters('account')]\"";
    for lacking in [
        String::new(),
        account("name: other"),
        account("name: acme, copy: {name: none, count: 0}"),
        account(&format!("{named}, condition: false")),
    ] {
        deploying(&lacking);
        project.run(APPLY).failure().says("1 resource that").says("/storageAccounts/acme");
        assert!(writes(&project).is_empty());
    }
    deploying(&account(named));
    project.run(APPLY).success();
    deploying("");
    project.run(&["apply", "--yes", "--delete-unmanaged"]).success();
}

#[test]
fn a_new_list_overwrites_somebody_elses_child_only_with_consent() {
    let subnet = resource_id("lab", "Microsoft.Network/virtualNetworks/hub/subnets/apps");
    let table = resource_id("lab", "Microsoft.Network/routeTables/paths");
    for (item, is_harmless) in [
        ("{name: apps, addressPrefix: 10.0.1.0/24}", false),
        ("{name: apps, addressPrefix: 10.0.9.0/24}", false),
        ("{name: '${draw.result > 0 ? \"apps\" : \"no\"}', addressPrefix: 10.0.1.0/24}", false),
        ("{name: apps, addressPrefix: 10.0.9.0/24, routeTable: {id: TABLE}}", true),
        ("{name: ours, addressPrefix: 10.0.1.0/24}", true),
    ] {
        let project = applied(&format!(
            "{STORAGE}  network:
    type: azure-native:network:VirtualNetwork
    properties:
      resourceGroupName: lab
      virtualNetworkName: hub
      addressSpace: {{addressPrefixes: [10.0.0.0/16]}}
"
        ));
        project.cloud.put(&table, json!({"location": "westeurope"})).unwrap();
        project
            .cloud
            .put(&subnet, json!({"properties": {"addressPrefix": "10.0.9.0/24", "routeTable": {"id": table}}}))
            .unwrap();
        project.edit(
            "Name: hub\n",
            &format!("Name: hub\n      subnets: [{}]\n", item.replace("TABLE", &table)),
        );
        project.edit("resources:\n", &format!("resources:\n{DRAW}"));
        if is_harmless {
            project.run(APPLY).success();
        } else {
            project.run(APPLY).failure().says(&subnet).says("--delete-unmanaged");
            assert!(writes(&project).is_empty());
            project.run(&["apply", "--yes", "--delete-unmanaged"]).success();
        }
        project.assert_empty_plan();
    }
}

#[test]
fn complete_mode_is_guarded_however_it_is_declared() {
    let owner = applied(STORAGE);
    let typed = "type: 'azure-native:resources:Deployment', properties: {";
    let untyped = "type: 'azure-native:resources:Resource', properties: {apiVersion: '2022-09-01',
      resourceProviderNamespace: Microsoft.Resources, resourceType: deployments, parentResourcePath: '',";
    let late = |text: &str| format!("'${{draw.result > 0 ? \"{text}\" : \"no\"}}'");
    for (start, group, mode) in [
        (untyped, "lab".to_owned(), "Complete".to_owned()),
        (typed, late("lab"), "Complete".to_owned()),
        (typed, "lab".to_owned(), late("Complete")),
    ] {
        let project = Project::on(owner.cloud.clone());
        project.set_stack(&format!(
            "resources:\n{DRAW}  run: {{{start} resourceGroupName: {group},
      properties: {{mode: {mode}, template: {{resources: []}}}}}}}}"
        ));
        project.run(APPLY).failure().says("/storageAccounts/acme");
        assert_eq!(writes(&project), [""; 0]);
    }
}

#[test]
fn complete_mode_takes_what_is_retained_only_with_consent() {
    let group = "resources:
  group: {type: 'azure-native:resources:ResourceGroup', properties: {resourceGroupName: lab, location: westeurope}}\n";
    let project = applied(&format!(
        "{group}  kept:
    type: azure-native:managedidentity:UserAssignedIdentity
    properties: {{resourceGroupName: lab, resourceName: kept}}
    options: {{retainOnDelete: true}}"
    ));
    project.set_stack(&format!(
        "{group}  run:
    type: azure-native:resources:Deployment
    properties: {{resourceGroupName: lab, properties: {{mode: Complete, template: {{resources: []}}}}}}"
    ));
    project.run(APPLY).failure().says("userAssignedIdentities/kept").says("--delete-unmanaged");
    assert_eq!(writes(&project), [""; 0]);
}
