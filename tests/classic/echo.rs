//! The classic types on a server that knows no type: it merges each write into what it holds, and
//! has no actions.

use serde_json::json;

use super::{LAB, pool_id};
use crate::support::{Echo, Project};

#[test]
fn a_stack_is_applied_stripped_and_destroyed() {
    let echo = Echo::merging();
    let mut project = Project::new(&format!(
        "{}      startTask: {{commandLine: warm, userIdentity: {{autoUser: {{}}}}}}
      userAccounts: [{{name: ops, password: echoed-password, elevationLevel: Admin}}]
  files:
    type: azure:storage:Account
    properties: {{resourceGroupName: lab, accountTier: Standard, accountReplicationType: LRS}}
",
        LAB.replace("North Europe}", "North Europe, tags: {last: tag}}")
    ));
    echo.serve(&mut project);

    project.apply().never_says("warning");
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
    assert!(!project.read(".cairn/dev.state.json").contains("echoed-password"));

    project.set_stack(LAB);
    project.apply().never_says("warning");
    assert!(echo.held().contains_key(&pool_id().to_lowercase()));
    let left = json!(echo.held()).to_string();
    for gone in ["warm", "ops", "last", "storageAccounts"] {
        assert!(!left.contains(gone), "{gone} in {left}");
    }
    project.destroy();
    assert!(echo.held().is_empty());
}
