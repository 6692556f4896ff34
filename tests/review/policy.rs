//! Azure Policy, offline.

use serde_json::{Value, json};

use super::findings_in;
use crate::support::{Echo, Project, SUBSCRIPTION, group_id};

const STACK: &str = "name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: West Europe, tags: {team: red}}
  net:
    type: azure-native:network:VirtualNetwork
    properties:
      resourceGroupName: ${group.name}
      virtualNetworkName: hub-01
      addressSpace: {addressPrefixes: [10.1.0.0/16]}
      subnets: [{name: app, addressPrefix: 10.1.1.0/24}, {name: data, addressPrefix: 10.1.2.0/24}]
      tags: {team: red}
";
const PLAN: [&str; 5] = ["plan", "--policy", "policy", "--format", "json"];
const NETWORK: &str = "Microsoft.Network/virtualNetworks";

fn definition(condition: &Value) -> Value {
    let effect = json!({"effect": {"type": "String", "defaultValue": "Deny"}});
    json!({"name": "rule", "properties": {"mode": "Indexed", "parameters": effect, "policyRule": {"if": condition, "then": {"effect": "[parameters('effect')]"}}}})
}

fn assignment_id() -> String {
    format!(
        "/subscriptions/{SUBSCRIPTION}/providers/Microsoft.Authorization/policyAssignments/fence"
    )
}

fn assignment(mut properties: Value) -> Value {
    properties["policyDefinitionId"] =
        json!("/providers/Microsoft.Authorization/policyDefinitions/rule");
    json!({"id": assignment_id(), "name": "fence", "properties": properties})
}

fn verdict(project: &Project, documents: &Value) -> String {
    project.write("policy/all.json", documents.to_string());
    let run = project.run(&PLAN);
    let verdict =
        findings_in(&run).first().map_or("allow", |it| it.split(' ').next().unwrap()).to_owned();
    run.exits(i32::from(verdict == "deny"));
    verdict
}

fn every_network() -> Value {
    definition(&json!({"field": "type", "equals": NETWORK}))
}

#[test]
fn conditions_come_out_as_azure_documents_them() {
    let alias = |path: &str| format!("{NETWORK}/{path}");
    let outside = json!({"value": format!("[ipRangeContains('10.1.1.0/24', current('{}'))]", alias("subnets[*].addressPrefix")), "equals": false});
    let cases = [
        (json!({"field": "location", "notIn": ["westeurope"]}), "allow"),
        (json!({"field": "name", "match": "???-##"}), "deny"),
        (json!({"field": "name", "notLike": "HUB-*"}), "allow"),
        (json!({"field": "tags['TEAM']", "equals": "RED"}), "deny"),
        (json!({"field": "tags.owner", "notEquals": "x"}), "deny"),
        (json!({"field": "tags", "containsKey": "owner"}), "allow"),
        (json!({"field": "tags.team", "notEquals": "[resourceGroup().tags['team']]"}), "allow"),
        (json!({"field": alias("subnets[*].name"), "equals": "app"}), "allow"),
        (json!({"field": alias("dhcpOptions.dnsServers[*]"), "equals": "1.1.1.1"}), "deny"),
        (json!({"count": {"field": alias("subnets[*]"), "where": outside}, "equals": 1}), "deny"),
        (
            json!({"count": {"value": ["a", "team"], "name": "tag", "where": {"field": "[concat('tags[', current('tag'), ']')]", "exists": false}}, "greater": 1}),
            "allow",
        ),
        (json!({"field": "Microsoft.KeyVault/vaults/sku.name", "exists": true}), "allow"),
        (json!({"value": "[substring(field('name'), 0, 30)]", "equals": "x"}), "deny"),
        (
            json!({"value": "[if(empty(field('kind')), 'x', substring('', 1, 1))]", "notEquals": "x"}),
            "allow",
        ),
        (json!({"field": alias("noSuchMember"), "exists": false}), "unknown"),
        (json!({"value": "[utcNow()]", "greater": "2020"}), "unknown"),
        (
            json!({"allOf": [{"value": "[utcNow()]", "greater": "2020"}, {"field": "name", "equals": "other"}]}),
            "allow",
        ),
    ];
    let project = Project::new(STACK);
    for (condition, expected) in cases {
        assert_eq!(
            verdict(&project, &json!([definition(&condition), assignment(json!({}))])),
            expected,
            "{condition}"
        );
    }
}

