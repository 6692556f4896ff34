//! A storage account's service settings, key, directory and immutability.

use serde_json::{Value, json};

use super::accounts::{STORAGE, storage_id};
use super::{applied, step, tamper, writes, written};
use crate::support::stacks::kill_at;
use crate::support::{Project, Rule, group_id, resource_id};

const APPLY: &[&str] = &["apply", "--yes"];
const BLOBS: &str = "      blobProperties: {versioningEnabled: true, deleteRetentionPolicy: {}}\n";
const SHARES: &str =
    "      shareProperties: {retentionPolicy: {days: 3}, smb: {versions: [smb3.1.1]}}\n";
const NATIVE: &str = "  blobs:
    type: azure-native:storage:BlobServiceProperties
    properties:
      resourceGroupName: lab
      accountName: ${files.name}
      blobServicesName: default
      isVersioningEnabled: true
      deleteRetentionPolicy: {enabled: true, days: 7}
";

fn service_id(service: &str) -> String {
    format!("{}/{service}Services/default", storage_id())
}

fn settings(project: &Project, service: &str) -> Value {
    written(project, &service_id(service))["properties"].take()
}

#[track_caller]
fn assert_settled(project: &Project) {
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
}

#[test]
fn an_account_that_declares_no_service_settings_never_asks_for_them() {
    let project = Project::new(STORAGE);
    project.apply();
    project.edit("LRS", "GRS");
    project.apply();
    assert_settled(&project);
    assert!(project.cloud.requests().iter().all(|it| !it.path.contains("Services")));
}

#[test]
fn service_settings_are_written_when_they_change_and_reset_when_they_go() {
    let project = applied(&format!("{STORAGE}{BLOBS}{SHARES}"));
    assert_eq!(settings(&project, "blob")["deleteRetentionPolicy"]["days"], 7);
    assert_eq!(settings(&project, "file")["protocolSettings"]["smb"]["versions"], "SMB3.1.1");
    assert!(!written(&project, &storage_id()).to_string().contains("blobServices"));
    assert_settled(&project);

    project.edit("LRS", "GRS");
    project.apply();
    assert_eq!(writes(&project), ["PATCH labfiles"]);
    project.edit("days: 3", "days: 4");
    project.apply();
    let paths: Vec<_> = project.take_writes().into_iter().map(|it| it.path).collect();
    assert_eq!(paths, [service_id("file")]);

    project.set_stack(STORAGE);
    project.apply();
    let (blobs, shares) = (settings(&project, "blob"), settings(&project, "file"));
    assert_eq!(blobs["isVersioningEnabled"], false);
    assert_eq!(blobs["deleteRetentionPolicy"], json!({ "enabled": false }));
    assert_eq!(shares["shareDeleteRetentionPolicy"], json!({ "enabled": true, "days": 7 }));
    assert_eq!(shares["protocolSettings"]["smb"]["versions"], "");
    assert_settled(&project);
    project.edit("LRS\n", &format!("LRS\n{BLOBS}"));
    project.apply();
    project.destroy();
}

#[test]
fn a_restore_policy_is_turned_off_before_what_it_needs() {
    let restore = "changeFeedEnabled: true, restorePolicy: {days: 2}, versioningEnabled";
    let project = applied(&format!("{STORAGE}{}", BLOBS.replace("versioningEnabled", restore)));
    project.set_stack(STORAGE);
    project.apply();
    let sent = project.take_writes();
    assert_eq!(sent[0].body, json!({ "properties": { "restorePolicy": { "enabled": false } } }));
    assert_eq!(sent[1].body["properties"]["isVersioningEnabled"], false);
}

#[test]
fn drift_of_service_settings_is_seen_and_put_back() {
    let project = applied(&format!("{STORAGE}{BLOBS}"));
    tamper(&project, &service_id("blob"), |it| {
        it["properties"]["deleteRetentionPolicy"]["enabled"] = false.into();
    });
    project.edit("LRS", "GRS");
    project.run(APPLY).failure().says("blobProperties.deleteRetentionPolicy");
    project.run(&["apply", "--yes", "--refresh"]).success();
    assert_eq!(settings(&project, "blob")["deleteRetentionPolicy"]["enabled"], true);
    assert_settled(&project);
}

