//! The `state` commands, and state that must be refused.

use serde_json::json;

use crate::support::{Project, SUBSCRIPTION, group_id};

const STATE: &str = ".cairn/dev.state.json";
const APPLY: &[&str] = &["apply", "--yes"];
const STACK: &str = "
name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {location: northeurope}
  web:
    type: azure-native:managedidentity:UserAssignedIdentity
    properties:
      resourceGroupName: ${group.name}
      tags: {mode: fast, token: {fn::secret: hush-hush}}
";

fn applied() -> Project {
    let project = Project::new(STACK);
    project.apply();
    project.take_writes();
    project
}

#[test]
fn list_and_show_need_no_key_and_mask_secrets() {
    let project = Project::new(&STACK.replace("{location", "{resourceGroupName: lab, location"));
    project.apply();
    let list = project.run(&["state", "list", "--json"]).success().json();
    let token = "azure-native:resources:ResourceGroup";
    assert_eq!(list[0], json!({"key": "group", "type": token, "id": group_id("lab")}));
    project.run(&["state", "show", "web", "--show-secrets"]).success().says("hush-hush");
    project.run(&["state", "show", "wep"]).failure().says("did you mean `web`");

    fs_err::remove_file(project.path(".cairn/dev.key")).unwrap();
    project.run(&["state", "show", &group_id("LAB")]).success().says("key: group");
    let shown = project.run(&["state", "show", "web", "--json"]).success().json();
    assert_eq!(shown["inputs"]["tags"], json!({"mode": "fast", "token": {"$secret": true}}));
    project.run(&["state", "show", "web", "--show-secrets"]).failure().says("is missing");
}

#[test]
fn mv_keeps_a_generated_name_through_a_rename() {
    let project = applied();
    project.edit("  group:", "  home:");
    project.edit("${group.", "${home.");
    assert_ne!(project.steps(), Vec::<String>::new());
    project.run(&["state", "mv", "group", "home"]).failure().says("--yes");
    project.run(&["state", "mv", "group", "web", "--yes"]).failure().says("already has");
    project.run(&["state", "mv", "group", "home", "--yes"]).success();
    project.assert_empty_plan();
    let show = |key| project.run(&["state", "show", key, "--json"]).success().json();
    assert_eq!(show("home")["name"], "home");
    assert_eq!(show("web")["dependencies"], json!(["home"]));
}

#[test]
fn rm_forgets_and_rollback_remembers() {
    let project = applied();
    let before = project.read(STATE);
    project.run(&["state", "rm", "web", "absent", "--yes"]).failure();
    assert_eq!(project.read(STATE), before);
    project.run(&["state", "rm", "web", "--yes"]).success();
    assert_eq!(project.steps(), ["create web"]);

    let history = project.run(&["state", "history", "--json"]).success().json();
    assert_eq!((&history[0]["resources"], &history[1]["current"]), (&json!(2), &json!(true)));
    project.run(&["state", "rollback", "1"]).failure().says("web is recorded again");
    project.run(&["state", "rollback", "--yes"]).success();
    assert_eq!(project.read(STATE), before);
    assert!(project.take_writes().is_empty());
}

#[test]
fn unusable_state_is_refused_and_never_overwritten() {
    let project = applied();
    let good = project.read(STATE);
    let newer = good.replace("\"formatVersion\": 2", "\"formatVersion\": 3");
    let conflict = format!("<<<<<<< HEAD\n{good}=======\n{good}>>>>>>> main\n");
    for (file, cause) in [(&*newer, "newer cairn"), (&conflict, "conflict"), (&good[..99], "cut")] {
        project.write(STATE, file);
        for command in [APPLY, &["destroy", "--yes"], &["plan"], &["state", "rm", "web", "--yes"]] {
            project.run(command).failure().says(cause).says("help:");
        }
        assert_eq!(project.read(STATE), file);
    }
    project.run(&["state", "rollback", "--yes"]).success();
    project.assert_empty_plan();
    assert!(project.take_writes().is_empty());
}

#[test]
fn state_of_another_subscription_or_cloud_is_refused() {
    let mut project = applied();
    let before = project.read(STATE);
    project.set_variable("ARM_SUBSCRIPTION_ID", "99999999-9999-9999-9999-999999999999");
    for command in [APPLY, &["destroy", "--yes"]] {
        project.run(command).failure().says(SUBSCRIPTION);
    }
    assert_eq!(project.read(STATE), before);
    assert!(project.take_writes().is_empty());

    let elsewhere = Project::empty();
    project.set_variable("ARM_SUBSCRIPTION_ID", SUBSCRIPTION);
    project.set_variable("ARM_RESOURCE_MANAGER_ENDPOINT", elsewhere.cloud.url());
    project.run(APPLY).failure().says(project.cloud.url());
    assert_eq!(project.read(STATE), before);
    assert!(elsewhere.cloud.requests().is_empty());
}

#[test]
fn git_sees_state_and_nothing_else_and_an_idle_apply_changes_nothing() {
    let project = applied();
    project.run(&["apply", "--yes", "--sandbox"]).success();
    let before = project.files();
    project.apply();
    assert!(project.files() == before);

    let git = |arguments: &[&str]| {
        let mut git = std::process::Command::new("git");
        git.args(arguments).current_dir(project.path("")).env_remove("GIT_DIR");
        String::from_utf8(git.output().unwrap().stdout).unwrap()
    };
    git(&["init"]);
    let seen = git(&["ls-files", "--others", "--exclude-standard"]);
    assert_eq!(seen.lines().collect::<Vec<_>>(), [STATE, "Pulumi.yaml"]);
}

#[test]
fn ci_and_state_elsewhere_need_an_explicit_key() {
    for (name, value) in [("CI", "true"), ("CAIRN_STATE", "elsewhere.json")] {
        let mut project = Project::new(STACK);
        project.set_variable(name, value);
        project.run(APPLY).failure().says("CAIRN_PASSPHRASE");
        assert!(project.take_writes().is_empty() && !project.path(".cairn/dev.key").exists());
    }
}

#[test]
fn the_key_can_be_rotated_missing_or_wrong() {
    let mut project = applied();
    project.set_variable("CAIRN_NEW_PASSPHRASE", "second");
    project.run(&["state", "rekey", "--yes"]).success();
    let before = project.read(STATE);
    project.edit("fast", "slow");

    project.run(&["plan"]).success().says("slow").says("tags.token");
    project.run(APPLY).failure().says("CAIRN_PASSPHRASE");
    project.set_variable("CAIRN_PASSPHRASE", "first");
    project.run(APPLY).failure().says("wrong passphrase");
    assert_eq!(project.read(STATE), before);
    assert!(project.take_writes().is_empty());

    project.set_variable("CAIRN_PASSPHRASE", "second");
    project.apply();
    let sealed = |file: &str| -> Vec<String> {
        file.lines().filter(|line| line.contains("$sealed")).map(str::to_owned).collect()
    };
    assert!(!sealed(&before).is_empty());
    assert_eq!(sealed(&project.read(STATE)), sealed(&before));
}

#[test]
fn moved_state_is_found_through_the_config_and_never_started_afresh() {
    let project = applied();
    project.run(&["state", "migrate", "team/lab.json", "--yes"]).success();
    project.run(APPLY).failure().says("was moved to").says("lab.json");
    project.write("Pulumi.dev.yaml", "config: {'cairn:state': team/lab.json}");
    project.assert_empty_plan();
    project.write("Pulumi.dev.yaml", "config: {'cairn:state': team/lab.json");
    project.run(&["state", "list"]).failure().says("Pulumi.dev.yaml");
}
