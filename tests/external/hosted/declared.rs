//! Providers that a stack lists under `packages`.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::Path;
use axum::http::StatusCode;
use axum::routing::{get, post};
use serde_json::Value;

use super::{binary_of, declaring, hosting};
use crate::support::Project;
use crate::support::git::{commit, committed};

const FILE: &str = "resources:
  note:
    type: local:File
    properties: {filename: note.txt, content: first}
outputs: {hash: '${note.contentMd5}'}
";

/// A store of JSON objects. It never answers the create of one whose `id` is `slow`.
struct Api {
    url: String,
    objects: Arc<Mutex<BTreeMap<String, String>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Api {
    fn start() -> Self {
        let objects = Arc::<Mutex<BTreeMap<String, String>>>::default();
        let [created, read, updated, deleted] = std::array::from_fn(|_| objects.clone());
        let create = async move |body: String| {
            let id = body.parse::<Value>().unwrap()["id"].as_str().unwrap().to_owned();
            created.lock().unwrap().insert(id.clone(), body.clone());
            if id == "slow" {
                std::future::pending::<()>().await;
            }
            body
        };
        let one = get(async move |Path(id): Path<String>| {
            read.lock().unwrap().get(&id).cloned().ok_or(StatusCode::NOT_FOUND)
        })
        .put(async move |Path(id): Path<String>, body: String| {
            updated.lock().unwrap().entry(id).insert_entry(body).get().clone()
        })
        .delete(async move |Path(id): Path<String>| drop(deleted.lock().unwrap().remove(&id)));
        let router = axum::Router::new().route("/things", post(create)).route("/things/{id}", one);
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self { url, objects, _runtime: runtime }
    }

    fn project(&self, id: &str) -> Project {
        let thing = format!(
            "resources:\n  thing:\n    type: restapi:Object\n    properties:\n      path: /things\n      data: '{{\"id\":\"{id}\",\"size\":1}}'\n"
        );
        let project =
            hosting(Project::new(&(declaring("restapi", "hashicorp/restapi, 3.0.0") + &thing)));
        project.write(
            "Pulumi.dev.yaml",
            format!("config:\n  restapi:uri: {}\n  restapi:writeReturnsObject: true\n", self.url),
        );
        project
    }
}

#[test]
fn a_provider_of_protocol_6_creates_updates_and_deletes() {
    let api = Api::start();
    let project = api.project("a");
    project.apply();
    project.edit("\"size\":1", "\"size\":2");
    assert_eq!(project.steps(), ["update thing"]);
    project.apply();
    assert!(api.objects.lock().unwrap()["a"].contains("\"size\":2"));
    project.destroy();
    assert!(api.objects.lock().unwrap().is_empty());
}

#[test]
fn another_address_stops_the_run_unless_the_service_has_moved() {
    let (api, other) = (Api::start(), Api::start());
    let project = api.project("a");
    project.apply();
    let theirs = r#"{"id":"a","size":1}"#;
    other.objects.lock().unwrap().insert("a".to_owned(), theirs.to_owned());
    let config = project.read("Pulumi.dev.yaml");
    project.write("Pulumi.dev.yaml", config.clone() + "  restapi:bearerToken: renewed\n");
    project.assert_empty_plan();

    let config = config.replace(&api.url, &other.url);
    project.write("Pulumi.dev.yaml", &config);
    project.run(&["plan"]).failure().says("`uri`").says(&api.url).says(&other.url);
    project.edit("\"size\":1", "\"size\":2");
    for command in ["apply", "refresh", "destroy"] {
        project.run(&[command, "--yes"]).failure().says("movedAddresses");
    }
    assert_eq!(other.objects.lock().unwrap()["a"], theirs);

    let moved = format!("  restapi:movedAddresses: {{'{}': '{}'}}\n", api.url, other.url);
    project.write("Pulumi.dev.yaml", config.clone() + &moved);
    project.apply();
    assert!(other.objects.lock().unwrap()["a"].contains("\"size\":2"));
    project.write("Pulumi.dev.yaml", config);
    project.destroy();
}

#[test]
fn a_resource_passes_to_a_provider_at_another_address_only_by_a_replacement() {
    let (api, other) = (Api::start(), Api::start());
    let project = api.project("a");
    project.apply();
    let provider = format!(
        "    options: {{provider: '${{second}}'}}\n  second:\n    type: pulumi:providers:restapi\n    properties: {{uri: '{}'}}\n",
        other.url
    );
    project.set_stack(&(project.read("Pulumi.yaml") + &provider));
    project.run(&["plan"]).failure().says("`uri`");
    project.run(&["apply", "--yes", "--replace", "thing"]).success();
    assert!(api.objects.lock().unwrap().is_empty());

    project.edit(&other.url, &api.url);
    project.run(&["destroy", "--yes"]).failure().says("`uri`");
    assert_eq!(other.objects.lock().unwrap().len(), 1);

    // The old address is dead, and the service has moved.
    api.objects.lock().unwrap().append(&mut other.objects.lock().unwrap());
    project.edit("{uri:", &format!("{{movedAddresses: {{'{}': '{}'}}, uri:", other.url, api.url));
    drop(other);
    project.run(&["plan", "--refresh"]).success();
    project.run(&["refresh", "--yes"]).success();
    project.edit("\"size\":1", "\"size\":2");
    project.apply();
    project.destroy();
    assert!(api.objects.lock().unwrap().is_empty());
}

#[test]
fn a_package_that_cannot_be_used_is_reported_once() {
    let files = FILE.replace("outputs:", "  more:\n    type: local:File\n    properties: {filename: more.txt, content: more}\n  own:\n    type: pulumi:providers:local\noutputs:");
    let mut project = hosting(Project::new(&(declaring("local", "hashicorp/local") + &files)));
    project.apply();
    let fails_once = |project: &Project, arguments: &[&str], cause: &str| {
        let run = project.run(arguments).failure().says(cause);
        assert_eq!(run.stderr.matches("error:").count(), 1, "{run}");
    };
    for (parameters, cause) in
        [("", "does not say which"), ("hashicorp/local, 9.9.9", "cannot get")]
    {
        project.set_stack(&(declaring("local", parameters) + &files));
        fails_once(&project, &["plan"], cause);
        fails_once(&project, &["destroy", "--yes"], cause);
    }
    let own = "resources:\n  own: {type: 'pulumi:providers:restapi', properties: {uri: here}}\n  thing: {type: 'restapi:Object', options: {provider: '${own}'}}\n";
    project.set_stack(&(declaring("restapi", "hashicorp/restapi, 9.9.9") + own));
    fails_once(&project, &["plan"], "cannot get");
    project.unset_variable("CAIRN_PLUGIN_DIR");
    project.set_stack(super::NETWORK);
    fails_once(&project, &["plan"], "cannot get the provider hashicorp/azurerm");
}

#[test]
fn an_interrupted_create_is_reported_and_not_repeated() {
    let api = Api::start();
    let project = api.project("slow");
    let mut running = project.start(&["apply", "--yes"]);
    while api.objects.lock().unwrap().is_empty() {
        assert!(!running.has_ended(), "{}", running.wait());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    running.kill();
    project.edit("slow", "quick");
    project.run(&["apply", "--yes"]).failure().says("was interrupted").says("state rm");
    assert_eq!(api.objects.lock().unwrap().len(), 1);
    project.run(&["state", "rm", "thing", "--yes"]).success();
    project.apply();
}

#[test]
fn the_sandbox_stops_a_provider_that_would_reach_the_real_thing() {
    let api = Api::start();
    api.project("a")
        .run(&["apply", "--yes", "--sandbox"])
        .failure()
        .says("the sandbox cannot stand in");
    assert!(api.objects.lock().unwrap().is_empty());
}

#[test]
fn a_provider_of_protocol_5_replaces_and_notices_what_is_gone() {
    let project = hosting(Project::new(
        &(declaring("local", "registry.terraform.io/hashicorp/local, '~> 2.5'") + FILE),
    ));
    project.apply();
    project.edit("first", "second");
    assert_eq!(project.steps(), ["replace note"]);
    project.apply();
    assert_eq!(
        (project.read("note.txt").as_str(), &project.outputs()["hash"]),
        ("second", &"a9f0e61a137d86aa9db53465e0801612".into())
    );
    fs_err::remove_file(project.path("note.txt")).unwrap();
    assert_eq!(project.steps_with(&["--refresh"]), ["create note"]);
    project.run(&["explain", "local:File"]).success().says("filePermission");
}

#[test]
fn a_comparison_runs_no_binary_that_only_the_branch_names() {
    let project = hosting(committed("name: lab\n"));
    let trap = "#!/bin/sh\n: > \"$(dirname \"$0\")/ran\"\n";
    project.write("terraform-provider-local", trap);
    fs_err::set_permissions(
        project.path("terraform-provider-local"),
        std::os::unix::fs::PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let compare = || project.run(&["plan", "--base", "HEAD"]);

    project.set_stack(&(declaring("local", "hashicorp/local, 2.9.0") + FILE));
    compare().failure().says("the base revision does not name");
    commit(&project);
    project.edit("first", "second");
    project.edit("2.9.0", "9.9.9");
    compare().success().says("replace note");

    for stack in [
        declaring("local", "./terraform-provider-local") + FILE,
        super::NETWORK.replace("name: lab\n", &declaring("azure", "./terraform-provider-azurerm")),
    ] {
        project.set_stack(&stack);
        compare().failure().says("a branch can change");
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn a_binary_can_be_named_by_its_path() {
    let project =
        hosting(Project::new(&(declaring("local", binary_of("local").to_str().unwrap()) + FILE)));
    project.apply();
    assert_eq!(project.read("note.txt"), "first");
}

#[test]
fn a_released_state_and_lock_file_still_open() {
    let project = hosting(
        Project::copy_of(crate::support::repository("state-fixtures/hosted/v1")).without_azure(),
    );
    let run =
        |arguments: &[&str]| project.run(&[arguments, &["--state", "dev.state.json"]].concat());
    run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    project.edit("offsetDays: 1", "offsetDays: 2");
    run(&["apply", "--yes"]).success().says("update due").says("2030-01-03T00:00:00Z");
    assert!(project.read("cairn.lock").contains("darwin_arm64"));
    run(&["destroy", "--yes"]).success();
}
