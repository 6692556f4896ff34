//! Slips and edits that would lose a resource which the user means to keep.

use serde_json::json;

use super::{APPLY, STORAGE};
use crate::support::Project;
use crate::support::stacks::{FLEET, applied, fleet_id, writes};

#[test]
fn a_renamed_password_keeps_its_value_or_names_the_alias_that_would() {
    let stack = "resources:\n  word: {type: 'random:RandomPassword', properties: {length: 20}}\noutputs: {it: '${word.result}'}\n";
    let project = applied(stack);
    let value = || project.run(&["output", "it", "--show-secrets"]).success().stdout;
    let first = value();
    project.set_stack(&stack.replace("word.", "secret.").replace("word:", "secret:"));
    assert_eq!(project.steps(), ["move secret"]);
    project.apply();
    assert_eq!(value(), first);

    project.set_stack(&stack.replace("20", "24"));
    project.run(APPLY).failure().says("aliases: [{name: \"secret\"}]").says("--replace word");
    project.run(&["apply", "--yes", "--replace", "word"]).success();
    assert_ne!(value(), first);
}

#[test]
fn a_misspelt_instance_is_not_started() {
    let project = Project::new(FLEET);
    project.write("Pulumi.staging1.yaml", "config: {}\n");
    project.run(&["apply", "--yes", "-s", "stagnig1"]).failure().says("did you mean `staging1`?");
    project.run(&["plan", "-s", "staging2"]).success();
    project.write("Pulumi.stagnig1.yaml", "");
    project.run(&["apply", "--yes", "-s", "stagnig1"]).success();
}

#[test]
fn a_fresh_import_is_not_replaced_for_a_mismatch() {
    let project = applied(FLEET);
    project.run(&["state", "rm", "fleet", "--yes"]).success();
    project.edit("first", "second");
    project.run(&["import", &fleet_id("edge"), "--yes"]).success();
    project.run(APPLY).failure().says("it was imported").says("--replace fleet");
    assert!(writes(&project).is_empty());
    project.run(&["apply", "--yes", "--replace", "fleet"]).success();
}

#[test]
fn a_replacement_that_needs_a_soft_deleted_name_stops_before_the_delete() {
    let logs = "  logs:
    type: azure-native:operationalinsights:Workspace
    properties: {resourceGroupName: lab, workspaceName: logs, location: eastus}
    options: {protect: false}
";
    let project = applied(&format!("{FLEET}{logs}"));
    project.edit("eastus", "westus");
    project.run(APPLY).failure().says("stays taken");
    assert!(writes(&project).is_empty());
    project.edit("workspaceName: logs", "workspaceName: west");
    project.apply();
}

#[test]
fn a_complete_deployment_may_not_share_its_group_with_the_stack() {
    let deployment = |mode| {
        let properties = json!({"resourceGroupName": "lab", "properties": {"mode": mode, "template": {"resources": []}}});
        format!(
            "  extras: {{type: 'azure-native:resources:Deployment', properties: {properties}}}\n"
        )
    };
    let project = applied(STORAGE);
    project.set_stack(&format!("{STORAGE}{}", deployment("Complete")));
    project.run(APPLY).failure().says("extras: it deletes whatever else").says("`account`");
    project.set_stack(&format!("{STORAGE}{}", deployment("Incremental")));
    project.apply();

    let group = STORAGE.split("  account:").next().unwrap();
    Project::new(&format!("{group}{}", deployment("Complete"))).apply();
}
