//! State that is another instance's, or older than what Azure holds.

use super::APPLY;
use crate::support::Project;
use crate::support::git::{commit, committed, git};
use crate::support::stacks::{FLEET, fleet, writes};

#[test]
fn another_instances_state_is_refused_until_it_is_claimed() {
    let project = Project::new(&FLEET.replace("fleetName: edge", "fleetName: ${pulumi.stack}"));
    let run = |instance, command: &[&str]| {
        project.run(&[command, &["--yes", "--state", "one.json", "-s", instance]].concat())
    };
    run("prod", &["apply"]).success();
    project.take_writes();
    for command in ["apply", "destroy"] {
        run("test", &[command]).failure().says("belongs to lab/prod, not to lab/test");
    }
    assert!(writes(&project).is_empty());
    run("test", &["state", "claim"]).success();
    run("test", &["apply"]).success();
    assert_eq!(writes(&project), ["PUT test", "DELETE prod"]);
}

#[test]
fn state_that_git_took_back_is_refused_with_the_way_to_undo_the_run() {
    for is_fresh_clone in [false, true] {
        let project = committed(FLEET);
        project.apply();
        commit(&project);
        project.set_stack(&format!("{}{}", FLEET.replace("bronze", "tin"), fleet("extra", "")));
        project.apply();
        commit(&project);
        git(&project, &["revert", "--no-edit", "--quiet", "HEAD"]);
        if is_fresh_clone {
            git(&project, &["clean", "-qfdx"]);
        }
        project.take_writes();
        let refusal =
            project.run(APPLY).failure().says("older than").says("extra: ").says("fleet: ");
        let way: Vec<_> = refusal
            .stderr
            .split("restore the later state with `")
            .nth(1)
            .unwrap()
            .split('`')
            .next()
            .unwrap()
            .split(' ')
            .collect();
        match way[0] {
            "git" => git(&project, &way[1..]),
            _ => _ = project.run(&[&way[1..], &["--yes"]].concat()).success(),
        }
        assert_eq!(way[0] == "git", is_fresh_clone);
        project.apply();
        assert_eq!(writes(&project).len(), 2);
        project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
        project.assert_state_equals_cloud(2);
    }
}

#[test]
fn another_project_cannot_come_by_a_state_through_a_harmless_apply() {
    let project = Project::new(FLEET);
    project.apply();
    project.set_stack(&format!(
        "{}{}",
        FLEET.replace("name: lab", "name: other"),
        fleet("extra", "")
    ));
    project.apply();
    project.run(&["destroy", "--yes"]).failure().says("belongs to lab/dev");
}

#[test]
fn a_refresh_goes_on_from_the_older_state_for_good() {
    let project = committed(FLEET);
    project.apply();
    commit(&project);
    project.set_stack(&format!("{FLEET}{}", fleet("extra", "")));
    project.apply();
    git(&project, &["checkout", "--quiet", "."]);
    project.run(APPLY).failure().says("--refresh");
    project.run(&["apply", "--yes", "--refresh"]).success();
    project.apply();
}
