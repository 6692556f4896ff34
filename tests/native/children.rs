//! Children that their parent's body also lists, and children that always exist.

use serde_json::json;

use super::in_lab;
use crate::support::{Project, Rule, resource_id};

const NETWORK: &str = "
resources:
  network:
    type: azure-native:network:VirtualNetwork
    properties:
      resourceGroupName: lab
      virtualNetworkName: net
      addressSpace: {addressPrefixes: [10.0.0.0/16]}
      tags: {stage: one}
";

const INLINE: &str = "      subnets: [{name: inline, addressPrefix: 10.0.9.0/24}]\n";

fn subnet(number: u8) -> String {
    format!(
        "  subnet{number}:
    type: azure-native:network:Subnet
    properties:
      resourceGroupName: lab
      virtualNetworkName: net
      addressPrefix: 10.0.{number}.0/24
"
    )
}

fn subnets(project: &Project) -> Vec<String> {
    let ids = project.cloud.ids().unwrap();
    let mut names: Vec<_> =
        ids.iter().filter_map(|id| Some(id.split_once("/subnets/")?.1.to_owned())).collect();
    names.sort();
    names
}

#[test]
fn a_child_declared_apart_survives_its_parents_update() {
    let project = in_lab(&format!("{NETWORK}{INLINE}{}", subnet(1)));
    project.apply();
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    project.edit("stage: one", "stage: two");
    project.apply();
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    assert_eq!(subnets(&project), ["inline", "subnet1"]);

    project.edit(INLINE, "");
    project
        .run(&["plan"])
        .success()
        .says("Deletes what it no longer lists")
        .says("/subnets/inline");
    project.run(&["plan", "--deny", "delete"]).failure().says("--deny forbids");
    project.apply();
    assert_eq!(subnets(&project), ["subnet1"]);
}

#[test]
fn a_child_that_nothing_declares_is_drift_only_where_the_parent_lists_its_children() {
    for (listed, steps) in [(INLINE, &["update network"][..]), ("", &[])] {
        let project = in_lab(&format!("{NETWORK}{listed}{}", subnet(1)));
        project.apply();
        let stranger = resource_id("lab", "Microsoft.Network/virtualNetworks/net/subnets/stranger");
        let body = json!({"properties": {"addressPrefix": "10.0.8.0/24"}});
        project.cloud.put(&stranger, body).unwrap();
        assert_eq!(project.steps_with(&["--refresh"]), steps);
        project.run(&["apply", "--refresh", "--yes", "--delete-unmanaged"]).success();
        assert!(subnets(&project).contains(&"subnet1".to_owned()));
    }
}

#[test]
fn another_stacks_child_is_deleted_only_with_consent() {
    let warning = "deletes what cairn does not manage: ";
    let project = in_lab(&format!("{NETWORK}{INLINE}"));
    project.apply();
    let neighbour = Project::on(project.cloud.clone());
    neighbour.set_stack(&format!("resources:\n{}", subnet(1)));
    neighbour.apply();
    project.run(&["plan", "--refresh"]).success().says(warning);

    let adopter = Project::on(project.cloud.clone());
    adopter.set_stack(&format!("{NETWORK}{INLINE}{}", import_option()));
    adopter.run(&["apply", "--yes"]).failure().says("/subnets/subnet1").says("--delete-unmanaged");
    assert_eq!(subnets(&project), ["inline", "subnet1"]);
    adopter.run(&["apply", "--yes", "--delete-unmanaged"]).success().says(warning);
    assert_eq!(subnets(&project), ["inline"]);
}

#[test]
fn an_imported_parent_that_lists_no_children_keeps_them() {
    let project = in_lab(&format!("{NETWORK}{INLINE}"));
    project.apply();
    let adopter = Project::on(project.cloud.clone());
    adopter.set_stack(&format!("{}{}", NETWORK.replace("one", "two"), import_option()));
    adopter.apply().never_says("deleted");
    assert_eq!(subnets(&project), ["inline"]);
}

fn import_option() -> String {
    let id = resource_id("lab", "Microsoft.Network/virtualNetworks/net");
    format!("    options: {{import: '{id}'}}\n")
}

