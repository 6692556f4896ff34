//! Resource options, and the flags that narrow or force a plan.

use serde_json::json;

use super::{
    FLEET, LAB, account_id, applied, exists, fleet_id, lab, pool_id, recorded, step, tamper,
    writes, written,
};
use crate::support::{Project, Rule, group_id};

const OTHER_SUBSCRIPTION: &str = "22222222-2222-2222-2222-222222222222";

fn unnamed_pool(more: &str) -> Project {
    applied(&format!("{}{more}", LAB.replace("      name: render\n", "")))
}

fn methods(project: &Project) -> Vec<String> {
    project.take_writes().into_iter().map(|write| write.method).collect()
}

#[test]
fn an_ignored_field_keeps_its_live_value_when_something_else_is_updated() {
    let ignore = |path| format!("    options: {{ignoreChanges: [{path}]}}\n");
    let project = lab(&format!(
        "{}{FLEET}{}",
        ignore("fixedScale.targetDedicatedNodes"),
        ignore("tags.colour")
    ));
    project.edit("Nodes: 2", "Nodes: 3");
    project.edit("Blue", "Red");
    project.assert_empty_plan();

    tamper(&project, &pool_id(), |pool| {
        pool["properties"]["scaleSettings"]["fixedScale"]["targetDedicatedNodes"] = json!(7)
    });
    tamper(&project, &fleet_id(), |fleet| fleet["tags"]["colour"] = json!("Green"));
    project.edit("Nodes: 3", "Nodes: 3, targetLowPriorityNodes: 1");
    project.edit("Red", "Red, size: large");
    project.apply();
    let scale = &written(&project, &pool_id())["properties"]["scaleSettings"]["fixedScale"];
    assert_eq!(
        (&scale["targetDedicatedNodes"], &scale["targetLowPriorityNodes"]),
        (&json!(7), &json!(1))
    );
    assert_eq!(
        written(&project, &fleet_id())["tags"],
        json!({ "colour": "Green", "size": "large" })
    );
}

#[test]
fn an_ignored_field_forces_no_replacement_and_is_declared_afresh_by_one() {
    let project = lab("    options: {ignoreChanges: [vmSize]}\n");
    project.edit("D2s", "D4s");
    project.assert_empty_plan();
    project.run(&["apply", "--yes", "--replace", "pool"]).success();
    assert_eq!(written(&project, &pool_id())["properties"]["vmSize"], "Standard_D4s_v3");
}

#[test]
fn replace_on_changes_turns_only_its_paths_into_replacements() {
    let project =
        lab("      metadata: {release: one}\n    options: {replaceOnChanges: ['metadata.*']}\n");
    project.edit("Nodes: 2", "Nodes: 3");
    assert_eq!(project.steps(), ["update pool"]);
    project.edit("release: one", "release: two");
    assert_eq!(project.steps(), ["replace pool"]);
    project.apply();
    assert_eq!(writes(&project), ["DELETE render", "PUT render"]);
}

#[test]
fn a_generated_name_creates_first_unless_told_to_delete_first() {
    for (options, order) in
        [("", ["PUT", "DELETE"]), ("    options: {deleteBeforeReplace: true}\n", ["DELETE", "PUT"])]
    {
        let project = unnamed_pool(options);
        project.edit("D2s", "D4s");
        assert_eq!(step(&project, "pool")["deleteFirst"], order[0] == "DELETE");
        project.apply();
        assert_eq!(methods(&project), order);
    }
}

#[test]
fn a_retained_resource_is_only_forgotten() {
    let project = lab("    options: {retainOnDelete: true}\n");
    project.edit("name: render", "name: render2");
    project.apply();
    project.set_stack(LAB.split_once("  pool:").unwrap().0);
    project.apply();
    assert_eq!(writes(&project), ["PUT render2"]);
    assert_eq!(recorded(&project), ["acct", "rg"]);
    assert!(exists(&project, &pool_id()));
}

#[test]
fn deleted_with_skips_the_call_only_when_the_other_goes_too() {
    let option = "    options: {deletedWith: '${acct}'}\n";
    let project = lab(option);
    project.destroy();
    assert!(!writes(&project).contains(&"DELETE render".to_owned()));
    assert!(!exists(&project, &pool_id()));

    let project = lab(option);
    project.set_stack(LAB.split_once("  pool:").unwrap().0);
    project.apply();
    assert_eq!(writes(&project), ["DELETE render"]);
}

#[test]
fn an_alias_keeps_a_generated_name_through_a_rename_with_an_edit() {
    let project = unnamed_pool("");
    project.edit("  pool:", "  workers:");
    assert_eq!(project.steps(), ["move workers"]);
    project.edit("Nodes: 2}", "Nodes: 3}");
    assert_eq!(project.steps(), ["create workers", "delete pool"]);
    project.edit("Nodes: 3}\n", "Nodes: 3}\n    options: {aliases: [{name: pool}]}\n");
    assert_eq!(project.steps(), ["update workers"]);
}

#[test]
fn state_mv_does_what_an_alias_does() {
    let project = unnamed_pool("");
    project.edit("  pool:", "  workers:");

    project.run(&["state", "mv", "pool", "workers", "--yes"]).success();
    project.assert_empty_plan();
}

