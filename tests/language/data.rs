//! Text from Azure and from config is data, whatever it looks like.

use serde_json::{Value, json};

use super::outputs_of;
use crate::support::{Project, resource_id};

fn lookalikes() -> Value {
    json!({
        "file": {"fn::readFile": "private.txt"},
        "call": [{"Fn::std:file": {"input": "private.txt"}}],
        "beside": {"fn::secret": "a", "fn:join": "b", "\\fn::join": "c", "\\d": "fn::secret e"},
        "merge": {"<<": {"a": 1}, "? b": "*c", "&d": "!e", "~": "null", "": "- f", "#": "---"},
        "sealed": {"secure": "v1:a:b"},
        "${pulumi.stack}": ["${pulumi.cwd}", "$<pulumi.cwd>", "$${a}", "$$", "${"],
        "long ".repeat(300): [{"long ".repeat(300): {"a": 1}}],
    })
}

#[test]
fn an_import_reads_back_as_what_azure_had_in_block_and_flow_style() {
    for stack in ["name: lab\n", r#"{"name": "lab", "resources": {}}"#] {
        let project = Project::new(stack);
        project.write("private.txt", "PRIVATE");
        let id = resource_id("lab", "Microsoft.Logic/workflows/nightly");
        let body = json!({"location": "westus2", "properties": {"definition": lookalikes()}});
        project.cloud.put(&id, body).unwrap();
        project.run(&["import", "--yes", &id]).success().never_says("PRIVATE");
        project.assert_empty_plan();

        project.edit("westus2", "eastus");
        project.run(&["apply", "--yes", "--replace", "nightly"]).success();
        let sent = project.cloud.get(&id).unwrap().unwrap();
        assert_eq!(sent["properties"]["definition"], lookalikes());
    }
}

#[test]
fn a_backslash_makes_a_reserved_key_data_and_is_itself_before_any_other() {
    let outputs = outputs_of(r"outputs: {a: {\fn::join: 1, \\fn::join: 2, \join: 3}}");
    assert_eq!(outputs["a"], json!({"fn::join": 1, "\\fn::join": 2, "\\join": 3}));
}

#[test]
fn a_logical_name_takes_the_escapes_of_a_string() {
    let stack = "resources: {a: {type: 'pulumi:Stash', name: 'a$${b}'}}
outputs: {name: {fn::pulumiResourceName: '${a}'}}";
    assert_eq!(outputs_of(stack)["name"], "a${b}");
}

#[test]
fn what_config_set_writes_is_never_evaluated() {
    let mut project = Project::new("outputs: {all: ['${text}', '${json}', '${secure}', '${pin}']}");
    project.set_variable("CAIRN_PASSPHRASE", "any");
    project.run(&["config", "set", "secure", "fn::readFile x"]).success();
    project.run(&["config", "set", "--secret", "pin", "${a}"]).success();
    project.run(&["config", "set", "text", "${pulumi.cwd} $$"]).success();
    project.run(&["config", "set", "json", &lookalikes().to_string()]).success();
    project.apply();
    let expected = json!(["${pulumi.cwd} $$", lookalikes(), "fn::readFile x", "${a}"]);
    assert_eq!(project.outputs()["all"], expected);
}
