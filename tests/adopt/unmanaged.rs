//! `plan --unmanaged`, and an import through review.

use serde_json::json;

use super::{assert_quiet, in_lab, keys};
use crate::support::stacks::applied;

const STACK: &str = "name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westus2}
  edge:
    type: azure-native:network:NetworkSecurityGroup
    properties: {resourceGroupName: '${group.name}', networkSecurityGroupName: edge}
  net:
    type: azure-native:network:VirtualNetwork
    properties:
      resourceGroupName: ${group.name}
      virtualNetworkName: hub
      addressSpace: {addressPrefixes: [10.0.0.0/16]}
      subnets: [{name: app, addressPrefix: 10.0.1.0/24}]
  store:
    type: azure:storage:Account
    properties: {name: labstore, resourceGroupName: '${group.name}', accountTier: Standard, accountReplicationType: LRS}
";
const LOOK: [&str; 5] = ["plan", "--unmanaged", "--detailed-exitcode", "--format", "json"];

#[test]
fn an_addition_is_found_with_its_risk_and_imported_through_review() {
    let project = applied(STACK);
    assert_eq!(project.run(&LOOK).success().json()["unmanaged"], json!([]));

    let rule = in_lab("Microsoft.Network/networkSecurityGroups/edge/securityRules/rdp");
    let properties = json!({
        "priority": 100, "access": "Allow", "direction": "Inbound", "protocol": "Tcp", "sourceAddressPrefix": "*",
        "sourcePortRange": "*", "destinationAddressPrefix": "*", "destinationPortRange": "3389",
    });
    project.cloud.put(&rule, json!({"properties": properties})).unwrap();
    let found = &project.run(&LOOK).exits(2).json()["unmanaged"];
    assert_eq!((found.as_array().unwrap().len(), &found[0]["id"]), (1, &json!(rule)));
    assert_eq!(found[0]["findings"][0]["rule"], "nsg-admin-port");
    project
        .run(&["plan", "--unmanaged"])
        .success()
        .says("3389 (RDP)")
        .says(&format!("cairn import {rule}"));

    project.run(&["import", "--declare-only", &rule]).success().says("Added 1 declaration");
    assert_eq!(keys(&project), ["edge", "group", "net", "store"]);
    assert_eq!(project.steps(), ["import rdp"]);
    project.take_writes();
    project.apply();
    assert!(project.take_writes().is_empty());
    project.run(&LOOK).success();
    assert_quiet(&project);
}

#[test]
fn in_a_group_of_others_only_what_is_under_its_own_resources_counts() {
    let project =
        super::holding(&[("Microsoft.Network/routeTables/theirs", json!({"location": "westus2"}))]);
    project.set_stack("resources:\n  own: {type: 'azure-native:network:RouteTable', properties: {resourceGroupName: lab, routeTableName: own}}\n");
    project.apply();
    project.run(&LOOK).success();
    let route = in_lab("Microsoft.Network/routeTables/own/routes/out");
    project
        .cloud
        .put(
            &route,
            json!({"properties": {"addressPrefix": "0.0.0.0/0", "nextHopType": "Internet"}}),
        )
        .unwrap();
    assert_eq!(project.run(&LOOK).exits(2).json()["unmanaged"][0]["id"], route);

    project.write("app/Pulumi.yaml", "name: app\n");
    project.run(&["-C", "app", "import", "--yes", &route]).success();
    project.write("Pulumi.dev.yaml", "config: {cairn:stacks: {app: app/.cairn/dev.state.json}}\n");
    project.run(&LOOK).success();
}