#[test]
fn a_child_waits_for_its_parent_and_inherits_its_protection() {
    let project = Project::new(&format!(
        "{LAB}    options: {{protect: true}}\n{FLEET}    options: {{parent: '${{pool}}'}}\n"
    ));
    project.apply();
    assert_eq!(writes(&project), ["PUT lab", "PUT labbatch", "PUT render", "PUT edge"]);
    project.set_stack(&format!("{LAB}    options: {{protect: true}}\n"));
    project.run(&["apply", "--yes"]).failure().says("protect");
    assert!(exists(&project, &fleet_id()));
}

#[test]
fn the_import_option_adopts_and_then_updates() {
    let first = lab("");
    let project = Project::on(first.cloud.clone());
    let import = |id: String| format!("    options: {{import: '{id}'}}\n");
    let stack = LAB
        .replace("  acct:\n", &format!("{}  acct:\n", import(group_id("lab"))))
        .replace("  pool:\n", &format!("{}  pool:\n", import(account_id())))
        .replace("Nodes: 2", "Nodes: 4");
    project.set_stack(&format!("{stack}{}", import(pool_id())));
    assert_eq!(project.steps(), ["import acct", "import pool", "import rg"]);
    project.apply();
    assert_eq!(writes(&project), ["PATCH render"]);

    project.edit("D2s", "D4s");
    project.run(&["apply", "--yes"]).failure().says("import");
    assert_eq!(writes(&project), [""; 0]);
}

#[test]
fn a_custom_timeout_ends_the_wait_and_the_next_apply_finishes() {
    let project = lab("");
    project.set_stack(&format!("{LAB}{FLEET}    options: {{customTimeouts: {{create: 300ms}}}}\n"));
    project.cloud.pause_operations(true);
    project.run(&["apply", "--yes"]).failure().says("timed out").says("customTimeouts");
    project.cloud.pause_operations(false);
    project.edit("300ms", "5m");
    project.apply();
    assert_eq!(recorded(&project), ["acct", "fleet", "pool", "rg"]);
}

#[test]
fn an_additional_secret_output_is_masked_and_encrypted() {
    let stack = LAB.replace(
        "  pool:\n",
        "    options: {additionalSecretOutputs: [accountEndpoint]}\n  pool:\n",
    );
    let project = applied(&format!("{stack}outputs:\n  url: https://${{acct.accountEndpoint}}/\n"));
    let endpoint =
        project.cloud.get(&account_id()).unwrap().unwrap()["properties"]["accountEndpoint"].clone();
    let endpoint = endpoint.as_str().unwrap();
    assert_eq!(project.outputs()["url"], format!("https://{endpoint}/"));
    project.run(&["output"]).success().never_says(endpoint);
    assert!(!project.read(".cairn/dev.state.json").contains(endpoint));
}

#[test]
fn an_explicit_provider_reaches_a_second_subscription() {
    let project = lab(&format!(
        "  second:
    type: pulumi:providers:azure
    properties: {{subscriptionId: {OTHER_SUBSCRIPTION}, features: {{}}}}
  twin:
    type: azure:core:ResourceGroup
    properties: {{name: lab, location: uksouth}}
    options: {{provider: '${{second}}'}}
"
    ));
    let twin = format!("/subscriptions/{OTHER_SUBSCRIPTION}/resourceGroups/lab");
    assert_eq!(written(&project, &twin)["location"], "uksouth");
    project.set_stack(LAB);
    project.apply();
    assert!(!exists(&project, &twin) && exists(&project, &group_id("lab")));
}

#[test]
fn get_reads_a_resource_and_never_touches_it() {
    let first = lab("");
    let project = Project::on(first.cloud.clone());
    project.set_stack(&format!(
        "resources:\n  theirs: {{type: 'azure:batch:Pool', get: {{id: '{}'}}}}
outputs:\n  nodes: ${{theirs.fixedScale.targetDedicatedNodes}}\n",
        pool_id()
    ));
    project.apply();
    assert_eq!(project.outputs()["nodes"], 2);
    project.destroy();
    assert_eq!(writes(&project), [""; 0]);

    project.edit("pools/render", "pools/absent");
    project.run(&["plan"]).failure().says("pools/absent");
}

#[test]
fn target_leaves_the_rest_for_later() {
    let project = lab(FLEET);
    project.edit("Nodes: 2", "Nodes: 3");
    project.edit("Blue", "Red");
    assert_eq!(project.steps_with(&["--target", "pool"]), ["update pool"]);
    project.run(&["apply", "--yes", "--target", "pool"]).success();
    assert_eq!(writes(&project), ["PATCH render"]);
    assert_eq!(project.steps(), ["update fleet"]);
    project.run(&["plan", "--target", "poool"]).failure().says("poool");
}

#[test]
fn replace_remakes_a_resource_and_its_children() {
    let project = lab("");
    assert_eq!(project.steps_with(&["--replace", "acct"]), ["replace acct", "replace pool"]);
    project.run(&["apply", "--yes", "--replace", "acct"]).success();
    assert!(
        writes(&project)
            .ends_with(&["DELETE labbatch", "PUT labbatch", "PUT render"].map(String::from))
    );
    project.assert_empty_plan();
}

#[test]
fn a_plan_to_destroy_sends_nothing_and_a_failed_delete_keeps_the_parents() {
    let project = lab("");
    assert_eq!(project.steps_with(&["--destroy"]), ["delete acct", "delete pool", "delete rg"]);
    assert_eq!(project.cloud.requests().len(), 0);
    project.cloud.script(Rule::on("DELETE", "/pools/render").fail(409, "ScopeLocked", "Locked."));
    project.run(&["destroy", "--yes"]).failure();
    assert_eq!(recorded(&project), ["acct", "pool", "rg"]);
}
