//! Groups, storage accounts, Batch accounts and certificates.

use serde_json::json;

use super::{LAB, account_id, applied, lab, step, writes, written};
use crate::support::{Project, Rule, SUBSCRIPTION, group_id, resource_id};

pub(super) const STORAGE: &str = "\
resources:
  rg:
    type: azure:core:ResourceGroup
    properties: {name: lab, location: North Europe}
  other:
    type: azure:core:ResourceGroup
    properties: {name: other, location: North Europe}
  files:
    type: azure:storage:Account
    properties:
      name: labfiles
      resourceGroupName: ${rg.name}
      accountTier: Standard
      accountReplicationType: LRS
";

pub(super) fn storage_id() -> String {
    resource_id("lab", "Microsoft.Storage/storageAccounts/labfiles")
}

#[test]
fn names_are_generated_and_locations_inherited() {
    let project = Project::new(
        "resources:
  myGroup: {type: azure:core/resourceGroup:ResourceGroup}
  my-Files:
    type: azure:storage/account:Account
    properties: {resourceGroupName: '${myGroup.name}', accountTier: standard, accountReplicationType: lrs}
outputs:
  files: ${my-Files.id}
  location: ${my-Files.location}
",
    );
    project.write("Pulumi.dev.yaml", "config:\n  azure:location: West US 2\n");
    project.apply();
    let outputs = project.outputs();
    let id = outputs["files"].as_str().unwrap();
    assert!(
        id.contains("/resourceGroups/mygroup") && id.contains("/storageAccounts/myfiles"),
        "{id}"
    );
    assert_eq!(outputs["location"], "westus2");
    assert_eq!(written(&project, id)["sku"]["name"], "Standard_LRS");
}

#[test]
fn a_storage_account_yields_endpoints_and_secret_connection_strings() {
    let outputs = "outputs:
  key: ${files.primaryAccessKey}
  connection: ${files.primaryConnectionString}
  blobConnection: ${files.primaryBlobConnectionString}
  blob: ${files.primaryBlobEndpoint}
  tier: ${files.accessTier}
";
    let project = applied(&format!("{STORAGE}{outputs}"));
    let outputs = project.outputs();
    let (key, blob) = (outputs["key"].as_str().unwrap(), outputs["blob"].as_str().unwrap());
    let account = format!("AccountName=labfiles;AccountKey={key}");
    assert_eq!(
        outputs["connection"],
        format!("DefaultEndpointsProtocol=https;{account};EndpointSuffix=core.windows.net")
    );
    assert_eq!(
        outputs["blobConnection"],
        format!("DefaultEndpointsProtocol=https;BlobEndpoint={blob};{account}")
    );
    assert_eq!(outputs["tier"], "Hot");
    project.run(&["output"]).success().says(blob).never_says(key);
    assert!(!project.read(".cairn/dev.state.json").contains(key));

    project.cloud.script(Rule::on("POST", "/listKeys").times(9).fail(
        403,
        "AuthorizationFailed",
        "A reader.",
    ));
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
}

#[test]
fn only_some_changes_of_kind_and_replication_replace_a_storage_account() {
    let project = applied(STORAGE);
    for (replication, op) in
        [("GRS", "update"), ("ZRS", "replace"), ("LRS\n      accountKind: BlobStorage", "replace")]
    {
        project.set_stack(&STORAGE.replace("LRS", replication));
        assert_eq!(step(&project, "files")["op"], op, "{replication}");
    }
    project.set_stack(&STORAGE.replace("LRS", "GRS"));
    project.apply();
    assert_eq!(written(&project, &storage_id())["sku"]["name"], "Standard_GRS");
}

#[test]
fn a_secondary_that_replication_brings_is_not_known_before_the_apply() {
    let project = applied(&format!("{STORAGE}outputs:\n  second: ${{files.secondaryLocation}}\n"));
    project.edit("LRS", "RAGRS");
    project.run(&["plan"]).success().says("known after apply");
}

#[test]
fn a_global_name_is_given_up_before_it_moves_to_another_group() {
    let project = applied(STORAGE);
    project.edit("${rg.name}", "${other.name}");
    assert_eq!(step(&project, "files")["deleteFirst"], true);
    project.run(&["apply", "--yes"]).failure().says("--replace files");
    project.run(&["apply", "--yes", "--replace", "files"]).success();
    assert_eq!(writes(&project), ["DELETE labfiles", "PUT labfiles"]);
}

