//! Files as people save them.

use serde_json::json;

use super::refused;
use crate::support::Project;

const STACK: &str = "\
name: shop
config:
  greeting: {type: string}
resources:
  kept:
    type: pulumi:Stash
    properties:
      input:
        greeting: ${greeting}
        script: |
          echo 你好
          exit
";
const CONFIG: &str = "config:\n  shop:greeting: grüß dich\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_ordinary_form_plans_like_the_clean_one() {
    let project = Project::new(STACK);
    project.write("Pulumi.dev.yaml", CONFIG);
    project.apply();
    let forms: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| format!("%YAML 1.2\n--- # start\n{text}...\n---\n").into(),
        |text| format!("\n# note\n{text}variables:\noutputs: {{}}\n").into(),
        |text| text.trim_end().into(),
    ];
    for form in forms {
        project.write("Pulumi.yaml", form(STACK));
        project.write("Pulumi.dev.yaml", form(CONFIG));
        project.assert_empty_plan();
    }
    let input = json!({"greeting": "${greeting}", "script": "echo 你好\nexit\n"});
    let program =
        json!({"resources": {"kept": {"type": "pulumi:Stash", "properties": {"input": input}}}});
    project.set_stack("name: shop\nmain: my program\n");
    project.write("my program/Main.json", format!("{program:#}").replace("  ", "\t"));
    project.assert_empty_plan();
}

#[test]
fn anchors_and_merge_keys_expand() {
    let outputs = super::outputs_of(
        "
x-defaults: &defaults {size: 1, tier: basic}
variables:
  zone: &zone two
outputs:
  merged:
    size: 3
    <<: [*defaults, {tier: ignored, zone: *zone}]
",
    );
    assert_eq!(outputs, json!({"merged": {"size": 3, "tier": "basic", "zone": "two"}}));
}

#[test]
fn an_ambiguous_file_is_told_the_cause() {
    refused("outputs:\n\ta: 1\n").says("indented with a tab").says("Pulumi.yaml:2:");
    refused("outputs: {}\n---\nresources: {}\n").says("a second YAML document");
    refused("outputs:\n  a: [${pulumi.stack}]\n").says("put a reference in quotes");
    refused("outputs:\n<<<<<<< HEAD\n  a: 1\n=======\n  a: 2\n>>>>>>> b\n").says("merge conflict");
    refused("resources:\n\u{a0}\u{a0}a: {type: 'pulumi:Stash'}\n").says("no-break space");
    refused("name:\u{a0}shop\nruntime: yaml\n").says("no-break space");
    refused("```yaml\nname: shop\n```\n").says("Markdown fence");
    refused("name: shop\routputs:\r  a: ${b}\r").says("Pulumi.yaml:3:");
    Project::new("").run(&["plan"]).success().says("Pulumi.yaml is empty");
    refused("- a\n").says("must hold a mapping");

    let project = Project::empty();
    project.run(&["validate"]).failure().says("no Pulumi.yaml or cairn.yaml");
    project.write("cairn.yaml", b"outputs: {a: gr\xfc\xdf}\n");
    project.run(&["validate"]).failure().says("neither UTF-8 nor UTF-16");
    project.set_stack("{}");
    project.run(&["validate"]).failure().says("both Pulumi.yaml and cairn.yaml exist");
}

#[test]
fn a_file_that_lost_its_text_deletes_nothing() {
    let project = Project::new("resources: {kept: {type: 'random:RandomPet'}}");
    project.apply();
    for blank in ["", "\u{feff}\r\n", "---\n# nothing\n"] {
        project.set_stack(blank);
        project.run(&["apply", "--yes"]).failure().says("the stack file is empty");
    }
    project.set_stack("resources: {}");
    assert_eq!(project.plan()["summary"]["delete"], 1);
    project.set_stack("");
    project.run(&["destroy", "--yes"]).success().says("1 deleted");
}

#[test]
fn a_project_in_another_language_leaves_the_stack_to_cairn_yaml() {
    let project = Project::new("name: shop\nruntime: nodejs\n");
    project.write("cairn.yaml", "outputs: {a: '${size}'}");
    project.write("Pulumi.dev.yaml", "config: {size: 3}");
    project.apply();
    assert_eq!(project.outputs(), json!({"a": 3}));
}

#[test]
fn setting_config_keeps_the_encoding_the_line_ends_and_the_comments() {
    let project = Project::new("name: shop\n");
    let saved = |text: &str| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes);
    project.write(
        "Pulumi.dev.yaml",
        saved("# dev\nconfig:\n    size: 1 # small\n    old: x\n\n# end\n"),
    );
    project.run(&["config", "set", "shop:size", "2"]).success();
    project.run(&["config", "set", "city", "Zürich"]).success();
    project.run(&["config", "rm", "old"]).success();
    let expected = "# dev\nconfig:\n    size: \"2\" # small\n    shop:city: Zürich\n\n# end\n";
    assert_eq!(fs_err::read(project.path("Pulumi.dev.yaml")).unwrap(), saved(expected));
}

#[test]
fn an_edit_that_would_reach_through_an_anchor_is_refused() {
    let project = Project::new("{}");
    let file = "config:\n  a: &shared 1\n  b: *shared\n";
    project.write("Pulumi.dev.yaml", file);
    project.run(&["config", "set", "a", "2"]).failure().says("cannot be edited safely");
    assert_eq!(project.read("Pulumi.dev.yaml"), file);
}
