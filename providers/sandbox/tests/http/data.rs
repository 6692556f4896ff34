//! What lasts between runs, and what is there from the start.

use std::path::Path;

use super::*;

fn keeping(folder: &Path) -> Options {
    Options { data: Some(folder.to_owned()), ..Options::default() }
}

#[tokio::test]
async fn data_and_operations_outlive_the_process_and_its_port() {
    let folder = tempfile::tempdir().unwrap();
    let account = id("Storage/storageAccounts/data");
    let first = Client::with_group(keeping(folder.path()));
    first.sandbox.pause_operations(true);
    first.send(Method::PUT, &account, located()).await;
    let second = Client::start(keeping(folder.path()));
    assert_ne!(first.sandbox.url(), second.sandbox.url());
    let read = second.get(&account).await.body;
    assert_eq!(read["properties"]["provisioningState"], "Succeeded");
    assert_eq!(
        read["properties"]["primaryEndpoints"]["blob"],
        format!("{}/blob/data/", second.sandbox.url())
    );
}

#[test]
fn sandboxes_that_share_data_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let options = keeping(folder.path());
            scope.spawn(move || {
                for round in 0..10 {
                    let sandbox = Sandbox::start(options.clone()).unwrap();
                    for version in 0..3 {
                        sandbox
                            .put(
                                &format!("{GROUPS}/g{writer}-{round}"),
                                json!({"version": version}),
                            )
                            .unwrap();
                    }
                }
            });
        }
    });
    assert_eq!(Sandbox::start(keeping(folder.path())).unwrap().ids().unwrap().len(), 40);
}

#[test]
fn a_write_cut_short_at_any_byte_never_happened() {
    let folder = tempfile::tempdir().unwrap();
    let (log, open) =
        (folder.path().join("resources.log"), || Sandbox::start(keeping(folder.path())).unwrap());
    open().put(LAB, json!({})).unwrap();
    let before = fs_err::read(&log).unwrap().len();
    open().put(&format!("{GROUPS}/torn"), json!({})).unwrap();
    let whole = fs_err::read(&log).unwrap();
    for cut in (before..whole.len()).rev().step_by(37) {
        fs_err::write(&log, &whole[..cut]).unwrap();
        open().put(&format!("{GROUPS}/next"), json!({})).unwrap();
        assert_eq!(open().ids().unwrap(), [LAB, &format!("{GROUPS}/next")]);
    }
    fs_err::write(&log, "not ours\n").unwrap();
    assert!(open().ids().unwrap_err().to_string().contains("resources.log is damaged"));
}

#[test]
fn overwritten_data_is_dropped_at_the_next_start() {
    let folder = tempfile::tempdir().unwrap();
    let size = || fs_err::metadata(folder.path().join("resources.log")).unwrap().len();
    let sandbox = Sandbox::start(keeping(folder.path())).unwrap();
    (0..50).for_each(|version| sandbox.put(LAB, json!({"version": version})).unwrap());
    let before = size();
    sandbox.stop();
    assert_eq!(
        Sandbox::start(keeping(folder.path())).unwrap().get(LAB).unwrap().unwrap()["version"],
        49
    );
    assert!(size() < before / 40);
}

#[tokio::test]
async fn existing_resources_are_planted_once() {
    let folder = tempfile::tempdir().unwrap();
    let (file, member) =
        (folder.path().join("sandbox.json"), id("ContainerService/fleets/edge/members/one"));
    let options = Options { existing: vec![file.clone()], ..keeping(folder.path()) };
    fs_err::write(&file, format!("\u{feff}{}", json!({&member: {"properties": {"group": "a"}}})))
        .unwrap();
    let client = Client::start(options.clone());
    let read = client.get(&member).await.body;
    assert_eq!(
        (&read["properties"]["group"], &read["properties"]["provisioningState"]),
        (&json!("a"), &json!("Succeeded"))
    );
    assert_eq!(client.get(&id("ContainerService/fleets/edge")).await.status, 200);
    client.delete(&member).await;
    assert_eq!(Client::start(options.clone()).get(&member).await.status, 404);

    for (text, problem) in
        [("{\n\"a\": 1}", "line 2"), (r#"{"fleet": {}}"#, "\"fleet\" is not a resource ID")]
    {
        fs_err::write(&file, text).unwrap();
        let error = Sandbox::start(options.clone()).err().unwrap().to_string();
        assert!(error.contains("sandbox.json") && error.contains(problem), "{error}");
    }
}

#[tokio::test]
async fn only_undeclared_groups_are_assumed() {
    let client = Client::start(Options::default());
    let (fleet, declared) = (id("ContainerService/fleets/edge"), format!("{GROUPS}/declared"));
    client.sandbox.assume_groups();
    assert_eq!(client.get(&declared).await.status, 200);
    client.sandbox.declare([declared.as_str(), &fleet]);
    assert_eq!(client.sandbox.assumed_groups().unwrap(), [LAB]);
    assert_eq!(client.get(&declared).await.status, 404);
    assert_eq!(client.get(&format!("{GROUPS}/named-late")).await.status, 404);
    assert_eq!(client.put(&fleet.replace("/lab/", "/declared/"), located()).await.status, 404);
    assert_eq!(client.get(LAB).await.body["location"], "westus2");
    client.make(&fleet, located()).await;
    assert_eq!(client.sandbox.ids().unwrap(), [LAB, &fleet]);
}
