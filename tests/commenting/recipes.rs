//! The recipes for Azure Pipelines and GitLab CI.

use serde_json::Value;

use crate::support::{Project, repository};

#[test]
fn each_recipe_parses_and_calls_cairn_with_options_that_it_has() {
    let call = regex::Regex::new(r"\bcairn (plan|apply|comment) (.*)").unwrap();
    let template = regex::Regex::new(r"template: (.*)").unwrap();
    let (project, mut calls) = (Project::empty(), 0);
    for entry in walkdir::WalkDir::new(repository("docs/workflows")).min_depth(2) {
        let file = entry.unwrap().into_path();
        let text = fs_err::read_to_string(&file).unwrap();
        assert!(serde_saphyr::from_str::<Value>(&text).unwrap().is_object());
        for found in template.captures_iter(&text) {
            assert!(file.with_file_name(found[1].trim()).exists(), "{}", &found[0]);
        }
        for found in call.captures_iter(&text) {
            let words = shlex::split(found[2].split('>').next().unwrap().trim()).unwrap();
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            project.run(&[&[&found[1]], &words[..], &["--help"]].concat()).success();
            calls += 1;
        }
    }
    assert_eq!(calls, 10);
}
