//! cairn sends what azurerm was recorded sending.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::essence;
use crate::support::{Project, Request, shared};

const RECORDED_SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000001";
/// The case that shows azurerm dropping inputs in silence.
const SURPLUS: &str = "pool-surplus-items";

fn folders(parent: &str) -> Vec<PathBuf> {
    let entries = fs_err::read_dir(shared(parent)).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<_> = entries.filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

fn project_of(case: &Path) -> Project {
    let mut project = Project::copy_of(case);
    project.set_variable("ARM_SUBSCRIPTION_ID", RECORDED_SUBSCRIPTION);
    project
}

fn recorded(case: &Path) -> Vec<Value> {
    serde_json::from_slice(&fs_err::read(case.join("requests.json")).unwrap()).unwrap()
}

/// The requests that the recordings keep, in their form.
fn sent(project: &Project) -> Vec<Value> {
    let is_kept =
        |request: &Request| request.method != "GET" && !request.path.ends_with("/listKeys");
    let described = |request: Request| {
        let version = request.parameter("api-version");
        json!({ "method": request.method, "path": request.path, "api-version": version, "body": request.body })
    };
    project.cloud.take_requests().into_iter().filter(is_kept).map(described).collect()
}

/// Takes out `sourcePortRanges`, which azurerm fails to send, and gives what they were.
fn take_port_ranges(json: &mut Value) -> Vec<Value> {
    match json {
        Value::Array(items) => items.iter_mut().flat_map(take_port_ranges).collect(),
        Value::Object(members) => {
            let own = members.remove("sourcePortRanges");
            own.into_iter().chain(members.values_mut().flat_map(take_port_ranges)).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn every_case_sends_the_recorded_bodies_and_then_plans_empty() {
    let (mut cases, mut port_ranges) = (folders("oracle/azurerm"), Vec::new());
    cases.retain(|case| !case.ends_with(SURPLUS));
    assert!(cases.len() >= 14);
    for case in cases {
        let project = project_of(&case);
        project.apply();
        let mut sent = Value::from(sent(&project));
        port_ranges.extend(take_port_ranges(&mut sent));
        assert_eq!(essence(&sent), essence(&recorded(&case).into()), "{}", case.display());
        assert_eq!(project.steps_with(&["--refresh"]), [""; 0], "{}", case.display());
    }
    assert_eq!(port_ranges, [json!(["1000-2000", "3000"])]);
}

#[test]
fn every_recorded_resource_is_imported_into_a_new_stack_that_plans_empty() {
    let mut cases = folders("oracle/azurerm");
    cases.retain(|case| !case.ends_with(SURPLUS));
    for case in cases {
        let first = project_of(&case);
        first.run(&["apply", "--yes"]).success();
        let records = first.run(&["state", "list", "--json"]).success().json();
        let entry = |record: &Value| json!({ "type": record["type"], "name": record["key"], "id": record["id"] });
        let entries: Vec<_> = records.as_array().unwrap().iter().map(entry).collect();
        let mut fresh = Project::on(first.cloud.clone());
        fresh.set_variable("ARM_SUBSCRIPTION_ID", RECORDED_SUBSCRIPTION);
        fresh.write("import.json", json!({ "resources": entries }).to_string());
        fresh.run(&["import", "--file", "import.json", "--yes"]).success();
        fresh.assert_empty_plan();
        // The original declarations fit what was imported just as well.
        fresh.copy_in(&case);
        // Only an input that Azure withholds, and that the import did not have, is sent.
        for step in fresh.plan()["steps"].as_array().unwrap() {
            assert_eq!(step["op"], "update", "{step}");
            let is_new = |change: &Value| change["old"].is_null();
            assert!(step["changes"].as_array().unwrap().iter().all(is_new), "{step}");
        }
    }
}

#[test]
fn what_azurerm_drops_is_refused() {
    let project = project_of(&shared("oracle/azurerm").join(SURPLUS));
    let refusal = project.run(&["apply", "--yes"]).failure();
    refusal
        .says("`nodePlacements` has 2")
        .says("`taskSchedulingPolicies` has 2")
        .says("`nfsMounts` has 2")
        .says("`sasKey` cannot be set");
    assert_eq!(project.cloud.requests().len(), 0);
}

#[test]
fn the_lifecycle_steps_have_the_recorded_effect() {
    let project = project_of(&shared("oracle/azurerm/pool-lifecycle"));
    project.apply();
    let pool = sent(&project).pop().unwrap()["path"].as_str().unwrap().to_owned();
    let steps = folders("oracle/azurerm/pool-lifecycle/steps");
    assert_eq!(steps.len(), 7);
    for step in steps {
        let recorded = recorded(&step);
        if recorded[0]["method"] == "POST" {
            let mut resizing = project.cloud.get(&pool).unwrap().unwrap();
            resizing["properties"]["allocationState"] = json!("Resizing");
            project.cloud.put(&pool, resizing).unwrap();
        }
        project.copy_in(&step);
        project.apply();
        let calls = |requests: &[Value]| -> Vec<_> {
            requests
                .iter()
                .map(|request| format!("{} {}", request["method"], request["path"]))
                .collect()
        };
        assert_eq!(calls(&sent(&project)), calls(&recorded), "{}", step.display());

        // azurerm repeats members that did not change, so compare what the pool ends up with.
        let wanted = essence(&recorded.last().unwrap()["body"]["properties"]);
        for (member, value) in wanted.as_object().into_iter().flatten() {
            let held = essence(&project.cloud.written(&pool).unwrap().unwrap());
            assert_eq!(&held["properties"][member], value, "{}", step.display());
        }
    }
}
