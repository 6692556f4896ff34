//! Pulumi's conformance programs give the outputs that Pulumi expects of them.

use serde_json::{Value, json};

use crate::support::{Project, shared};

/// `1` and `1.0` are one number.
fn by_value(json: &Value) -> Value {
    match json {
        Value::Number(number) => json!(number.as_f64()),
        Value::Array(items) => items.iter().map(by_value).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (key.clone(), by_value(member))).collect()
        }
        other => other.clone(),
    }
}

#[test]
fn every_conformance_program_gives_its_expected_outputs() {
    let folders =
        fs_err::read_dir(shared("corpus/language")).unwrap().map(|entry| entry.unwrap().path());
    let programs: Vec<_> = folders.filter(|folder| folder.is_dir()).collect();
    assert!(!programs.is_empty());
    for folder in programs {
        let project = Project::copy_of(&folder);
        project.apply();
        let expected = serde_json::from_str(&project.read("expected.json")).unwrap();
        assert_eq!(by_value(&project.outputs()), by_value(&expected), "{folder:?}");

        let secret = fs_err::read_to_string(folder.join("secret-outputs.txt")).unwrap_or_default();
        for (name, shown) in
            project.run(&["output", "--json"]).success().json().as_object().unwrap()
        {
            let is_masked = shown.to_string().contains(r#"{"$secret":true}"#);
            assert_eq!(is_masked, secret.lines().any(|line| line == name), "{name} in {folder:?}");
        }
    }
}
