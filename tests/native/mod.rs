//! What azure-native does for any type of its catalog.

mod children;
mod habits;
mod replacement;
mod requests;
mod tokens;

use serde_json::json;

use crate::support::{Project, group_id};

/// A project whose group `lab` exists already.
fn in_lab(stack: &str) -> Project {
    let project = Project::new(stack);
    project.cloud.put(&group_id("lab"), json!({"location": "westeurope"})).unwrap();
    project
}

/// An applied project with one resource in the group `lab`, whose key is `it`.
fn one(token: &str, inputs: &str) -> Project {
    let project = in_lab(&format!(
        "resources:\n  it:\n    type: azure-native:{token}\n    properties: {{resourceGroupName: lab, {inputs}}}\n"
    ));
    project.apply();
    project.cloud.take_requests();
    project
}
