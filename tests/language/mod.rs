//! The stack language, its config, and the packages that need no cloud.

mod components;
mod config;
mod data;
mod diagnostics;
mod editing;
mod expressions;
mod files;
mod limits;
mod loops;
mod one_slip;
mod packages;
mod resources;
mod secrets;
mod slips;
mod values;

use serde_json::Value;

use crate::support::{Project, Run};

/// The outputs of a stack, once it is applied.
#[track_caller]
fn outputs_of(stack: &str) -> Value {
    let project = Project::new(stack);
    project.apply();
    project.outputs()
}

/// What validating a faulty stack says.
#[track_caller]
fn refused(stack: &str) -> Run {
    Project::new(stack).run(&["validate"]).failure()
}
