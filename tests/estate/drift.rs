//! What one stack keeps in the resources of another.

use serde_json::json;

use crate::support::estate::APPLY_ALL;
use crate::support::{Project, group_id, resource_id};

const NET: &str = "name: net
config:
  cairn:stacks: {value: {app: ../app}}
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: net, location: northeurope, tags: {tier: gold}}
  hub:
    type: azure-native:network:VirtualNetwork
    properties:
      resourceGroupName: ${group.name}
      virtualNetworkName: hub
      addressSpace: {addressPrefixes: [10.0.0.0/16]}
      subnets: [{name: own, addressPrefix: 10.0.1.0/24}]
      tags: {round: one}
outputs: {hub: '${hub.name}', group: '${group.id}'}
";

const APP: &str = "name: app
resources:
  net:
    type: pulumi:pulumi:StackReference
    properties: {name: acme/net/dev}
  subnet:
    type: azure-native:network:Subnet
    properties: {resourceGroupName: net, virtualNetworkName: '${net.outputs.hub}', subnetName: guest, addressPrefix: 10.0.2.0/24}
  tags:
    type: azure-native:resources:TagAtScope
    properties: {scope: '${net.outputs.group}', properties: {tags: {guest: app}}}
";

const WRITE: &[&str] = &["-C", "net", "refresh", "--write", "--yes"];

fn applied(net: &str) -> Project {
    let project = Project::empty();
    project.write("net/Pulumi.yaml", net);
    project.write("app/Pulumi.yaml", APP);
    project.run(APPLY_ALL).success();
    project.take_writes();
    project
}

fn subnet(name: &str) -> String {
    resource_id("net", &format!("Microsoft.Network/virtualNetworks/hub/subnets/{name}"))
}

#[test]
fn what_a_known_stack_holds_is_no_drift_and_is_not_written() {
    let project = applied(NET);
    let assert_no_drift = || {
        let plan =
            project.run(&["-C", "net", "plan", "--refresh", "--format", "json"]).success().json();
        assert_eq!([&plan["drift"], &plan["steps"]], [&json!([]); 2]);
    };
    assert_no_drift();
    project.run(WRITE).success();
    assert_eq!(project.read("net/Pulumi.yaml"), NET);
    // The answer to an update lists the other stack's subnet too.
    project.edit_file("net/Pulumi.yaml", "round: one", "round: two");
    project.run(APPLY_ALL).success();
    project.edit_file("app/Pulumi.yaml", "10.0.2.0", "10.0.3.0");
    project.run(APPLY_ALL).success();
    assert_no_drift();
    project.edit_file(
        "app/Pulumi.yaml",
        "subnetName: guest, addressPrefix: 10.0.3.",
        "subnetName: next, addressPrefix: 10.0.4.",
    );
    project.run(APPLY_ALL).success();
    assert_no_drift();

    project
        .cloud
        .put(&subnet("stray"), json!({"properties": {"addressPrefix": "10.0.9.0/24"}}))
        .unwrap();
    project.run(WRITE).success();
    let stack = project.read("net/Pulumi.yaml");
    assert!(
        stack.contains("stray") && !stack.contains("next") && !stack.contains("guest"),
        "{stack}"
    );
    assert_no_drift();
}

#[test]
fn the_stacks_of_one_run_know_each_other_even_after_a_refresh_that_did_not() {
    let project = applied(&NET.replace("{app: ../app}", "{}"));
    project.run(&["-C", "app", "state", "rm", "tags", "--yes"]).success();
    project.cut_block("app/Pulumi.yaml", "tags");
    project
        .cloud
        .put(&group_id("net"), json!({"location": "northeurope", "tags": {"tier": "gold"}}))
        .unwrap();
    project.run(&[APPLY_ALL, &["--refresh"]].concat()).success();
    project.run(&["-C", "net", "refresh", "--yes"]).success().says("guest");
    project.run(&[APPLY_ALL, &["--refresh"]].concat()).success();
    project.run(&["-C", "net", "plan", "--detailed-exitcode"]).success();
    assert!(project.take_writes().is_empty());
}

#[test]
fn nothing_is_written_while_a_known_stack_cannot_be_read() {
    let project = applied(NET);
    project.write("app/.cairn/dev.state.json", "{");
    project.run(WRITE).failure().says("cannot be told from drift");
    assert_eq!(project.read("net/Pulumi.yaml"), NET);
    project.run(&["-C", "net", "plan", "--refresh"]).success().says("cannot be told from drift");
}

#[test]
fn an_update_that_would_erase_the_tag_of_another_stack_shows_that() {
    let project = applied(NET);
    project.edit_file("net/Pulumi.yaml", "tier: gold", "tier: silver");
    project.run(&["-C", "net", "apply", "--yes"]).failure().says("tags.guest");
    let save = ["-C", "net", "plan", "--refresh", "--out", "saved.plan"];
    project.run(&save).success().says("Apply overwrites tags.guest");
    project.run(&["-C", "net", "apply", "saved.plan", "--yes"]).success();
}
