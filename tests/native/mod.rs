//! What azure-native does for any type of its catalog.

mod children;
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
