//! Planted secrets appear nowhere in the clear, in a provider's state and private data least of all.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{declaring, hosting};
use crate::support::{Project, Rule, Run};

const PLANTED: &str = "pL4nt3d";
const RESOURCES: &str = "variables:
  token: {fn::secret: pL4nt3d-token}
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {name: lab, location: northeurope}
  identity:
    type: azure:authorization:UserAssignedIdentity
    properties:
      resourceGroupName: ${group.name}
      tags: {mode: fast, marked: '${token}', evident: 'Server=db;Password=pL4nt3d-evident'}
  automation:
    type: azure:automation:Account
    properties: {name: automation, resourceGroupName: '${group.name}', skuName: Basic}
  login:
    type: azure:automation:Credential
    properties:
      name: login
      resourceGroupName: ${group.name}
      automationAccountName: ${automation.name}
      username: ci
      password: pL4nt3d-by-schema
  born:
    type: time:Static
    properties: {rfc3339: {fn::secret: '2031-02-03T04:05:06Z'}}
outputs:
  tags: ${identity.tags}
  password: ${login.password}
  id: ${born.id}
";

#[track_caller]
fn assert_clean(project: &Project, run: Run) -> Run {
    let files = project.files().into_iter().filter(|(name, _)| name != "Pulumi.yaml");
    let files = files.map(|(name, bytes)| {
        (name.display().to_string(), String::from_utf8_lossy(&bytes).into_owned())
    });
    for (place, text) in files.chain([("the output".to_owned(), run.to_string())]) {
        for secret in [PLANTED, &BASE64_STANDARD.encode(&PLANTED[..6]), "2031-02-03T04"] {
            assert!(!text.contains(secret), "{secret} is in {place}:\n{text}");
        }
    }
    run
}

#[test]
fn no_secret_of_a_hosted_type_is_shown_or_stored_in_the_clear() {
    let mut project = hosting(Project::new(&(declaring("time", "hashicorp/time") + RESOURCES)));
    project.set_variable("CAIRN_PASSPHRASE", "planted");
    let run = |project: &Project, arguments: &[&str]| {
        assert_clean(project, project.run(&[arguments, &["--verbose"]].concat()))
    };

    let held = project.cloud.script(Rule::on("PUT", "/login").landing().hold());
    let running = project.start(&["apply", "--yes", "--verbose"]);
    assert!(held.wait_for(1));
    assert_clean(&project, running.kill());
    held.release();
    run(&project, &["apply", "--yes"]).success();
    assert_eq!(project.outputs()["id"], "2031-02-03T04:05:06Z");

    project.edit("mode: fast", "mode: slow");
    project.edit("by-schema", "rotated");
    for format in ["text", "json", "markdown"] {
        run(&project, &["plan", "--refresh", "--format", format, "--out", "saved.plan"])
            .success()
            .says("slow");
    }
    let quoting = "bad: pL4nt3d-rotated, pL4nt3d-by-schema and pL4nt3d-token";
    project.cloud.script(Rule::on("PUT", "/login").fail(400, "BadRequest", quoting));
    run(&project, &["apply", "--yes"]).failure().says("[secret]");
    run(&project, &["apply", "--yes"]).success();
    assert!(project.take_writes().last().unwrap().body.to_string().contains("pL4nt3d-rotated"));
    run(&project, &["state", "show", "identity"]).success();

    // With no key, the provider's state is made up from what can be read.
    project.unset_variable("CAIRN_PASSPHRASE");
    project.edit("mode: slow", "mode: fast");
    assert_eq!(project.steps(), ["update identity"]);
    project.set_variable("CAIRN_PASSPHRASE", "planted");

    project.edit("skuName: Basic", "skuName: '${token}'");
    run(&project, &["plan"]).failure().says("sku_name");
    project.edit("skuName: '${token}'", "skuName: Basic");
    run(&project, &["destroy", "--yes"]).success();
}
