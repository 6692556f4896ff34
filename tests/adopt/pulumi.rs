//! Taking over a Pulumi stack.

use serde_json::{Value, json};

use super::{STACK_FILE, assert_quiet, holding, in_lab, refreshed_plan, tamper};
use crate::support::{Project, group_id};

const FLEET: &str = "Microsoft.ContainerService/fleets/fleet1a2b3c4d";
const PASSWORD: &str = "k3pt-as-it-was";
const IMPORT: [&str; 4] = ["import", "--from-pulumi", "export.json", "--yes"];

const PROGRAM: &str = "\
name: lab
runtime: yaml
resources:
  group:
    type: azure-native:resources:ResourceGroup
    name: the-group
    options: {protect: true}
  password:
    type: random:RandomPassword
    properties: {length: 14}
  fleet:
    type: azure-native:containerservice:Fleet
    properties:
      resourceGroupName: ${group.name}
      tags: {tier: bronze, key: '${password.result}'}
outputs:
  name: ${fleet.name}
  password: ${password.result}
";

fn secret(field: &str, text: String) -> Value {
    json!({"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", field: text})
}

fn resource(token: &str, name: &str, id: &str, inputs: Value, outputs: Value) -> Value {
    let urn = format!("urn:pulumi:dev::lab::{token}::{name}");
    json!({"urn": urn, "custom": !id.is_empty(), "type": token, "id": id, "inputs": inputs, "outputs": outputs})
}

fn export(password: &Value) -> Value {
    let (name, tags) = ("fleet1a2b3c4d", json!({"tier": "bronze", "key": password}));
    let mut group = resource(
        "azure-native:resources:ResourceGroup",
        "the-group",
        &group_id("lab"),
        json!({"resourceGroupName": "lab", "location": "North Europe", "__createBeforeDelete": true}),
        json!({"name": "lab", "location": "northeurope"}),
    );
    group["protect"] = json!(true);
    json!({"version": 3, "deployment": {"resources": [
        resource("pulumi:pulumi:Stack", "lab-dev", "", json!({}), json!({"name": name, "password": password})),
        resource("pulumi:providers:azure-native", "default", "1", json!({}), json!({})),
        group,
        resource(
            "random:index/randomPassword:RandomPassword",
            "password",
            "none",
            json!({"length": 14, "number": true, "__defaults": ["number"]}),
            json!({"length": 14, "result": password}),
        ),
        resource(
            "azure-native:containerservice:Fleet",
            "fleet",
            &in_lab(FLEET),
            json!({"fleetName": name, "resourceGroupName": "lab", "location": "northeurope", "tags": tags}),
            json!({"name": name, "location": "northeurope", "tags": tags, "azureApiVersion": "2023-10-15"}),
        ),
    ]}})
}

fn running_stack() -> Project {
    let tags = json!({"tier": "bronze", "key": PASSWORD});
    let hub = json!({"hubProfile": {"dnsPrefix": "chosen-by-azure"}});
    let project =
        holding(&[(FLEET, json!({"location": "North Europe", "tags": tags, "properties": hub}))]);
    project.write(
        "export.json",
        export(&secret("plaintext", json!(PASSWORD).to_string())).to_string(),
    );
    project
}

#[test]
fn names_random_values_secrets_protection_and_outputs_are_kept_with_no_request() {
    let project = running_stack();
    project.set_stack(PROGRAM);
    project.run(&IMPORT).success().never_says(PASSWORD).never_says("warning");
    project.assert_empty_plan();
    assert!(project.cloud.requests().is_empty());
    assert_eq!(project.outputs(), json!({"name": "fleet1a2b3c4d", "password": PASSWORD}));
    assert_eq!(project.read(STACK_FILE), PROGRAM);
    assert!(!project.read(".cairn/dev.state.json").contains(PASSWORD));

    let before = project.files();
    project.run(&IMPORT).success().says("Nothing to import");
    assert_eq!(project.files(), before);
    project.run(&["destroy", "--yes"]).failure().says("protected");
}

#[test]
fn a_final_line_end_is_the_only_difference_that_is_forgiven() {
    for (tier, steps) in [("\"bronze\\n\"", 0), ("\"bronze \\n\"", 1)] {
        let project = running_stack();
        project.set_stack(&PROGRAM.replace("bronze", tier));
        project.run(&IMPORT).success();
        assert_eq!(project.steps().len(), steps, "{tier}");
    }
}

#[test]
fn the_first_refresh_shows_only_what_changed_since_pulumi_last_looked() {
    let project = running_stack();
    project.set_stack(PROGRAM);
    project.run(&IMPORT).success();
    assert_quiet(&project);
    let requests = project.cloud.take_requests();
    let read = requests.iter().find(|request| request.path == in_lab(FLEET)).unwrap();
    assert_eq!(read.parameter("api-version"), Some("2023-10-15"));
    tamper(&project, &in_lab(FLEET), |body| body["tags"]["tier"] = json!("tin"));
    let plan = refreshed_plan(&project);
    assert_eq!(plan["drift"][0]["changes"].as_array().unwrap().len(), 1);
    assert_eq!(plan["steps"][0]["changes"][0]["new"], "bronze");
}

#[test]
fn a_program_in_another_language_gets_a_stack_file_beside_it() {
    let project = running_stack();
    project.set_stack("name: lab\nruntime: nodejs\n");
    project.run(&IMPORT).success().says("`tags.key`");
    assert_eq!(project.steps(), [""; 0]);
    insta::assert_snapshot!(project.read("cairn.yaml"), @r#"
    resources:
      the-group:
        type: azure-native:resources:ResourceGroup
        properties:
          resourceGroupName: lab
          location: North Europe
        options:
          protect: true
      password:
        type: random:index:RandomPassword
        properties:
          length: 14
      fleet:
        type: azure-native:containerservice:Fleet
        properties:
          fleetName: fleet1a2b3c4d
          resourceGroupName: ${the-group.name}
          location: northeurope
          tags:
            tier: bronze
    "#);
}

#[test]
fn encrypted_secrets_need_their_passphrase() {
    let mut project = running_stack();
    project.set_stack(PROGRAM);
    project.set_variable("PULUMI_CONFIG_PASSPHRASE", "open sesame");
    // Pulumi encrypts config and state alike, but for the JSON around a value in state.
    project
        .run(&["-s", "maker", "config", "set", "--secret", "it", &json!(PASSWORD).to_string()])
        .success();
    let config = project.read("Pulumi.maker.yaml");
    let field = |name: &str| config.split(name).nth(1).unwrap().lines().next().unwrap().to_owned();
    let mut sealed = export(&secret("ciphertext", field("secure: ")));
    let salt = json!({"salt": field("encryptionsalt: ")});
    sealed["deployment"]["secrets_providers"] = json!({"type": "passphrase", "state": salt});
    project.write("export.json", sealed.to_string());

    project.unset_variable("PULUMI_CONFIG_PASSPHRASE");
    project.run(&IMPORT).failure().says("--show-secrets");
    project.set_variable("PULUMI_CONFIG_PASSPHRASE", "open sesame");
    project.run(&IMPORT).success();
    assert_eq!(project.outputs()["password"], PASSWORD);
}
