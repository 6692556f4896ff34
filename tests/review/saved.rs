//! Saved plans: those steps and no others, or nothing.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::stacks::{FLEET, applied, fleet, fleet_id, writes};
use crate::support::{Project, Run, resource_id};

/// An applied stack, and a saved plan that changes one tag.
fn approved() -> Project {
    let project = applied(FLEET);
    project.edit("bronze", "gold");
    save(&project, &[]);
    project
}

fn save(project: &Project, options: &[&str]) -> Run {
    project.run(&[&["plan", "--out", "saved.plan"], options].concat()).success()
}

fn apply(project: &Project, options: &[&str]) -> Run {
    project.run(&[&["apply", "saved.plan", "--yes"], options].concat())
}

#[track_caller]
fn assert_refused(project: &Project, options: &[&str], cause: &str) {
    project.take_writes();
    apply(project, options).failure().says(cause);
    assert!(writes(project).is_empty());
}

fn tags(project: &Project) -> Value {
    project.cloud.get(&fleet_id("edge")).unwrap().unwrap()["tags"].clone()
}

fn retag(project: &Project, id: &str, tier: &str) {
    let mut body = project.cloud.get(id).unwrap().unwrap();
    body["tags"] = json!({ "tier": tier });
    project.cloud.put(id, body).unwrap();
}

#[test]
fn what_was_added_to_the_stack_since_is_not_created() {
    let project = approved();
    project.set_stack(&(FLEET.replace("bronze", "platinum") + &fleet("later", "")));
    apply(&project, &[]).success();
    assert_eq!(writes(&project), ["PUT edge"]);
    assert_eq!(tags(&project), json!({"tier": "gold"}));
}

#[test]
fn it_is_refused_once_state_has_moved_and_so_applies_only_once() {
    let project = approved();
    project.set_stack(&format!("{FLEET}{}", fleet("later", "")));
    project.apply();
    assert_refused(&project, &[], "state has changed");

    let project = approved();
    apply(&project, &[]).success();
    assert_refused(&project, &[], "state has changed");
}

#[test]
fn it_is_refused_if_what_it_changes_was_edited_in_azure() {
    let project = approved();
    retag(&project, &fleet_id("edge"), "by-hand");
    assert_refused(&project, &[], "fleet: tags.tier");

    // Drift that the reviewer saw is no obstacle, until it moves again.
    save(&project, &["--refresh"]).says("by-hand");
    retag(&project, &fleet_id("edge"), "again");
    assert_refused(&project, &[], "fleet: tags.tier");
    retag(&project, &fleet_id("edge"), "by-hand");
    apply(&project, &[]).success();
    assert_eq!(tags(&project), json!({"tier": "gold"}));
}

#[test]
fn it_is_refused_if_an_id_that_it_creates_has_been_taken() {
    let provider = "  other: {type: pulumi:providers:azure-native}\n";
    for stack in [
        FLEET.replace("bronze", "gold") + &fleet("later", "dependsOn: ['${fleet}']"),
        FLEET.replace("bronze", "gold") + &fleet("later", "provider: '${other}'") + provider,
        FLEET.replace("edge", "later") + "    options: {deleteBeforeReplace: true}\n",
    ] {
        let project = applied(FLEET);
        project.set_stack(&stack);
        save(&project, &[]);
        project.cloud.put(&fleet_id("later"), json!({"location": "eastus"})).unwrap();
        assert_refused(&project, &[], "what it would create exists already");
        project.cloud.remove(&fleet_id("later")).unwrap();
        apply(&project, &[]).success();
    }
}

#[test]
fn drift_in_what_it_leaves_alone_is_no_obstacle() {
    for options in [&[][..], &["--refresh"]] {
        let project = applied(FLEET);
        project.edit("bronze", "gold");
        save(&project, options);
        retag(&project, &crate::support::group_id("lab"), "by-hand");
        apply(&project, &[]).success();
        assert_eq!(writes(&project), ["PUT edge"]);
    }
}

#[test]
fn it_is_refused_if_a_function_now_answers_otherwise_even_in_a_secret() {
    let project = Project::new(&format!(
        "{}variables:\n  job: {{fn::azure-native:app:getJob: {{resourceGroupName: shared, jobName: nightly}}}}\n",
        FLEET.replace("bronze", "{fn::secret: \"${job.tags.tier}\"}")
    ));
    let job = resource_id("shared", "Microsoft.App/jobs/nightly");
    project.cloud.put(&job, json!({"location": "eastus", "tags": {"tier": "one"}})).unwrap();
    save(&project, &[]);
    retag(&project, &job, "two");
    assert_refused(&project, &[], "fleet would now change in another way");
    retag(&project, &job, "one");
    apply(&project, &[]).success();
}

