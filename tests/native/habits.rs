//! The habits of single services, and the rules that cover many.

use serde_json::json;

use super::{in_lab, one};
use crate::support::stacks::{FLEET, fleet};
use crate::support::{Echo, Project, Rule, resource_id};

const APPLY: &[&str] = &["apply", "--yes"];
const ACCOUNT: &str = "accountName: acme, kind: StorageV2, sku: {name: Standard_LRS}";

#[test]
fn a_reply_that_says_busy_is_retried_whatever_its_status() {
    for (status, code, message) in [
        (412, "PreconditionFailed", "It has an exclusive lock."),
        (409, "Conflict", "Busy with a previous update."),
        (409, "ServiceLocked", "Later."),
    ] {
        let project = Project::new(FLEET);
        project.cloud.script(Rule::on("PUT", "/fleets/edge").times(2).fail(status, code, message));
        project.apply();
    }
}

#[test]
fn a_record_that_cannot_be_read_blocks_only_itself() {
    let project = Project::new(FLEET);
    let write = project.cloud.script(Rule::on("PUT", "/fleets/edge").landing().hold());
    let running = project.start(APPLY);
    assert!(write.wait_for(1));
    running.kill();
    write.release();
    project.cloud.script(Rule::on("GET", "/fleets/edge").times(99).fail(
        403,
        "AuthorizationFailed",
        "No.",
    ));
    project.set_stack(&format!("{FLEET}{}", fleet("other", "")));
    project.run(APPLY).failure().says("could not find out").says("1 created");
}

#[test]
fn a_removed_input_that_azure_would_keep_is_reset() {
    let project = one(
        "storage:StorageAccount",
        &format!("{ACCOUNT}, networkRuleSet: {{defaultAction: Deny}}"),
    );
    project.edit(", networkRuleSet: {defaultAction: Deny}", "");
    project.apply().says("Warning: `networkRuleSet` goes back to");
    assert_eq!(
        project.take_writes()[0].body["properties"]["networkAcls"]["defaultAction"],
        "Allow"
    );
}

#[test]
fn a_removed_identity_goes_even_where_a_put_merges() {
    let (echo, identity) = (Echo::merging(), ", identity: {type: SystemAssigned}");
    let mut project = Project::new(&format!(
        "resources:\n  it: {{type: 'azure-native:storage:StorageAccount', properties: {{resourceGroupName: lab, location: westeurope, {ACCOUNT}{identity}}}}}\n"
    ));
    echo.serve(&mut project);
    project.apply();
    project.edit(identity, "");
    project.apply();
    assert!(echo.held().values().all(|it| it["identity"]["type"] == "None"));
}

#[test]
fn a_first_declaration_of_a_setting_keeps_what_somebody_has_set() {
    let project = one("storage:StorageAccount", ACCOUNT);
    let id = resource_id("lab", "Microsoft.Storage/storageAccounts/acme/blobServices/default");
    let retention = json!({"enabled": true, "days": 30});
    project.cloud.put(&id, json!({"properties": {"deleteRetentionPolicy": retention}})).unwrap();
    project.edit("resources:\n", "resources:\n  blobs:\n    type: azure-native:storage:BlobServiceProperties\n    properties: {resourceGroupName: lab, accountName: acme, blobServicesName: default, isVersioningEnabled: true}\n");
    for edit in ["true", "false"] {
        project.edit("Enabled: true", &format!("Enabled: {edit}"));
        project.apply();
        assert_eq!(project.take_writes()[0].body["properties"]["deleteRetentionPolicy"], retention);
    }
}

#[test]
fn a_sql_servers_administrator_changes_through_its_child() {
    let project = one(
        "sql:Server",
        "serverName: db, administrators: {login: ada, sid: 00000000-0000-4000-8000-000000000001}",
    );
    project.edit("ada", "bea");
    assert_eq!(project.steps(), ["update it"]);
    project.run(APPLY);
    let writes = project.take_writes();
    assert!(writes[0].path.ends_with("/administrators/ActiveDirectory"));
    assert_eq!(writes[0].body["properties"]["login"], "bea");
}

#[test]
fn a_pool_that_gets_no_nodes_is_a_failure() {
    let project = in_lab(
        "resources:\n  it:\n    type: azure-native:batch:Pool\n    properties: {resourceGroupName: lab, accountName: farm, poolName: render}\n",
    );
    let id = resource_id("lab", "Microsoft.Batch/batchAccounts/farm");
    project.cloud.put(&id, json!({"location": "westeurope"})).unwrap();
    let resize = json!({"targetDedicatedNodes": 2, "errors": [{"code": "NoCores", "message": "None left."}]});
    let pool = json!({"id": format!("{id}/pools/render"), "properties": {"allocationState": "Steady", "resizeOperationStatus": resize}});
    project.cloud.script(Rule::on("GET", "/pools/render").skip(1).times(9).answer(200, pool));
    project.run(APPLY).failure().says("NoCores: None left.");
    assert_eq!(project.steps(), ["update it"]);
}

#[test]
fn a_deployment_keeps_its_nulls_its_spelling_and_its_record() {
    let template =
        "{variables: {none: null}, resources: [], outputs: {SUBNET_ID: {type: string, value: x}}}";
    let project = in_lab(&format!(
        "resources:\n  it:\n    type: azure-native:resources:Deployment\n    properties: {{resourceGroupName: lab, deploymentName: base, properties: {{mode: Incremental, template: {template}}}}}\noutputs:\n  subnet: ${{it.properties.outputs.SUBNET_ID.value}}\n"
    ));
    project.apply();
    assert_eq!(
        project.take_writes()[0].body["properties"]["template"]["variables"],
        json!({"none": null})
    );
    assert_eq!(project.outputs()["subnet"], "x");
    project.cloud.remove(&resource_id("lab", "Microsoft.Resources/deployments/base")).unwrap();
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
}

#[test]
fn a_management_group_that_answers_forbidden_is_absent() {
    let project = Project::new(
        "resources:\n  it: {type: 'azure-native:management:ManagementGroup', properties: {groupId: landing}}\n",
    );
    project.cloud.script(Rule::on("GET", "/managementGroups/landing").fail(
        403,
        "AuthorizationFailed",
        "No.",
    ));
    project.apply();
}

#[test]
fn a_delete_that_needs_the_etag_has_it() {
    let project = one("storage:StorageAccount", ACCOUNT);
    project.edit("resources:\n", "resources:
  box: {type: 'azure-native:storage:BlobContainer', properties: {resourceGroupName: lab, accountName: '${it.name}', containerName: box}}
  hold:
    type: azure-native:storage:BlobContainerImmutabilityPolicy
    properties: {resourceGroupName: lab, accountName: acme, containerName: '${box.name}', immutabilityPolicyName: default}
");
    project.apply();
    project.destroy().never_says("by itself");
}

#[test]
fn a_child_that_cannot_go_alone_goes_with_its_parent() {
    let project = one("network:VirtualNetwork", "virtualNetworkName: hub");
    project.edit("resources:\n", "resources:\n  box: {type: 'azure-native:network:Subnet', properties: {resourceGroupName: lab, virtualNetworkName: '${it.name}', subnetName: box}}\n");
    project.apply();
    project.cloud.script(Rule::on("DELETE", "/box").fail(400, "LastOne", "It is the last."));
    project.destroy().says("goes with its parent");
}
