//! The whole reach of a deletion, and replacements that fail half-way.

use serde_json::json;

use super::{
    FLEET, LAB, account_id, applied, exists, fleet_id, lab, pool_id, recorded, step, writes,
};
use crate::support::{Rule, SUBSCRIPTION, group_id, resource_id};

fn without_pool() -> &'static str {
    LAB.split_once("  pool:").unwrap().0
}

#[test]
fn a_replaced_group_takes_and_remakes_all_that_is_in_it() {
    let project = lab(FLEET);
    project.edit("North Europe", "West Europe");
    assert_eq!(project.steps(), ["replace acct", "replace fleet", "replace pool", "replace rg"]);
    assert_eq!(step(&project, "fleet")["causedBy"], "rg");
    assert!(step(&project, "pool")["causedBy"].is_string());
    project.apply();
    let writes = writes(&project);
    let last_delete = writes.iter().rposition(|write| write.starts_with("DELETE"));
    assert!(last_delete < writes.iter().position(|write| write.starts_with("PUT")), "{writes:?}");
    assert!([account_id(), pool_id(), fleet_id()].iter().all(|id| exists(&project, id)));
}

#[test]
fn a_renamed_key_is_a_move() {
    let project = lab(FLEET);
    project.edit("  fleet:", "  edgeFleet:");
    project.edit("  pool:", "  renderPool:");
    assert_eq!(project.steps(), ["move edgeFleet", "move renderPool"]);
    project.apply();
    assert_eq!(writes(&project), [""; 0]);
    assert_eq!(recorded(&project), ["acct", "edgeFleet", "renderPool", "rg"]);
}

#[test]
fn protection_outlives_its_block_and_stops_the_whole_apply() {
    let project = lab("    options: {protect: true}\n");
    project.set_stack(&format!("{}{FLEET}", without_pool()));
    let plan = project.run(&["plan"]).says("fleet").says("protect");
    assert!(plan.stdout.contains("pool"), "{plan}");
    project.run(&["apply", "--yes"]).failure().says("protect");
    project.run(&["destroy", "--yes"]).failure().says("protect");
    assert_eq!(writes(&project), [""; 0]);

    project.set_stack(LAB);
    project.apply();
    project.set_stack(without_pool());
    project.apply();
    assert_eq!(writes(&project), ["DELETE render"]);
}

#[test]
fn protection_holds_when_another_type_takes_the_key() {
    let project = lab("    options: {protect: true}\n");
    project.set_stack(&format!("{}  pool: {{type: 'random:RandomUuid'}}\n", without_pool()));
    project.run(&["apply", "--yes"]).failure().says("is protected");
    assert_eq!(writes(&project), [""; 0]);
}

#[test]
fn protection_stops_a_replacement_of_the_resource_or_of_its_parent() {
    for (from, to) in [("Standard_D2s_v3", "Standard_D4s_v3"), ("North Europe", "West Europe")] {
        let project = lab("    options: {protect: true}\n");
        project.edit(from, to);
        project.run(&["apply", "--yes"]).failure().says("protect");
        assert_eq!(writes(&project), [""; 0]);
    }
}

#[test]
fn a_stranger_in_the_group_needs_consent() {
    let project = lab("");
    let stranger = resource_id("lab", "Microsoft.Storage/storageAccounts/byhand");
    project.cloud.put(&stranger, json!({ "location": "northeurope" })).unwrap();
    project.run(&["plan", "--destroy", "--refresh"]).says("byhand");
    project.run(&["destroy", "--yes"]).failure().says("byhand").says("--delete-unmanaged");
    project.edit("North Europe", "West Europe");
    project.run(&["apply", "--yes"]).failure().says("byhand").says("--delete-unmanaged");
    assert_eq!(writes(&project), [""; 0]);

    project.run(&["destroy", "--yes", "--delete-unmanaged"]).success();
    assert!(!exists(&project, &stranger) && !exists(&project, &group_id("lab")));
}