#[test]
fn it_carries_its_options_and_files_and_needs_no_checkout() {
    let stack =
        FLEET.replace("{tier: bronze}", "{tier: \"${tier}\", note: {fn::readFile: note.txt}}");
    let project = Project::empty();
    project
        .write("infra/lab.yaml", stack + &fleet("other", "") + "config: {tier: {type: string}}\n");
    project.write("infra/note.txt", "hello");
    save(&project, &["-f", "infra/lab.yaml", "-s", "prod", "-c", "tier=gold", "--target", "fleet"]);

    let runner = Project::on(project.cloud.clone());
    runner.write("saved.plan", project.read("saved.plan").replace('\n', "\r\n"));
    assert_refused(&runner, &["-s", "dev"], "made for the stack `prod`");
    assert_refused(&runner, &["--sandbox"], "made without --sandbox");
    assert_refused(&runner, &["--target", "other"], "cannot be used with");
    assert_refused(&runner, &["-c", "tier=tin"], "-c");
    apply(&runner, &[]).success();
    assert_eq!(writes(&runner), ["PUT lab", "PUT edge"]);
    assert_eq!(tags(&runner), json!({"tier": "gold", "note": "hello"}));
    assert!(runner.path(".cairn/prod.state.json").exists());
}

#[test]
fn consent_to_delete_strangers_covers_only_those_that_were_shown() {
    let project = applied(FLEET);
    let stranger = |name| resource_id("lab", &format!("Microsoft.Storage/storageAccounts/{name}"));
    project.cloud.put(&stranger("shown"), json!({"location": "eastus"})).unwrap();
    save(&project, &["--destroy", "--refresh"]).says(&stranger("shown"));
    project.cloud.put(&stranger("later"), json!({"location": "eastus"})).unwrap();
    assert_refused(&project, &["--delete-unmanaged"], &stranger("later"));
    project.cloud.remove(&stranger("later")).unwrap();
    assert_refused(&project, &[], "--delete-unmanaged");
    apply(&project, &["--delete-unmanaged"]).success();
    assert!(project.cloud.ids().unwrap().is_empty());
}

#[test]
fn an_unknown_that_could_force_a_replacement_is_approved_as_one() {
    let project = applied(FLEET);
    let prefix = "  prefix: {type: random:RandomPet}\n";
    project.set_stack(&(FLEET.replace("first", "\"${prefix.id}\"") + prefix));
    save(&project, &[]).says("replace fleet").says("unless that turns out unchanged");
    apply(&project, &[]).success();
    assert_eq!(writes(&project), ["DELETE edge", "PUT edge"]);
}

#[test]
fn it_is_refused_on_another_cloud() {
    let (project, other) = (Project::new(FLEET), Project::empty());
    save(&project, &[]);
    other.write("saved.plan", project.read("saved.plan"));
    assert_refused(&other, &[], project.cloud.url());
}

#[test]
fn the_digest_in_the_comment_names_the_file_and_covers_all_of_it() {
    let project = approved();
    let file = project.read("saved.plan");
    let digest =
        serde_json::from_str::<Value>(&file).unwrap()["digest"].as_str().unwrap().to_owned();
    save(&project, &["--format", "markdown"]).says(&digest);
    assert_eq!(project.read("saved.plan"), file);

    assert_refused(&project, &["--digest", "sha256:00"], &digest);
    for (content, cause) in [
        (file.replace("gold", "tin"), "does not match its digest"),
        (file.replacen("\"formatVersion\": 2", "\"formatVersion\": 3", 1), "newer cairn"),
        (file[..file.len() / 2].to_owned(), "is not a saved plan"),
        (project.plan().to_string(), "is not a saved plan"),
    ] {
        project.write("saved.plan", content);
        assert_refused(&project, &[], cause);
    }
    project.write("saved.plan", file);
    apply(&project, &["--digest", &digest]).success();
}

#[test]
fn a_secret_from_any_source_seals_the_inputs() {
    let declared = "config: {token: {type: string, secret: true, default: none}}\n";
    for (stack, options) in [
        (FLEET.replace("bronze", "{fn::secret: hunter2}"), &[][..]),
        (FLEET.replace("bronze", "{fn::secret: {fn::readFile: token.txt}}"), &[]),
        (format!("{FLEET}{declared}"), &["-c", "token=hunter2"]),
        (FLEET.to_owned(), &["-c", "azure-native:clientSecret=hunter2"]),
    ] {
        let project = Project::new(&stack);
        project.write("token.txt", "hunter2");
        save(&project, options).never_says("hunter2");
        let file = project.read("saved.plan");
        assert!(!file.contains("hunter2") && !file.contains(&BASE64_STANDARD.encode("hunter2")));
        let inputs = serde_json::from_str::<Value>(&file).unwrap()["inputs"].clone();
        assert_eq!(inputs.as_object().unwrap().keys().collect::<Vec<_>>(), ["sealed"]);

        let keyless = Project::on(project.cloud.clone());
        keyless.write("saved.plan", file);
        assert_refused(&keyless, &[], "CAIRN_PASSPHRASE");
        apply(&project, &[]).success();
    }
}

#[test]
fn the_released_formats_still_apply() {
    for name in ["v1-clear.plan", "v1-sealed.plan", "v2-clear.plan", "v2-sealed.plan"] {
        let mut project =
            Project::copy_of(crate::support::repository("state-fixtures/saved-plans"));
        project.set_variable("CAIRN_PASSPHRASE", "fixture");
        project.run(&["apply", name, "--sandbox", "--yes"]).success().says("2 created");
    }
}
