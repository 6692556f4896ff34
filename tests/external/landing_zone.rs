//! A month in the life of the landing zone.

use serde_json::{Value, json};

use crate::support::estate::APPLY_ALL;
use crate::support::git::{commit, committed, git};
use crate::support::{Project, resource_id, shared};

const APP: &str = "app/Pulumi.yaml";
const NETWORK: &str = "network/Pulumi.yaml";

/// Applies the estate and commits it. Every write must be to a resource that the plan had a step
/// for, and the plan must then be empty. Gives the writes.
#[track_caller]
fn settle(project: &Project) -> Vec<String> {
    assert!(project.take_writes().is_empty(), "a write was made outside an apply");
    let plan = project.run(&["plan", "--all", "--format", "json"]).success().json();
    let steps =
        plan["stacks"].as_array().unwrap().iter().flat_map(|it| it["steps"].as_array().unwrap());
    let steps: Vec<&Value> = steps
        .filter(|it| !["forget", "import", "move"].contains(&it["op"].as_str().unwrap()))
        .collect();
    project.run(APPLY_ALL).success();
    let writes = project.take_writes();
    for write in &writes {
        let is_planned = |step: &&Value| {
            step["id"].is_null()
                || [&step["id"], &step["oldId"]]
                    .iter()
                    .filter_map(|it| it.as_str())
                    .any(|id| id.eq_ignore_ascii_case(&write.path))
        };
        assert!(steps.iter().any(is_planned), "{} {} was not planned", write.method, write.path);
    }
    project
        .run(&["plan", "--all", "--unmanaged", "--detailed-exitcode"])
        .exits(if project.read(APP).contains("removed:") { 2 } else { 0 });
    project.run(&["plan", "--all", "--refresh", "--detailed-exitcode"]).success();
    commit_if_changed(project);
    writes
        .iter()
        .map(|it| format!("{} {}", it.method, it.path.rsplit('/').next().unwrap()))
        .collect()
}

fn commit_if_changed(project: &Project) {
    git(project, &["add", "--all"]);
    git(project, &["commit", "-qm", "-", "--allow-empty"]);
}

/// The comment on the working tree, made with no credentials, subscription or key.
fn comment(project: &Project) -> String {
    let mut command = project.command(&["plan", "--all", "--base", "HEAD", "--format", "markdown"]);
    for name in [
        "ARM_RESOURCE_MANAGER_ENDPOINT",
        "CAIRN_ACCESS_TOKEN",
        "ARM_SUBSCRIPTION_ID",
        "CAIRN_PASSPHRASE",
    ] {
        command.env_remove(name);
    }
    crate::support::Running::start(&mut command).wait().success().stdout
}

#[test]
fn the_landing_zone_lives_a_month() {
    let mut project = committed("");
    fs_err::remove_file(project.path("Pulumi.yaml")).unwrap();
    project.copy_in(shared("corpus/landing-zone"));
    project.write(".gitignore", ".cairn\n");
    project.set_variable("CAIRN_PASSPHRASE", "month");
    project.set_variable("ARM_TENANT_ID", cairn_sandbox::TENANT);
    commit(&project);
    assert!(settle(&project).len() > 80);
    a_portal_change_is_kept(&project);
    an_addition_is_found_and_imported_through_a_branch(&project);
    a_database_is_let_go(&project);
    a_subnets_change_shows_its_effect_on_the_app(&project);
    a_resource_moves_between_the_projects(&project);
    an_instance_comes_and_goes(&mut project);
}

fn a_portal_change_is_kept(project: &Project) {
    let logs = resource_id("rg-network-dev", "Microsoft.OperationalInsights/workspaces/log-dev");
    let mut body = project.cloud.get(&logs).unwrap().unwrap();
    body["properties"]["retentionInDays"] = json!(90);
    body["systemData"]["lastModifiedBy"] = json!("portal@example.com");
    project.cloud.put(&logs, body).unwrap();
    let program = project.read(NETWORK);
    project
        .run(&["-C", "network", "refresh", "--write", "--yes"])
        .success()
        .says("portal@example.com");
    assert!(
        project.read("network/Pulumi.dev.yaml").contains("retentionDays: 90")
            && project.read(NETWORK) == program
    );
    assert_eq!(settle(project), [""; 0]);
}

