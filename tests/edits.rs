//! Each kind of edit gives its kind of step, sends what that takes, and leaves an empty plan.

use serde_json::json;

use crate::support::stacks::{FLEET, applied, fleet_id, writes};

#[test]
fn a_changed_tag_is_an_update() {
    let project = applied(FLEET);
    project.edit("bronze", "gold");
    let step = &project.plan()["steps"][0];
    assert_eq!(
        (&step["key"], &step["op"], &step["id"]),
        (&json!("fleet"), &json!("update"), &json!(fleet_id("edge")))
    );
    assert_eq!(
        step["changes"],
        json!([{"path": "tags.tier", "old": "bronze", "new": "gold", "forcesReplacement": false}])
    );
    assert!(project.cloud.requests().is_empty());
    project.apply();
    assert_eq!(writes(&project), ["PUT edge"]);
    assert_eq!(project.cloud.get(&fleet_id("edge")).unwrap().unwrap()["tags"]["tier"], "gold");
}

#[test]
fn a_changed_location_or_dns_prefix_is_a_replacement_that_names_it() {
    for (path, old, new) in
        [("location", "westeurope", "eastus"), ("hubProfile.dnsPrefix", "first", "second")]
    {
        let project = applied(FLEET);
        project.edit(old, new);
        let step = &project.plan()["steps"][0];
        assert_eq!((&step["op"], &step["deleteFirst"]), (&json!("replace"), &json!(true)));
        assert_eq!(
            step["changes"],
            json!([{"path": path, "old": old, "new": new, "forcesReplacement": true}])
        );
        project.apply().says(&format!("Forced by {path}."));
        assert_eq!(writes(&project), ["DELETE edge", "PUT edge"]);
    }
}

#[test]
fn a_renamed_key_is_a_move_that_sends_nothing() {
    let project = applied(FLEET);
    project.edit("  fleet:", "  edgeFleet:");
    assert_eq!(project.steps(), ["move edgeFleet"]);
    project.apply().says("Moved from fleet.");
    assert!(writes(&project).is_empty());
}

#[test]
fn a_removed_block_is_a_delete() {
    let project = applied(FLEET);
    project.set_stack(FLEET.split("  fleet:").next().unwrap());
    assert_eq!(project.steps(), ["delete fleet"]);
    project.apply();
    assert_eq!(writes(&project), ["DELETE edge"]);
    assert_eq!(project.cloud.get(&fleet_id("edge")).unwrap(), None);
}

#[test]
fn a_change_of_protection_is_a_step_that_sends_nothing() {
    let project = applied(FLEET);
    project.set_stack(&format!("{FLEET}    options: {{protect: true}}\n"));
    project.run(&["destroy", "--yes"]).failure().says("the plan is blocked");
    project.apply().says("options.protect: false → true");

    project.set_stack(FLEET);
    project.run(&["plan", "--detailed-exitcode"]).exits(2).says("options.protect: true → false");
    project.run(&["apply"]).failure().says("pass --yes");
    project.run(&["destroy", "--yes"]).failure().says("the plan is blocked");
    project.apply();
    project.assert_empty_plan();
    assert!(writes(&project).is_empty());
}
