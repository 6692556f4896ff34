//! What is sent, and what is made of the answer.

use serde_json::json;

use super::in_lab;
use crate::support::{Rule, resource_id};

const FLEET: &str = "
resources:
  fleet:
    type: azure-native:containerservice:Fleet
    properties:
      resourceGroupName: lab
      fleetName: edge
      location: West Europe
      hubProfile: {dnsPrefix: one}
      tags: {team: blue}
";

const ACCOUNT: &str = "
resources:
  account:
    type: azure-native:storage:StorageAccount
    properties: {resourceGroupName: lab, kind: StorageV2, sku: {name: Standard_LRS}}
variables:
  listed:
    fn::invoke:
      function: azure-native:storage:listStorageAccountKeys
      arguments: {resourceGroupName: lab, accountName: '${account.name}'}
outputs:
  key: ${listed.keys[0].value}
";

#[test]
fn members_are_flattened_and_a_list_of_identities_is_sent_as_a_map() {
    let identity = resource_id("lab", "Microsoft.ManagedIdentity/userAssignedIdentities/me");
    let project = in_lab(&format!(
        "{FLEET}      identity: {{type: UserAssigned, userAssignedIdentities: ['{identity}']}}\n"
    ));
    project.cloud.put(&identity, json!({})).unwrap();
    project.apply();
    let expected = json!({
        "location": "West Europe",
        "tags": {"team": "blue"},
        "identity": {"type": "UserAssigned", "userAssignedIdentities": {&identity: {}}},
        "properties": {"hubProfile": {"dnsPrefix": "one"}},
    });
    assert_eq!(project.take_writes()[0].body, expected);
}

#[test]
fn a_region_or_a_create_only_member_replaces_and_a_respelling_does_not() {
    let project = in_lab(FLEET);
    project.apply();
    for (from, to, steps) in [
        ("West Europe", "westeurope", &[][..]),
        ("resourceGroupName: lab", "resourceGroupName: LAB", &[]),
        ("blue", "Blue", &["update fleet"]),
        ("West Europe", "North Europe", &["replace fleet"]),
        ("dnsPrefix: one", "dnsPrefix: two", &["replace fleet"]),
    ] {
        project.set_stack(&FLEET.replace(from, to));
        assert_eq!(project.steps(), steps, "{to}");
    }
}

#[test]
fn removing_the_last_tag_sends_an_empty_map() {
    let project = in_lab(FLEET);
    project.apply();
    project.edit("      tags: {team: blue}\n", "");
    project.apply();
    assert_eq!(project.take_writes().last().unwrap().body["tags"], json!({}));
}

#[test]
fn what_follows_from_the_id_is_known_in_the_plan() {
    let outputs =
        "outputs:\n  it: ${fleet.name} ${fleet.location} ${fleet.type} ${fleet.fleetName}";
    let project = in_lab(&format!("{FLEET}{outputs}"));
    let expected = "edge westeurope Microsoft.ContainerService/fleets edge";
    project.run(&["plan"]).success().says(expected);
    project.apply();
    assert_eq!(project.outputs()["it"], expected);
}

#[test]
fn a_name_cannot_lead_to_another_url() {
    let stack = |name: &str| {
        let properties = json!({"resourceGroupName": "lab", "routeTableName": name});
        format!(
            "resources:\n  it: {{type: 'azure-native:network:RouteTable', properties: {properties}}}"
        )
    };
    let project = in_lab("");
    for name in ["a/b", "..", "../../other", "a\\b", ""] {
        project.set_stack(&stack(name));
        project.run(&["apply", "--yes"]).failure().says("`routeTableName` cannot");
    }
    assert!(project.take_writes().is_empty());

    let name = "a?b=c#d%2Fe";
    project.set_stack(&stack(name));
    project.run(&["apply", "--yes"]);
    let id = resource_id("lab", &format!("Microsoft.Network/routeTables/{name}"));
    let requests = project.cloud.take_requests();
    assert!(requests.iter().any(|request| request.path == id && request.query.len() == 1));
}

#[test]
fn an_id_may_be_relative_to_the_resource_itself() {
    let project = in_lab(
        "
resources:
  balancer:
    type: azure-native:network:LoadBalancer
    properties:
      resourceGroupName: lab
      loadBalancerName: front
      probes: [{name: alive, port: 80, protocol: Tcp}]
      loadBalancingRules:
        - {name: web, frontendPort: 80, protocol: Tcp, probe: {id: $self/probes/alive}}
",
    );
    project.apply();
    let body = &project.take_writes()[0].body;
    assert_eq!(
        body["properties"]["loadBalancingRules"][0]["properties"]["probe"]["id"],
        resource_id("lab", "Microsoft.Network/loadBalancers/front/probes/alive")
    );
}

#[test]
fn listed_keys_are_secret() {
    let project = in_lab(ACCOUNT);
    let applied = project.apply();
    let key = project.outputs()["key"].as_str().unwrap().to_owned();
    assert!(key.len() > 16);
    applied.never_says(&key);
    project.run(&["output"]).success().never_says(&key);
    assert!(!project.read(".cairn/dev.state.json").contains(&key));
}

#[test]
fn a_deployment_says_what_it_deletes_and_what_it_leaves() {
    let project = in_lab(
        "
resources:
  run:
    type: azure-native:resources:Deployment
    properties:
      resourceGroupName: lab
      properties: {mode: Complete, template: {resources: []}}
",
    );
    project.apply().says("in Complete mode, the deployment deletes all else");
    assert_eq!(project.take_writes()[0].body.get("location"), None);
    project.destroy().says("what it deployed stays");
}

#[test]
fn an_import_is_valid_however_azure_spells_the_resource() {
    let project = in_lab("");
    let id = resource_id("lab", "Microsoft.Network/routeTables/paths");
    let route = json!({"id": format!("{id}/routes/out"), "name": "out", "etag": "1", "properties": {
        "addressPrefix": "0.0.0.0/0", "NextHopType": "INTERNET", "nextHopIpAddress": "",
        "provisioningState": "Succeeded",
    }});
    let properties = json!({"disableBgpRoutePropagation": "True", "routes": [route]});
    let body = json!({"location": "westeurope", "tags": {"year": 2030}, "properties": properties});
    let answer = Rule::on("GET", "/routeTables/paths").times(usize::MAX).answer(200, body);
    project.cloud.script(answer);
    project.run(&["import", "azure-native:network:RouteTable", "paths", &id, "--yes"]).success();
    project.assert_empty_plan();
    insta::assert_snapshot!(project.read("Pulumi.yaml"), @r#"
    resources:
      paths:
        type: azure-native:network:RouteTable
        properties:
          routeTableName: paths
          resourceGroupName: lab
          location: westeurope
          disableBgpRoutePropagation: true
          routes:
            - name: out
              addressPrefix: 0.0.0.0/0
              nextHopType: Internet
          tags:
            year: "2030"
    "#);
}
