//! Options that come from expressions or parents, and generated names.

use serde_json::Value;

use super::refused;
use crate::support::Project;

/// The last part of the ID that each resource would get, by key.
fn names(project: &Project, keys: &[&str]) -> Vec<String> {
    let plan = project.plan();
    let name = |key: &&str| {
        let step = plan["steps"].as_array().unwrap().iter().find(|step| step["key"] == **key);
        step.unwrap()["id"].as_str().unwrap().rsplit('/').next().unwrap().to_owned()
    };
    keys.iter().map(name).collect()
}

const NAMED: &str = "
name: shop
config: {'azure-native:location': westus, team: ops}
resources:
  rg: {type: 'azure-native:resources:ResourceGroup'}
  A-Storage-Account-With-A-Long-Name:
    type: azure-native:storage:StorageAccount
    properties: {resourceGroupName: '${rg.name}', kind: StorageV2, sku: {name: Standard_LRS}}
";
const KEYS: [&str; 2] = ["rg", "A-Storage-Account-With-A-Long-Name"];

#[test]
fn a_generated_name_is_stable_and_within_its_limits() {
    let project = Project::new(NAMED);
    let planned = names(&project, &KEYS);
    let stems: Vec<_> = planned.iter().map(|name| &name[..name.len() - 8]).collect();
    assert_eq!(stems, ["rg", "astorageaccountw"]);
    assert_eq!(names(&project, &KEYS), planned);
    project.apply();
    assert!(project.cloud.ids().unwrap().iter().any(|id| id.ends_with(&planned[1])));
}

#[test]
fn the_most_specific_naming_rule_wins() {
    let project = Project::new(NAMED);
    let rules = |rules: &str| {
        project.write("Pulumi.dev.yaml", format!("config:\n  pulumi:autonaming: {rules}"))
    };
    rules(
        "{mode: disabled, providers: {azure-native: {mode: verbatim, resources: {
      'azure-native:storage:storageaccount': {pattern: '${project}${stack}${config.team}${num(3)}'}}}}}",
    );
    let planned = names(&project, &KEYS);
    assert_eq!(planned[0], "rg");
    let digits = planned[1].strip_prefix("shopdevops").unwrap();
    assert!(digits.len() == 3 && digits.parse::<u16>().is_ok(), "{digits}");

    rules("{mode: disabled}");
    project.run(&["validate"]).failure().says("set `resourceGroupName` yourself");
    rules("{mode: verbatim}");
    project.run(&["validate"]).failure().says("must have at most 24 characters");
    rules("{pattern: '${hex(x)}'}");
    project.run(&["validate"]).failure().says("a pattern cannot hold `${hex(x)}`");
}

#[test]
fn children_inherit_options_and_providers() {
    let project = Project::new(
        "
config: {guard: true}
variables:
  first: ['${top}']
resources:
  usual: {type: 'pulumi:providers:azure-native', defaultProvider: true, properties: {location: westus}}
  other: {type: 'pulumi:providers:azure-native', properties: {location: japaneast}}
  leaf: {type: 'azure-native:resources:ResourceGroup', options: {parent: '${middle}'}}
  middle: {type: 'pulumi:Stash', options: {parent: '${top}'}}
  top: {type: 'pulumi:Stash', options: {protect: '${guard}', providers: ['${other}']}}
  free:
    type: azure-native:resources:ResourceGroup
    options: {dependsOn: '${first}', customTimeouts: {create: 1h30m}}
outputs:
  regions: ['${leaf.location}', '${free.location}']
",
    );
    project.apply();
    assert_eq!(project.outputs()["regions"], Value::from(["japaneast", "westus"]));
    project.run(&["destroy", "--yes"]).failure().says("leaf").says("protect");
}

#[test]
fn options_must_be_known_before_planning() {
    refused(
        "
resources:
  a: {type: 'pulumi:Stash'}
  b:
    type: pulumi:Stash
    options:
      protect: ${a.output}
      dependsOn: ['${a.id}']
      provider: ${a}
      ignoreChanges: ['a[']
      customTimeouts: {create: soon}
  c: {type: 'pulumi:Stash', name: a}
",
    )
    .says("`protect` cannot come from a resource or from the cloud")
    .says("`dependsOn` needs a resource, not one of its outputs")
    .says("`provider` needs a provider")
    .says("invalid path `a[`")
    .says("invalid duration `soon`")
    .says("two resources of one type have the logical name `a`");
}

#[test]
fn an_alias_by_name_or_urn_keeps_the_resource() {
    let stack = |key: &str, options: &str| {
        format!("resources:\n  {key}: {{type: 'random:RandomUuid', options: {{{options}}}}}\n")
    };
    let project = Project::new(&stack("old", ""));
    project.apply();
    let urn = "'urn:pulumi:dev::shop::random:index/randomUuid:RandomUuid::old'";
    for alias in ["{name: old}", urn] {
        project.set_stack(&stack("new", &format!("aliases: [{alias}]")));
        assert_eq!(project.steps(), ["move new"]);
    }
}

#[test]
fn an_option_that_would_guard_nothing_is_refused() {
    let project = Project::new(
        "
resources:
  text:
    type: random:RandomString
    properties: {length: 8}
    options: {ignoreChanges: [lenght], additionalSecretOutputs: [result]}
",
    );
    let run = project.run(&["validate"]).failure();
    run.says("did you mean `length`?").says("`result`, which is in the resource's ID");
}
