//! Nothing is removed or undone that the plan did not show. The planner's own rules are tested in
//! the engine; these need the real providers, the real binary, or a kill.

mod children;
mod identity;
mod killed;
mod stale_state;
mod strangers;
mod success;
mod unseen;

use serde_json::Value;

use crate::support::stacks::{STORAGE, blob, folder};
use crate::support::{Project, Rule};

const APPLY: &[&str] = &["apply", "--yes"];

/// Kills an apply while it waits for the reply to one write.
fn kill_at(project: &Project, write: Rule) {
    let held = project.cloud.script(write.hold());
    let running = project.start(APPLY);
    assert!(held.wait_for(1), "{}", running.kill());
    running.kill();
    held.release();
}

fn tamper(project: &Project, id: &str, change: impl FnOnce(&mut Value)) {
    let mut body = project.cloud.get(id).unwrap().unwrap();
    change(&mut body);
    project.cloud.put(id, body).unwrap();
}
