//! Children that somebody else made, that Azure made, or that move.

use serde_json::json;

use super::{APPLY, STORAGE, tamper};
use crate::support::stacks::{FLEET, applied, fleet_id, writes};
use crate::support::{Project, Rule, resource_id};

const DESTROY: &[&str] = &["destroy", "--yes"];
const ITEM: &str = ", subnets: [{name: a, addressPrefix: 10.0.1.0/24}]";

fn network(list: &str) -> String {
    format!(
        "{FLEET}  network:
    type: azure-native:network:VirtualNetwork
    properties: {{resourceGroupName: lab, virtualNetworkName: net{list}}}
"
    )
}

fn apart(more: &str) -> String {
    format!("{}  a:
    type: azure-native:network:Subnet
    properties: {{resourceGroupName: lab, virtualNetworkName: net, addressPrefix: 10.0.1.0/24{more}}}
", network(""))
}

fn subnet_id(name: &str) -> String {
    resource_id("lab", &format!("Microsoft.Network/virtualNetworks/net/subnets/{name}"))
}

fn subnet(project: &Project, name: &str) -> serde_json::Value {
    project.cloud.get(&subnet_id(name)).unwrap().unwrap()["properties"].take()
}

#[test]
fn a_new_item_does_not_overwrite_a_strangers_child() {
    let project = applied(&network(ITEM));
    project
        .cloud
        .put(&subnet_id("b"), json!({"properties": {"addressPrefix": "10.0.9.0/24"}}))
        .unwrap();
    project.edit("/24}]", "/24}, {name: b, addressPrefix: 10.0.2.0/24}]");
    project.run(APPLY).failure().says("10.0.9.0/24");
    assert!(writes(&project).is_empty());
}

#[test]
fn a_child_that_leaves_its_list_keeps_what_was_set_on_it() {
    let project = applied(&network(ITEM));
    let endpoints = json!([{"service": "Microsoft.Sql"}]);
    tamper(&project, &subnet_id("a"), |it| {
        it["properties"]["serviceEndpoints"] = endpoints.clone()
    });
    project.set_stack(&apart(""));
    project.apply();
    assert_eq!(subnet(&project, "a")["serviceEndpoints"][0]["service"], "Microsoft.Sql");
    project.assert_empty_plan();
}

#[test]
fn a_child_that_joins_a_list_is_never_deleted_and_shows_what_it_loses() {
    let project = applied(&apart(", serviceEndpoints: [{service: Microsoft.Sql}]"));
    project.set_stack(&network(ITEM));
    project.run(&["apply", "--yes", "--target", "a"]).success();
    assert!(writes(&project).is_empty());
    project
        .run(&["apply", "--yes", "--deny", "delete"])
        .success()
        .says("leaves out `serviceEndpoints`");
    assert_eq!(writes(&project), ["PUT net"]);
    assert_eq!(subnet(&project, "a")["addressPrefix"], "10.0.1.0/24");
}

#[test]
fn a_strangers_agent_pool_is_no_drift_and_needs_consent() {
    let cluster = "  cluster:
    type: azure-native:containerservice:ManagedCluster
    properties: {resourceGroupName: lab, resourceName: aks, agentPoolProfiles: [{name: system, count: 1}]}
";
    let project = applied(&format!("{FLEET}{cluster}"));
    let pool =
        resource_id("lab", "Microsoft.ContainerService/managedClusters/aks/agentPools/theirs");
    project.cloud.put(&pool, json!({"properties": {"count": 1}})).unwrap();
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
    project.run(DESTROY).failure().says("1 resource that").says(&pool);
}

#[test]
fn a_list_that_is_refused_is_not_an_empty_one() {
    let project = applied(FLEET);
    project.cloud.script(
        Rule::on("GET", &format!("{}/members", fleet_id("edge"))).fail(409, "Stopped", "no"),
    );
    project.run(DESTROY).failure().says("cannot tell what else is in `fleet`");
}

#[test]
fn what_azure_made_by_itself_needs_no_consent() {
    let project = applied(STORAGE);
    let container = |name| {
        resource_id(
            "lab",
            &format!(
                "Microsoft.Storage/storageAccounts/acme/blobServices/default/containers/{name}"
            ),
        )
    };
    let rule = resource_id(
        "lab",
        "Microsoft.AlertsManagement/smartDetectorAlertRules/Failure Anomalies - shop",
    );
    for id in [&container("insights-logs-audit"), &container("insights-for-sales"), &rule] {
        project.cloud.put(id, json!({"location": "global"})).unwrap();
    }
    project.run(DESTROY).failure().says("1 resource that").says("insights-for-sales");
    project.cloud.remove(&container("insights-for-sales")).unwrap();
    project.destroy();
}
