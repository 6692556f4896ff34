//! Real output of `pulumi stack export`, beside its program.

use crate::support::{Project, Run, shared};

fn take_over(name: &str) -> (Project, Run) {
    let mut project =
        crate::hosted::hosting(Project::copy_of(shared(&format!("corpus/pulumi-exports/{name}"))));
    project.unset_variable("ARM_SUBSCRIPTION_ID");
    let program = project.read("Pulumi.yaml");
    let run = project.run(&["-s", "test", "import", "--from-pulumi", "stack.json", "--yes"]);
    assert_eq!(project.read("Pulumi.yaml"), program);
    (project, run)
}

fn assert_taken_over(project: &Project, count: usize) {
    let plan = project.run(&["-s", "test", "plan", "--detailed-exitcode", "--format", "json"]);
    assert_eq!(plan.success().json()["summary"]["same"], count);
    assert!(project.cloud.requests().is_empty());
}

#[test]
fn the_service_bus_stack_plans_empty() {
    let (project, run) = take_over("native-upgrade-servicebus-messaging");
    run.success().says("namespacea118e18e").never_says("warning");
    assert_taken_over(&project, 6);
}

#[test]
fn the_storage_stack_plans_empty_and_its_redacted_content_is_reported() {
    let (project, run) = take_over("native-upgrade-storage-blob");
    run.success().says("myBlobFile: unreadable, and taken to be as declared: `source`");
    assert_taken_over(&project, 4);
}

#[test]
fn the_classic_stack_plans_empty() {
    let (project, run) = take_over("classic-storage");
    run.success();
    assert_taken_over(&project, 4);
}
