//! Inputs that Azure never returns: those declared at the import are trusted, and later ones sent.

use serde_json::json;

use crate::support::{Project, group_id, resource_id};

const SERVER: &str = "
resources:
  sql:
    type: azure-native:sql:Server
    properties:
      serverName: orders
      resourceGroupName: lab
      administratorLogin: boss
";
const PASSWORD: &str = "      administratorLoginPassword: made-up-Pa55\n";

fn imported(stack: &str) -> Project {
    let project = Project::new(stack);
    let id = resource_id("lab", "Microsoft.Sql/servers/orders");
    project.cloud.put(&group_id("lab"), json!({"location": "westeurope"})).unwrap();
    let server = json!({"location": "westeurope", "properties": {"administratorLogin": "boss"}});
    project.cloud.put(&id, server).unwrap();
    project.run(&["import", &id, "--yes"]).success();
    project
}

#[test]
fn a_password_that_was_declared_at_the_import_is_trusted() {
    let project = imported(&format!("{SERVER}{PASSWORD}"));
    project.apply();
    assert!(project.take_writes().is_empty());
}

#[test]
fn a_password_that_is_declared_later_is_sent_whether_or_not_an_apply_came_between() {
    for applies_first in [false, true] {
        let project = imported(SERVER);
        if applies_first {
            project.apply();
        }
        project.set_stack(&format!("{SERVER}{PASSWORD}"));
        assert_eq!(project.steps(), ["update sql"]);
        project.apply().never_says("made-up-Pa55");
        let sent = &project.take_writes()[0].body["properties"];
        assert_eq!(sent["administratorLoginPassword"], "made-up-Pa55");
    }
}
