//! The registry pages' examples, unchanged.

use serde_json::{Value, json};

use super::wire_cases::{Case, cases};
use crate::support::{Echo, Project, SUBSCRIPTION, group_id, resource_id, shared};

const RESOURCES: [(&str, &str); 3] = [
    ("fleet", "containerservice:Fleet"),
    ("orchestrator", "delegatednetwork:OrchestratorInstanceServiceDetails"),
    ("subscription-deployment", "resources:DeploymentAtSubscriptionScope"),
];

fn example(name: &str) -> Project {
    Project::copy_of(shared(&format!("corpus/core/{name}")))
}

fn case(token: &str) -> Case {
    cases().into_iter().find(|case| case.token.ends_with(token)).unwrap()
}

#[test]
fn each_goes_through_its_life_on_the_embedded_sandbox() {
    for (name, _) in RESOURCES {
        let project = example(name);
        project.run(&["--sandbox", "plan", "--detailed-exitcode"]).exits(2);
        project.run(&["--sandbox", "apply", "--yes"]).success();
        project.run(&["--sandbox", "plan", "--detailed-exitcode"]).success();
        project.run(&["--sandbox", "destroy", "--yes"]).success();
        project.run(&["--sandbox", "plan", "--detailed-exitcode"]).exits(2);
    }
}

#[test]
fn each_sends_the_specifications_body_to_a_server_that_only_echoes() {
    for (name, token) in RESOURCES {
        let (mut project, echo, case) = (example(name), Echo::start(), case(token));
        echo.serve(&mut project);
        let key = project.plan()["steps"][0]["key"].as_str().unwrap().to_owned();
        let outputs =
            ["id", "name", "type"].map(|it| format!("  {it}: ${{{key}.{it}}}\n")).concat();
        project.set_stack(&format!("{}outputs:\n{outputs}", project.read("Pulumi.yaml")));
        project.apply();

        let bodies: Vec<_> = echo.received("PUT").into_iter().map(|put| put.body).collect();
        assert_eq!(bodies, [case.body], "{name}");
        let in_subscription = case.path.splitn(4, '/').last().unwrap();
        let id = format!("/subscriptions/{SUBSCRIPTION}/{in_subscription}");
        let (arm_type, own_name) =
            id.split_once("/providers/").unwrap().1.rsplit_once('/').unwrap();
        assert_eq!(project.outputs(), json!({"id": id, "name": own_name, "type": arm_type}));

        project.destroy();
        assert!(echo.held().is_empty(), "{name}");
    }
}

#[test]
fn a_job_is_read_from_the_sandbox_and_from_a_server_that_only_echoes() {
    let id = resource_id("rg1", "Microsoft.App/jobs/nightly");
    let job = json!({"location": "westeurope", "properties": {
        "provisioningState": "Succeeded",
        "configuration": {
            "triggerType": "Schedule",
            "replicaTimeout": 60,
            "scheduleTriggerConfig": {"cronExpression": "0 3 * * *"},
        },
        "template": {"containers": [{"name": "main", "image": "busybox"}]},
    }});
    let (on_sandbox, mut on_echo, echo) = (example("get-job"), example("get-job"), Echo::start());
    on_sandbox.cloud.put(&group_id("rg1"), json!({"location": "westeurope"})).unwrap();
    on_sandbox.cloud.put(&id, job.clone()).unwrap();
    echo.serve(&mut on_echo);
    echo.hold(&id, job);
    for project in [on_sandbox, on_echo] {
        project.apply();
        let expected = json!({
            "id": id, "state": "Succeeded", "trigger": "Schedule", "cron": "0 3 * * *",
            "image": "busybox",
        });
        assert_eq!(project.outputs(), expected);
    }
}

#[test]
fn a_jobs_result_is_the_specifications_response_flattened() {
    let (case, mut project) = (case("app:getJob"), Project::empty());
    case.apply(&mut project).unwrap();
    let result = project.outputs()["it"].take();
    let properties = case.response["properties"].as_object().unwrap();
    assert!(properties.len() > 3);
    for (name, expected) in properties {
        assert_eq!(&result[name], expected, "{name}");
    }
    assert_eq!(result["properties"], Value::Null);
}
