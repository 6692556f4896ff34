//! Updating, resizing, replacing and importing a pool.

use serde_json::{Value, json};

use super::{LAB, account_id, exists, lab, pool_id, step, tamper, writes, written};
use crate::support::{Project, Rule, group_id, repository};

const REGISTRY: &str = "      containerConfiguration:
        type: DockerCompatible
        containerRegistries: [{registryServer: hub.example, userName: ci, password: first-password}]
";
const START_TASK: &str = "      startTask: {commandLine: warm, userIdentity: {autoUser: {}}}\n";
const DATA_DISK: &str = "      dataDisks: [{lun: 0, diskSizeGb: 64}]\n";

fn only_patch(project: &Project) -> Value {
    let writes = project.take_writes();
    assert!(matches!(&writes[..], [write] if write.method == "PATCH"), "{writes:#?}");
    writes[0].body.clone()
}

#[test]
fn the_example_is_applied_resized_replaced_and_destroyed() {
    let project = Project::copy_of(repository("examples/batch"));
    project.apply();
    let outputs = project.outputs();
    let pool = written(&project, outputs["pool"].as_str().unwrap());
    let key = &pool["properties"]["mountConfiguration"][0]["azureBlobFileSystemConfiguration"]["accountKey"];
    assert!(
        outputs["storage"]
            .as_str()
            .unwrap()
            .contains(&format!(";AccountKey={};", key.as_str().unwrap()))
    );
    project.run(&["output"]).success().never_says(key.as_str().unwrap());

    assert_eq!(project.steps_with(&["-c", "nodes=5"]), ["update renderers"]);
    assert_eq!(project.steps_with(&["-c", "vmSize=Standard_D4s_v3"]), ["replace renderers"]);
    project.destroy();
    assert_eq!(project.cloud.ids().unwrap(), [""; 0]);
}

#[test]
fn a_password_that_is_never_returned_plans_empty_until_it_changes() {
    let project = lab(REGISTRY);
    assert!(
        !project.cloud.get(&pool_id()).unwrap().unwrap().to_string().contains("first-password")
    );
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);

    project.edit("first-password", "second-password");
    let step = step(&project, "pool");
    assert_eq!(step["op"], "replace");
    let change = json!({
        "path": "containerConfiguration.containerRegistries[0].password",
        "old": { "$secret": true },
        "new": { "$secret": true },
        "forcesReplacement": true,
    });
    assert_eq!(step["changes"], json!([change]));
    project.apply().never_says("first-password").never_says("second-password");
    assert!(written(&project, &pool_id()).to_string().contains("second-password"));
    assert!(!project.read(".cairn/dev.state.json").contains("second-password"));
}

#[test]
fn a_new_size_deletes_the_pool_and_waits_before_making_it_again() {
    let project = lab("");
    project.edit("Standard_D2s_v3", "Standard_D4s_v3");
    let step = step(&project, "pool");
    assert_eq!((&step["op"], &step["deleteFirst"]), (&json!("replace"), &json!(true)));
    assert_eq!(step["changes"][0]["path"], "vmSize");

    project.cloud.pause_operations(true);
    let polls = project.cloud.script(Rule::on_poll().skip(1).hold());
    let apply = project.start(&["apply", "--yes"]);
    assert!(polls.wait_for(1));
    assert_eq!(writes(&project), ["DELETE render"]);
    project.cloud.pause_operations(false);
    polls.release();
    apply.wait().success();
    assert_eq!(writes(&project), ["PUT render"]);
    assert!(exists(&project, &pool_id()));
    project.assert_empty_plan();
}

#[test]
fn a_resize_sends_the_scale_alone_and_a_zero_is_really_sent() {
    let project = lab(
        "      networkConfiguration: {subnetId: /subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/v/subnets/n}\n",
    );
    // What Azure fills in must not drag the network into an update either.
    tamper(&project, &pool_id(), |pool| {
        pool["properties"]["networkConfiguration"]["publicIPAddressConfiguration"] =
            json!({ "provision": "BatchManaged" });
    });
    for (from, to) in [(2, 5), (5, 0)] {
        project.edit(&format!("Nodes: {from}"), &format!("Nodes: {to}"));
        assert_eq!(project.steps(), ["update pool"]);
        project.apply();
        let scale = json!({ "resizeTimeout": "PT15M", "targetDedicatedNodes": to, "targetLowPriorityNodes": 0 });
        assert_eq!(
            only_patch(&project),
            json!({ "properties": { "scaleSettings": { "fixedScale": scale } } })
        );
    }
}

#[test]
fn an_update_puts_back_declared_values_only_once_it_has_shown_them() {
    let project = lab("      licenseType: Windows_Server\n");
    tamper(&project, &pool_id(), |pool| {
        pool["properties"]["scaleSettings"]["fixedScale"]["targetDedicatedNodes"] = json!(9);
    });
    project.edit("licenseType:", "metadata: {team: a}\n      licenseType:");
    let refused = project.run(&["apply", "--yes"]).failure();
    refused.says("`fixedScale.targetDedicatedNodes`").says("--refresh");
    assert!(writes(&project).is_empty());
    project.run(&["apply", "--yes", "--refresh"]).success();
    let patch = only_patch(&project);
    assert_eq!(
        Vec::from_iter(patch["properties"].as_object().unwrap().keys()),
        ["metadata", "scaleSettings"]
    );
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
}

#[test]
fn switching_to_a_formula_takes_the_fixed_scale_away() {
    let project = lab("");
    project.edit("fixedScale: {targetDedicatedNodes: 2}", "autoScale: {formula: 'n = 1;'}");
    project.apply();
    let scale = json!({ "autoScale": { "evaluationInterval": "PT15M", "formula": "n = 1;" } });
    assert_eq!(written(&project, &pool_id())["properties"]["scaleSettings"], scale);
    project.edit("'n = 1;'", "\"  n = 1;\\n\"");
    project.assert_empty_plan();
}

