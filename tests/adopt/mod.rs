//! Import and drift.

mod by_id;
mod drift;
mod files;
mod group;
mod letting_go;
mod lists;
mod pulumi;
mod reviewed;
mod unmanaged;
mod withheld;
mod write_back;

use serde_json::{Value, json};

use crate::support::{Project, Run, group_id, resource_id};

const STACK_FILE: &str = "Pulumi.yaml";

/// A project with no files, whose cloud holds the group `lab` and these things in it.
fn holding(things: &[(&str, Value)]) -> Project {
    let project = Project::empty();
    project.cloud.put(&group_id("lab"), json!({"location": "northeurope"})).unwrap();
    for (path, body) in things {
        project.cloud.put(&in_lab(path), body.clone()).unwrap();
    }
    project
}

fn in_lab(path: &str) -> String {
    resource_id("lab", path)
}

/// Imports, which must succeed with no write and leave nothing to do, refreshed or not.
#[track_caller]
fn import(project: &Project, arguments: &[&str]) -> Run {
    project.cloud.take_requests();
    let run = project.run(&[&["import", "--yes"], arguments].concat()).success();
    project.assert_empty_plan();
    assert_quiet(project);
    assert!(project.take_writes().is_empty());
    run
}

#[track_caller]
fn refreshed_plan(project: &Project) -> Value {
    project.run(&["plan", "--refresh", "--format", "json"]).success().json()
}

#[track_caller]
fn assert_quiet(project: &Project) {
    let plan = refreshed_plan(project);
    assert_eq!((&plan["drift"], &plan["steps"]), (&json!([]), &json!([])));
}

/// Changes a resource behind cairn's back.
fn tamper(project: &Project, id: &str, change: impl FnOnce(&mut Value)) {
    let mut body = project.cloud.get(id).unwrap().unwrap();
    change(&mut body);
    project.cloud.put(id, body).unwrap();
}

/// The keys in state, sorted.
fn keys(project: &Project) -> Vec<String> {
    let mut keys = project.listed("key");
    keys.sort();
    keys
}
