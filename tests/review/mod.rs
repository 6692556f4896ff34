//! Plans as a pull request uses them: read, gated, compared with a revision, saved and applied.

mod base;
mod findings;
mod policy;
mod reading;
mod rules;
mod saved;

use serde_json::Value;

use crate::support::Run;

/// Each finding of a JSON plan as `severity rule key`.
fn findings_in(run: &Run) -> Vec<String> {
    let one =
        |it: &Value| ["severity", "rule", "key"].map(|name| it[name].as_str().unwrap()).join(" ");
    run.json()["findings"].as_array().unwrap().iter().map(one).collect()
}
