//! Exit 0 means that Azure has what was declared.

use serde_json::json;

use super::{APPLY, STORAGE};
use crate::support::stacks::{FLEET, applied, fleet_id};
use crate::support::{Project, Rule, resource_id};

#[test]
fn an_update_that_was_accepted_and_not_made_fails_and_is_planned_again() {
    let project = applied(FLEET);
    let unchanged = project.cloud.get(&fleet_id("edge")).unwrap().unwrap();
    project.cloud.script(Rule::on("GET", "/fleets/edge").skip(1).answer(200, unchanged));
    project.edit("bronze", "gold");
    project.run(APPLY).failure().says("did not change `tags.tier`");
    assert_eq!(project.steps(), ["update fleet"]);
}

#[test]
fn a_create_with_a_flag_the_other_way_fails_and_lets_its_children_go_on() {
    let project = Project::new(&STORAGE.replace("kind:", "allowSharedKeyAccess: false, kind:"));
    let id = resource_id("lab", "Microsoft.Storage/storageAccounts/acme");
    let answer =
        json!({"id": id, "location": "westeurope", "properties": {"allowSharedKeyAccess": true}});
    project.cloud.script(Rule::on("GET", "/storageAccounts/acme").skip(1).answer(200, answer));
    project.run(APPLY).failure().says("did not set `allowSharedKeyAccess`").says("3 created");
    assert_eq!(project.steps(), ["update account"]);
}

#[test]
fn removed_app_settings_are_sent_as_none() {
    let app = "  app:
    type: azure-native:web:WebApp
    properties: {resourceGroupName: lab, name: shop, siteConfig: {alwaysOn: true, appSettings: [{name: A, value: b}]}}
";
    let project = applied(&format!("{FLEET}{app}"));
    project.edit(", appSettings: [{name: A, value: b}]", "");
    project.apply();
    assert_eq!(project.take_writes()[0].body["properties"]["siteConfig"]["appSettings"], json!([]));
}

#[test]
fn a_secret_that_was_not_compared_is_not_unchanged() {
    let mut project = Project::new(&FLEET.replace("bronze", "{fn::secret: bronze}"));
    project.set_variable("CAIRN_PASSPHRASE", "any");
    project.apply();
    project.unset_variable("CAIRN_PASSPHRASE");
    project
        .run(&["plan", "--detailed-exitcode"])
        .exits(2)
        .says("1 secret not compared")
        .never_says("No changes");
}
