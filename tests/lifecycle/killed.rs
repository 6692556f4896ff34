//! A run that fails or is killed, and an edit that follows or is taken back.

use serde_json::json;

use super::{APPLY, STORAGE, blob, folder, half_replaced, kill_at, tamper};
use crate::support::stacks::{FLEET, applied, fleet_id, writes};
use crate::support::{Project, Rule, resource_id};

#[test]
fn an_upload_that_landed_is_undone_when_its_edit_is() {
    let project = applied(&format!(
        "{STORAGE}{}outputs:\n  md5: ${{page.contentMd5}}\n",
        blob("a", "{fn::stringAsset: hello}")
    ));
    let before = project.outputs();
    project.edit("hello", "oops");
    kill_at(&project, Rule::on("PUT", "/web/a").landing());
    project.edit("oops", "hello");
    project.apply();
    assert_eq!(project.outputs(), before);
}

#[test]
fn a_child_that_landed_is_removed_when_its_edit_is_taken_back() {
    let network = "  network:
    type: azure-native:network:VirtualNetwork
    properties: {resourceGroupName: lab, virtualNetworkName: net, subnets: [{name: a}]}
";
    let project = applied(&format!("{FLEET}{network}"));
    let added = resource_id("lab", "Microsoft.Network/virtualNetworks/net/subnets/b");
    project.edit("{name: a}", "{name: a}, {name: b}");
    kill_at(&project, Rule::on("PUT", "/net").landing());
    project.edit(", {name: b}", "");
    assert_eq!(project.plan()["steps"][0]["removes"], json!([added]));
    project.apply();
    assert_eq!(project.cloud.get(&added).unwrap(), None);
}

#[test]
fn a_folder_whose_create_was_killed_takes_its_uploads_with_it() {
    let project = applied(STORAGE);
    project.set_stack(&format!("{STORAGE}{}", folder("site")));
    project.write("site/index.html", "hello");
    kill_at(&project, Rule::on("PUT", "/index.html").landing());
    project.set_stack(STORAGE);
    project.take_writes();
    project.apply();
    assert_eq!(writes(&project), ["DELETE index.html"]);
}

#[test]
fn the_original_is_kept_when_a_failed_replacement_is_taken_back() {
    let project = applied(&FLEET.replace("      fleetName: edge\n", ""));
    let ids = project.cloud.ids().unwrap();
    project.edit("first", "second");
    kill_at(&project, Rule::on("PUT", "").landing());
    project.edit("second", "first");
    project.apply();
    assert_eq!(project.cloud.ids().unwrap(), ids);
    project.assert_empty_plan();
}

#[test]
fn an_old_half_stays_until_its_successor_exists_under_any_key() {
    let project = half_replaced(Rule::hang_up);
    project.edit("  fleet:", "  renamed:");
    project.cloud.script(Rule::on("PUT", "/fleets/next").fail(400, "Refused", "no"));
    project.run(APPLY).failure();
    assert!(project.cloud.get(&fleet_id("edge")).unwrap().is_some());
}

#[test]
fn state_rm_forgets_both_halves() {
    let project = half_replaced(Rule::hang_up);
    project.run(&["state", "rm", "fleet", "--yes"]).success().says("Forgot 2");
    assert_eq!(project.listed("key"), ["group"]);
}

#[test]
fn a_create_that_never_arrived_does_not_own_what_another_makes_there() {
    let project = half_replaced(Rule::hang_up);
    let theirs = json!({"location": "eastus", "tags": {"team": "other"}});
    project.cloud.put(&fleet_id("next"), theirs).unwrap();
    project.run(APPLY).failure().says("already exists");
    assert!(writes(&project).is_empty());
}

#[test]
fn a_plan_that_was_saved_after_a_kill_applies() {
    let project = Project::new(FLEET);
    kill_at(&project, Rule::on("PUT", "/fleets/edge").landing());
    project.run(&["plan", "--out", "saved.plan"]).success();
    project.run(&["apply", "saved.plan", "--yes"]).success();
    project.assert_empty_plan();
}

#[test]
fn a_run_whose_journal_is_removed_still_saves_what_it_did() {
    let project = Project::new(FLEET);
    let held = project.cloud.script(Rule::on("PUT", "/fleets/edge").landing().hold());
    let running = project.start(APPLY);
    assert!(held.wait_for(1));
    fs_err::remove_file(project.path(".cairn/dev.state.json.journal")).unwrap();
    held.release();
    running.wait();
    project.apply();
    project.assert_state_equals_cloud(2);
}

#[test]
fn the_retry_of_a_killed_update_does_not_undo_a_fix_made_meanwhile() {
    for write in [Rule::on("PUT", "/edge").landing(), Rule::on("PUT", "/edge").hang_up()] {
        let project = applied(&FLEET.replace("bronze", "bronze, mode: on"));
        project.edit("bronze", "gold");
        kill_at(&project, write);
        tamper(&project, &fleet_id("edge"), |it| it["tags"]["mode"] = json!("fixed"));
        project.run(APPLY).failure().says("to `tags.mode`;");
        project.run(&["apply", "--yes", "--refresh"]).success();
        project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    }
}

#[test]
fn a_killed_create_is_ours_though_a_policy_has_tagged_it() {
    let project = Project::new(FLEET);
    kill_at(&project, Rule::on("PUT", "/edge").landing());
    tamper(&project, &fleet_id("edge"), |it| {
        it["tags"]["costCenter"] = json!("42");
        it["systemData"].take();
    });
    project.apply().says("has landed");
}