fn an_addition_is_found_and_imported_through_a_branch(project: &Project) {
    let added =
        resource_id("rg-app-dev", "Microsoft.ManagedIdentity/userAssignedIdentities/id-report");
    project
        .cloud
        .put(&added, json!({"location": "westeurope", "tags": {"made": "by hand"}}))
        .unwrap();
    let found = project
        .run(&["plan", "--all", "--unmanaged", "--detailed-exitcode", "--format", "json"])
        .exits(2)
        .json();
    assert_eq!(
        (&found["stacks"][0]["unmanaged"], &found["stacks"][1]["unmanaged"][0]["id"]),
        (&json!([]), &json!(added))
    );
    git(project, &["checkout", "-qb", "import"]);
    project.run(&["-C", "app", "import", "--declare-only", &added]).success();
    let comment = comment(project);
    assert!(comment.contains("1 to import") && comment.contains("by hand"), "{comment}");
    commit(project);
    git(project, &["checkout", "-q", "-"]);
    project.run(APPLY_ALL).success();
    git(project, &["merge", "-q", "import"]);
    assert_eq!(settle(project), [""; 0]);
    assert!(project.held_by("app", "id").contains(&added));
    // The option names this instance's resource, and another instance is to have its own.
    project.edit_file(APP, &format!("    options:\n      import: {added}\n"), "");
    assert_eq!(settle(project), [""; 0]);
}

fn a_database_is_let_go(project: &Project) {
    project.cut_block(APP, "billingDb");
    project.edit_file(APP, "\nresources:\n", "\ncairn:\n  removed: [billingDb]\n\nresources:\n");
    let comment = comment(project);
    assert!(comment.contains("1 to forget") && !comment.contains("to delete"), "{comment}");
    assert_eq!(settle(project), [""; 0]);
    assert!(project.cloud.ids().unwrap().iter().any(|id| id.ends_with("/databases/billing")));
}

fn a_subnets_change_shows_its_effect_on_the_app(project: &Project) {
    project.edit_file(NETWORK, "subnetName: snet-batch", "subnetName: snet-render");
    project.edit_file(
        NETWORK,
        r#""${appsCidr}", newbits: 3, netnum: 1"#,
        r#""${appsCidr}", newbits: 3, netnum: 2"#,
    );
    let comment = comment(project);
    let app = comment.split("### Plan for ").find(|it| it.starts_with("`app/dev`")).unwrap();
    assert!(app.contains("renderers") && app.contains("snet-render"), "{comment}");
    let writes = settle(project);
    assert_eq!(
        [writes.first().unwrap(), writes.last().unwrap()],
        ["PUT snet-render", "DELETE snet-batch"]
    );
    assert!(writes.contains(&"PATCH renderers".to_owned()), "{writes:?}");
}

fn a_resource_moves_between_the_projects(project: &Project) {
    let block = project
        .cut_block(NETWORK, "hubVnetDiag")
        .replace("${hubVnet.id}", "${net.outputs.hubVnet.id}");
    project.edit_file(APP, "  group:\n", &format!("{block}  group:\n"));
    let comment = comment(project);
    assert!(
        comment.contains("state move hubVnetDiag") && !comment.contains("**blocked**"),
        "{comment}"
    );
    project.run(APPLY_ALL).failure().says("state move");
    project
        .run(&["-C", "network", "state", "move", "hubVnetDiag", "--to", "../app", "--yes"])
        .success();
    assert_eq!(settle(project), [""; 0]);
}

fn an_instance_comes_and_goes(project: &mut Project) {
    let (resources, files) = (
        project.cloud.ids().unwrap(),
        project.files().into_keys().filter(|it| !it.starts_with(".git")).count(),
    );
    for folder in ["network", "app"] {
        project.write(
            format!("{folder}/Pulumi.pr12.yaml"),
            project.read(format!("{folder}/Pulumi.dev.yaml")).replace("dev", "pr12"),
        );
    }
    project.edit_file(APP, "    dev: {vm:", "    pr12: &small {vm:");
    project.edit_file(APP, "    staging: {vm:", "    dev: *small\n    staging: {vm:");
    project.set_variable("CAIRN_STACK", "pr12");
    project.run(APPLY_ALL).success();
    project.run(&["plan", "--all", "--detailed-exitcode"]).success();
    project.run(&["-C", "app", "stack", "ls"]).success().says("pr12");
    project.run(&["destroy", "--all", "--yes"]).success();
    project.unset_variable("CAIRN_STACK");
    for folder in ["network", "app"] {
        project.run(&["-C", folder, "stack", "rm", "pr12", "--yes"]).success();
        fs_err::remove_file(project.path(format!("{folder}/Pulumi.pr12.yaml"))).unwrap();
    }
    assert!(project.take_writes().iter().all(|write| write.path.contains("pr12")));
    assert_eq!(
        (
            project.cloud.ids().unwrap(),
            project.files().into_keys().filter(|it| !it.starts_with(".git")).count()
        ),
        (resources, files)
    );
    assert_eq!(settle(project), [""; 0]);
}
