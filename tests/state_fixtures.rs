//! Each state in `state-fixtures/` gives the plan that is kept beside it, and each project there
//! can be carried on.

use std::path::Path;

use serde_json::Value;

use crate::support::{Project, repository};

/// Whether `actual` has all that `expected` has. The JSON plan may gain fields.
fn matches(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Object(expected), _) => {
            expected.iter().all(|(name, member)| matches(member, &actual[name]))
        }
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len()
                && expected.iter().zip(actual).all(|(a, b)| matches(a, b))
        }
        _ => expected == actual,
    }
}

fn check(fixture: &Path) {
    let mut project = Project::copy_of(fixture);
    if fixture.join("passphrase").exists() {
        project.set_variable("CAIRN_PASSPHRASE", project.read("passphrase").trim());
    }
    let plan_of = |state| {
        let plan = ["plan", "--format", "json", "--sandbox", "--state", state];
        project.run(&plan).success().json()
    };
    let expected = serde_json::from_str(&project.read("plan.json")).unwrap();
    let plan = plan_of("state.json");
    assert!(matches(&expected, &plan), "{} gives {plan:#}", fixture.display());

    let rewrite = ["state", "migrate", "again.json", "--yes", "--sandbox", "--state", "state.json"];
    project.run(&rewrite).success();
    assert_eq!(plan_of("again.json"), plan, "{} changes when it is saved", fixture.display());
}

#[test]
fn every_fixture_gives_its_plan_before_and_after_it_is_saved_again() {
    let entries = walkdir::WalkDir::new(repository("state-fixtures")).min_depth(2).max_depth(2);
    let folders = entries.into_iter().map(|entry| entry.unwrap().into_path());
    let fixtures: Vec<_> = folders.filter(|it| it.join("plan.json").exists()).collect();
    assert!(fixtures.iter().any(|it| it.ends_with("v1/ordinary")));
    fixtures.iter().for_each(|fixture| check(fixture));
}

/// A project as a release left it, with its sandbox.
fn resumed(name: &str) -> Project {
    let project =
        Project::copy_of(repository("state-fixtures/projects").join(name)).without_azure();
    fs_err::create_dir(project.path(".cairn")).unwrap();
    fs_err::rename(project.path("data"), project.path(".cairn/sandbox")).unwrap();
    project
}

#[test]
fn what_a_release_left_is_applied_and_destroyed() {
    for version in ["v1", "v2"] {
        for (situation, plan) in [("killed", &[][..]), ("saved", &["next.plan"]), ("saved", &[])] {
            let project = resumed(&format!("{version}-{situation}"));
            let run = |command: &[&str]| project.run(&[command, &["--sandbox"]].concat()).success();
            run(&[&["apply", "--yes"], plan].concat()).says("Applied in");
            run(&["plan", "--refresh", "--detailed-exitcode"]).never_says("drift");
            run(&["destroy", "--yes"]).says("4 deleted");
        }
    }
}
