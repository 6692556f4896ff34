//! `plan --base`: two revisions of a stack, with no state, credentials or network.

use serde_json::json;

use crate::support::Project;
use crate::support::git::{commit, committed};
use crate::support::stacks::{FLEET, fleet};

const AT_HEAD: [&str; 2] = ["--base", "HEAD"];

fn reading(path: &str) -> String {
    FLEET.replace("bronze", &format!("{{fn::readFile: \"{path}\"}}"))
}

#[test]
fn it_finds_replacements_and_cascades_without_state_or_credentials() {
    let mut project = committed(FLEET);
    project.unset_variable("CAIRN_ACCESS_TOKEN");
    project.unset_variable("ARM_SUBSCRIPTION_ID");
    project.write(".cairn/dev.state.json", "not even JSON");
    project.run(&["plan", "--base", "HEAD", "--detailed-exitcode"]).success();
    project.edit("northeurope", "eastus");
    let plan = project.run(&["plan", "--base", "HEAD", "--format", "json"]).success().json();
    let steps = plan["steps"].as_array().unwrap().iter();
    let steps: Vec<_> = steps.map(|it| json!([it["op"], it["key"], it["causedBy"]])).collect();
    assert_eq!(steps, [json!(["replace", "group", null]), json!(["replace", "fleet", "group"])]);
    assert!(project.cloud.requests().is_empty());
}

#[test]
fn a_required_input_that_an_import_could_not_read_is_only_a_warning() {
    let project = committed(
        "resources:
  shop:
    type: azure-native:dbformariadb:Server
    properties:
      serverName: shop
      resourceGroupName: lab
      location: westus2
      properties: {createMode: Default, administratorLogin: admin}
      tags: {tier: bronze}
",
    );
    project.edit("bronze", "gold");
    let run = project.run(&["plan", "--base", "HEAD"]).success().says("1 to update");
    run.says("administratorLoginPassword`, unless the resource was imported");
    project.run(&["plan"]).failure().says("administratorLoginPassword");
    let password = ", administratorLoginPassword: hunter2";
    project.edit("Login: admin", &format!("Login: admin{password}"));
    commit(&project);
    project.edit(password, "");
    project.run(&["plan", "--base", "HEAD"]).failure().says("administratorLoginPassword");
    project.edit("      resourceGroupName: lab\n", "");
    project
        .run(&["plan", "--base", "HEAD"])
        .failure()
        .says("needs the property `resourceGroupName`\n");
}

#[test]
fn config_and_files_are_those_of_the_revision_too() {
    let project = committed(FLEET);
    let stack = reading("../shared/tier.txt").replace("first", "\"${prefix}\"");
    project.write("infra/Pulumi.yaml", stack + "config: {prefix: {type: string}}\n");
    project.write("infra/Pulumi.dev.yaml", "config: {lab:prefix: first}");
    project.write("shared/tier.txt", "bronze");
    commit(&project);
    let options = ["-C", "infra", "--base", "HEAD"];
    assert!(project.steps_with(&options).is_empty());
    project.write("shared/tier.txt", "gold");
    assert_eq!(project.steps_with(&options), ["update fleet"]);
    project.write("infra/Pulumi.dev.yaml", "config: {lab:prefix: second}");
    assert_eq!(project.steps_with(&options), ["replace fleet"]);
    assert_eq!(
        project.steps_with(&["-C", "infra", "--base", "HEAD~1"]),
        ["create fleet", "create group"]
    );
}

#[test]
fn a_value_from_azure_changes_only_if_what_it_comes_from_does() {
    let job = "variables:
  job:
    fn::azure-native:app:getJob: {resourceGroupName: shared, jobName: nightly}
";
    let stack = FLEET.replace("bronze", "\"${job.configuration.triggerType}\"");
    let project = committed(&format!("{stack}{job}"));
    project.set_stack(&format!("{stack}{}{job}", fleet("more", "")));
    assert_eq!(project.steps_with(&AT_HEAD), ["create more"]);
    project.edit("nightly", "weekly");
    assert_eq!(project.steps_with(&AT_HEAD), ["create more", "update fleet"]);
    assert!(project.cloud.requests().is_empty());
}

#[test]
fn a_file_that_git_ignores_counts_as_unchanged() {
    let project = committed(FLEET);
    project.write(".gitignore", "built.txt");
    project.write("built.txt", "bronze");
    project.set_stack(&reading("built.txt"));
    commit(&project);
    assert!(project.steps_with(&AT_HEAD).is_empty());
}

