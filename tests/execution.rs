//! How an apply goes: overlap, order, failure, consent and interruption.

use serde_json::json;

use crate::support::stacks::{FLEET, applied, fleet, fleet_id, writes};
use crate::support::{Project, Request, Rule, resource_id};

fn with_fleets(count: usize) -> String {
    (0..count).fold(FLEET.to_owned(), |stack, n| stack + &fleet(&format!("f{n}"), ""))
}

/// `last` needs `fleet`, and `other` needs only the group.
fn chain() -> String {
    format!("{FLEET}{}{}", fleet("last", "dependsOn: [\"${fleet}\"]"), fleet("other", ""))
}

/// The most fleets that were between their first request and their last at one time.
fn most_at_once(requests: &[Request]) -> usize {
    let mut spans = std::collections::BTreeMap::new();
    for request in requests.iter().filter(|it| !it.poll && it.path.contains("/fleets/")) {
        spans.entry(&request.path).or_insert((request.started, 0)).1 = request.finished;
    }
    let open_at = |time| spans.values().filter(|(from, to)| (*from..*to).contains(&time)).count();
    spans.values().map(|(from, _)| open_at(*from)).max().unwrap()
}

#[test]
fn independent_steps_overlap_up_to_the_limit() {
    for (options, limit) in [(&[][..], 32), (&["--parallel", "3"], 3)] {
        let project = Project::new(&with_fleets(limit + 8));
        let held = project.cloud.script(Rule::on("PUT", "").skip(1).times(limit).hold());
        let running = project.start(&[&["apply", "--yes"], options].concat());
        assert!(held.wait_for(limit));
        held.release();
        running.wait().success();
        assert_eq!(most_at_once(&project.cloud.requests()), limit);
    }
}

#[test]
fn a_step_waits_for_its_own_dependencies_and_no_others() {
    let project = Project::new(&chain());
    let slow = project.cloud.script(Rule::on("PUT", "/fleets/other").hold());
    let running = project.start(&["apply", "--yes"]);
    running.wait_until_it_says("created last");
    slow.release();
    running.wait().success();
    let requests = project.cloud.requests();
    let of = |name| requests.iter().filter(move |it| it.path.ends_with(name));
    assert!(of("/lab").all(|group| of("/edge").all(|it| group.finished < it.started)));
    assert!(of("/edge").all(|edge| of("/last").all(|it| edge.finished < it.started)));
}

#[test]
fn deletes_go_in_reverse_order() {
    let project = applied(&format!("{FLEET}{}", fleet("last", "dependsOn: [\"${fleet}\"]")));
    project.destroy();
    assert_eq!(writes(&project), ["DELETE last", "DELETE edge", "DELETE lab"]);
}

#[test]
fn a_failure_stops_only_what_needs_it_and_the_next_apply_finishes() {
    let project = Project::new(&chain());
    project.cloud.script(Rule::on("PUT", "/fleets/edge").fail(400, "QuotaExceeded", "No room."));
    let run =
        project.run(&["apply", "--yes"]).failure().says("error: fleet: ").says("QuotaExceeded");
    run.says("last, which needs fleet").says("2 created; 1 failed, 1 skipped");
    assert_eq!(project.steps(), ["create fleet", "create last"]);
    project.apply();
}

#[test]
fn with_no_terminal_and_no_yes_nothing_is_written() {
    let project = Project::new(FLEET);
    project.run(&["apply"]).failure().says("2 to create").says("--yes");
    assert!(writes(&project).is_empty());
    project.apply();
    project.take_writes();
    project.run(&["destroy"]).failure().says("--yes");
    assert!(writes(&project).is_empty());
}

#[test]
fn a_stranger_in_a_group_is_deleted_only_with_consent() {
    let project = applied(FLEET);
    let stranger = resource_id("lab", "Microsoft.Storage/storageAccounts/byhand");
    project.cloud.put(&stranger, json!({"location": "northeurope"})).unwrap();
    project.run(&["destroy", "--yes"]).failure().says(&stranger).says("--delete-unmanaged");
    assert!(writes(&project).is_empty());
    project.run(&["destroy", "--yes", "--delete-unmanaged"]).success();
    assert!(project.cloud.ids().unwrap().is_empty());
}

#[cfg(unix)]
#[test]
fn the_first_interrupt_finishes_what_is_in_flight_and_starts_nothing() {
    for signal in ["INT", "TERM"] {
        let project = Project::new(&chain());
        let held = project.cloud.script(Rule::on("PUT", "/fleets/edge").hold());
        let running = project.start(&["apply", "--yes"]);
        running.wait_until_it_says("created other");
        assert!(held.wait_for(1));
        running.signal(signal);
        running.wait_until_it_says("stopping");
        held.release();
        running.wait().failure().says("created fleet").says("last, as the run was stopped");
        assert_eq!(project.steps(), ["create last"]);
    }
}

#[cfg(unix)]
#[test]
fn the_second_interrupt_leaves_at_once_and_the_next_run_recovers() {
    let project = Project::new(FLEET);
    let held = project.cloud.script(Rule::on("PUT", "/fleets/edge").landing().hold());
    let running = project.start(&["apply", "--yes"]);
    assert!(held.wait_for(1));
    running.signal("INT");
    running.wait_until_it_says("stopping");
    running.signal("INT");
    running.wait().failure().says("leaving now");
    held.release();
    project.apply();
    project.destroy();
    assert_eq!(project.cloud.get(&fleet_id("edge")).unwrap(), None);
}
