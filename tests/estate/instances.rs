//! `stack ls` and `stack rm`.

use crate::support::Project;

const STACK: &str =
    "name: lab\nresources: {key: {type: 'random:RandomPassword', properties: {length: 12}}}\n";

fn listed(project: &Project) -> Vec<String> {
    let rows = project.run(&["stack", "ls", "--json"]).success().json();
    let row = |it: &serde_json::Value| {
        format!(
            "{} {} {}",
            it["name"].as_str().unwrap(),
            it["resources"],
            it["lastChange"].is_string()
        )
    };
    rows.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn an_instance_comes_and_goes_and_leaves_no_file() {
    for place in
        [None, Some("states/${pulumi.stack}/${pulumi.project}"), Some("states/lab-${pulumi.stack}")]
    {
        let config = place
            .map(|place| format!("config: {{'cairn:state': {{value: '{place}'}}}}"))
            .unwrap_or_default();
        let mut project = Project::new(&format!("{STACK}{config}"));
        if place.is_some() {
            project.set_variable("CAIRN_PASSPHRASE", "lab");
        }
        project.write("Pulumi.prod.yaml", "config: {}");
        project.apply();
        let before = project.files();
        project.set_variable("CAIRN_STACK", "pr-1.2");
        project.apply();
        project.unset_variable("CAIRN_STACK");
        assert_eq!(listed(&project), ["dev 1 true", "pr-1.2 1 true", "prod 0 false"]);
        project
            .run(&["stack", "rm", "pr-1.2", "--yes"])
            .failure()
            .says("`cairn -s pr-1.2 destroy`");
        project.run(&["destroy", "-s", "pr-1.2", "--yes"]).success();
        project.run(&["stack", "rm", "pr-1.2"]).failure().says("--yes");
        project.run(&["stack", "rm", "pr-1.2", "--yes"]).success();
        project.run(&["stack", "rm", "pr-1.2", "--yes"]).failure().says("has no state");
        assert_eq!(project.files(), before);
    }
}

#[test]
fn the_state_of_another_instance_is_not_removed() {
    let mut project = Project::new(STACK);
    project.set_variable("CAIRN_STATE", "one.json");
    project.set_variable("CAIRN_PASSPHRASE", "lab");
    project.apply();
    project.destroy();
    project.run(&["stack", "rm", "prod", "--yes"]).failure();
    assert_eq!(listed(&project), ["dev 0 true"]);
}
