//! What a run learns or records on the way must leave the next run free to go on.

use crate::support::stacks::{FLEET, applied, fleet, fleet_id, writes};
use crate::support::{Project, Rule};

const APPLY: &[&str] = &["apply", "--yes"];

#[test]
fn a_provider_whose_subscription_is_known_only_during_apply_is_recorded() {
    let project = applied(
        "resources:
  vended: {type: 'random:RandomUuid'}
  second: {type: 'pulumi:providers:azure-native', properties: {subscriptionId: '${vended.result}'}}
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
    options: {provider: '${second}'}
",
    );
    project.destroy();
    assert_eq!(writes(&project), ["DELETE lab"]);
}

#[test]
fn an_adoption_whose_step_was_never_reached_can_be_removed() {
    let first = applied(FLEET);
    let project = Project::on(first.cloud.clone());
    let (group, _) = FLEET.split_once("  fleet:").unwrap();
    let group = format!("{group}    options: {{import: '{}'}}\n", crate::support::group_id("lab"));
    let options = format!("import: '{}', dependsOn: ['${{rim}}']", fleet_id("edge"));
    let adopted = FLEET.split_once("northeurope}\n").unwrap().1;
    project.set_stack(&format!("{group}{}{adopted}    options: {{{options}}}\n", fleet("rim", "")));
    project.cloud.script(Rule::on("PUT", "/fleets/rim").fail(400, "BadRequest", "no"));
    project.run(APPLY).failure();
    assert_eq!(project.steps(), ["create rim"]);

    project.set_stack(&group);
    project.take_writes();
    project.apply();
    assert_eq!(writes(&project), ["DELETE edge"]);
}

#[test]
fn a_create_that_lands_and_is_never_answered_is_found_in_the_same_run() {
    let project = Project::new(FLEET);
    let lost = Rule::on("PUT", "/fleets/edge").landing().fail(504, "GatewayTimeout", "timed out");
    project.cloud.script(lost);
    project.cloud.script(Rule::on("PUT", "/fleets/edge").fail(409, "AlreadyExists", "it exists"));
    project.apply().says("the create has landed");
    project.assert_state_equals_cloud(2);
}

#[test]
fn a_create_that_never_landed_can_be_declared_under_another_type() {
    let project = Project::new(FLEET);
    let held = project.cloud.script(Rule::on("PUT", "/lab").hold().hang_up());
    let running = project.start(APPLY);
    assert!(held.wait_for(1));
    running.kill();
    held.release();

    project.edit("azure-native:resources:ResourceGroup", "azure:core:ResourceGroup");
    project.edit("{resourceGroupName: lab", "{name: lab");
    assert_eq!(project.steps(), ["create fleet", "replace group"]);
}

#[test]
fn a_move_to_the_default_subscription_can_be_finished_after_a_failure() {
    const OTHER: &str = "99999999-0000-0000-0000-000000000009";
    let mut project = applied(&format!(
        "resources:
  far: {{type: 'pulumi:providers:azure-native', properties: {{subscriptionId: {OTHER}}}}}
  group:
    type: azure-native:resources:ResourceGroup
    properties: {{resourceGroupName: lab, location: northeurope}}
    options: {{provider: '${{far}}'}}
"
    ));
    project.edit(&format!("subscriptionId: {OTHER}"), "");
    project.cloud.script(Rule::on("DELETE", "/lab").fail(400, "BadRequest", "no"));
    project.run(APPLY).failure();
    assert_eq!(project.steps(), ["delete group"]);
    project.apply();
    assert_eq!(project.cloud.ids().unwrap(), [crate::support::group_id("lab")]);

    // The provider now follows the default, so a changed default is refused again.
    project.set_variable("ARM_SUBSCRIPTION_ID", OTHER);
    project.run(&["plan"]).failure().says("but this run is set to");
}
