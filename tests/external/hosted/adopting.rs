//! Imports of hosted types.

use serde_json::json;

use super::{NETWORK, declaring, hosting};
use crate::support::{Project, group_id, resource_id};

fn with_a_network(stack: &str) -> (Project, String) {
    let (project, id) =
        (hosting(Project::new(stack)), resource_id("lab", "Microsoft.Network/virtualNetworks/hub"));
    project.cloud.put(&group_id("lab"), json!({"location": "northeurope"})).unwrap();
    let properties = json!({"addressSpace": {"addressPrefixes": ["10.0.0.0/16"]}, "privateEndpointVNetPolicies": "Disabled", "provisioningState": "Succeeded"});
    project.cloud.put(&id, json!({"location": "northeurope", "tags": {"tier": "silver"}, "properties": properties})).unwrap();
    (project, id)
}

#[test]
fn an_import_writes_what_a_person_would_have() {
    let (project, id) = with_a_network("name: lab\n");
    project.run(&["import", "azure:network:VirtualNetwork", "hub", &id, "--yes"]).success();
    let stack = project.read("Pulumi.yaml");
    assert!(
        stack.contains("tier: silver")
            && !stack.contains("privateEndpointVnetPolicies")
            && !stack.contains("flowTimeout"),
        "{stack}"
    );
    project.assert_empty_plan();
    project.apply();
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success().never_says("drift");
    assert!(project.take_writes().is_empty());
}

#[test]
fn the_import_option_takes_over_what_the_declaration_describes() {
    let (project, id) = with_a_network(NETWORK);
    project.edit(
        "location: northeurope}",
        &format!("location: northeurope}}\n    options: {{import: {}}}", group_id("lab")),
    );
    project.edit("{tier: silver}", &format!("{{tier: silver}}\n    options: {{import: {id}}}"));
    assert_eq!(project.steps(), ["create subnet", "import group", "import network"]);
    project.apply();
    assert_eq!(project.take_writes().len(), 1);
}

#[test]
fn a_terraform_state_keeps_its_types_and_its_secrets() {
    let (project, id) = with_a_network(&declaring("time", "hashicorp/time"));
    let resource = |kind: &str, name: &str, instance| json!({"mode": "managed", "type": kind, "name": name, "instances": [instance]});
    let time = json!({"id": "2020-01-02T03:04:05Z", "rfc3339": "2020-01-02T03:04:05Z", "triggers": {"key": "pL4nt3d"}, "year": 2020, "month": 1, "day": 2, "hour": 3, "minute": 4, "second": 5, "unix": 1_577_934_245});
    let resources = [
        resource(
            "azurerm_virtual_network",
            "hub",
            json!({"attributes": {"id": id, "name": "hub", "no_longer": true}}),
        ),
        resource(
            "time_static",
            "born",
            json!({"attributes": time, "sensitive_attributes": [[{"type": "get_attr", "value": "triggers"}]]}),
        ),
        resource("github_team", "admins", json!({"attributes": {"id": "7"}})),
    ];
    project.write("old.json", json!({"version": 4, "resources": resources}).to_string());
    let run =
        project.run(&["import", "--from-terraform", "old.json", "--classic", "--yes"]).success();
    run.says("list the provider `github`").never_says("pL4nt3d");
    let stack = project.read("Pulumi.yaml");
    assert!(
        stack.contains("azure:network:VirtualNetwork") && stack.contains("time:index:Static"),
        "{stack}"
    );
    let files = project.files().into_iter().filter(|(name, _)| name != "old.json");
    assert!(
        files.into_iter().all(|(_, bytes)| !String::from_utf8_lossy(&bytes).contains("pL4nt3d"))
    );
    project.assert_empty_plan();
}
