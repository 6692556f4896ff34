//! Config: its types, its secrets, and `cairn config`.

use serde_json::json;

use crate::support::{Project, group_id};

#[test]
fn text_that_looks_like_something_else_is_sent_as_written() {
    let project = Project::new(
        r#"
config:
  declared: {type: string}
  count: {type: string, default: "2"}
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties:
      resourceGroupName: lab
      location: westus
      tags: {a: "${zeros}", b: "${half}", c: "${no}", d: "v${version}", e: 1.30, f: 0042, g: True}
  pet: {type: "random:RandomPet", properties: {length: "${count}"}}
outputs:
  any: ["${declared}", "${count}", "${no}", "${half}", "${list[1]}"]
  json: {fn::toJSON: "${count}"}
"#,
    );
    project.write(
        "Pulumi.dev.yaml",
        r#"config: {zeros: "0042", half: "0.50", no: "false", version: 1.30, declared: false, list: "[1, 2]"}"#,
    );
    project.apply();
    let tags = json!({"a": "0042", "b": "0.50", "c": "false", "d": "v1.30", "e": "1.30", "f": "0042", "g": "True"});
    assert_eq!(project.cloud.get(&group_id("lab")).unwrap().unwrap()["tags"], tags);
    assert_eq!(project.outputs(), json!({"any": ["false", "2", false, "0.50", 2], "json": "2"}));
}

#[test]
fn the_command_line_beats_the_instance_which_beats_the_default() {
    let project =
        Project::new("name: shop\nconfig: {a: 1, b: 1, c: {value: 1}}\nstackConfigDir: conf\n");
    project.write(
        "Main.yaml",
        r#"
configuration:
  derived: {default: "${a}-${pulumi.stack}"}
  renamed: {type: "List<String>", name: other}
outputs:
  all: ["${a}", "${shop:b}", "${c}", "${derived}", "${renamed}", "${azure-native:location}"]
"#,
    );
    let file = "config: {'shop:config:b': 2, c: 2, other: [1.10], 'azure-native:location': westus}";
    project.write("conf/Pulumi.dev.yaml", file);
    project.run(&["apply", "--yes", "-c", "c=3"]).success();
    assert_eq!(project.outputs()["all"], json!([1, 2, 3, "1-dev", ["1.10"], "westus"]));
}

#[test]
fn missing_and_mistyped_values_are_reported_together() {
    let project = Project::new(
        "
config:
  password: {type: string, secret: true}
  count: {type: integer}
  size: {type: integer}
  ports: {type: array, items: {type: integer}, default: [80, http]}
  odd: {type: text, default: a}
",
    );
    project.write("Pulumi.dev.yaml", "config:\n  count: many\n  shop:size: 1\n");
    insta::assert_snapshot!(project.run(&["validate"]).failure());
}

#[test]
fn values_are_set_listed_and_removed() {
    let project = Project::new("name: shop\nconfig:\n  size: 1\n  needed: {type: string}\n");
    project.run(&["config", "set", "version", "1.30"]).success();
    project.run(&["config", "set", "azure-native:location", "westus"]).success();
    project.run(&["config", "set", "size", "-2"]).success();
    let file =
        "config:\n  shop:version: \"1.30\"\n  azure-native:location: westus\n  shop:size: \"-2\"\n";
    assert_eq!(project.read("Pulumi.dev.yaml"), file);
    assert_eq!(project.run(&["config", "get", "shop:version"]).success().stdout, "1.30\n");

    project.run(&["config", "rm", "size"]).success();
    project.run(&["config", "rm", "size"]).failure().says("does not set `size`");
    project.run(&["config", "get", "verson"]).failure().says("did you mean `version`?");
    project.run(&["config", "list"]).success().says("needed: (not set)");
    let listed = project.run(&["config", "list", "--json"]).success().json();
    assert_eq!(listed, json!({"azure-native:location": "westus", "size": 1, "version": "1.30"}));
}

#[test]
fn a_secret_is_encrypted_and_opens_only_with_its_passphrase() {
    let mut project =
        Project::new("config:\n  pin: {type: string, secret: true}\noutputs:\n  pin: x${pin}\n");
    project.run(&["config", "set", "pin", "0042"]).failure().says("pass --secret");
    project.run(&["config", "set", "pin", "0042", "--secret"]).failure().says("CAIRN_PASSPHRASE");

    project.set_variable("PULUMI_CONFIG_PASSPHRASE", "right");
    project.write("typed.txt", "pin 0042\r\n");
    let mut command = project.command(&["config", "set", "--secret", "pin"]);
    let typed = std::fs::File::open(project.path("typed.txt")).unwrap();
    assert!(command.stdin(typed).status().unwrap().success());
    let file = project.read("Pulumi.dev.yaml");
    assert!(file.contains("    secure: v1:") && !file.contains("pin 0042"), "{file}");
    project.run(&["config", "list"]).success().says("(secret)").never_says("0042");
    assert_eq!(
        project.run(&["config", "get", "pin", "--show-secrets"]).success().stdout,
        "pin 0042\n"
    );

    project.set_variable("PULUMI_CONFIG_PASSPHRASE", "wrong");
    project.run(&["validate"]).failure().says("the passphrase does not open");
    project.run(&["config", "set", "--secret", "other", "x"]).failure();
    assert_eq!(project.read("Pulumi.dev.yaml"), file);

    project.unset_variable("PULUMI_CONFIG_PASSPHRASE");
    project.run(&["validate"]).success();
    project.run(&["apply", "--yes"]).failure().says("PASSPHRASE");
}
