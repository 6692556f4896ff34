//! `--sandbox` and `cairn sandbox serve`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::{Project, group_id};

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
    project.run(&["apply", "--yes", "--sandbox", "-s", "other"]).failure().says("cairn import");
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