#[test]
fn an_assignment_reaches_only_what_it_says() {
    let cases = [
        (json!({}), "deny"),
        (json!({"scope": "/providers/Microsoft.Management/managementGroups/root"}), "deny"),
        (json!({"scope": group_id("lab2")}), "allow"),
        (json!({"notScopes": [group_id("LAB")]}), "allow"),
        (json!({"enforcementMode": "DoNotEnforce"}), "allow"),
        (json!({"parameters": {"effect": {"value": "Audit"}}}), "allow"),
        (json!({"overrides": [{"kind": "policyEffect", "value": "Disabled"}]}), "allow"),
        (
            json!({"overrides": [{"kind": "policyEffect", "value": "Audit", "selectors": [{"kind": "resourceLocation", "in": ["eastus"]}]}]}),
            "deny",
        ),
        (
            json!({"resourceSelectors": [{"name": "a", "selectors": [{"kind": "resourceLocation", "in": ["eastus"]}]}]}),
            "allow",
        ),
    ];
    let project = Project::new(STACK);
    for (properties, expected) in cases {
        assert_eq!(
            verdict(&project, &json!({"value": [every_network(), assignment(properties.clone())]})),
            expected,
            "{properties}"
        );
    }
    for (expiry, expected) in [("2999-01-01T00:00:00Z", "allow"), ("2020-01-01", "deny")] {
        let id =
            format!("{}/providers/Microsoft.Authorization/policyExemptions/e", group_id("lab"));
        let exemption =
            json!({"id": id, "policyAssignmentId": assignment_id(), "expiresOn": expiry});
        assert_eq!(
            verdict(&project, &json!([every_network(), assignment(json!({})), exemption])),
            expected
        );
    }
}

#[test]
fn a_modify_of_the_same_field_may_cure_a_deny() {
    let untagged = json!({"field": "tags.owner", "exists": false});
    let then = json!({"effect": "modify", "details": {"operations": [{"operation": "add", "field": "tags['owner']", "value": "x"}]}});
    let (cure, assigned) = (
        json!({"name": "cure", "policyRule": {"if": untagged, "then": then}}),
        json!({"name": "tagger", "policyDefinitionId": "/x/cure"}),
    );
    assert_eq!(
        verdict(
            &Project::new(STACK),
            &json!([definition(&untagged), assignment(json!({})), cure, assigned])
        ),
        "unknown"
    );
}

#[test]
fn a_deny_names_the_assignment_and_the_field_and_nothing_is_saved_or_sent() {
    let project = Project::new(STACK);
    project.write(
        "policy/all.json",
        json!([
            definition(&json!({"field": "tags.owner", "exists": false})),
            assignment(json!({}))
        ])
        .to_string(),
    );
    project.write("Pulumi.dev.yaml", "config: {cairn:policy: policy}\n");
    project
        .run(&["plan", "--out", "saved.plan"])
        .failure()
        .says("`fence`")
        .says("`tags.owner` is not set");
    project.run(&["apply", "--yes"]).failure().says("a policy denies this plan");
    assert!(!project.path("saved.plan").exists() && project.take_writes().is_empty());
}

#[test]
fn what_was_unknown_is_asked_again_before_it_is_sent() {
    let project = Project::new(&format!(
        "{}  pet: {{type: random:RandomPet, properties: {{prefix: wild}}}}\n",
        STACK.replace("      tags: {team: red}", "      tags: {team: '${pet.id}'}")
    ));
    assert_eq!(
        verdict(
            &project,
            &json!([
                definition(&json!({"field": "tags.team", "like": "wild*"})),
                assignment(json!({}))
            ])
        ),
        "unknown"
    );
    project.run(&["plan", "--policy", "policy", "--out", "saved.plan"]).success();
    fs_err::remove_dir_all(project.path("policy")).unwrap();
    project.run(&["apply", "saved.plan", "--yes"]).failure().says("turned out to break `fence`");
    assert_eq!(project.take_writes().len(), 1);
}

