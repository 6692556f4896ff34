//! `std`, `random`, `tls`, the stash and stack references.

use serde_json::{Value, json};

use super::{outputs_of, refused};
use crate::support::Project;

#[test]
fn std_functions_compute() {
    let cases = [
        ("filebase64", "input: note.txt", json!("YWJj")),
        ("file", "input: note.txt", json!("abc")),
        ("fileexists", "input: none.txt", json!(false)),
        ("filemd5", "input: note.txt", json!("900150983cd24fb0d6963f7d28e17f72")),
        ("base64sha256", "input: abc", json!("ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=")),
        ("base64decode", "input: YWJj", json!("abc")),
        ("urlencode", "input: a b/é~", json!("a+b%2F%C3%A9~")),
        ("jsondecode", "input: '[1]'", json!([1])),
        ("replace", "text: a.b, search: ., replace: '-'", json!("a-b")),
        ("replace", "text: ab12, search: '/([a-z]+)/', replace: '<$1>'", json!("<ab>12")),
        ("format", "input: '%s-%03d %.1f%%', args: [vm, 7, 0.5]", json!("vm-007 0.5%")),
        ("substr", "input: héllo, offset: -4, length: 2", json!("él")),
        ("title", "input: hello wORLD", json!("Hello World")),
        ("trim", "input: '?!a!', cutset: '!?'", json!("a")),
        ("indent", "input: \"a\\nb\", spaces: 2", json!("a\n  b")),
        ("join", "input: [a, 1], separator: +", json!("a+1")),
        ("split", "text: a+b, separator: +", json!(["a", "b"])),
        ("basename", "input: a/b/", json!("b")),
        ("concat", "input: [[1], [2]]", json!([1, 2])),
        ("merge", "input: [{a: 1, b: 1}, {b: 2}]", json!({"a": 1, "b": 2})),
        ("lookup", "map: {a: 1}, key: b, default: 2", json!(2)),
        ("element", "input: [a, b], index: 3", json!("b")),
        ("flatten", "input: [[1, [2]], 3]", json!([1, 2, 3])),
        ("distinct", "input: [b, a, b]", json!(["b", "a"])),
        ("coalesce", "input: ['', null, a]", json!("a")),
        ("slice", "list: [1, 2, 3], from: -2", json!([2, 3])),
        ("range", "start: 1, limit: 6, step: 2", json!([1, 3, 5])),
        ("max", "input: [1, 2.5]", json!(2.5)),
        ("cidrsubnet", "input: 10.1.2.0/16, newbits: 8, netnum: 5", json!("10.1.5.0/24")),
        ("cidrsubnet", "input: 'fd00::/48', newbits: 16, netnum: 162", json!("fd00:0:0:a2::/64")),
        ("cidrhost", "input: 10.0.0.0/24, host: -2", json!("10.0.0.254")),
        ("cidrnetmask", "input: 10.0.0.0/12", json!("255.240.0.0")),
    ];
    let calls =
        cases.iter().map(|(name, arguments, _)| format!("    - fn::std:{name}: {{{arguments}}}\n"));
    let project = Project::new(&format!("outputs:\n  all:\n{}", calls.collect::<String>()));
    project.write("note.txt", "abc");
    project.apply();
    let expected: Value = cases.iter().map(|(.., result)| json!({"result": result})).collect();
    assert_eq!(project.outputs()["all"], expected);
}

#[test]
fn std_functions_refuse_what_has_no_answer() {
    refused(
        "
outputs:
  a: {'fn::std:cidrsubnet': {input: 10.0.0.0/24, newbits: 2, netnum: 4}}
  b: {'fn::std:element': {input: [], index: 0}}
  c: {'fn::std:range': {limit: 1e18}}
  d: {'fn::std:uper': {input: a}}
",
    )
    .says("`netnum` does not fit")
    .says("`input` is empty")
    .says("exceed the limit")
    .says("did you mean `std:upper`?");
}

const RANDOM: &str = "
resources:
  text: {type: 'random:RandomString', properties: {length: 40, upper: false, special: false}}
  password:
    type: random:index/randomPassword:RandomPassword
    properties: {length: 6, minSpecial: 3, minNumeric: 3, overrideSpecial: _, keepers: {round: 1}}
  pet: {type: 'random:RandomPet', properties: {prefix: my, length: 3}}
  id: {type: 'random:RandomId', properties: {byteLength: 4, prefix: x}}
  number: {type: 'random:RandomInteger', properties: {min: -3, max: -2}}
