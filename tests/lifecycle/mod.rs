//! Nothing is removed or undone that the plan did not show. The planner's own rules are tested in
//! the engine; these need the real providers, the real binary, or a kill.

mod children;
mod identity;
mod killed;
mod old_halves;
mod shared_parts;
mod stale_state;
mod strangers;
mod success;
mod unseen;

use serde_json::Value;

use crate::support::stacks::{FLEET, STORAGE, applied, blob, folder, kill_at};
use crate::support::{Project, Rule};

const APPLY: &[&str] = &["apply", "--yes"];

fn tamper(project: &Project, id: &str, change: impl FnOnce(&mut Value)) {
    let mut body = project.cloud.get(id).unwrap().unwrap();
    change(&mut body);
    project.cloud.put(id, body).unwrap();
}

/// The fleet `edge` is being replaced by `next`, whose create met this `fate` before a kill.
fn half_replaced(fate: fn(Rule) -> Rule) -> Project {
    let project = applied(FLEET);
    project.edit("fleetName: edge", "fleetName: next");
    kill_at(&project, fate(Rule::on("PUT", "/fleets/next")));
    project.take_writes();
    project
}