#[test]
fn an_import_reads_the_service_settings_that_are_declared() {
    let stack = format!("{STORAGE}{BLOBS}{SHARES}");
    let first = applied(&stack);
    let project = Project::on(first.cloud.clone());
    project.set_stack(&stack);
    for key in ["rg", "other"] {
        let id = group_id(if key == "rg" { "lab" } else { key });
        project.run(&["import", "azure:core:ResourceGroup", key, &id, "--yes"]).success();
    }
    project.run(&["import", "azure:storage:Account", "files", &storage_id(), "--yes"]).success();
    assert_settled(&project);
    project.edit(", deleteRetentionPolicy: {}", "");
    project.run(&["plan"]).success().says("deleteRetentionPolicy");
    project.apply();
    assert_eq!(writes(&project), ["PUT default"]);
}

#[test]
fn a_create_that_is_killed_at_any_write_is_finished_by_the_next_apply() {
    for write in [
        Rule::on("PUT", "/labfiles").landing(),
        Rule::on("PUT", "/blobServices/default").hang_up(),
        Rule::on("PUT", "/blobServices/default").landing(),
        Rule::on("PUT", "/fileServices/default").hang_up(),
    ] {
        let project = Project::new(&format!("{STORAGE}{BLOBS}{SHARES}"));
        kill_at(&project, write);
        project.take_writes();
        project.apply();
        assert!(writes(&project).iter().all(|write| write == "PUT default"));
        assert_eq!(settings(&project, "blob")["isVersioningEnabled"], true);
        assert_eq!(settings(&project, "file")["shareDeleteRetentionPolicy"]["days"], 3);
        assert_settled(&project);
    }
}

#[test]
fn an_update_that_is_killed_between_its_writes_can_be_finished_or_taken_back() {
    let (with, without) = (format!("{STORAGE}{BLOBS}"), STORAGE.replace("LRS", "GRS"));
    for (from, to) in [(&with, &without), (&without, &with)] {
        for (last, is_landing) in [(to, false), (to, true), (from, true)] {
            let project = applied(from);
            project.set_stack(to);
            let write = Rule::on("PUT", "/blobServices/default");
            kill_at(&project, if is_landing { write.landing() } else { write.hang_up() });
            project.set_stack(last);
            project.apply();
            assert_eq!(settings(&project, "blob")["isVersioningEnabled"], *last == with);
            assert_settled(&project);
        }
    }
}

#[test]
fn an_account_whose_settings_were_refused_is_kept_and_mended() {
    let project = Project::new(&format!("{STORAGE}{BLOBS}"));
    project.cloud.script(Rule::on("PUT", "/blobServices/default").fail(400, "Invalid", "Not so."));
    project.run(APPLY).failure().says("Not so.");
    project.take_writes();
    project.apply();
    assert_eq!(writes(&project), ["PUT default"]);
    assert_settled(&project);
}

#[test]
fn blob_settings_pass_to_a_declaration_of_their_own_and_back_but_are_not_shared() {
    let project = applied(&format!("{STORAGE}{BLOBS}"));
    project.set_stack(&format!("{STORAGE}{BLOBS}{NATIVE}"));
    project.run(APPLY).failure().says("`files` declares it too");
    for stack in [format!("{STORAGE}{NATIVE}"), format!("{STORAGE}{BLOBS}")] {
        project.set_stack(&stack);
        project.apply();
        let sent = project.take_writes();
        assert!(sent.iter().all(|it| it.body["properties"]["isVersioningEnabled"] == true));
        assert_settled(&project);
    }
}

