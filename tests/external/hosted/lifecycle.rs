//! azurerm's types have the life of any other.

use serde_json::json;

use super::{NETWORK, children_of, hosting};
use crate::support::git::committed;
use crate::support::stacks::writes;
use crate::support::{Project, Rule, resource_id};

const APPLY: &[&str] = &["apply", "--yes"];

fn hub() -> String {
    resource_id("lab", "Microsoft.Network/virtualNetworks/hub")
}

fn applied() -> Project {
    let project = hosting(Project::new(NETWORK));
    project.apply();
    project.take_writes();
    project
}

#[test]
fn a_network_is_created_updated_renamed_and_destroyed() {
    let project = applied();
    assert_eq!(project.cloud.get(&hub()).unwrap().unwrap()["location"], "northeurope");
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success().never_says("drift");

    project.edit("tier: silver", "tier: gold");
    assert_eq!(project.steps(), ["update network"]);
    project.apply();
    assert_eq!(writes(&project), ["PUT hub"]);
    assert!(project.cloud.get(&format!("{}/subnets/apps", hub())).unwrap().is_some());

    // The provider's default, and its spelling of a region, are no change.
    project.edit(
        "name: hub",
        "name: hub\n      location: North Europe\n      privateEndpointVnetPolicies: Disabled",
    );
    project.edit("  subnet:", "  apps:");
    assert_eq!(project.steps(), ["move apps"]);
    project.apply();
    assert!(writes(&project).is_empty());

    project.destroy();
    assert_eq!(project.cloud.ids().unwrap(), [""; 0]);
}

#[test]
fn a_replacement_under_the_same_name_deletes_first_and_takes_its_children_along() {
    let project = applied();
    project.edit("name: hub", "name: hub\n      location: westeurope");
    assert_eq!(project.steps(), ["replace network", "replace subnet"]);
    project.apply();
    assert_eq!(writes(&project), ["DELETE apps", "DELETE hub", "PUT hub", "PUT apps"]);
}

#[test]
fn a_comparison_tells_an_update_from_a_replacement_with_no_account() {
    let mut project = hosting(committed(NETWORK).without_azure());
    project.set_variable("PATH", &std::env::var("PATH").unwrap());
    project.edit("tier: silver", "tier: gold");
    project.edit("name: apps", "name: web");
    assert_eq!(project.steps_with(&["--base", "HEAD"]), ["replace subnet", "update network"]);
    assert!(project.cloud.requests().is_empty() && !project.path("cairn.lock").exists());
}

#[test]
fn a_plan_with_nothing_changed_starts_no_child() {
    let mut project = applied();
    // A child needs a folder for its socket.
    project.set_variable("TMPDIR", "/nowhere");
    project.run(&["plan", "--detailed-exitcode"]).success().never_says("warning");
    project.edit("tier: silver", "tier: gold");
    project.run(&["plan"]).failure().says("/nowhere");
}

#[test]
fn the_providers_refusal_is_shown_at_its_line() {
    let project = hosting(Project::new(NETWORK));
    project.edit("tags: {tier: silver}", "flowTimeoutInMinutes: 1");
    project.run(APPLY).failure().says("Pulumi.yaml:12").says("flow_timeout_in_minutes");
    project.edit("flowTimeoutInMinutes", "flowTimeoutInMinute");
    project.run(APPLY).failure().says("did you mean `flowTimeoutInMinutes`?");
    assert!(writes(&project).is_empty());
}

#[test]
fn somebody_elses_resource_is_neither_written_nor_adopted() {
    let project = hosting(Project::new(NETWORK));
    project.edit(
        "    properties: {name: lab, location: northeurope}",
        &format!("    get: {{id: {}}}", crate::support::group_id("lab")),
    );
    project.cloud.put(&hub(), json!({"location": "northeurope"})).unwrap();
    project.edit("name: hub", "name: hub\n      location: northeurope");
    project.run(APPLY).failure().says("already exists");
    // The ID of most types is not known before their create.
    project.edit("network:VirtualNetwork", "authorization:UserAssignedIdentity");
    project.edit("      addressSpaces: [10.0.0.0/16]\n", "");
    let theirs = resource_id("lab", "Microsoft.ManagedIdentity/userAssignedIdentities/hub");
    project.cloud.put(&theirs, json!({"location": "northeurope"})).unwrap();
    project.run(APPLY).failure().says("did not make it").says("import:");
    project.destroy();
    assert!(writes(&project).is_empty());
}

#[test]
fn one_resource_under_two_keys_is_created_once() {
    // No plan can tell that the two names are the same.
    let twin = |key| {
        format!(
            "  {key}:\n    type: azure:authorization:UserAssignedIdentity\n    properties: {{name: 'twin-${{network.guid}}', resourceGroupName: '${{group.name}}'}}\n"
        )
    };
    let project = hosting(Project::new(&format!("{NETWORK}{}{}", twin("one"), twin("other"))));
    project.run(APPLY).failure().says("already exists");
    assert_eq!(writes(&project).iter().filter(|it| it.starts_with("PUT twin")).count(), 1);
}

