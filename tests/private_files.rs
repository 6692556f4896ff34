//! The text of a file that git ignores, or that is outside the repository, is used and not shown.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::git::{commit, committed};
use crate::support::stacks::{FLEET, fleet_id};
use crate::support::{Project, Rule};

const STATE: &str = ".cairn/dev.state.json";
const TEXT: &str = "m4de-up-t0ken";

fn project() -> Project {
    let project = committed(FLEET);
    project.write(".gitignore", ".env\n");
    project.write(".env", TEXT);
    project.write("motd.txt", "open to all");
    commit(&project);
    project
}

#[track_caller]
fn assert_no_plan_shows_it(project: &Project, options: &[&str]) {
    for format in ["text", "markdown", "json"] {
        let run = project.run(&[&["plan", "--format", format], options].concat());
        run.never_says(TEXT).never_says(&BASE64_STANDARD.encode(TEXT));
    }
}

#[test]
fn no_view_shows_it_however_it_gets_there() {
    let (project, outside) = (project(), Project::empty());
    outside.write("notes", TEXT);
    project.write(".cairn/dev.key", TEXT);
    let far = format!("{{fn::readFile: '{}'}}", outside.path("notes").display());
    let ways = [
        "{fn::readFile: .env}",
        "{fn::readFile: '${pulumi.cwd}/.env'}",
        "{fn::readFile: .cairn/dev.key}",
        "{fn::filebase64: .env}",
        "{fn::toBase64: {fn::readFile: .env}}",
        "{fn::invoke: {function: 'std:file', arguments: {input: .env}, return: result}}",
        &far,
    ];
    for way in ways {
        let rest = format!(
            "variables:\n  it: {way}\noutputs:\n  direct: a ${{it}}\n  echo: ${{fleet.tags}}\n"
        );
        project.set_stack(&format!(
            "{}{rest}",
            FLEET.replace("bronze", "'${it}', open: {fn::readFile: motd.txt}")
        ));
        project.run(&["plan"]).success().says("open to all");
        assert_no_plan_shows_it(&project, &[]);
        assert_no_plan_shows_it(&project, &["--base", "HEAD"]);
    }
}

#[test]
fn a_state_that_git_may_commit_holds_it_only_encrypted() {
    let mut project = project();
    project.edit(
        "bronze}",
        "{fn::readFile: .env}}\noutputs: {it: {fn::readFile: .env}, echo: '${fleet.tags}'}",
    );
    project.set_variable("CI", "true");
    project.run(&["apply", "--yes"]).failure().says("CAIRN_PASSPHRASE");
    assert!(project.cloud.get(&fleet_id("edge")).unwrap().is_none());

    project.set_variable("CAIRN_PASSPHRASE", "any");
    project.apply().never_says(TEXT);
    assert_eq!(project.cloud.get(&fleet_id("edge")).unwrap().unwrap()["tags"]["tier"], TEXT);
    project.run(&["refresh", "--yes"]).success();
    assert!(!project.read(STATE).contains(TEXT));
    project.run(&["output", "it", "--show-secrets"]).success().says(TEXT);
    project.assert_empty_plan();
}

#[test]
fn a_state_that_held_it_in_the_clear_is_encrypted_by_the_next_apply() {
    let project = project();
    project.edit("bronze", "{fn::unsecret: {fn::readFile: .env}}");
    project.apply().never_says(TEXT);
    assert!(project.read(STATE).contains(TEXT));
    project.edit("{fn::unsecret: {fn::readFile: .env}}", "{fn::readFile: .env}");
    project.take_writes();
    project.apply();
    assert!(!project.read(STATE).contains(TEXT) && project.take_writes().is_empty());
}

#[test]
fn a_trigger_and_an_import_are_encrypted_too_and_a_region_is_not() {
    let project = project();
    project.write(".gitignore", ".env\nregion\n");
    project.write("region", "northeurope");
    project.edit("location: northeurope", "location: {fn::readFile: region}");
    project.edit("bronze}", "bronze}\n    options: {replacementTrigger: {fn::readFile: .env}}");
    project.edit("fleetName: edge", "fleetName: 'in-${group.location}'");
    project.apply();
    assert!(!project.read(STATE).contains(TEXT));

    let other = Project::on(project.cloud.clone());
    let body = serde_json::json!({"location": "westeurope", "tags": {"tier": TEXT}});
    other.cloud.put(&fleet_id("old"), body).unwrap();
    other.set_stack(&format!(
        "resources:\n  old:\n    type: azure-native:containerservice:Fleet\n    properties: {{fleetName: old, resourceGroupName: lab, tags: {{tier: {{fn::readFile: '{}'}}}}}}\n",
        project.path(".env").display()
    ));
    other.run(&["import", &fleet_id("old"), "--yes"]).success();
    assert!(!other.read(STATE).contains(TEXT));
}

