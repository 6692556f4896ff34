//! Runs that are killed, interrupted, lied to or out of disk, and two runs at once.

use serde_json::json;

use crate::support::stacks::fleet_id;
use crate::support::{Project, Rule, Running};

const APPLY: &[&str] = &["apply", "--yes"];
const STACK: &str = "
name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  fleet:
    type: azure-native:containerservice:Fleet
    properties: {fleetName: edge, resourceGroupName: '${group.name}', location: northeurope}
  identity:
    type: azure-native:managedidentity:UserAssignedIdentity
    properties: {resourceGroupName: '${group.name}'}
    options: {dependsOn: ['${fleet}']}
";

/// Starts an apply, and returns once it polls an operation that does not end by itself.
fn start_and_stall(project: &Project) -> Running {
    project.cloud.pause_operations(true);
    let poll = project.cloud.script(Rule::on_poll());
    let running = project.start(APPLY);
    assert!(poll.wait_for(1), "{}", running.kill());
    running
}

#[test]
fn a_create_that_was_killed_is_waited_for_or_adopted() {
    for still_running in [true, false] {
        let project = Project::new(STACK);
        start_and_stall(&project).kill();
        project.run(&["plan"]).success().says("unfinished");
        assert_eq!(project.listed("status"), ["creating", ""]);

        project.cloud.pause_operations(still_running);
        project.take_writes();
        let reads = project.cloud.script(Rule::on("GET", "").times(3));
        let rerun = project.start(APPLY);
        if still_running {
            assert!(reads.wait_for(3) && project.take_writes().is_empty());
            project.cloud.pause_operations(false);
        }
        rerun.wait().success();
        project.assert_state_equals_cloud(3);
        project.assert_empty_plan();
    }
}

#[test]
fn a_killed_create_is_found_by_destroy_and_after_an_edit() {
    let generated = STACK.replace("fleetName: edge, ", "");
    let project = Project::new(&generated);
    start_and_stall(&project).kill();
    project.cloud.pause_operations(false);
    project.destroy();
    project.assert_state_equals_cloud(0);

    start_and_stall(&project).kill();
    project.cloud.pause_operations(false);
    project.set_stack(generated.split("  fleet:").next().unwrap());
    project.apply();
    project.assert_state_equals_cloud(1);
}

#[test]
fn a_replacement_is_finished_from_between_its_halves() {
    let same_id = ("location: northeurope}\n  identity", "location: westeurope}\n  identity");
    for ((from, to), second_half) in [(same_id, "PUT"), (("edge", "rim"), "DELETE")] {
        for landed in [false, true] {
            let project = Project::new(STACK);
            project.apply();
            project.edit(from, to);
            let rule = Rule::on(second_half, "/fleets/edge").hold().hang_up();
            let held = project.cloud.script(if landed { rule.landing() } else { rule });
            let running = project.start(APPLY);
            assert!(held.wait_for(1));
            running.kill();
            held.release();
            project.apply();
            project.assert_state_equals_cloud(3);
        }
    }
}

#[test]
fn a_create_whose_reply_was_lost_is_ours() {
    let project = Project::new(STACK);
    let lost = Rule::on("PUT", "/fleets/edge").landing().fail(504, "GatewayTimeout", "timed out");
    let lost = project.cloud.script(lost);
    project.apply();
    assert_eq!(lost.hits(), 1);
    project.assert_state_equals_cloud(3);
}

#[test]
fn what_was_there_before_is_not_ours() {
    let project = Project::new(STACK.split("  fleet:").next().unwrap());
    project.apply();
    project.set_stack(STACK);
    project.cloud.put(&fleet_id("edge"), json!({"location": "northeurope"})).unwrap();
    project.take_writes();
    for _ in 0..2 {
        project.run(APPLY).failure().says(&fleet_id("edge")).says("cairn import");
    }
    assert!(project.take_writes().is_empty());
    assert_eq!(project.listed("key"), ["group"]);
}

#[test]
fn a_second_apply_names_the_first_and_can_wait_for_it() {
    let project = Project::new(STACK);
    let first = start_and_stall(&project);
    project.take_writes();
    project.run(APPLY).failure().says("is locked by").says(") since 20").says("--lock-timeout");
    project.run(&["state", "unlock", "--yes"]).failure().says("which is running");
    let patient = project.start(&["apply", "--yes", "--lock-timeout", "2m"]);
    patient.wait_until_it_says("waiting");
    assert!(project.take_writes().is_empty());

    project.cloud.pause_operations(false);
    first.wait().success();
    patient.wait().success().says("No changes");
    project.assert_state_equals_cloud(3);
}

#[cfg(unix)]
#[test]
fn the_first_signal_starts_nothing_new_and_waits() {
    for signal in ["INT", "TERM"] {
        let project = Project::new(STACK);
        let running = start_and_stall(&project);
        running.signal(signal);
        running.wait_until_it_says("stopping");
        project.cloud.pause_operations(false);
        running.wait().failure();
        project.assert_state_equals_cloud(2);
        assert!(!project.path(".cairn/dev.state.json.journal").exists());
        assert_eq!(project.steps(), ["create identity"]);
    }
}

#[cfg(unix)]
#[test]
fn the_second_signal_leaves_at_once_and_loses_nothing() {
    let project = Project::new(STACK);
    let running = start_and_stall(&project);
    running.signal("INT");
    running.wait_until_it_says("stopping");
    running.signal("TERM");
    running.wait().failure().says("leaving now");
    project.cloud.pause_operations(false);
    project.apply();
    project.assert_state_equals_cloud(3);
}

/// A limit on the size of files stands in for the disk: a write is cut short, and then fails.
#[cfg(unix)]
#[test]
fn a_full_disk_stops_the_run_before_a_write_that_it_cannot_record() {
    for blocks in [1, 2, 4, 6] {
        let project = Project::new(STACK);
        let cairn = project.command(&[]);
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" apply --yes");
        let mut limited = std::process::Command::new("/bin/sh");
        limited.args(["-c", &script]).arg(cairn.get_program()).current_dir(project.path(""));
        limited.env_clear().envs(cairn.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Running::start(&mut limited).wait().failure().says("make room on the disk");

        let recorded = project.listed("id");
        for write in project.take_writes() {
            assert!(recorded.iter().any(|id| id.eq_ignore_ascii_case(&write.path)), "{write:?}");
        }
        project.apply();
        project.assert_state_equals_cloud(3);
    }
}
