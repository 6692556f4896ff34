//! Findings and Azure Policy, on labelled changes, on real definitions and on a landing zone.

use serde_json::{Value, json};

use crate::support::git::{commit, committed, git};
use crate::support::{Project, shared};

const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000001";

fn cases(name: &str) -> Vec<Value> {
    let text =
        fs_err::read_to_string(shared(&format!("corpus/review/{name}-cases.jsonl"))).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn stack(resources: impl IntoIterator<Item = (String, Value)>, token: &Value) -> String {
    let declared = resources.into_iter().filter(|(_, it)| !it.is_null());
    let resources: serde_json::Map<_, _> =
        declared.map(|(key, it)| (key, json!({"type": token, "properties": it}))).collect();
    json!({"name": "lab", "resources": resources}).to_string()
}

#[test]
fn every_labelled_change_is_found_or_quiet() {
    let (cases, mut wrong) = (cases("risk"), Vec::new());
    for case in &cases {
        let at = |time: &str| stack([("it".to_owned(), case[time].clone())], &case["token"]);
        let mut project = committed(&at("before"));
        project.set_variable("ARM_SUBSCRIPTION_ID", SUBSCRIPTION);
        project.set_stack(&at("after"));
        let plan = project.run(&["plan", "--base", "HEAD", "--format", "json"]).success().json();
        let findings = plan["findings"].as_array().unwrap();
        let is_found = findings
            .iter()
            .any(|it| it["rule"] == case["rule"] && it["severity"] == case["severity"]);
        if !(if case["expect"] == "quiet" { findings.is_empty() } else { is_found }) {
            wrong.push(format!("{}: {findings:?}", case["name"]));
        }
    }
    assert!(cases.len() > 50 && wrong.is_empty(), "{wrong:#?}");
}

/// A project under one case's assignment.
fn under(case: &Value) -> Project {
    let mut project = Project::empty();
    project.set_variable("ARM_SUBSCRIPTION_ID", SUBSCRIPTION);
    let name = case["definition"].as_str().unwrap();
    let folder = shared("corpus/review/azure-policy");
    let text = fs_err::read_to_string(folder.join(name)).unwrap();
    let definition: Value = serde_json::from_str(&text).unwrap();
    if definition["properties"]["policyDefinitions"].is_array() {
        project.copy_in(&folder);
    }
    let given = case["parameters"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(key, it)| (key.clone(), json!({"value": it})));
    let properties = json!({
        "scope": format!("/subscriptions/{SUBSCRIPTION}"),
        "policyDefinitionId": format!("/providers/Microsoft.Authorization/policyDefinitions/{}", definition["name"].as_str().unwrap()),
        "parameters": given.collect::<serde_json::Map<_, _>>(),
    });
    project.write(name, text);
    project.write(
        "assignment.json",
        json!({"name": "assigned", "properties": properties}).to_string(),
    );
    project
}

/// `None` if the stack is not valid.
fn verdict(project: &Project, case: &Value, properties: &Value) -> Option<&'static str> {
    let mut stack: Value =
        serde_json::from_str(&stack([("it".to_owned(), properties.clone())], &case["token"]))
            .unwrap();
    stack["variables"] = json!({"later": "${jsondecode(pet.id)}"});
    stack["resources"]["pet"] = json!({"type": "random:RandomPet"});
    project.write(".stack/Pulumi.yaml", stack.to_string());
    let run = project.run(&["-C", ".stack", "plan", "--policy", "..", "--format", "json"]);
    let plan: Value = serde_json::from_str(&run.stdout).ok()?;
    let own = plan["findings"].as_array()?.iter().filter(|it| it["rule"] == "assigned");
    Some(
        own.map(|it| if it["severity"] == "deny" { "deny" } else { "unknown" })
            .next()
            .unwrap_or("allow"),
    )
}

#[test]
fn every_real_definition_answers_as_labelled() {
    let (cases, mut wrong) = (cases("policy"), Vec::new());
    for case in &cases {
        let answer = verdict(&under(case), case, &case["properties"]);
        if answer != case["expect"].as_str() {
            wrong.push(format!("{answer:?}: {case}"));
        }
    }
    assert!(cases.len() > 100 && wrong.is_empty(), "{}", wrong.join("\n"));
}

fn leaves(value: &Value, pointer: &str) -> Vec<String> {
    match value {
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, it)| {
                leaves(it, &format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")))
            })
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(at, it)| leaves(it, &format!("{pointer}/{at}")))
            .collect(),
        _ => vec![pointer.to_owned()],
    }
}

#[test]
fn an_unknown_or_a_secret_never_turns_an_answer_round() {
    let (mut same, mut undecided, mut refused) = (0, 0, 0);
    for case in cases("policy") {
        let project = under(&case);
        for pointer in leaves(&case["properties"], "") {
            for hidden in
                [json!("${later}"), json!({"fn::secret": case["properties"].pointer(&pointer)})]
            {
                let mut properties = case["properties"].clone();
                *properties.pointer_mut(&pointer).unwrap() = hidden;
                match verdict(&project, &case, &properties) {
                    // A part of an ID cannot be secret.
                    None => refused += 1,
                    Some("unknown") => undecided += 1,
                    Some(answer) => {
                        assert_eq!(
                            answer, case["expect"],
                            "{properties} under {}",
                            case["definition"]
                        );
                        same += 1;
                    }
                }
            }
        }
    }
    println!("{same} the same, {undecided} undecided, {refused} not valid");
    assert!(undecided > 100 && same > 2 * refused);
}

#[test]
fn the_first_lines_of_each_comment_have_what_must_stand_out() {
    let expected: [(&str, &str, &[&str]); 5] = [
        ("1-image", "app", &[]),
        ("2-resize", "app", &["`sku.name` 12-fold", "maxCount` 10-fold"]),
        ("3-retag-ssh", "network", &["Opens port 22 (SSH) to the internet"]),
        (
            "4-dangerous",
            "app",
            &[
                "deletes the data in",
                "Lets anyone read its blobs",
                "Grants Owner on the subscription",
            ],
        ),
        ("5-unprotect", "app", &["`lockd`", "`protect`"]),
    ];
    for (name, folder, phrases) in expected {
        let mut project = committed("name: unused\n");
        project.unset_variable("ARM_SUBSCRIPTION_ID");
        project.copy_in(shared("corpus/landing-zone"));
        commit(&project);
        git(&project, &["apply", &format!("pull-requests/{name}.diff")]);
        let plan = |format| {
            project.run(&["-C", folder, "-s", "prod", "plan", "--base", "HEAD", "--format", format])
        };
        let comment = plan("markdown").stdout;
        let top = comment.lines().take(15).collect::<Vec<_>>().join("\n");
        assert!(phrases.iter().all(|it| top.contains(it)), "{name}:\n{top}");
        if phrases.is_empty() {
            assert_eq!(plan("json").success().json()["findings"], json!([]));
        }
    }
}