#[test]
fn a_pending_resize_is_stopped_only_with_consent() {
    let project = lab("");
    let mut resizing = project.cloud.get(&pool_id()).unwrap().unwrap();
    resizing["properties"]["allocationState"] = json!("Resizing");
    project.cloud.put(&pool_id(), resizing).unwrap();
    project.edit("Nodes: 2}", "Nodes: 3}");
    project
        .run(&["apply", "--yes"])
        .failure()
        .says("pending resize")
        .says("stopPendingResizeOperation: true");
    assert!(project.cloud.take_requests().iter().all(|request| request.method == "GET"));

    project.edit("Nodes: 3}", "Nodes: 3}\n      stopPendingResizeOperation: true");
    project.apply();
    let sent = project.cloud.take_requests().into_iter().filter(|request| request.method != "GET");
    let sent: Vec<_> = sent.map(|request| (request.method, request.path)).collect();
    assert_eq!(
        sent,
        [("POST".into(), format!("{}/stopResize", pool_id())), ("PATCH".into(), pool_id())]
    );
}

#[test]
fn a_write_waits_until_the_pool_is_steady() {
    let project = lab("");
    let mut resizing = project.cloud.get(&pool_id()).unwrap().unwrap();
    resizing["properties"]["allocationState"] = json!("Resizing");
    let reads = project
        .cloud
        .script(Rule::on("GET", "/pools/render").skip(2).times(3).answer(200, resizing));
    project.edit("Nodes: 2", "Nodes: 3");
    project.apply();
    assert_eq!(reads.hits(), 3);
}

#[test]
fn removed_blocks_are_removed_in_azure() {
    let more =
        format!("{START_TASK}{DATA_DISK}      metadata: {{team: a}}\n      windows: [{{}}]\n");
    let project = lab(&more);
    project.set_stack(LAB);
    assert_eq!(project.steps(), ["update pool"]);
    project.apply();
    let pool = written(&project, &pool_id()).to_string();
    for gone in ["warm", "diskSizeGB", "team", "enableAutomaticUpdates"] {
        assert!(!pool.contains(gone), "{gone} in {pool}");
    }
}

#[test]
fn a_start_task_that_null_does_not_remove_gets_an_empty_object() {
    let project = lab(START_TASK);
    let unchanged = project.cloud.get(&pool_id()).unwrap().unwrap();
    project.cloud.script(Rule::on("PATCH", "/pools/render").answer(200, unchanged));
    project.set_stack(LAB);
    project.run(&["apply", "--yes"]);
    let patches: Vec<_> = project.take_writes().into_iter().map(|write| write.body).collect();
    assert_eq!(
        patches,
        [
            json!({ "properties": { "startTask": null } }),
            json!({ "properties": { "startTask": {} } })
        ]
    );
}

#[test]
fn a_change_that_needs_an_empty_pool_warns_and_offers_a_way_out() {
    let project = lab("");
    project.set_stack(&format!("{LAB}{DATA_DISK}"));
    project
        .run(&["plan"])
        .success()
        .says("the pool must be empty (no nodes) for Azure to change dataDisks");
    project.cloud.script(Rule::on("PATCH", "/pools/render").fail(
        400,
        "PropertyCannotBeUpdated",
        "It has nodes.",
    ));
    project
        .run(&["apply", "--yes"])
        .failure()
        .says("scale the pool to zero nodes")
        .says("--replace");
    assert_eq!(writes(&project), ["PATCH render"]);
    assert_eq!(project.steps(), ["update pool"]);
}

/// The lab with more lines after it, imported into a project that did not make it.
fn imported(more: &str) -> Project {
    let first = lab(more);
    let project = Project::on(first.cloud.clone());
    project.set_stack(&first.read("Pulumi.yaml"));
    for (token, key, id) in [
        ("azure:core:ResourceGroup", "rg", group_id("lab")),
        ("azure:batch:Account", "acct", account_id()),
        ("azure:batch/pool:Pool", "pool", pool_id().to_lowercase()),
    ] {
        project.run(&["import", token, key, &id, "--yes"]).success();
    }
    project
}

#[test]
fn an_imported_mount_may_have_any_credential_but_cannot_lose_it_unawares() {
    let project = imported(
        "      mounts:
        - azureBlobFileSystem: {accountName: a, containerName: c, relativeMountPath: old, sasKey: sig=1}
",
    );
    project.assert_empty_plan();
    project.edit("Path: old, sasKey: sig=1", "Path: new");
    project.run(&["apply", "--yes"]).failure().says("would erase");
    project.edit("Path: new", "Path: new, sasKey: sig=1");
    project.run(&["plan"]).success().says("relativeMountPath").never_says("would erase");
}

#[test]
fn an_import_plans_empty_though_the_password_is_unreadable() {
    let project = imported(REGISTRY);
    project.assert_empty_plan();
    assert_eq!(writes(&project), [""; 0]);

    project.edit("Nodes: 2", "Nodes: 3");
    project.apply();
    let patch = only_patch(&project);
    assert_eq!(Vec::from_iter(patch["properties"].as_object().unwrap().keys()), ["scaleSettings"]);
}

#[test]
fn faults_in_a_pool_are_reported_together_with_their_lines() {
    let project = Project::new(&format!(
        "{LAB}      autoScale: {{formula: x}}\n      dataDisks: [{{lun: 64, diskSizeGb: 1, caching: Fast}}]\n"
    ));
    project
        .run(&["validate"])
        .failure()
        .says("Pulumi.yaml:19")
        .says("63")
        .says("ReadWrite")
        .says("cannot be set together");
}
