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
    refused("outputs:\n  \u{200b}a: 1\n").says("invisible character U+200B").says("Pulumi.yaml:2:");
    refused("outputs:\n\u{3000}a: 1\n  b: 2\n").says("invisible character U+3000");
    refused("outputs:\n  a\u{a0}: 1\n").says("no-break space");
    refused("outputs:\n  a:\n    - name:\u{a0}web\n").says("followed by a no-break space");
    refused("name：shop\nruntime: yaml\n").says("full-width");
    refused("name:shop\nruntime: yaml\n").says("put a space after each key's `:`");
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
fn a_no_break_space_in_prose_or_in_quotes_is_text() {
    let outputs = super::outputs_of(
        "outputs:\n  a: Note:\u{a0}un\n  'b\u{a0}':\n    - Deux\u{a0}:\u{a0}trois\n",
    );
    assert_eq!(outputs, json!({"a": "Note:\u{a0}un", "b\u{a0}": ["Deux\u{a0}:\u{a0}trois"]}));
}

#[test]
fn a_damaged_config_file_is_not_taken_at_its_word() {
    let mut project = Project::new("config: {size: 1}");
    project.set_variable("CAIRN_PASSPHRASE", "any");
    let validate = |config: &str| {
        project.write("Pulumi.dev.yaml", config);
        project.run(&["validate"])
    };
    validate("config:\n  pin:\n    secure:\u{a0}v1:a:b\n").failure().says("no-break space");
    validate("config:\n  pin:\n    secure:v1:a:b\n").failure().says("not as a secret");
    project.run(&["config", "get", "pin"]).failure().says("not as a secret");
    validate("config:\n  pin:\n    secure: v1:a:b\n").failure().says("no `encryptionsalt`");
    validate("config:\nsize: 2\n").failure().says("`size` would be ignored");
    validate("x-size: &size 2\nconfig: {size: *size}\n").success().never_says("ignored");
}

#[test]
fn a_file_that_a_program_reads_keeps_its_bytes() {
    let project = Project::new("outputs: {script: {fn::readFile: my script.ps1}}");
    project.write("my script.ps1", "\u{feff}echo é\r\n");
    project.apply();
    assert_eq!(project.outputs()["script"], "\u{feff}echo é\r\n");
    project.write("my script.ps1", utf16("echo", u16::to_le_bytes));
    project.run(&["validate"]).failure().says("not UTF-8 text");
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
fn a_value_that_is_rewritten_keeps_its_comments_with_any_line_end() {
    let project = Project::new("{}");
    let before =
        "config:\n  a: # fill in\n  b: # zones\n    # first\n    - 1 # north\n  c: 1 # short\n";
    let after =
        "config:\n  a: x # fill in\n  # first\n  # north\n  b: x # zones\n  c: x # short\n  d: x\n";
    for end in ["\n", "\r\n", "\r"] {
        project.write("Pulumi.dev.yaml", before.replace('\n', end));
        for (key, value) in [("a", "x"), ("b", "x"), ("c", "x"), ("d", "x")] {
            project.run(&["config", "set", key, value]).success();
        }
        assert_eq!(project.read("Pulumi.dev.yaml"), after.replace('\n', end));
    }
}

#[test]
fn an_edit_that_would_do_more_or_less_than_was_asked_is_refused() {
    let project = Project::new("{}");
    for (file, edit) in [
        ("config:\n  a: &shared 1\n  b: *shared\n", &["set", "a", "2"][..]),
        ("config: {a: &empty\n}\n", &["set", "a", "2"]),
        ("config: !!str\n  <<: {a: 1}\n", &["rm", "a"]),
    ] {
        project.write("Pulumi.dev.yaml", file);
        project.run(&[&["config"], edit].concat()).failure().says("cannot be edited safely");
        assert_eq!(project.read("Pulumi.dev.yaml"), file);
    }
}