#[test]
fn a_malformed_document_is_an_error_with_its_file() {
    let mut escaped = every_network();
    escaped["properties"]["policyRule"]["then"]["effect"] = json!("[[parameters('effect')]");
    let cases = [
        ("{\"name\": \n".to_owned(), "not valid JSON"),
        (json!({"hello": 1}).to_string(), "is not a definition"),
        (escaped.to_string(), "escaped for a template"),
        (definition(&json!({"field": "name"})).to_string(), "one operator"),
        (definition(&json!({"field": "name", "equal": "a"})).to_string(), "did you mean `equals`"),
        (
            definition(&json!({"value": "[concat('a']", "equals": "a"})).to_string(),
            "expression is not valid",
        ),
        (
            definition(&json!({"value": "[parameters('size')]", "equals": "a"})).to_string(),
            "`size` is not declared",
        ),
        (
            json!([every_network(), definition(&json!({"allOf": []}))]).to_string(),
            "is named `rule` too",
        ),
        (
            json!([
                every_network(),
                assignment(json!({"parameters": {"efect": {"value": "Deny"}}}))
            ])
            .to_string(),
            "did you mean `effect`",
        ),
        (json!({"policyAssignmentId": "/a", "expiresOn": "soon"}).to_string(), "must be a time"),
        (assignment(json!({})).to_string(), "no file in the folder has the definition `rule`"),
    ];
    let project = Project::new(STACK);
    for (text, cause) in cases {
        project.write("policy/bad.json", text);
        project.run(&PLAN).failure().says("bad.json").says(cause);
    }
}

#[test]
fn a_folder_that_would_check_nothing_is_refused_unless_it_says_so() {
    let project = Project::new(STACK);
    project.write("policy/rule.jsn", every_network().to_string());
    project.run(&PLAN).failure().says("no .json or .yaml file");
    project.write("policy/all.json", every_network().to_string());
    project.run(&PLAN).failure().says("has no assignment");
    assert_eq!(verdict(&project, &json!([])), "allow");
}

#[test]
fn a_misspelled_mode_does_not_switch_a_policy_off() {
    let project = Project::new(STACK);
    let plan_in = |mode: &str| {
        let mut rule = every_network();
        rule["properties"]["mode"] = json!(mode);
        project.write("policy/all.json", json!([rule, assignment(json!({}))]).to_string());
        project.run(&PLAN)
    };
    plan_in("Indexd").failure().says("all.json").says("`Indexd` is not a mode");
    plan_in("Microsoft.Kubernetes.Data").success();
}

#[test]
fn pull_saves_what_a_plan_then_needs() {
    let (echo, mut project) = (Echo::start(), Project::new(STACK));
    echo.serve(&mut project);
    let [inner, outer] = ["policyDefinitions/rule", "policySetDefinitions/set"]
        .map(|it| format!("/providers/Microsoft.Authorization/{it}"));
    let collection =
        |name| format!("/subscriptions/{SUBSCRIPTION}/providers/Microsoft.Authorization/{name}");
    let assigned = json!({"id": assignment_id(), "name": "fence", "systemData": {"createdBy": "someone"}, "properties": {"policyDefinitionId": outer}});
    echo.hold(&collection("policyAssignments"), json!({"value": [assigned]}));
    echo.hold(&collection("policyExemptions"), json!({"value": []}));
    echo.hold(
        &outer,
        json!({"id": outer, "properties": {"policyDefinitions": [{"policyDefinitionId": inner}]}}),
    );
    echo.hold(&inner, every_network());
    project
        .run(&["policy", "pull", "policy"])
        .success()
        .says("1 assignment, 0 exemptions, 2 definitions");
    assert!(!project.read(format!("policy/{SUBSCRIPTION}.assignments.json")).contains("someone"));
    assert_eq!(findings_in(&project.run(&PLAN).failure()), ["deny fence net"]);
}

#[test]
fn the_indexed_mode_passes_over_what_azure_does_not_track() {
    let database =
        "{resourceGroupName: lab, accountName: docs, databaseName: d, resource: {id: d}}";
    let project = Project::new(&format!(
        "resources:\n  d: {{type: 'azure-native:cosmosdb:SqlResourceSqlDatabase', properties: {database}}}\n"
    ));
    let untagged = definition(&json!({"field": "tags.owner", "exists": false}));
    assert_eq!(verdict(&project, &json!([untagged, assignment(json!({}))])), "allow");
}
