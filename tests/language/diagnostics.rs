//! What a faulty stack is told.

use insta::assert_snapshot;

use super::refused;
use crate::support::Project;

#[test]
fn faults_of_declarations_come_together() {
    assert_snapshot!(refused(
        r#"variables:
  group: lab
resources:
  group: {type: "azure-native:resources:ResourceGroup"}
  fleet:
    type: azure-native:containerservice:Flet
  untyped:
    properties: {}
  pet:
    type: random:RandomPet
    prefix: misplaced
    protect: true
    options:
      dependson: ${fleet}
      retainOnDelet: true
"#
    ));
}

#[test]
fn faults_of_properties_come_together() {
    assert_snapshot!(refused(
        r#"resources:
  key:
    type: tls:PrivateKey
    properties:
      algorithm: RSB
      rsaBits: "4096"
  text:
    type: random:RandomString
    properties:
      lenght: 8
      keepers: [a]
      upper: true
      upper: false
  number:
    type: random:RandomInteger
    properties:
      min: 1.5
"#
    ));
}

#[test]
fn faults_of_references_come_together() {
    assert_snapshot!(refused(
        r#"variables:
  settings: {size: 3}
  shout:
    fn::invoke:
      function: std:upper
      arguments: {input: a}
      return: reslt
resources:
  fleet:
    type: azure-native:containerservice:Fleet
    properties: {resourceGroupName: lab, location: westus}
outputs:
  undefined: size ${setings.size}
  key: ${settings.sise}
  output: https://${fleet.hubProfile.fqnd}/
  scalar: ${settings.size.x}
  open: ${settings
"#
    ));
}

#[test]
fn no_excerpt_or_message_shows_a_secret() {
    let project = Project::new(
        r#"
config:
  pin: {type: integer, secret: true, default: SECRET1}
  token: {type: integer, secret: true}
variables:
  marked: [{fn::secret: SECRET2}, "${missing}"]
  reached: [SECRET3, "${missing}"]
resources:
  cert: {type: "azure:batch:Certificate", properties: {password: SECRET4, nope: 1}}
  slip: {type: "azure:batch:Certificate", properties: {pasword: SECRET5}}
  through: {type: "azure:batch:Certificate", properties: {password: "${reached[0]}"}}
  invalid: {type: "azure:batch:Nothing", properties: {password: SECRET6}}
  key: {type: "tls:PrivateKey", properties: {algorithm: {fn::secret: SECRET7}}}
outputs:
  file: {fn::readFile: {fn::secret: SECRET8}}
"#,
    );
    project.write("Pulumi.dev.yaml", "config:\n  token: SECRET9\n");
    project.run(&["validate"]).failure().says("*******").never_says("SECRET");
    refused("variables:\n  password: \"SECRET\" x\n").says("invalid YAML").never_says("SECRET");
}

#[test]
fn a_secret_cannot_be_part_of_an_id() {
    refused(
        r#"
resources:
  password: {type: "random:RandomPassword", properties: {length: 8}}
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: "rg-${password.result}", location: westus}
"#,
    )
    .says("`resourceGroupName` is part of the resource's ID, so it cannot be secret")
    .says("fn::unsecret");
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let cases = [
        ("runtime: nodejs", "the runtime `nodejs` is not supported"),
        ("runtime: {name: yaml, options: {compiler: cue}}", "`compiler` is not supported"),
        ("outputs: {a: !Ref b}", "the YAML tag `!Ref` is not supported"),
        ("resources: {p: {type: 'pulumi:providers:aws'}}", "does not support the provider `aws`"),
        ("resorces: {}", "did you mean `resources`?"),
    ];
    for (stack, message) in cases {
        refused(stack).says(message).says("Pulumi.yaml:1:");
    }
}