/// A project whose state git ignores, and so holds the text in the clear.
fn with_ignored_state() -> Project {
    let project = project();
    project.write(".gitignore", ".env\n.cairn\n");
    project
}

#[test]
fn it_stays_hidden_through_a_stash_and_through_another_stack() {
    let project = with_ignored_state();
    project.set_stack("resources:\n  kept: {type: 'pulumi:Stash', properties: {input: {fn::readFile: .env}}}\noutputs: {it: '${kept.output}', open: hello}\n");
    project.apply().never_says(TEXT);

    let reader = Project::new(&FLEET.replace("bronze}", "'${other.outputs.it}', open: '${other.outputs.open}'}\n  other: {type: 'pulumi:pulumi:StackReference', properties: {name: a/b/dev}}"));
    reader.write(
        "Pulumi.dev.yaml",
        format!("config: {{cairn:stacks: {{a/b/dev: '{}'}}}}", project.path(STATE).display()),
    );
    assert_no_plan_shows_it(&reader, &[]);
    reader.apply().says("hello").never_says(TEXT);
    assert!(!reader.read(STATE).contains(TEXT));
}

#[test]
fn state_that_holds_it_in_the_clear_does_not_move_to_where_git_may_commit_it() {
    let project = with_ignored_state();
    project.edit("bronze", "{fn::readFile: .env}, other: {fn::secret: hush}");
    project.apply();
    let migrate = ["state", "migrate", "shared.json", "--yes"];
    let (key, away) = (project.path(".cairn/dev.key"), project.path(".cairn/away"));
    fs_err::rename(&key, &away).unwrap();
    project.run(&migrate).failure().says("git could commit the new place");
    fs_err::rename(&away, &key).unwrap();
    project.edit("{fn::readFile: .env}", "{fn::secret: {fn::readFile: .env}}");
    project.apply();
    project.run(&migrate).success();
    assert!(!project.read("shared.json").contains(TEXT));
}

#[test]
fn a_rule_is_held_against_it_before_the_write() {
    for project in [project(), with_ignored_state()] {
        project.edit("bronze", "{fn::readFile: .env}");
        project.write("policy/rules.yaml", "rules:\n- {name: tiers, types: 'azure-native:containerservice:Fleet', message: Wrong tier, condition: '${properties.tags.tier == \"gold\"}'}");
        project
            .run(&["apply", "--yes", "--policy", "policy"])
            .failure()
            .says("break `tiers`")
            .never_says(TEXT);
        assert!(project.cloud.get(&fleet_id("edge")).unwrap().is_none());
    }
}

#[test]
fn a_job_with_no_key_saves_an_ignored_asset_only_if_it_shows_no_credential() {
    let mut project = project();
    project.set_variable("CI", "true");
    project.write(".gitignore", "dist\n");
    project.set_stack("outputs: {it: {fn::fileArchive: dist}}");
    project.write("dist/app.js", "user.password=input");
    project.write("dist/app.json", "{\n  \"title\": \"Shop\"\n}");
    let save = ["plan", "--out", "saved.plan"];
    project.run(&save).success();
    project.write("dist/app.json", format!("{{\n  \"DB_PASSWORD\": \"{TEXT}\"\n}}"));
    project.run(&save).failure().says("CAIRN_PASSPHRASE");
}

#[test]
fn a_public_key_and_a_name_need_no_key() {
    let mut project = project();
    project.set_variable("CI", "true");
    project.write(".gitignore", ".env\n*.pub\n");
    project.write("id.pub", "ssh-ed25519 AAAA");
    project.edit("bronze}", "{fn::readFile: id.pub}}\noutputs: {name: '${fleet.name}'}");
    project.edit("fleetName: edge", "fleetName: {fn::readFile: .env}");
    project.apply();
    assert_eq!(project.outputs()["name"], TEXT);
}

#[test]
fn with_a_state_that_git_ignores_it_needs_no_key_and_stays_hidden_as_an_old_value() {
    let mut project = project();
    project.write(".gitignore", ".env\n.cairn\n");
    project.set_variable("CI", "true");
    project.edit("bronze}", "{fn::readFile: .env}}\noutputs: {it: {fn::readFile: .env}}");
    project.apply().never_says(TEXT);
    assert_eq!(project.cloud.get(&fleet_id("edge")).unwrap().unwrap()["tags"]["tier"], TEXT);
    assert_eq!(project.outputs()["it"], TEXT);
    project.assert_empty_plan();

    commit(&project);
    project.set_stack(&FLEET.replace("  fleet:", "  renamed:"));
    assert_no_plan_shows_it(&project, &[]);
    assert_no_plan_shows_it(&project, &["--base", "HEAD"]);
    project.apply().never_says(TEXT);
    project.edit("bronze", "gold");
    project.run(&["plan"]).success().says("bronze");
}