outputs:
  text: ${text.result}
  password: ${password.result}
  pet: ${pet.id}
  id: ['${id.hex}', '${id.dec}']
  number: ${number.result}
";

#[test]
fn random_values_follow_their_inputs_and_last_until_a_keeper_changes() {
    let project = Project::new(RANDOM);
    project.apply();
    let first = project.outputs();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let is_plain = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit();
    assert_eq!(text(&first["text"]).matches(is_plain).count(), 40);
    let password = text(&first["password"]);
    assert_eq!([password.matches('_').count(), password.matches(char::is_numeric).count()], [3, 3]);
    assert_eq!(project.run(&["output", "--json"]).json()["password"], json!({"$secret": true}));
    assert_eq!(text(&first["pet"]).strip_prefix("my-").unwrap().split('-').count(), 3);
    let number = u32::from_str_radix(&text(&first["id"][0])[1..], 16).unwrap();
    assert_eq!(first["id"][1], format!("x{number}"));
    assert!(first["number"] == -3 || first["number"] == -2);

    project.edit("round: 1", "round: 2");
    assert_eq!(project.steps(), ["replace password"]);
    project.apply();
    assert_eq!(project.outputs()["text"], first["text"]);
    project.destroy();
    assert_ne!(outputs_of(RANDOM)["text"], first["text"]);
}

#[test]
fn a_private_key_is_secret_and_its_public_half_is_not() {
    let kinds = [
        ("algorithm: RSA", "ssh-rsa AAAAB3NzaC1yc2EAAAADAQAB", "RSA PRIVATE KEY"),
        ("algorithm: ECDSA, ecdsaCurve: P521", "ecdsa-sha2-nistp521 AAAA", "EC PRIVATE KEY"),
        ("algorithm: ED25519", "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5", "PRIVATE KEY"),
    ];
    for (inputs, public, label) in kinds {
        let project = Project::new(&format!(
            "resources:\n  key: {{type: 'tls:PrivateKey', properties: {{{inputs}}}}}\n\
             outputs: {{public: '${{key.publicKeyOpenssh}}', private: '${{key.privateKeyPem}}'}}"
        ));
        project.apply().says(public).never_says("PRIVATE KEY");
        assert!(!project.read(".cairn/dev.state.json").contains("PRIVATE KEY"));
        let private = project.outputs()["private"].take();
        assert!(private.as_str().unwrap().starts_with(&format!("-----BEGIN {label}-----\n")));
    }
    refused("resources: {key: {type: 'tls:PrivateKey', properties: {algorithm: ECDSA}}}")
        .says("P224");
}

#[test]
fn a_stash_keeps_its_first_value() {
    let project = Project::new(
        "resources: {s: {type: 'pulumi:Stash', properties: {input: first}}}\n\
         outputs: {both: ['${s.input}', '${s.output}']}",
    );
    project.apply();
    project.edit("first", "second");
    project.apply();
    assert_eq!(project.outputs()["both"], json!(["second", "first"]));
}

#[test]
fn a_stack_reference_reads_another_instance_or_a_listed_stack() {
    let project =
        Project::new("name: shop\noutputs: {range: 10.0.0.0/16, key: {fn::secret: hunter2}}");
    project.run(&["apply", "--yes", "-s", "base"]).success();
    project.set_stack(
        "
name: shop
resources:
  base: {type: 'pulumi:pulumi:StackReference', properties: {name: acme/shop/base}}
  kept: {type: 'pulumi:Stash', options: {dependsOn: ['${base}']}}
outputs:
  key: ${base.outputs[\"key\"]}
  range: {fn::stackReference: [acme/network/prod, range]}
",
    );
    project.run(&["plan"]).failure().says("where the state of `acme/network/prod` is");
    let places = |place: &str| {
        project.write(
            "Pulumi.dev.yaml",
            format!("config: {{'cairn:stacks': {{acme/network/prod: {place}}}}}"),
        );
    };
    places("nowhere.json");
    project.run(&["plan"]).failure().says("has no state at `nowhere.json`");
    places(".cairn/base.state.json");
    project.apply().never_says("hunter2");
    assert_eq!(project.outputs(), json!({"key": "hunter2", "range": "10.0.0.0/16"}));
}