#[test]
fn a_first_declaration_does_not_turn_off_what_somebody_else_has_set() {
    let project = applied(&format!("{STORAGE}{NATIVE}"));
    project.edit("LRS\n", "GRS\n      blobProperties: {changeFeedEnabled: true}\n");
    project.run(APPLY).failure().says("`blobs` declares `the settings in");
    project.run(&["state", "rm", "blobs", "--yes"]).success();
    project.edit(NATIVE, "");
    project
        .run(APPLY)
        .failure()
        .says("`blobProperties.deleteRetentionPolicy`, `blobProperties.versioningEnabled`");
    assert_eq!(writes(&project), [""; 0]);
}

fn key_inputs() -> String {
    let identity = resource_id("lab", "Microsoft.ManagedIdentity/userAssignedIdentities/keys");
    format!(
        "      identity: {{type: UserAssigned, identityIds: [{identity}]}}
      customerManagedKey: {{keyVaultKeyId: 'https://v.example/keys/k', userAssignedIdentityId: {identity}}}
"
    )
}

const KERBEROS: &str = "      azureFilesAuthentication: {directoryType: AADKERB}\n";
const IMMUTABLE: &str = "      immutabilityPolicy:
        {allowProtectedAppendWrites: false, periodSinceCreationInDays: 2, state: Locked}\n";

#[test]
fn a_key_and_a_directory_are_changed_and_taken_away() {
    let project = applied(&format!("{STORAGE}{}{KERBEROS}", key_inputs()));
    assert_settled(&project);
    project.edit("AADKERB", "AADDS");
    project.edit("keys/k'", "keys/k/1f'");
    project.apply();
    let sent: Vec<_> =
        project.take_writes().into_iter().map(|mut it| it.body["properties"].take()).collect();
    let directory =
        |it: &Value| it["azureFilesIdentityBasedAuthentication"]["directoryServiceOptions"].clone();
    assert_eq!(sent.iter().map(directory).collect::<Vec<_>>(), ["None", "AADDS"]);
    assert_eq!(sent[1]["encryption"]["keyvaultproperties"]["keyversion"], "1f");

    project.set_stack(STORAGE);
    project.apply();
    let account = written(&project, &storage_id())["properties"].take();
    assert_eq!(account["encryption"]["keySource"], "Microsoft.Storage");
    assert_eq!(directory(&account), "None");
    assert_settled(&project);
}

#[test]
fn a_key_a_directory_and_a_policy_that_the_stack_never_declared_are_left_alone() {
    let theirs = applied(&format!("{STORAGE}{}{KERBEROS}{IMMUTABLE}", key_inputs()));
    let theirs = written(&theirs, &storage_id())["properties"].take();
    let project = applied(STORAGE);
    let units =
        ["encryption", "azureFilesIdentityBasedAuthentication", "immutableStorageWithVersioning"];
    tamper(&project, &storage_id(), |it| {
        units.iter().for_each(|unit| it["properties"][unit] = theirs[unit].clone());
    });
    assert_settled(&project);
    project.edit("LRS", "GRS");
    project.apply();
    let sent = project.take_writes();
    assert!(matches!(&sent[..], [only] if only.body.get("properties").is_none()), "{sent:?}");
}

#[test]
fn a_policy_is_locked_by_way_of_unlocked_and_only_a_replacement_undoes_that() {
    let states = |project: &Project| -> Vec<Value> {
        let path = "/properties/immutableStorageWithVersioning/immutabilityPolicy/state";
        project.take_writes().iter().filter_map(|it| it.body.pointer(path).cloned()).collect()
    };
    let locked = format!("{STORAGE}{IMMUTABLE}");
    for project in [Project::new(&locked), applied(&locked.replace("Locked", "Disabled"))] {
        project.set_stack(&locked);
        project.apply().says("cannot be undone");
        assert_eq!(states(&project), ["Unlocked", "Locked"]);
        assert_settled(&project);
        for (stack, op) in [
            (locked.replace("Days: 2", "Days: 3"), "update"),
            (locked.replace("Locked", "Unlocked"), "replace"),
            (STORAGE.to_owned(), "replace"),
        ] {
            project.set_stack(&stack);
            assert_eq!(step(&project, "files")["op"], op, "{stack}");
        }
    }
}
