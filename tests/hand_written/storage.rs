//! The types that live inside a storage account.

use serde_json::json;

use super::{actions, converge, cut_from, in_group, writes};
use crate::support::{Project, Rule, resource_id};

fn in_account(resources: &str) -> Project {
    in_group(&format!(
        "
  account:
    type: azure-native:storage:StorageAccount
    properties: {{accountName: acme, resourceGroupName: lab, kind: StorageV2, sku: {{name: Standard_LRS}}}}
  site:
    type: azure-native:storage:StorageAccountStaticWebsite
    properties: {{accountName: acme, resourceGroupName: lab, indexDocument: a&b.html}}{resources}"
    ))
}

const BLOB: &str = "
  page:
    type: azure-native:storage:Blob
    properties:
      resourceGroupName: lab
      accountName: acme
      containerName: ${site.containerName}
      blobName: docs/read me?.txt
      metadata: {Owner: ada}
      source: {fn::stringAsset: hello}
outputs:
  url: ${page.url}
  md5: ${page.contentMd5}
";

#[test]
fn a_blob_is_uploaded_again_only_when_its_content_changes() {
    let project = in_account(BLOB);
    converge(&project);
    let url = format!("{}/blob/acme/$web/docs/read%20me%3F.txt", project.cloud.url());
    assert_eq!(project.outputs(), json!({"url": url, "md5": "5d41402abc4b2a76b9719d911017c592"}));

    project.take_writes();
    project.edit("Owner: ada", "Owner: bob");
    converge(&project);
    let parts: Vec<_> = project
        .take_writes()
        .iter()
        .filter_map(|it| it.parameter("comp").map(str::to_owned))
        .collect();
    assert_eq!(parts, ["properties", "metadata"]);

    project.edit("hello", "a");
    assert_eq!(project.steps(), ["update page"]);
    converge(&project);
    assert_eq!(project.outputs()["md5"], "0cc175b9c0f1b6a831c399e269772661");
    project.destroy();
}

#[test]
fn a_blob_that_someone_overwrote_is_restored_and_one_that_exists_is_not_taken() {
    let project = in_account(BLOB);
    project.apply();
    let other = Project::on(project.cloud.clone());
    let id = resource_id("lab", "Microsoft.Storage/storageAccounts/acme")
        + "/blobServices/default/containers/$web/blobs/docs/read me?.txt";
    other.set_stack(&format!("resources:{}", BLOB.replace("${site.containerName}", "$web")));
    other.run(&["apply", "--yes"]).failure().says(&format!("{id} already exists"));

    other.edit(
        "      source: {fn::stringAsset: hello}\n",
        &format!("    options: {{import: '{id}'}}\n"),
    );
    other.apply();
    other.edit("    options:", "      source: {fn::stringAsset: theirs}\n    options:");
    other.apply();
    other.edit("theirs", "changed");
    other.apply();
    assert_eq!(project.steps_with(&["--refresh"]), ["update page"]);
    project.run(&["apply", "--yes", "--refresh"]).success();
    assert_eq!(project.outputs()["md5"], "5d41402abc4b2a76b9719d911017c592");
}

#[test]
fn a_remote_asset_is_fetched_through_redirects() {
    let project = in_account(BLOB);
    let moved = Rule::on("GET", "/old").html(302, "").header("location", "/new").times(9);
    project.cloud.script(moved);
    project.cloud.script(Rule::on("GET", "/new").html(200, "a").times(9));
    let remote = format!("fn::remoteAsset: '{}/old'", project.cloud.url());
    project.edit("fn::stringAsset: hello", &remote);
    project.run(&["apply", "--yes"]).success();
    project.run(&["plan", "--detailed-exitcode"]).exits(2).says("not fetched");
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    assert_eq!(project.outputs()["md5"], "0cc175b9c0f1b6a831c399e269772661");
}

#[test]
fn a_blobs_name_cannot_leave_its_container() {
    let project = in_account(&BLOB.replace("docs/read", "../other/read"));
    project.run(&["plan"]).failure().says("cannot be `.` or `..`");
}

#[test]
fn an_id_with_an_empty_part_reads_neither_another_blob_nor_the_container() {
    let project = in_account(BLOB);
    project.apply();
    let reader = Project::on(project.cloud.clone());
    let container = resource_id("lab", "Microsoft.Storage/storageAccounts/acme")
        + "/blobServices/default/containers/$web";
    let plan = |rest: &str| {
        let it =
            json!({"type": "azure-native:storage:Blob", "get": {"id": container.clone() + rest}});
        reader.set_stack(&json!({"resources": {"it": it}}).to_string());
        reader.run(&["plan"])
    };
    plan("/blobs/docs/read me?.txt").success();
    for rest in ["/blobs/docs//read me?.txt", "/blobs/", "/blobs"] {
        plan(rest).failure().says("is not an ID of azure-native:storage:Blob");
    }
}

#[test]
fn a_folder_sends_only_what_changed_and_keeps_hidden_files_back() {
    let project = in_account(
        "
  files:
    type: synced-folder:AzureBlobFolder
    properties:
      path: ./www
      resourceGroupName: lab
      storageAccountName: acme
      containerName: ${site.containerName}
",
    );
    for name in ["index.html", "css/site.css", "old.txt", ".env", ".git/config"] {
        project.write(format!("www/{name}"), name);
    }
    converge(&project);
    let expected = ["PUT ", "PUT acme", "PUT index.html", "PUT lab", "PUT old.txt", "PUT site.css"];
    assert_eq!(writes(&project), expected);

    project.write("www/index.html", "new");
    fs_err::remove_file(project.path("www/old.txt")).unwrap();
    assert_eq!(project.steps(), ["update files"]);
    converge(&project);
    assert_eq!(writes(&project), ["DELETE old.txt", "PUT index.html"]);

    project.cloud.script(Rule::on("HEAD", "site.css").times(1).fail(404, "BlobNotFound", ""));
    project.run(&["apply", "--yes", "--refresh"]).success();
    assert_eq!(writes(&project), ["PUT site.css"]);

    cut_from(&project, "files");
    project.apply();
    assert_eq!(writes(&project), ["DELETE index.html", "DELETE site.css"]);
}

#[test]
fn a_legal_hold_sets_new_tags_before_it_clears_old_ones() {
    let project = in_account(
        "
  hold:
    type: azure-native:storage:BlobContainerLegalHold
    properties:
      resourceGroupName: lab
      accountName: acme
      containerName: ${site.containerName}
      tags: [CaseOne]
",
    );
    let holding = |tag: &str| json!({"properties": {"legalHold": {"tags": [{"tag": tag}]}}});
    let container = || Rule::on("GET", "/$web").times(1);
    project.cloud.script(Rule::on("POST", "LegalHold").times(9).answer(200, json!({})));
    project.cloud.script(container().skip(1).answer(200, holding("caseone")));
    project.apply();
    project.take_writes();

    project.cloud.script(container().answer(200, holding("caseone")));
    project.cloud.script(container().answer(200, holding("casetwo")));
    project.edit("CaseOne", "CaseTwo");
    project.apply();
    let set = r#"setLegalHold {"allowProtectedAppendWritesAll":false,"tags":["casetwo"]}"#;
    assert_eq!(actions(&project), [set, r#"clearLegalHold {"tags":["caseone"]}"#]);
}