#[test]
fn network_rules_go_back_to_open_when_they_are_removed() {
    let project = applied(&format!(
        "{STORAGE}      networkRules: {{defaultAction: Deny, ipRules: [203.0.113.7]}}\n"
    ));
    project.set_stack(STORAGE);
    project.apply();
    let rules = &written(&project, &storage_id())["properties"]["networkAcls"];
    assert_eq!((&rules["defaultAction"], &rules["ipRules"]), (&json!("Allow"), &json!([])));
}

#[test]
fn an_input_that_is_not_supported_is_refused_by_name() {
    let project =
        Project::new(&format!("{STORAGE}      staticWebsite: {{indexDocument: index.html}}\n"));
    project
        .run(&["validate"])
        .failure()
        .says("azure:storage:AccountStaticWebsite")
        .says("azure-native:storage:StorageAccountStaticWebsite");
    project.set_stack("resources:\n  net: {type: 'azure:network:PublicIp'}\n");
    project
        .run(&["validate"])
        .failure()
        .says("Pulumi.yaml:2")
        .says("azure-native:network:PublicIPAddress");
}

#[test]
fn a_tag_is_removed_even_from_a_server_that_merges_tags() {
    let project =
        applied(&LAB.replace("North Europe}", "North Europe, tags: {stays: a, goes: b}}"));
    let merged = project.cloud.get(&group_id("lab")).unwrap().unwrap();
    project.cloud.script(Rule::on("PATCH", "/lab").answer(200, merged));
    project.edit(", goes: b", "");
    project.apply();
    let patches: Vec<_> = project.take_writes().into_iter().map(|write| write.body).collect();
    assert_eq!(
        patches,
        [json!({ "tags": { "stays": "a" } }), json!({ "tags": { "stays": "a", "goes": null } })]
    );
}

#[test]
fn a_batch_account_gains_and_loses_an_identity() {
    let project = lab("outputs:\n  principal: ${acct.identity}\n");
    project.edit("name: labbatch,", "name: labbatch, identity: {type: SystemAssigned},");
    project.apply();
    assert!(project.outputs()["principal"]["principalId"].is_string());
    project.edit(" identity: {type: SystemAssigned},", "");
    project.apply();
    assert_eq!(written(&project, &account_id())["identity"]["type"], "None");
}

#[test]
fn a_certificate_works_and_the_plan_warns_that_azure_retired_them() {
    let certificate = "  cert:
    type: azure:batch:Certificate
    properties:
      resourceGroupName: lab
      accountName: labbatch
      certificate: Zmlyc3Q=
      format: Pfx
      password: pfx-password
      thumbprint: 00ff
      thumbprintAlgorithm: SHA1
";
    let project = Project::new(&format!("{LAB}{certificate}"));
    project
        .run(&["plan"])
        .success()
        .says("Azure retired Batch certificates")
        .never_says("pfx-password");
    project.apply();
    project.edit("Zmlyc3Q=", "c2Vjb25k");
    assert_eq!(project.steps(), ["update cert"]);
    project.apply();
    let certificate = written(&project, &format!("{}/certificates/SHA1-00ff", account_id()));
    assert_eq!(certificate["properties"]["data"], "c2Vjb25k");
}

#[test]
fn the_client_config_says_who_is_signed_in() {
    let project = applied(
        "variables:
  me: {fn::invoke: {function: 'azure:core:getClientConfig'}}
outputs:
  who: ${me.subscriptionId} ${me.tenantId} ${me.objectId}
",
    );
    assert_eq!(
        project.outputs()["who"],
        format!("{SUBSCRIPTION} {} {}", cairn_sandbox::TENANT, cairn_sandbox::PRINCIPAL)
    );
}

#[test]
fn many_groups_are_refreshed_from_one_list() {
    let group = |index| {
        format!(
            "  g{index}: {{type: 'azure:core:ResourceGroup', properties: {{name: g{index}, location: uksouth}}}}\n"
        )
    };
    let project = applied(&format!("resources:\n{}", (0..6).map(group).collect::<String>()));
    project.cloud.remove(&group_id("g3")).unwrap();
    assert_eq!(project.steps_with(&["--refresh"]), ["create g3"]);
    let is_single = |path: &&str| path.to_lowercase().contains("/resourcegroups/g");
    let requests = project.cloud.requests();
    assert_eq!(
        requests.iter().map(|request| request.path.as_str()).filter(is_single).collect::<Vec<_>>(),
        [group_id("g3")]
    );
}
