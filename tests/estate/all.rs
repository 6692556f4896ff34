//! `plan`, `apply` and `destroy --all`.

use serde_json::json;

use crate::support::estate::{APP, APPLY_ALL, NETWORK};
use crate::support::stacks::writes;
use crate::support::{Project, Rule, group_id};

fn applied() -> Project {
    let project = Project::empty().with_estate();
    project.run(APPLY_ALL).success();
    project.take_writes();
    project
}

#[test]
fn an_estate_is_made_from_nothing_and_destroyed_in_the_reverse_order() {
    let project = Project::empty().with_estate();
    let plan =
        project.run(&["plan", "--all", "--format", "json", "--detailed-exitcode"]).exits(2).json();
    assert_eq!([&plan["stacks"][0]["project"], &plan["stacks"][1]["project"]], ["network", "app"]);
    let nic = &plan["stacks"][1]["steps"][0];
    assert!(nic["id"].as_str().unwrap().starts_with(&group_id("net-dev")));
    assert_eq!(nic["source"]["file"], "app/Pulumi.yaml");
    assert!(nic["changes"].to_string().contains(r#"{"principal":{"$unknown":true}}"#), "{nic}");
    assert_eq!(project.files().len(), 2);

    project.run(APPLY_ALL).success().says("6 created").says("app:nic");
    project.assert_estate_is_whole();
    project.run(&["-C", "app", "plan", "--detailed-exitcode"]).success();
    project.take_writes();
    project.run(&["destroy", "--all", "--yes"]).success();
    assert_eq!(writes(&project)[0], "DELETE web");
    assert!(project.cloud.ids().unwrap().is_empty());
}

#[test]
fn an_old_subnet_goes_only_once_the_app_has_left_it() {
    let project = applied();
    project.edit_file(
        "network/Pulumi.yaml",
        "blue, addressPrefix: 10.0.1.",
        "green, addressPrefix: 10.0.2.",
    );
    assert_eq!(project.all_steps(&[]), ["network replace subnet", "app update nic"]);
    project.cloud.script(Rule::on("PUT", "/web").fail(400, "Refused", "not today"));
    let run = project
        .run(&[APPLY_ALL, &["--format", "json"]].concat())
        .failure()
        .says("needs the stack app")
        .json();
    assert_eq!(
        [&run["stacks"][0]["steps"][0]["result"], &run["stacks"][1]["steps"][0]["result"]],
        ["skipped", "failed"]
    );
    assert!(run["stacks"][1]["steps"][0]["error"].as_str().unwrap().contains("not today"));
    assert_eq!(writes(&project), ["PUT green", "PUT web"]);
    project.run(APPLY_ALL).success();
    assert_eq!(writes(&project), ["PUT web", "DELETE blue"]);
    project.assert_estate_is_whole();
}

#[test]
fn a_failure_holds_up_only_the_stacks_that_need_it_and_the_others_run_meanwhile() {
    let project = Project::empty().with_estate();
    project.write(
        "other/Pulumi.yaml",
        NETWORK.replace("network\n", "other\n").replace("net-", "other-"),
    );
    let held =
        project.cloud.script(Rule::on("PUT", "/net-dev").hold().fail(400, "Refused", "not today"));
    let running = project.start(APPLY_ALL);
    running.wait_until_it_says("created other:subnet");
    held.release();
    running.wait().failure().says("network:group").says("app:nic, which needs the stack network");
    let outcome = |folder| {
        project.run(&["-C", folder, "state", "history", "--json"]).success().json()[0]["outcome"]
            .clone()
    };
    assert_eq!([outcome("network"), outcome("other")], ["failed", "succeeded"]);
    project.run(APPLY_ALL).success().says("5 created");
}

#[test]
fn one_stack_cannot_delete_or_take_what_another_keeps() {
    let project = applied();
    project.edit_file("app/Pulumi.yaml", "${net.outputs.group}", "net-dev");
    project.edit_file("network/Pulumi.yaml", "'net-${pulumi.stack}'", "elsewhere");
    project
        .run(&[APPLY_ALL, &["--delete-unmanaged"]].concat())
        .failure()
        .says("`app:nic`, which is to stay");

    project.write("network/Pulumi.yaml", NETWORK.replace("${identity.principalId}", "none"));
    let identity =
        project.cut_block("network/Pulumi.yaml", "identity").replace("${group.name}", "net-dev");
    let id = format!(
        "{}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/robot",
        group_id("net-dev")
    );
    project.write("app/Pulumi.yaml", format!("{APP}{identity}    options: {{import: {id}}}\n"));
    project
        .run(APPLY_ALL)
        .failure()
        .says("`app:identity` is the same resource")
        .says("`cairn -C network state move`");
    assert_eq!(writes(&project), [""; 0]);

    project.edit_file("network/Pulumi.yaml", "outputs:", "cairn: {removed: [identity]}\noutputs:");
    project.run(APPLY_ALL).success();
    project.assert_estate_is_whole();
}

#[test]
fn a_stack_in_anothers_group_waits_for_it_with_no_reference() {
    let project = Project::empty().with_estate();
    project.write("app/Pulumi.yaml", "name: app
variables:
  hub: {fn::azure-native:network:getVirtualNetwork: {resourceGroupName: '${net.outputs.group}', virtualNetworkName: hub}}
resources:
  net: {type: 'pulumi:pulumi:StackReference', properties: {name: network/dev}}
outputs: {guid: '${hub.resourceGuid}'}
");
    project.write("aside/Pulumi.yaml", "resources:
  fleet: {type: 'azure-native:containerservice:Fleet', properties: {resourceGroupName: net-dev, fleetName: edge}}
");
    project.run(APPLY_ALL).success();
    assert!(project.run(&["-C", "app", "output", "--json"]).success().json()["guid"].is_string());
    project.run(&["destroy", "--all", "--yes"]).success();
    assert!(project.cloud.ids().unwrap().is_empty());
}

#[test]
fn a_cycle_is_named_and_one_broken_stack_stops_all() {
    let project = Project::empty().with_estate();
    project.edit_file(
        "network/Pulumi.yaml",
        "resources:\n",
        "resources:\n  app: {type: 'pulumi:pulumi:StackReference', properties: {name: app/dev}}\n",
    );
    project.run(APPLY_ALL).failure().says("app -> network -> app");
    project.write("network/Pulumi.yaml", NETWORK);
    project.edit_file("app/Pulumi.yaml", "location:", "locaton:");
    project.run(APPLY_ALL).failure().says("app/Pulumi.yaml:");
    assert_eq!(writes(&project), [""; 0]);
}

#[test]
fn only_the_projects_that_have_the_instance_take_part() {
    let mut project = Project::empty().with_estate();
    project.write(
        "extras/Pulumi.yaml",
        "name: extras\nconfig: {size: {default: 1}}\noutputs: {size: '${size}'}",
    );
    project.write("extras/Pulumi.prod.yaml", "config: {}");
    project.write("tool/Pulumi.yaml", "name: tool\nruntime: nodejs");
    project.write(".hidden/Pulumi.yaml", "not: [yaml");
    let projects = |project: &Project, options: &[&str]| {
        let plan = project
            .run(&[&["plan", "--all", "--format", "json"], options].concat())
            .success()
            .json();
        plan["stacks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["project"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(projects(&project, &[]), ["network", "app"]);
    assert_eq!(projects(&project, &["-s", "prod"]), ["extras"]);
    assert_eq!(projects(&project, &["-s", "pr-7"]), ["network", "app"]);
    project.run(&["plan", "--all", "-s", "prdo"]).failure().says("did you mean `prod`?");
    project.write("network/Pulumi.prod.yaml", "config: {}");
    assert_eq!(projects(&project, &["-s", "prod", "-c", "size=2"]), ["extras", "network"]);
    project.run(&["plan", "--all", "-c", "sise=2"]).failure().says("no project uses");
    project.set_variable("CAIRN_STATE", "one.json");
    project.run(&["plan", "--all", "-s", "prod"]).failure().says("in the same place");
}

#[test]
fn the_projects_share_one_sandbox_also_when_run_alone_afterwards() {
    let project = Project::empty().with_estate().without_azure();
    project.run(&["-C", "network", "apply", "--sandbox", "--yes"]).success();
    project
        .run(&["apply", "--all", "--sandbox", "--yes", "--refresh"])
        .success()
        .says("1 created")
        .never_says("assumes");
    for folder in ["app", "network"] {
        project
            .run(&["-C", folder, "plan", "--sandbox", "--refresh", "--detailed-exitcode"])
            .success();
    }
    let plan = project
        .run(&["plan", "--all", "--sandbox", "--unmanaged", "--format", "json"])
        .success()
        .json();
    assert_eq!(plan["stacks"][0]["unmanaged"], json!([]));
    project
        .run(&["-C", "network", "destroy", "--sandbox", "--yes"])
        .failure()
        .says("networkInterfaces/web");
    project.run(&["destroy", "--all", "--sandbox", "--yes"]).success();
}

#[test]
fn a_kill_at_any_write_loses_nothing() {
    std::thread::scope(|scope| {
        for is_landing in [false, true] {
            scope.spawn(move || {
                (0..8).for_each(|write| {
                    Project::empty().with_estate().survive_a_kill_of_apply_all(write, is_landing)
                })
            });
        }
    });
}
