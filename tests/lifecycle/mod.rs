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

use crate::support::Project;
use crate::support::stacks::kill_at;
use crate::support::stacks::{STORAGE, blob, folder};

const APPLY: &[&str] = &["apply", "--yes"];

fn tamper(project: &Project, id: &str, change: impl FnOnce(&mut Value)) {
    let mut body = project.cloud.get(id).unwrap().unwrap();
    change(&mut body);
    project.cloud.put(id, body).unwrap();
}