#[test]
fn a_child_that_leaves_a_secret_list_is_counted_and_not_named() {
    let goes = ", {name: covert, addressPrefix: 10.0.2.0/24}";
    let list = format!("[{{name: stays, addressPrefix: 10.0.1.0/24}}{goes}]");
    let project = in_lab(&format!("{NETWORK}      subnets: {{fn::secret: {list}}}\n"));
    project.apply();
    project.edit("10.0.1.0", "10.0.3.0");
    project.run(&["plan"]).success().never_says("no longer lists");
    project.edit(goes, "");
    project.run(&["plan"]).success().says("no longer lists: [hidden]").never_says("covert");
}

#[test]
fn an_access_policy_declared_apart_is_not_its_vaults_drift() {
    let policy = |digit: u8| {
        let guid = format!("00000000-0000-0000-0000-00000000000{digit}");
        json!({"tenantId": guid, "objectId": guid, "permissions": {"secrets": ["get"]}})
    };
    let project = in_lab(&format!(
        "
resources:
  vault:
    type: azure-native:keyvault:Vault
    properties:
      resourceGroupName: lab
      properties:
        tenantId: 00000000-0000-0000-0000-000000000001
        sku: {{family: A, name: standard}}
        accessPolicies: [{}]
  apart:
    type: azure-native:keyvault:AccessPolicy
    properties: {{resourceGroupName: lab, vaultName: '${{vault.name}}', policy: {}}}
",
        policy(1),
        policy(2)
    ));
    project.apply();
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
}

#[test]
fn an_agent_pool_declared_apart_is_not_its_clusters_drift() {
    let project = in_lab(
        "
resources:
  cluster:
    type: azure-native:containerservice:ManagedCluster
    properties:
      resourceGroupName: lab
      resourceName: aks
      agentPoolProfiles: [{name: system, mode: System, count: 1}]
  pool:
    type: azure-native:containerservice:AgentPool
    properties: {resourceGroupName: lab, resourceName: aks, agentPoolName: work, count: 2}
",
    );
    project.apply();
    let id = resource_id("lab", "Microsoft.ContainerService/managedClusters/aks");
    let mut cluster = project.cloud.get(&id).unwrap().unwrap();
    let system = cluster["properties"]["agentPoolProfiles"][0].clone();
    cluster["properties"]["agentPoolProfiles"] = json!([system, {"name": "work", "count": 2}]);
    project.cloud.script(Rule::on("GET", "/managedClusters/aks").answer(200, cluster));
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success().never_says("drift");
}

#[test]
fn siblings_are_written_one_at_a_time() {
    let project = in_lab(&format!("{NETWORK}{}", (1..=6).map(subnet).collect::<String>()));
    project.apply();
    let requests = project.cloud.take_requests();
    let mut puts: Vec<_> = requests.iter().filter(|it| it.method == "PUT").collect();
    puts.sort_by_key(|put| put.started);
    assert_eq!(puts.len(), 7, "a refused write would be sent again");
    for pair in puts.windows(2) {
        let reads = requests.iter().filter(|it| it.path == pair[0].path && it.status == 200);
        assert!(reads.map(|it| it.finished).max().unwrap() < pair[1].started);
    }
}

#[test]
fn a_renamed_subnet_gives_up_its_range_before_the_new_one_takes_it() {
    let project = in_lab(&format!("{NETWORK}{}      subnetName: old\n", subnet(1)));
    project.apply();
    project.edit("subnetName: old", "subnetName: new");
    assert_eq!(project.plan()["steps"][0]["deleteFirst"], true);
}

#[test]
fn a_singleton_is_taken_over_read_by_post_and_reset() {
    let project = in_lab(
        "
resources:
  settings:
    type: azure-native:web:WebAppApplicationSettings
    properties: {resourceGroupName: lab, name: shop, properties: {MODE: fast}}
outputs:
  mode: ${settings.properties.MODE}
",
    );
    project.cloud.put(&resource_id("lab", "Microsoft.Web/sites/shop"), json!({})).unwrap();
    project.apply();
    assert_eq!(project.outputs()["mode"], "fast");
    assert!(project.cloud.take_requests().iter().any(|it| it.path.ends_with("/appsettings/list")));

    project.destroy().says("it cannot be deleted, so it is reset");
    let writes: Vec<_> = project.take_writes().into_iter().map(|it| (it.method, it.body)).collect();
    assert_eq!(writes, [("PUT".to_owned(), json!({"properties": {}}))]);
}
