//! Assets: what is read of a folder, content that is too large for memory, and content at a URL.

use serde_json::json;

use crate::support::git::committed;
use crate::support::stacks::{STORAGE, blob, folder, writes};
use crate::support::{Echo, Project};

/// Two blocks and a bit.
fn large(seed: u8) -> Vec<u8> {
    (0..17_000_000_u32).map(|at| (at % 251) as u8 ^ seed).collect()
}

#[test]
fn a_large_blob_goes_up_in_blocks_and_a_saved_plan_carries_it() {
    let mut project =
        Project::new(&format!("{STORAGE}{}", blob("big", "{fn::fileAsset: big.bin}")));
    project.set_variable("CAIRN_PASSPHRASE", "any");
    project.edit("name: lab\n", "name: lab\noutputs: {word: {fn::secret: hush}}\n");
    project.write("big.bin", large(0));
    project.run(&["plan", "--out", "saved"]).success();
    project.write("big.bin", "edited since");
    project.run(&["apply", "saved", "--yes"]).success();
    let parts =
        project.take_writes().into_iter().filter_map(|it| it.parameter("comp").map(str::to_owned));
    assert_eq!(parts.collect::<Vec<_>>(), ["block", "block", "block", "blocklist"]);

    project.write("big.bin", large(0));
    assert!(project.steps_with(&["--refresh"]).is_empty());
    project.write("big.bin", large(1));
    assert_eq!(project.steps(), ["update page"]);
}

#[test]
fn a_saved_plan_whose_file_was_swapped_is_refused() {
    let project = Project::new(&format!("{STORAGE}{}", blob("page", "{fn::fileAsset: page}")));
    project.write("page", "reviewed");
    project.run(&["plan", "--out", "saved"]).success();
    let mut saved: serde_json::Value = project.read("saved").parse().unwrap();
    saved["attachments"] = json!(["c211Z2dsZWQ="]);
    project.write("saved", saved.to_string());
    project.run(&["apply", "saved", "--yes"]).failure().says("do not match its digest");
    assert!(project.take_writes().is_empty());
}

#[test]
fn a_synced_folder_never_reads_the_hidden_files_that_it_leaves_out() {
    let project = Project::new(&format!("{STORAGE}{}", folder("www")));
    project.write("www/index.html", "hello");
    project.apply();
    project.write("www/.env", "TOKEN=hush");
    project.write("www/.git/HEAD", "main");
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", project.path("www/.#index.html")).unwrap();
    project.assert_empty_plan();
    project.run(&["plan", "--out", "saved"]).success();
    assert!(!project.read("saved").contains(".env"));

    let _ = fs_err::remove_file(project.path("www/.#index.html"));
    project.edit("path: ./www,", "path: ./www, includeHiddenFiles: true,");
    project.take_writes();
    project.apply();
    assert!(writes(&project).contains(&"PUT .env".to_owned()));
}

#[test]
fn a_gate_on_deletes_stops_a_synced_folder_that_drops_a_file() {
    let project = Project::new(&format!("{STORAGE}{}", folder("www")));
    project.write("www/index.html", "hello");
    project.write("www/old.html", "hello");
    project.apply();
    let gated = ["apply", "--yes", "--deny", "delete"];
    project.write("www/index.html", "edited");
    project.run(&gated).success();

    fs_err::remove_file(project.path("www/old.html")).unwrap();
    project.take_writes();
    project.run(&gated).failure().says("deletes 1 of its files");
    assert_eq!(writes(&project), [""; 0]);
}

#[test]
fn a_remote_asset_is_not_called_unchanged_until_it_was_fetched() {
    let host = Echo::start();
    host.hold("/latest", json!("first"));
    let source = format!("{{fn::remoteAsset: '{}/latest'}}", host.url());
    let project = Project::new(&format!("{STORAGE}{}", blob("page", &source)));
    project.run(&["apply", "--yes"]).success();
    let offline = project.run(&["plan", "--detailed-exitcode"]).exits(2);
    offline.says("page.source").never_says("No changes");
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    project.take_writes();
    project.run(&["apply"]).success();
    assert!(project.take_writes().is_empty());

    host.hold("/latest", json!("second"));
    project.run(&["plan", "--out", "saved"]).success().says("not what was uploaded");
    project.run(&["apply", "saved", "--yes"]).success();
    assert_eq!(project.take_writes()[0].body, json!("second"));
    host.hold("/latest", json!("third"));
    project.run(&["apply", "--yes"]).success();
    assert_eq!(project.take_writes()[0].body, json!("third"));
}

#[test]
fn base_names_what_comes_from_an_ignored_file_as_not_compared() {
    let hash = "{fn::invoke: {function: 'std:filesha256', arguments: {input: dist/app.js}, return: result}}";
    let stack =
        format!("{STORAGE}{}{}", blob("main.js", "{fn::fileAsset: dist/app.js}"), folder("dist"));
    let project = committed(&stack.replace("kind:", &format!("tags: {{build: {hash}}}, kind:")));
    project.write(".gitignore", "dist\n");
    project.write("dist/app.js", "built");
    let arguments = ["plan", "--base", "HEAD", "--detailed-exitcode", "--format", "json"];
    let plan = project.run(&arguments).exits(2).json();
    let name = |it: &serde_json::Value| {
        format!("{} {} {}", it["key"], it["path"], it["kind"]).replace('"', "")
    };
    let mut uncompared: Vec<_> = plan["uncompared"].as_array().unwrap().iter().map(name).collect();
    uncompared.sort();
    assert_eq!(
        uncompared,
        ["account tags.build ignoredFile", "dist path ignoredFile", "page source ignoredFile"]
    );
}
