//! A function whose subject is not what the stack expects.

use serde_json::json;

use crate::support::{Project, group_id, resource_id};

const STACK: &str = "
name: lab
variables:
  job:
    fn::invoke:
      function: azure-native:app:getJob
      arguments: {jobName: nightly, resourceGroupName: lab1}
outputs:
  schedule: ${job.configuration.scheduleTriggerConfig.cronExpression}
";

fn job_id() -> String {
    resource_id("lab1", "Microsoft.App/jobs/nightly")
}

fn with_job(stack: &str, configuration: Option<serde_json::Value>) -> Project {
    let project = Project::new(stack);
    project.cloud.put(&group_id("lab1"), json!({"location": "northeurope"})).unwrap();
    if let Some(configuration) = configuration {
        let job =
            json!({"location": "northeurope", "properties": {"configuration": configuration}});
        project.cloud.put(&job_id(), job).unwrap();
    }
    project
}

#[test]
fn a_part_that_the_answer_lacks_is_null() {
    let project = with_job(STACK, Some(json!({"triggerType": "Manual", "replicaTimeout": 10})));
    project.apply();
    assert!(project.outputs()["schedule"].is_null());
}

#[test]
fn a_missing_job_is_one_error_with_its_id_and_code() {
    let run = with_job(STACK, None).run(&["plan"]).failure().says(&job_id());
    assert_eq!(run.says("ResourceNotFound").stderr.matches("error:").count(), 1);
}

#[test]
fn a_read_with_an_unknown_argument_waits_for_apply() {
    let stack = STACK
        .replace("resourceGroupName: lab1}", "resourceGroupName: 'lab${chosen.result}'}")
        + "resources:\n  chosen: {type: random:RandomInteger, properties: {min: 1, max: 1}}\n";
    let schedule = json!({"scheduleTriggerConfig": {"cronExpression": "0 3 * * *"}});
    let project = with_job(&stack, Some(schedule));
    project.run(&["plan"]).success().says("known after apply");
    assert!(project.cloud.requests().is_empty());
    project.apply();
    assert_eq!(project.outputs()["schedule"], "0 3 * * *");
}
