//! References, interpolation and builtins.

use serde_json::json;

use super::{outputs_of, refused};
use crate::support::Project;

#[test]
fn references_keep_their_type_and_escapes_stay_text() {
    let outputs = outputs_of(
        r#"
name: shop
variables:
  site: {ports: [80, 443], a.b: dotted}
  index.html: page
  version: 1.30
outputs:
  whole: ${site.ports}
  angled: $<site.ports[1]>
  embedded: ${pulumi.project}-$<pulumi.stack>:${site.ports[0]}
  quoted: ${site["a.b"]} ${["index.html"]}
  escaped: $${site} $$<site> pa$$word $$${site.ports[0]}
  script: gcc $< -o $@ $<other> $(pwd) $HOME
  spelled: v${version}
  number: ${version}
  keyed: {"${pulumi.stack}-key": yes}
"#,
    );
    let expected = json!({
        "whole": [80, 443],
        "angled": 443,
        "embedded": "shop-dev:80",
        "quoted": "dotted page",
        "escaped": "${site} $<site> pa$word $80",
        "script": "gcc $< -o $@ $<other> $(pwd) $HOME",
        "spelled": "v1.30",
        "number": 1.3,
        "keyed": {"dev-key": "yes"},
    });
    assert_eq!(outputs, expected);
}

#[test]
fn builtins_compute() {
    let project = Project::new(
        r#"
Resources:
  kept: {Type: "pulumi:Stash", Name: logical}
outputs:
  join: {fn::join: [", ", [a, 1.50]]}
  split: {Fn::Split: [",", "a,,b"]}
  letters: {fn::split: ["", "hé"]}
  select: {fn::select: [1, [a, b]]}
  json: {fn::toJSON: {b: [1.0, 0.5, null], a: "<&>"}}
  base64: {fn::fromBase64: {fn::toBase64: héllo}}
  sha1: {fn::sha1: abc}
  length: [{fn::length: "e\u0301"}, {fn::length: [1, 2]}, {fn::length: {a: 1}}]
  single: [{fn::singleOrNone: [a]}, {fn::singleOrNone: []}]
  text: {fn::readFile: note.txt}
  bytes: {fn::filebase64: note.txt}
  hash: {fn::filebase64sha256: note.txt}
  identity: [{fn::pulumiResourceName: "${kept}"}, {fn::pulumiResourceType: "${kept}"}]
  urn: ${kept.urn}
"#,
    );
    project.write("note.txt", "abc");
    project.apply();
    let expected = json!({
        "join": "a, 1.50",
        "split": ["a", "", "b"],
        "letters": ["h", "é"],
        "select": "b",
        "json": r#"{"a":"\u003c\u0026\u003e","b":[1,0.5,null]}"#,
        "base64": "héllo",
        "sha1": "a9993e364706816aba3e25717850c26c9cd0d89d",
        "length": [1, 2, 1],
        "single": ["a", null],
        "text": "abc",
        "bytes": "YWJj",
        "hash": "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=",
        "identity": ["logical", "pulumi:index:Stash"],
        "urn": "urn:pulumi:dev::project::pulumi:index:Stash::logical",
    });
    assert_eq!(project.outputs(), expected);
}

#[test]
fn secrecy_spreads_until_it_is_removed() {
    let project = Project::new(
        r#"
variables:
  vault: {fn::secret: {key: hunter2}}
outputs:
  path: ${vault.key}
  text: x${vault.key}
  builtin: {fn::toJSON: [plain, "${vault.key}"]}
  call: {fn::invoke: {function: "std:upper", arguments: {input: "${vault.key}"}, return: result}}
  keyed: {"${vault.key}": 1}
  member: [plain, "${vault.key}"]
  open: {fn::unsecret: {fn::length: "${vault.key}"}}
"#,
    );
    project.apply().never_says("hunter2").never_says("HUNTER2");
    let secret = json!({"$secret": true});
    let expected = json!({
        "path": secret, "text": secret, "builtin": secret, "call": secret, "keyed": secret,
        "member": ["plain", secret], "open": 7,
    });
    assert_eq!(project.run(&["output", "--json"]).success().json(), expected);
    assert_eq!(project.outputs()["call"], "HUNTER2");
}

#[test]
fn only_what_needs_an_unknown_is_unknown() {
    let project = Project::new(
        r#"
resources:
  id: {type: "random:RandomUuid"}
  kept:
    type: pulumi:Stash
    properties:
      input:
        text: x-${id.result}
        chosen: {fn::select: [0, [known, "${id.result}"]]}
        count: {fn::length: [a, "${id.result}"]}
"#,
    );
    let plan = project.plan().to_string();
    assert_eq!(plan.matches("$unknown").count(), 1, "{plan}");
    assert!(plan.contains("known"), "{plan}");
}

#[test]
fn an_outputs_string_takes_a_flat_list_and_has_no_value_with_a_null() {
    let project = Project::new(
        "variables: {v: [a, 1], none: null, text: 'a${none}'}\noutputs:\n  list: is ${v}\n  url: https://${none}/api\n  made: {fn::toBase64: 'a${none}'}\n  passed: {fn::split: [/, '${text}']}\n",
    );
    project.apply().says("the string around it has no value");
    assert_eq!(project.outputs(), serde_json::json!({"list": "is [a 1]"}));
    project.run(&["output", "url"]).failure();
    project.assert_empty_plan();

    for structure in ["{k: a}", "[a, {k: b}]", "[a, null]"] {
        project.set_stack(&format!("variables: {{v: {structure}}}\noutputs:\n  o: is ${{v}}\n"));
        project.run(&["plan"]).failure().says("inside a longer string");
    }
}

#[test]
fn builtins_refuse_what_they_cannot_compute() {
    refused(
        r#"
outputs:
  a: {fn::join: [a]}
  b: {fn::join: ["", [[nested]]]}
  c: {fn::select: [2, [a, b]]}
  d: {fn::fromBase64: "//79"}
  e: {fn::singleOrNone: [a, b]}
  f: {fn::readFile: missing.txt}
  g: {fn::fileArchive: site.tar.gz}
"#,
    )
    .says("`fn::join` takes a list of two")
    .says("needs strings to join, but was given a list")
    .says("outside its list of 2")
    .says("bytes that are not UTF-8")
    .says("more than one item")
    .says("missing.txt")
    .says("tar archives are not supported")
    .says("found 7 errors");
}

#[test]
fn an_archive_changes_with_its_content_alone() {
    let project = Project::new(
        r#"
resources:
  kept:
    type: pulumi:Stash
    properties:
      input:
        fn::assetArchive:
          site: {fn::fileArchive: www}
          note.txt: {fn::stringAsset: hello}
"#,
    );
    project.write("www/css/site.css", "a");
    project.apply();
    project.write("public/css/site.css", "a");
    project.edit("www", "public");
    project.assert_empty_plan();
    project.write("public/css/site.css", "b");
    assert_eq!(project.steps(), ["update kept"]);
}