#[test]
fn no_name_and_no_error_shows_it() {
    let project = project();
    project.edit("fleetName: edge", "fleetName: {fn::readFile: .env}");
    assert_no_plan_shows_it(&project, &[]);
    project.cloud.script(Rule::on("PUT", TEXT).fail(400, "Bad", &format!("'{TEXT}' is refused")));
    project.run(&["apply", "--yes"]).failure().says("is refused").never_says(TEXT);
    project.run(&["apply", "--yes", "--verbose"]).success().never_says(TEXT);
    project.cloud.remove(&fleet_id(TEXT)).unwrap();
    project.run(&["plan", "--refresh"]).success().says("It is gone").never_says(TEXT);

    project.edit(
        "{dnsPrefix: first}",
        "{apiServerAccessProfile: {enablePrivateCluster: {fn::readFile: .env}}}",
    );
    for command in ["plan", "validate"] {
        project.run(&[command]).failure().says("enablePrivateCluster").never_says(TEXT);
    }
}

#[test]
fn a_name_stays_hidden_in_what_is_under_it_and_after_its_declaration_has_gone() {
    let project = project();
    project.edit("fleetName: edge", "fleetName: {fn::readFile: .env}");
    project.apply();
    let member = format!("{}/members/theirs", fleet_id(TEXT));
    project.cloud.put(&member, serde_json::json!({})).unwrap();
    project.run(&["plan", "--unmanaged"]).says("theirs").never_says(TEXT);
    project.run(&["destroy", "--yes"]).failure().never_says(TEXT);
    project.set_stack(FLEET.split("  fleet:").next().unwrap());
    assert_no_plan_shows_it(&project, &["--refresh", "--verbose"]);
    project.run(&["apply", "--yes", "--delete-unmanaged", "--verbose"]).success().never_says(TEXT);
}

#[test]
fn a_saved_plan_knows_what_is_under_a_hidden_name_and_does_not_show_it() {
    let project = project();
    project.edit("fleetName: edge", "fleetName: {fn::readFile: .env}");
    project.apply();
    let member = |name: &str| format!("{}/members/{name}", fleet_id(TEXT));
    project.cloud.put(&member("seen"), serde_json::json!({})).unwrap();
    project.set_stack(FLEET.split("  fleet:").next().unwrap());
    project.run(&["plan", "--refresh", "--out", "saved.plan"]).success();
    assert!(!project.read("saved.plan").contains(TEXT));

    let apply = ["apply", "saved.plan", "--yes", "--delete-unmanaged"];
    project.cloud.put(&member("late"), serde_json::json!({})).unwrap();
    project.run(&apply).failure().says("now holds more").never_says(TEXT);
    project.cloud.remove(&member("late")).unwrap();
    project.run(&apply).success().never_says(TEXT);
}

#[test]
fn a_saved_plan_holds_it_only_sealed() {
    let mut project = project();
    project.set_variable("CAIRN_PASSPHRASE", "any");
    project.set_stack("outputs: {it: {fn::fileAsset: .env}}");
    project.run(&["plan", "--out", "saved.plan"]).success();
    assert!(!project.read("saved.plan").contains(&BASE64_STANDARD.encode(TEXT)));
    project.set_stack(FLEET);

    project.edit("bronze", "{fn::readFile: .env}");
    project.run(&["plan", "--out", "saved.plan"]).success();
    let file = project.read("saved.plan");
    assert!(!file.contains(TEXT) && !file.contains(&BASE64_STANDARD.encode(TEXT)));

    // A job that applies it may have no checkout.
    let mut job = Project::on(project.cloud.clone());
    job.set_variable("CAIRN_PASSPHRASE", "any");
    job.write("saved.plan", file);
    job.run(&["apply", "saved.plan", "--yes"]).success().never_says(TEXT);
}

#[test]
fn it_stays_hidden_when_its_child_leaves_a_list() {
    let network = |list: &str| {
        format!(
            "{FLEET}  network:\n    type: azure-native:network:VirtualNetwork\n    properties: {{resourceGroupName: lab, virtualNetworkName: net, subnets: [{list}]}}\n"
        )
    };
    let project = project();
    project.set_stack(&network(
        "{name: a, addressPrefix: {fn::readFile: .env}}, {name: {fn::readFile: .env}}",
    ));
    project.apply();
    let apart = "  a: {type: 'azure-native:network:Subnet', properties: {resourceGroupName: lab, virtualNetworkName: net, addressPrefix: x}}\n";
    project.set_stack(&format!("{}{apart}", network("")));
    assert_eq!(project.steps(), ["import a", "update network"]);
    assert_no_plan_shows_it(&project, &[]);
}
