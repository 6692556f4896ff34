//! Imports and drift that go through a pull request.

use serde_json::json;

use crate::support::git::committed;
use crate::support::{Project, SUBSCRIPTION, group_id, resource_id};

const PRINCIPAL: &str = "7c1d0b6e-55aa-4c4e-9d5b-0a1b2c3d4e5f";
const READER: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";

/// An identity in one group, and a grant to it in another.
fn plant(project: &Project) -> String {
    let identity = resource_id("people", "Microsoft.ManagedIdentity/userAssignedIdentities/robot");
    let put = |id: &str, body| project.cloud.put(id, body).unwrap();
    ["people", "data"]
        .iter()
        .for_each(|name| put(&group_id(name), json!({"location": "northeurope"})));
    put(
        &identity,
        json!({"location": "northeurope", "tags": {"team": "red"}, "properties": {"principalId": PRINCIPAL}}),
    );
    let role = format!(
        "/subscriptions/{SUBSCRIPTION}/providers/Microsoft.Authorization/roleDefinitions/{READER}"
    );
    let grant = json!({"properties": {"principalId": PRINCIPAL, "roleDefinitionId": role, "scope": group_id("data")}});
    put(
        &resource_id(
            "data",
            "Microsoft.Authorization/roleAssignments/0f0e0d0c-0b0a-4908-8706-050403020100",
        ),
        grant,
    );
    put(
        &resource_id("data", "Microsoft.ContainerService/fleets/edge"),
        json!({"location": "northeurope", "tags": {"robot": identity}}),
    );
    identity
}

#[test]
fn literals_become_references_whether_the_groups_come_together_or_one_by_one() {
    let all_runs: [&[&[&str]]; 5] = [
        &[&["-g", "data", "-g", "people"]],
        &[&["-g", "data"], &["-g", "people"]],
        &[&["-g", "data"], &["-g", "people", "--declare-only"]],
        &[&["-g", "data", "--declare-only"], &["-g", "people", "--declare-only"]],
        &[&["-g", "people", "--declare-only"], &["-g", "data", "--declare-only"]],
    ];
    for runs in all_runs {
        let project = Project::empty();
        plant(&project);
        runs.iter().for_each(|groups| {
            drop(project.run(&[&["import", "--yes"], *groups].concat()).success())
        });
        let stack = project.read("Pulumi.yaml");
        for expected in [
            "principalId: ${robot.principalId}\n",
            "robot: ${robot.id}\n",
            &format!("{READER} # Reader\n"),
        ] {
            assert!(stack.contains(expected), "no `{expected}` in\n{stack}");
        }
        let plan = project.plan();
        let is_import =
            |step: &serde_json::Value| step["op"] == "import" && step["changes"] == json!([]);
        assert!(plan["steps"].as_array().unwrap().iter().all(is_import), "{plan}");
        project.apply();
        project.assert_empty_plan();
        assert!(project.take_writes().is_empty());
    }
}

#[test]
fn the_comment_on_an_import_has_its_inputs() {
    let project = committed("name: lab\nresources: {}\n");
    let identity = plant(&project);
    project.run(&["import", "--declare-only", &identity]).success();
    project
        .run(&["plan", "--base", "HEAD", "--format", "markdown"])
        .success()
        .says("1 to import")
        .says("red");
    assert_eq!(project.plan()["steps"][0]["inputs"]["tags"], json!({"team": "red"}));
}

#[test]
fn drift_names_its_author_and_can_be_declared_with_state_left_alone() {
    let project = Project::empty();
    let identity = plant(&project);
    project.run(&["import", "--yes", &identity]).success();
    project.apply();
    let mut body = project.cloud.get(&identity).unwrap().unwrap();
    body["tags"]["team"] = json!("blue");
    body["systemData"] = json!({"lastModifiedBy": "portal@example.com", "lastModifiedAt": "2026-03-04T05:06:07.89Z"});
    project.cloud.put(&identity, body).unwrap();
    let drift = project.run(&["plan", "--refresh", "--format", "json"]).success().json()["drift"]
        [0]
    .clone();
    assert_eq!(
        [&drift["changedBy"], &drift["changedAt"]],
        ["portal@example.com", "2026-03-04T05:06:07.89Z"]
    );
    let state = project.read(".cairn/dev.state.json");
    project
        .run(&["refresh", "--write", "--declare-only", "--yes"])
        .success()
        .says("by portal@example.com at 2026-03-04T05:06:07Z");
    assert_eq!(project.read(".cairn/dev.state.json"), state);
    project.apply();
    assert!(project.read("Pulumi.yaml").contains("team: blue") && project.take_writes().is_empty());
}