#[cfg(unix)]
#[test]
fn neither_side_reads_outside_the_repository() {
    use std::os::unix::fs::symlink;

    let elsewhere = Project::empty();
    elsewhere.write("private.txt", "hunter2");
    let outside = elsewhere.path("private.txt").display().to_string();
    let climbing = format!("{}{outside}", "../".repeat(12));
    for path in [
        &outside,
        &climbing,
        "link.txt",
        "folder/private.txt",
        ".git/private.txt",
        "to-git",
        ".cairn/dev.key",
    ] {
        let project = committed(FLEET);
        project.write(".git/private.txt", "hunter2");
        project.write(".cairn/dev.key", "hunter2");
        symlink(&outside, project.path("link.txt")).unwrap();
        symlink(elsewhere.path(""), project.path("folder")).unwrap();
        symlink(".git/private.txt", project.path("to-git")).unwrap();
        project.set_stack(&reading(path));
        let plan = || project.run(&["plan", "--base", "HEAD", "--format", "markdown"]);
        plan().failure().says("outside the repository").never_says("hunter2");
        commit(&project);
        project.set_stack(FLEET);
        plan().failure().says("the stack at `HEAD` has errors").never_says("hunter2");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_is_the_same_on_both_sides_and_keeps_to_the_repository() {
    use std::os::unix::fs::symlink;

    let project = committed("outputs: {site: {fn::fileArchive: site}}");
    project.write("site/a/index.html", "one");
    project.write("common/style.css", "two");
    symlink("../common", project.path("site/linked")).unwrap();
    commit(&project);
    let plan = || project.run(&["plan", "--base", "HEAD", "--detailed-exitcode"]);
    plan().exits(0);
    project.write("common/style.css", "three");
    plan().exits(2);
    let elsewhere = Project::new("hunter2");
    symlink(elsewhere.path(""), project.path("site/away")).unwrap();
    plan().failure().says("outside the repository");
}

#[test]
fn a_missing_revision_or_repository_is_named() {
    let project = committed(FLEET);
    project.run(&["plan", "--base=--output=x"]).failure().says("no commit `--output=x`");
    fs_err::remove_dir_all(project.path(".git")).unwrap();
    project.run(&["plan", "--base", "HEAD"]).failure().says("needs a git repository");
}

#[test]
fn a_replaced_group_takes_along_what_has_a_random_name() {
    let rest = "  suffix: {type: 'random:RandomString', properties: {length: 6, special: false, upper: false}}
  account:
    type: azure-native:storage:StorageAccount
    properties: {accountName: 'a${suffix.result}', resourceGroupName: lab, kind: StorageV2, sku: {name: Standard_LRS}}
";
    let project = committed(&format!("{FLEET}{rest}"));
    project.edit("northeurope", "eastus");
    assert!(project.steps_with(&AT_HEAD).contains(&"replace account".to_owned()));
}

#[test]
fn a_function_that_is_pointed_at_another_provider_gives_another_result() {
    let rest = "  one: {type: 'pulumi:providers:azure-native', properties: {subscriptionId: 00000000-0000-0000-0000-00000000000a}}
  two: {type: 'pulumi:providers:azure-native', properties: {subscriptionId: 00000000-0000-0000-0000-00000000000b}}
variables:
  me: {fn::invoke: {function: 'azure-native:authorization:getClientConfig', options: {provider: '${one}'}}}
";
    let project =
        committed(&format!("{}{rest}", FLEET.replace("bronze", "'${me.subscriptionId}'")));
    project.edit("${one}", "${two}");
    assert_eq!(project.steps_with(&AT_HEAD), ["update fleet"]);
}

#[test]
fn an_override_may_name_a_key_that_the_base_lacks() {
    let project = committed(FLEET);
    project.set_stack(&format!(
        "config: {{tier: {{type: string}}}}\n{}",
        FLEET.replace("bronze", "'${tier}'")
    ));
    assert_eq!(project.steps_with(&["--base", "HEAD", "-c", "tier=gold"]), ["update fleet"]);
}

#[test]
fn a_text_is_the_same_in_whatever_steps_it_is_put_together() {
    let project = committed(
        "variables:
  client: {fn::invoke: {function: 'azure-native:authorization:getClientConfig'}}
  scope: /subscriptions/${client.subscriptionId}
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westeurope, tags: {role: '${scope}/reader'}}
",
    );
    let compare = ["plan", "--base", "HEAD", "--detailed-exitcode"];
    project.edit("${scope}/reader", "/subscriptions/${client.subscriptionId}/reader");
    project.run(&compare).success();
    project.edit("subscriptionId}/reader", "tenantId}/reader");
    project.run(&compare).exits(2);
}
