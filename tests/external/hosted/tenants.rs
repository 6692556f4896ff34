//! State that was made in one tenant is not used in another.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

use super::hosting;
use crate::support::{Project, Rule};

const OTHER: &str = "11111111-1111-1111-1111-111111111111";
const TEAM: &str = "name: lab
resources:
  team:
    type: azuread:Group
    properties: {displayName: team, securityEnabled: true}
";

fn sign_in(project: &mut Project, tenant: &str) {
    let claims = serde_json::json!({"tid": tenant, "appid": cairn_sandbox::CLIENT, "oid": cairn_sandbox::PRINCIPAL});
    let claims = BASE64_URL_SAFE_NO_PAD.encode(claims.to_string());
    project.set_variable("CAIRN_ACCESS_TOKEN", &format!("e30.{claims}.unsigned"));
}

#[test]
fn another_tenant_stops_every_command_before_it_writes() {
    let mut project = hosting(Project::new(TEAM));
    project.apply();
    project.take_writes();
    sign_in(&mut project, OTHER);
    let refuses = |project: &Project, arguments: &[&str]| {
        project.run(arguments).failure().says(cairn_sandbox::TENANT).says(OTHER);
    };
    refuses(&project, &["plan", "--refresh"]);
    refuses(&project, &["destroy", "--yes"]);
    // Nothing that exists is read for a create.
    let more = "  crew:\n    type: azuread:Group\n    properties: {displayName: crew, securityEnabled: true}\n";
    project.set_stack(&(TEAM.to_owned() + more));
    refuses(&project, &["apply", "--yes"]);
    assert!(project.take_writes().is_empty());

    sign_in(&mut project, cairn_sandbox::TENANT);
    project.apply();
}

#[test]
fn an_interrupted_create_is_not_looked_for_in_another_tenant() {
    let mut project = hosting(Project::new(TEAM));
    let held = project.cloud.script(Rule::on("POST", "/groups").landing().hold());
    let running = project.start(&["apply", "--yes"]);
    assert!(held.wait_for(1));
    running.kill();
    held.release();
    sign_in(&mut project, OTHER);
    project.run(&["apply", "--yes"]).failure().says(OTHER);
}
