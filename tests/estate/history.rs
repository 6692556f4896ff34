//! Who changed state, and what their run changed.

use serde_json::{Value, json};

use crate::support::estate::APPLY_ALL;
use crate::support::git::committed;
use crate::support::stacks::FLEET;
use crate::support::{Project, Rule};

#[test]
fn the_history_names_the_user_the_commit_and_the_outcome_of_a_killed_run_too() {
    let mut project = committed(FLEET);
    project.set_variable("GITHUB_ACTOR", "first");
    let held = project.cloud.script(Rule::on("PUT", "/fleets/edge").landing().hold());
    let running = project.start(&["apply", "--yes"]);
    assert!(held.wait_for(1));
    running.kill();
    held.release();
    project.set_variable("GITHUB_ACTOR", "second");
    project.apply();
    project.run(&["state", "rm", "fleet", "--yes"]).success();
    project.run(&["state", "rollback", "--yes"]).success();
    let history = project.run(&["state", "history", "--json"]).success().json();
    let row = |it: &Value| {
        json!([it["command"], it["user"], it["outcome"], it["commit"].as_str().map(str::len)])
    };
    let expected = json!([
        ["apply", "first", "killed", 40],
        ["apply", "second", "succeeded", 40],
        ["state rm", "second", "succeeded", 40],
        ["state rollback", "second", "succeeded", 40]
    ]);
    assert_eq!(history.as_array().unwrap().iter().map(row).collect::<Value>(), expected);
}

#[test]
fn a_diff_shows_what_one_run_changed_and_no_secret() {
    let stack = |key, tier, secret, pet| {
        format!("resources:
  {key}:
    type: azure-native:resources:ResourceGroup
    properties: {{resourceGroupName: lab, location: northeurope, tags: {{tier: {tier}, a: {{fn::secret: {secret}}}, b: {{fn::secret: steady-one}}}}}}
  {pet}
")
    };
    let project =
        Project::new(&stack("group", "silver", "hushed-one", "pet: {type: 'random:RandomPet'}"));
    project.apply();
    project.set_stack(&stack("renamed", "gold", "hushed-two", "id: {type: 'random:RandomUuid'}"));
    project.apply();
    let steps = project
        .run(&["state", "diff", "2", "--json"])
        .success()
        .never_says("hushed")
        .json()["steps"]
        .clone();
    let step = |it: &Value| {
        json!([
            it["op"],
            it["key"],
            it["movedFrom"],
            it["changes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["path"].clone())
                .collect::<Value>()
        ])
    };
    let expected = json!([
        ["update", "renamed", "group", ["tags.a", "tags.tier"]],
        ["create", "id", null, []],
        ["delete", "pet", null, []]
    ]);
    assert_eq!(steps.as_array().unwrap().iter().map(step).collect::<Value>(), expected);
    project.run(&["state", "diff"]).success().says(r#""silver" → "gold""#).never_says("hushed");
    project.run(&["state", "diff", "1"]).success().says("create group").never_says("steady");
    project.run(&["state", "diff", "3"]).failure().says("not in the history");
}

#[test]
fn a_diff_tells_what_was_moved_or_forgotten_from_what_was_deleted() {
    let project = Project::empty().with_estate();
    project.run(APPLY_ALL).success();
    let newest = |folder| {
        let diff = project.run(&["-C", folder, "state", "diff", "--json"]).success().json();
        diff["steps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["op"], it["key"]]))
            .collect::<Value>()
    };
    project
        .run(&["-C", "network", "state", "move", "password", "--to", "../app", "--yes"])
        .success();
    assert_eq!(["network", "app"].map(newest), [(); 2].map(|()| json!([["move", "password"]])));
    project.run(&["-C", "network", "state", "diff"]).success().says("changes project, to app");
    project.run(&["-C", "app", "state", "rm", "password", "--yes"]).success();
    assert_eq!(newest("app"), json!([["forget", "password"]]));

    project.cut_block("network/Pulumi.yaml", "password");
    project.cut_block("network/Pulumi.yaml", "identity");
    project.edit_file("network/Pulumi.yaml", "  principal: ${identity.principalId}\n", "");
    project.write("app/Pulumi.yaml", "name: app\nresources: {}\ncairn: {removed: [nic]}\n");
    project.run(APPLY_ALL).success();
    assert_eq!(
        ["network", "app"].map(newest),
        [json!([["delete", "identity"]]), json!([["forget", "nic"]])]
    );
}