#[test]
fn drift_is_not_undone_unasked_and_a_strangers_subnet_is_not_deleted() {
    let project = applied();
    let mut body = project.cloud.get(&hub()).unwrap().unwrap();
    body["tags"]["tier"] = json!("iron");
    project.cloud.put(&hub(), body).unwrap();
    project.edit("[10.0.0.0/16]", "[10.0.0.0/15]");
    project.run(APPLY).failure().says("tags.tier");
    project.run(&["apply", "--yes", "--refresh"]).success().says("iron");

    project.cloud.put(&format!("{}/subnets/theirs", hub()), json!({})).unwrap();
    project.take_writes();
    project.run(&["destroy", "--yes"]).failure().says("subnets/theirs");
    assert!(writes(&project).is_empty());
}

#[test]
fn a_create_that_fails_after_its_write_leaves_a_record() {
    let project = hosting(Project::new(NETWORK));
    project.cloud.script(Rule::on_poll().answer(
        200,
        json!({"status": "Failed", "error": {"code": "Broken", "message": "it broke"}}),
    ));
    project.run(APPLY).failure().says("it broke");
    project.run(&["state", "list"]).success().says("virtualNetworks/hub");
    project.apply();
    project.destroy();
    assert_eq!(project.cloud.ids().unwrap(), [""; 0]);
}

#[test]
fn a_child_has_no_credential_and_its_panic_fails_only_the_steps_in_flight() {
    let project = hosting(Project::new(NETWORK));
    let held = project.cloud.script(Rule::on("PUT", "/apps").landing().hold());
    let running = project.start(APPLY);
    assert!(held.wait_for(1));
    for child in children_of(running.id()) {
        let environment = fs_err::read_to_string(format!("/proc/{child}/environ")).unwrap();
        assert!(
            !environment.contains(&cairn_sandbox::access_token())
                && !environment.contains("CAIRN_")
        );
        super::signal(child, rustix::process::Signal::ABORT);
    }
    held.release();
    running
        .wait()
        .failure()
        .says("the provider ended")
        .says("created network")
        .never_says("goroutine");
    project.apply();
    assert_eq!(writes(&project).iter().filter(|it| *it == "PUT apps").count(), 1);
}

#[test]
fn a_native_resource_becomes_a_classic_one_with_no_write() {
    let native = NETWORK.split("  network:").next().unwrap().to_owned()
        + "  network:
    type: azure-native:network:VirtualNetwork
    properties:
      virtualNetworkName: hub
      resourceGroupName: ${group.name}
      addressSpace: {addressPrefixes: [10.0.0.0/16]}
      privateEndpointVNetPolicies: Disabled
      tags: {tier: silver}
";
    let project = hosting(Project::new(&native));
    project.apply();
    project.take_writes();
    project.set_stack(NETWORK);
    assert_eq!(project.steps(), ["create subnet", "import network"]);
    project.apply();
    assert_eq!(writes(&project), ["PUT apps"]);
}

#[test]
fn a_data_source_is_a_function_and_explain_knows_the_types() {
    let project = applied();
    let lookup = "variables:\n  found:\n    fn::azure:network:getVirtualNetwork: {name: hub, resourceGroupName: lab}\noutputs: {spaces: '${found.addressSpaces}'}\n";
    project.set_stack(&format!("{NETWORK}{lookup}"));
    project.apply();
    assert_eq!(project.outputs()["spaces"], json!(["10.0.0.0/16"]));
    project.run(&["explain", "azure:network:Subnet"]).success().says("addressPrefixes");
    project.run(&["explain", "azuread:Group"]).success().says("securityEnabled");
    project.run(&["schema", "azure:network:Subnet"]).success().says("virtualNetworkName");
}

#[test]
fn a_listed_child_is_the_stacks_own() {
    let project = hosting(Project::new(NETWORK.split("  subnet:").next().unwrap()));
    project
        .edit("tags: {tier: silver}", "subnets: [{name: listed, addressPrefixes: [10.0.2.0/24]}]");
    project.apply();
    project.run(&["plan", "--unmanaged", "--detailed-exitcode"]).success();
    project.destroy();
}

#[test]
fn resources_that_are_alike_share_a_rehearsal_and_lose_no_guarantee() {
    let identities = "  id:\n    forEach: [a, b, c]\n    type: azure:authorization:UserAssignedIdentity\n    properties: {name: 'id-${each.key}', resourceGroupName: '${group.name}'}\n";
    let project = hosting(Project::new(
        &(NETWORK.split("  network:").next().unwrap().to_owned() + identities),
    ));
    let held = project.cloud.script(Rule::on("PUT", "/id-b").landing().hold());
    let running = project.start(&["apply", "--yes", "--parallel", "1"]);
    assert!(held.wait_for(1));
    running.kill();
    held.release();
    let reads = project
        .cloud
        .take_requests()
        .into_iter()
        .filter(|it| it.method == "GET" && it.path.ends_with("/id-b"));
    assert_eq!(reads.count(), 1);
    project.apply();
    assert_eq!(writes(&project), ["PUT id-c"]);

    let theirs = resource_id("lab", "Microsoft.ManagedIdentity/userAssignedIdentities/id-e");
    project.cloud.put(&theirs, json!({"location": "northeurope"})).unwrap();
    project.edit("[a, b, c]", "[a, b, c, d, e]");
    project.run(&["apply", "--yes", "--parallel", "1"]).failure().says("did not make it");
    assert_eq!(writes(&project), ["PUT id-d"]);
}
