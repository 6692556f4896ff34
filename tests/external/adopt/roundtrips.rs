//! Pairs of what was sent to Azure and what it then answered.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Outcome, faults, quiet, succeeded};
use crate::support::{Project, Rule, shared};

const PLAN: [&str; 3] = ["plan", "--format", "json"];
const REFRESHED_PLAN: [&str; 4] = ["plan", "--refresh", "--format", "json"];

#[derive(Deserialize)]
struct Roundtrip {
    r#type: String,
    path: String,
    put: Value,
    get: Value,
}

fn roundtrips() -> Vec<(String, Roundtrip)> {
    let lines = fs_err::read_to_string(shared("corpus/arm/roundtrips.jsonl")).unwrap();
    let parse = |(at, line)| {
        let case: Roundtrip = serde_json::from_str(line).unwrap();
        (format!("{} {}", at + 1, case.r#type), case)
    };
    lines.lines().enumerate().map(parse).collect()
}

/// A project that has imported the resource by its ID alone, while its body was `body`.
fn imported(case: &Roundtrip, body: &Value) -> Outcome<Project> {
    let mut project = Project::empty();
    project.set_variable("ARM_SUBSCRIPTION_ID", case.path.split('/').nth(2).unwrap());
    project.cloud.put(&case.path, body.clone()).unwrap();
    succeeded(project.run(&["import", &case.path, "--yes"]))?;
    assert!(project.take_writes().is_empty());
    Ok(project)
}

/// The types whose recorded change cannot be seen. `docs/testing.md` has each cause.
const UNSEEN: [&str; 4] = [
    "Microsoft.Batch/batchAccounts/pools",
    "Microsoft.DBforMariaDB/servers",
    "Microsoft.Insights/metricAlerts",
    "Microsoft.Sql/servers/keys",
];

fn assert_only(faults: &[(String, String)], expected: &[&str], total: usize) {
    eprintln!("{} of {total} hold", total - faults.len());
    let mut types: Vec<_> =
        faults.iter().map(|(name, _)| name.split_once(' ').unwrap().1).collect();
    types.sort();
    assert_eq!(types, expected);
}

#[test]
fn an_import_by_id_plans_empty_with_a_refresh_and_without() {
    let cases = roundtrips();
    let total = cases.len();
    let faults = faults(cases, |case| {
        let project = imported(&case, &case.get)?;
        quiet(project.run(&PLAN))?;
        quiet(project.run(&REFRESHED_PLAN))
    });
    assert_only(&faults, &[], total);
}

#[test]
fn what_azure_did_to_a_request_is_no_drift_and_a_later_change_is() {
    let cases = roundtrips();
    let total = cases.len();
    let faults = faults(cases, |case| {
        let project = sent(&case)?;
        quiet(project.run(&REFRESHED_PLAN))?;
        let Some((place, body)) = changed(&case) else { return Ok(()) };
        project.cloud.put(&case.path, body).unwrap();
        let plan = succeeded(project.run(&REFRESHED_PLAN))?.json();
        let shows = plan["drift"] != json!([]) && plan["steps"] != json!([]);
        shows.then_some(()).ok_or(format!("a change of {place} gives {plan}"))
    });
    assert_only(&faults, &UNSEEN, total);
}

/// A project that has sent the request and read the answer. Its stack comes from importing the
/// request's body.
fn sent(case: &Roundtrip) -> Outcome<Project> {
    let project = imported(case, &case.put)?;
    fs_err::remove_dir_all(project.path(".cairn")).unwrap();
    project.cloud.remove(&case.path).unwrap();
    let is_write = Rule::on("PUT", &case.path).hold().answer(200, case.get.clone());
    let write = project.cloud.script(is_write);
    succeeded(project.run(&["validate"]))?;
    let running = project.start(&["apply", "--yes"]);
    running.wait_until_it_says("creating");
    let was_sent = write.wait_for(1);
    project.cloud.put(&case.path, case.get.clone()).unwrap();
    write.release();
    succeeded(running.wait())?;
    was_sent.then_some(project).ok_or("it sent no PUT".to_owned())
}

/// The answer with another value in the first field that it has as it was sent, if there is one.
fn changed(case: &Roundtrip) -> Option<(String, Value)> {
    let mut places = Vec::new();
    for root in ["properties", "tags", "sku"] {
        leaves(&case.put[root], format!("/{root}"), &mut places);
    }
    let place = places.into_iter().find(|it| case.get.pointer(it) == case.put.pointer(it))?;
    let mut body = case.get.clone();
    let value = body.pointer_mut(&place)?;
    *value = match value.take() {
        Value::Bool(flag) => json!(!flag),
        Value::Number(number) => json!(number.as_f64()? as i64 + 1),
        text => json!(format!("{}2", text.as_str()?)),
    };
    Some((place, body))
}

fn leaves(value: &Value, place: String, places: &mut Vec<String>) {
    match value {
        Value::Null => {}
        Value::Array(items) => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, it)| leaves(it, format!("{place}/{at}"), places));
        }
        Value::Object(members) => {
            for (name, member) in members.iter().filter(|(name, _)| !name.contains('/')) {
                leaves(member, format!("{place}/{name}"), places);
            }
        }
        _ => places.push(place),
    }
}