#[test]
fn a_group_that_cannot_be_listed_needs_consent() {
    let project = lab("");
    project.cloud.script(Rule::on("GET", "/lab/resources").times(2).fail(400, "Unknown", "no"));
    let refused = project.run(&["destroy", "--yes"]).failure();
    refused.says("what else is in `rg`").says("--delete-unmanaged");
    assert_eq!(writes(&project), [""; 0]);
    project.run(&["destroy", "--yes", "--delete-unmanaged"]).success().says("may not show");
    assert!(!exists(&project, &group_id("lab")));
}

#[test]
fn a_deployment_is_only_a_record() {
    let project = applied(
        "resources:
  made:
    type: azure-native:resources:DeploymentAtSubscriptionScope
    properties:
      deploymentName: maker
      location: northeurope
      properties:
        mode: Incremental
        template:
          $schema: https://schema.management.azure.com/schemas/2018-05-01/subscriptionDeploymentTemplate.json#
          contentVersion: 1.0.0.0
          resources:
            - {type: Microsoft.Resources/resourceGroups, apiVersion: '2022-09-01', name: made, location: northeurope}
",
    );
    project.set_stack("resources: {}\n");
    project.run(&["plan"]).success().says("deployed");
    project.apply();
    let record =
        format!("/subscriptions/{SUBSCRIPTION}/providers/Microsoft.Resources/deployments/maker");
    let writes: Vec<_> =
        project.take_writes().into_iter().map(|write| (write.method, write.path)).collect();
    assert_eq!(writes, [("DELETE".to_owned(), record)]);
}

#[test]
fn a_create_that_fails_after_the_delete_is_all_that_is_left_to_do() {
    let project = lab("");
    project.edit("Standard_D2s_v3", "Standard_D4s_v3");
    project.cloud.script(Rule::on("PUT", "/pools/render").fail(
        400,
        "InvalidPropertyValue",
        "No such size.",
    ));
    project.run(&["apply", "--yes"]).failure().says("No such size.");
    assert_eq!(writes(&project), ["DELETE render", "PUT render"]);
    assert_eq!(recorded(&project), ["acct", "rg"]);

    // Going back to the old size must not pass for "no change".
    project.edit("Standard_D4s_v3", "Standard_D2s_v3");
    assert_eq!(project.steps(), ["create pool"]);
    project.apply();
    assert_eq!(writes(&project), ["PUT render"]);
}

#[test]
fn a_create_that_fails_before_the_delete_leaves_the_old_resource() {
    let project = lab("");
    project.edit("name: render", "name: render2");
    project.cloud.script(Rule::on("PUT", "/pools/render2").fail(
        400,
        "PoolQuotaReached",
        "Too many.",
    ));
    project.run(&["apply", "--yes"]).failure();
    assert_eq!(writes(&project), ["PUT render2"]);
    project.edit("name: render2", "name: render");
    project.assert_empty_plan();
}

#[test]
fn a_delete_that_fails_after_the_create_is_tried_again() {
    let project = lab("");
    project.edit("name: render", "name: render2");
    project.cloud.script(Rule::on("DELETE", "/pools/render").fail(409, "ScopeLocked", "Locked."));
    project.run(&["apply", "--yes"]).failure().says("Locked.");
    assert_eq!(writes(&project), ["PUT render2", "DELETE render"]);
    project.apply();
    assert_eq!(writes(&project), ["DELETE render"]);
}

#[test]
fn a_left_over_that_is_declared_again_is_not_deleted_after_it_is_written() {
    let project = lab("");
    project.edit("name: render", "name: render2");
    project.cloud.script(Rule::on("DELETE", "/pools/render").fail(409, "ScopeLocked", "Locked."));
    project.run(&["apply", "--yes"]).failure();
    project.edit("name: render2", "name: render");
    project.apply();
    assert!(exists(&project, &pool_id()) && !exists(&project, &format!("{}2", pool_id())));
}

#[test]
fn a_name_that_passes_to_another_key_is_never_deleted_after_it_is_written() {
    let project = lab("");
    let heir = LAB.split_once("  pool:").unwrap().1.replace("D2s", "D4s");
    project.set_stack(&format!("{}  heir:{heir}", LAB.replace("name: render", "name: render2")));
    project.apply();
    assert!(exists(&project, &pool_id()) && exists(&project, &format!("{}2", pool_id())));
}
