//! `cairn validate`, where state has a bearing on it.

use serde_json::json;

use crate::support::{Project, resource_id};

/// A project that has imported a server whose required password Azure does not return.
fn with_imported_server() -> Project {
    let project = Project::empty();
    let id = resource_id("lab", "Microsoft.DBforMariaDB/servers/shop");
    let properties = json!({"createMode": "Default", "administratorLogin": "admin"});
    project.cloud.put(&id, json!({"location": "westus2", "properties": properties})).unwrap();
    project.run(&["import", "--yes", &id]).success().says("unreadable");
    project.cloud.take_requests();
    project
}

#[test]
fn a_required_input_that_an_import_could_not_read_is_not_missing() {
    let project = with_imported_server();
    project.assert_empty_plan();
    let before = project.files();
    project.run(&["validate"]).success();
    assert!(project.files() == before && project.cloud.requests().is_empty());
    project.run(&["validate", "-s", "other"]).failure().says("administratorLoginPassword");

    project.edit("administratorLogin:", "administratorLogn:");
    project.run(&["validate"]).failure().says("administratorLogn").never_says("Password");
}

#[test]
fn shared_state_is_never_read_and_damaged_state_fails_no_stack() {
    let project = with_imported_server();
    let shared = format!("azblob://state/dev?storage_account=a&endpoint={}", project.cloud.url());
    project.run(&["validate", "--state", &shared]).failure().says("shared state is not read");
    assert!(project.cloud.requests().is_empty());

    project.write(".cairn/dev.state.json", "<<<<<<<");
    project.run(&["validate"]).failure().says("administratorLoginPassword");
    project.set_stack("outputs: {a: 1}");
    project.run(&["validate"]).success();
}
