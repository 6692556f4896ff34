//! `--sandbox` and `cairn sandbox serve`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::stacks::applied;
use crate::support::{Project, group_id, resource_id};

const FLEET: &str = "
resources:
  fleet:
    type: azure-native:containerservice:Fleet
    properties: {fleetName: edge, resourceGroupName: lab}
outputs:
  location: ${fleet.location}
";

#[test]
fn an_undeclared_group_is_assumed_and_resources_last() {
    let project = Project::new(FLEET);
    project.run(&["apply", "--yes", "--sandbox"]).success().says("resource group `lab`");
    assert_eq!(project.run(&["output", "location", "--sandbox"]).success().stdout, "westus2\n");
    project.run(&["plan", "--refresh", "--detailed-exitcode", "--sandbox"]).success();
    project
        .run(&["apply", "--yes", "--sandbox", "-s", "other"])
        .failure()
        .says("cairn -s other --sandbox import");
    project.run(&["destroy", "--yes", "--sandbox"]).success();
    project.run(&["apply", "--yes", "--sandbox", "-s", "other"]).success();
    assert!(project.cloud.requests().is_empty());
}

#[test]
fn a_group_whose_name_comes_late_is_not_assumed() {
    let project = Project::new(
        "
resources:
  pet: {type: random:RandomPet}
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: '${pet.id}', location: northeurope}
  fleet:
    type: azure-native:containerservice:Fleet
    properties: {fleetName: edge, resourceGroupName: '${group.name}'}
",
    );
    project.run(&["apply", "--yes", "--sandbox"]).success().never_says("assume");
}

#[test]
fn sandbox_json_holds_what_exists_already() {
    let project = Project::new(
        "
outputs:
  timeout:
    fn::invoke:
      function: azure-native:app:getJob
      arguments: {jobName: nightly, resourceGroupName: shared}
      return: configuration
",
    );
    let job = json!({"properties": {"configuration": {"replicaTimeout": 60}}});
    project.write("sandbox.json", json!({"/subscriptions/{subscription}/resourceGroups/shared/providers/Microsoft.App/jobs/nightly": job}).to_string());
    project.run(&["apply", "--yes", "--sandbox"]).success();
    assert_eq!(
        project.run(&["output", "timeout", "--sandbox"]).success().json()["replicaTimeout"],
        60
    );

    project.write("sandbox.json", "{\n  \"a\": {},\n}");
    project.run(&["plan", "--sandbox"]).failure().says("sandbox.json").says("line 3");
    for latin_1_or_unmarked_utf_16 in [&b"{\"/subscriptions/caf\xe9\": {}}"[..], b"{\0}\0"] {
        project.write("sandbox.json", latin_1_or_unmarked_utf_16);
        project.run(&["plan", "--sandbox"]).failure().says("neither UTF-8 nor UTF-16");
    }
}

struct Served(Child);

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn serve_prints_a_url_that_takes_any_token() {
    let mut project = Project::new(FLEET);
    project.write("existing.json", json!({group_id("lab"): {"location": "uksouth"}}).to_string());
    let mut serve = project.command(&["sandbox", "serve", "--existing", "existing.json"]);
    let mut server = Served(serve.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let url = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    project.set_variable("ARM_RESOURCE_MANAGER_ENDPOINT", &url);
    project.set_variable("CAIRN_ACCESS_TOKEN", "any");
    project.apply();
    assert_eq!(project.outputs()["location"], "uksouth");

    let port = url.rsplit(':').next().unwrap();
    project.run(&["sandbox", "serve", "--port", port]).failure().says("cannot listen on port");
    project.run(&["sandbox", "serve", "--fault-rate", "20"]).failure().says("from 0 to 1");
}

const NETWORK: &str = "
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  network:
    type: azure-native:network:VirtualNetwork
    properties:
      virtualNetworkName: lab
      resourceGroupName: ${group.name}
      addressSpace: {addressPrefixes: [10.7.0.0/16]}
      subnets: [{name: web, addressPrefix: 10.7.3.8/29}]
  card:
    type: azure-native:network:NetworkInterface
    properties:
      networkInterfaceName: card
      resourceGroupName: ${group.name}
      tags: {tier: bronze}
      ipConfigurations:
        - {name: drawn, subnet: {id: '${network.subnets[0].id}'}}
        - name: chosen
          subnet: {id: '${network.subnets[0].id}'}
          privateIPAllocationMethod: Static
          privateIPAddress: 10.7.3.12
  balancer:
    type: azure-native:network:LoadBalancer
    properties:
      loadBalancerName: front
      resourceGroupName: ${group.name}
      probes: [{name: health, protocol: Tcp, port: 80}]
outputs:
  drawn: ${card.ipConfigurations[0].privateIPAddress}
  chosen: ${card.ipConfigurations[1].privateIPAddress}
  probe: ${balancer.probes[0].id}
";

#[test]
fn parts_of_network_resources_have_ids_and_lasting_addresses_in_their_subnets() {
    let project = applied(NETWORK);
    let outputs = project.outputs();
    let probe = resource_id("lab", "Microsoft.Network/loadBalancers/front/probes/health");
    assert_eq!((&outputs["probe"], &outputs["chosen"]), (&json!(probe), &json!("10.7.3.12")));
    assert!((12..=14).any(|last| outputs["drawn"] == format!("10.7.3.{last}")), "{outputs}");

    project.edit("bronze", "gold");
    project.apply();
    assert_eq!(project.outputs(), outputs);
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
}

const CLUSTER: &str = "
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  cluster:
    type: azure-native:containerservice:ManagedCluster
    properties:
      resourceName: aks
      resourceGroupName: ${group.name}
      dnsPrefix: aks
      agentPoolProfiles: [{name: system, count: 1, mode: System, vmSize: Standard_D2s_v3}]
  pool:
    type: azure-native:containerservice:AgentPool
    properties:
      agentPoolName: batch
      resourceName: ${cluster.name}
      resourceGroupName: ${group.name}
      count: 3
      vmSize: Standard_F8s_v2
";

#[test]
fn an_agent_pool_shows_in_its_cluster_and_so_is_imported_with_the_group() {
    let project = applied(CLUSTER);
    let refreshed = project.run(&["plan", "--refresh", "--format", "json"]).success().json();
    assert_eq!((&refreshed["drift"], &refreshed["steps"]), (&json!([]), &json!([])));
    let importer = Project::on(project.cloud.clone());
    importer.run(&["import", "--yes", "--resource-group", "lab"]).success();
    importer.assert_empty_plan();
    assert_eq!(importer.read("Pulumi.yaml").matches("Standard_F8s_v2").count(), 1);

    project.run(&["destroy", "--yes", "--target", "pool"]).success();
    let cluster = resource_id("lab", "Microsoft.ContainerService/managedClusters/aks");
    let cluster = project.cloud.get(&cluster).unwrap().unwrap();
    assert_eq!(cluster["properties"]["agentPoolProfiles"].as_array().unwrap().len(), 1);
}
