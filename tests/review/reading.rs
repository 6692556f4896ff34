//! What a reviewer sees of real edits, and the gates.

use crate::support::Project;
use crate::support::stacks::{FLEET, applied, fleet, writes};

fn pool(lines: std::ops::Range<usize>) -> String {
    let formula: String = lines.clone().map(|n| format!("          v{n} = {n};\n")).collect();
    let file =
        |n| format!("          - {{httpUrl: \"https://files.example/{n}\", filePath: f{n}}}\n");
    let files: String = (lines.start..21).map(file).collect();
    format!(
        "resources:
  group: {{type: azure:core:ResourceGroup, properties: {{name: lab, location: northeurope}}}}
  account: {{type: azure:batch:Account, properties: {{name: labbatch, resourceGroupName: \"${{group.name}}\"}}}}
  pool:
    type: azure:batch:Pool
    properties:
      name: render
      resourceGroupName: ${{group.name}}
      accountName: ${{account.name}}
      vmSize: Standard_D2s_v3
      nodeAgentSkuId: batch.node.ubuntu 22.04
      storageImageReference: {{publisher: canonical, offer: ubuntu, sku: lts, version: latest}}
      autoScale:
        formula: |
{formula}      startTask:
        commandLine: run
        userIdentity: {{userName: worker}}
        resourceFiles:
{files}"
    )
}

#[test]
fn one_inserted_line_and_one_inserted_item_are_all_that_is_marked() {
    let project = applied(&pool(1..31));
    project.set_stack(&pool(0..31));
    insta::assert_snapshot!(project.run(&["plan", "--format", "markdown"]).success(), @r#"
    ### Plan for `project/dev`

    1 to update, 2 resources unchanged

    #### Changes

    🟨 **Update `pool`** · `azure:batch:Pool` · `Pulumi.yaml:4`

    ```diff
      autoScale.formula:
    +   | v0 = 0;
        | v1 = 1;
        | v2 = 2;
        … 28 unchanged lines
      startTask.resourceFiles:
    +   [0]: {filePath: "f0", httpUrl: "https://files.example/0"}
        {filePath: "f1", httpUrl: "https://files.example/1"}
        … 19 more unchanged items
    ```

    <sub>Azure was not read for changes made outside cairn; --refresh reads it.</sub>

    "#);
}

#[test]
fn nine_hundred_updates_and_a_replacement_fit_in_a_comment() {
    let declare = |n: usize, tag: &str| {
        fleet(&format!("f{n}"), "")
            .replace("fleetName", &format!("tags: {{owner: {tag}-of-{n}}}, fleetName"))
    };
    let stack =
        |tag| (0..900).fold(FLEET.replace("  fleet:", "  zulu:"), |all, n| all + &declare(n, tag));
    let project = crate::support::git::committed(&stack("old"));
    project.set_stack(&stack("new").replace("first", "second"));
    let plan = || project.run(&["plan", "--base", "HEAD", "--format", "markdown"]).success().stdout;
    let comment = plan();
    assert!(comment.chars().count() <= 65_536);
    let position = |text| comment.find(text).unwrap();
    assert!(position("**1 to replace**, 900 to update") < position("**Replace `zulu`**"));
    assert!(position("**Replace `zulu`**") < position("`f0`"));
    let left_out = 900 - comment.matches("+ tags.owner").count();
    assert!(comment.contains(&format!("by name only: {left_out} to update")));
    assert_eq!(comment, plan());
}

#[test]
fn deny_prints_the_plan_and_fails_before_any_write() {
    let project = applied(FLEET);
    project.edit("first", "second");
    project.run(&["plan", "--deny", "delete", "--detailed-exitcode"]).exits(2);
    let denied = [
        "plan",
        "--deny",
        "replace,delete",
        "--detailed-exitcode",
        "--format",
        "json",
        "--out",
        "p",
    ];
    let run = project.run(&denied).failure().says("replace fleet");
    assert_eq!(run.json()["summary"]["replace"], 1);
    assert!(!project.path("p").exists());
    project.run(&["apply", "--yes", "--deny", "replace"]).failure();
    assert!(writes(&project).is_empty());
}

#[test]
fn the_graph_follows_references_and_is_coloured_by_the_plan() {
    let project = applied(&format!("{FLEET}{}", fleet("old", "")));
    project.set_stack(&FLEET.replace("bronze", "gold"));
    insta::assert_snapshot!(project.run(&["graph", "--format", "dot"]).success(), @r##"
    digraph {
      rankdir=LR
      node [shape=box, style="rounded,filled"]
      n0 [label="group", fillcolor="#f6f8fa"]
      n1 [label="fleet\n(update)", fillcolor="#fff0b3"]
      n2 [label="old\n(delete)", fillcolor="#ffc1bd"]
      n0 -> n1
      n0 -> n2
    }
    "##);
    Project::new(FLEET).run(&["graph"]).success().says("flowchart LR").says("n0 --> n1");
}
