//! Nothing goes with a hosted resource, or with its list, that the plan did not show.

use serde_json::json;

use super::{NETWORK, declaring, hosting};
use crate::support::git::committed;
use crate::support::stacks::writes;
use crate::support::{Project, resource_id};

const APPLY: &[&str] = &["apply", "--yes"];
const STORAGE: &str = "name: lab
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {name: lab, location: northeurope}
  account:
    type: azure:storage:Account
    properties: {name: labfiles, resourceGroupName: '${group.name}', accountTier: Standard, accountReplicationType: LRS}
  box:
    type: azure:storage:Container
    properties: {name: box, storageAccountName: '${account.name}'}
  note:
    type: azure:storage:Blob
    properties:
      name: {fn::secret: pL4nt3d-name}
      storageAccountName: ${account.name}
      storageContainerName: ${box.name}
      type: Block
      source: {fn::stringAsset: hello}
";

fn subnets(project: &Project) -> Vec<String> {
    project
        .cloud
        .ids()
        .unwrap()
        .iter()
        .filter_map(|it| Some(it.split_once("/subnets/")?.1.to_owned()))
        .collect()
}

#[test]
fn a_list_leaves_other_children_alone_and_its_own_go_only_in_the_open() {
    let project = hosting(Project::new(NETWORK));
    project.apply();
    project
        .edit("tags: {tier: silver}", "subnets: [{name: listed, addressPrefixes: [10.0.2.0/24]}]");
    project.run(&["apply", "--yes", "--deny", "delete"]).success();
    assert_eq!(subnets(&project), ["apps", "listed"]);
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();

    let theirs = resource_id("lab", "Microsoft.Network/virtualNetworks/hub/subnets/theirs");
    project
        .cloud
        .put(&theirs, json!({"properties": {"addressPrefixes": ["10.0.3.0/24"]}}))
        .unwrap();
    project.run(&["apply", "--yes", "--refresh"]).failure().says("--delete-unmanaged");
    project.edit("subnets: [{name: listed, addressPrefixes: [10.0.2.0/24]}]", "subnets: []");
    project.run(&["plan", "--deny", "delete"]).failure().says("subnets/listed");
    project.apply();
    assert_eq!(subnets(&project), ["apps", "theirs"]);
}

#[test]
fn a_child_moves_into_its_parents_list_and_out_again() {
    let project = hosting(Project::new(NETWORK));
    project.apply();
    project.cut_block("Pulumi.yaml", "subnet");
    project.edit(
        "{tier: silver}",
        "{tier: silver}\n      subnets: [{name: apps, addressPrefixes: [10.0.1.0/24]}]",
    );
    project.apply();
    assert_eq!(subnets(&project), ["apps"]);
    project.set_stack(NETWORK);
    project.apply();
    assert_eq!(subnets(&project), ["apps"]);
    assert!(project.take_writes().iter().all(|it| it.method != "DELETE"));
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
}

#[test]
fn what_names_its_parent_is_replaced_with_it_in_a_comparison_too() {
    let project = hosting(committed(STORAGE));
    project.run(&["apply", "--yes", "--verbose"]).success().never_says("pL4nt3d");
    assert_eq!(project.steps_with(&["--replace", "box"]), ["replace box", "replace note"]);
    project.run(&["apply", "--yes", "--replace", "box"]).success();
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    project.edit("accountTier: Standard", "accountTier: Standard, isHnsEnabled: true");
    for options in [&["--replace", "account"][..], &["--base", "HEAD"]] {
        assert_eq!(project.steps_with(options), ["replace account", "replace box", "replace note"]);
    }
}

#[test]
fn a_blob_that_spells_out_its_container_blocks_its_delete_and_goes_before_it() {
    for account in ["storageAccountName: '${account.name}'", "storageAccountId: '${account.id}'"] {
        let stack = STORAGE
            .replace("storageAccountName: '${account.name}'", account)
            .replace("{fn::secret: pL4nt3d-name}", "note");
        let (before, blob) = stack.split_at(stack.find("  note:").unwrap());
        let stack = before.to_owned() + &blob.replace("${box.name}", "box");
        let project = hosting(Project::new(before));
        project.apply();
        project.set_stack(&stack);
        project.apply();
        project.take_writes();
        let deletes = || {
            let writes = project.take_writes().into_iter().filter(|it| it.method == "DELETE");
            writes.map(|it| it.path.rsplit('/').next().unwrap().to_owned()).collect::<Vec<_>>()
        };

        project.edit("name: box,", "name: crate,");
        project.run(&["apply", "--yes", "--replace", "box"]).failure().says("would delete `note`");
        project.cut_block("Pulumi.yaml", "box");
        project.run(APPLY).failure().says("would delete `note`");
        project.cut_block("Pulumi.yaml", "note");
        project.apply();
        assert_eq!(deletes(), ["note", "box"]);

        project.set_stack(before);
        project.apply();
        project.set_stack(&stack);
        project.apply();
        project.run(&["apply", "--yes", "--replace", "box"]).success();
        assert_eq!(deletes(), ["note", "box"]);
        project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    }
}

#[test]
fn consent_to_replace_an_account_is_needed_for_its_queue_and_covers_it() {
    let account = STORAGE.split("  box:").next().unwrap();
    let project = hosting(Project::new(account));
    project.apply();
    let queue = "  jobs:\n    type: azure:storage:Queue\n    properties: {name: jobs, storageAccountName: labfiles}\n";
    project.set_stack(&account.replace("resources:\n", &format!("resources:\n{queue}")));
    project.apply();
    project.edit("accountTier: Standard", "accountTier: Standard, isHnsEnabled: true");
    assert_eq!(project.steps(), ["replace account", "replace jobs"]);
    project.run(APPLY).failure().says("jobs: replacing it deletes its data");
    project.run(&["apply", "--yes", "--replace", "account"]).success();
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
}

#[test]
fn a_retained_resource_is_not_replaced_under_its_own_name() {
    let project = hosting(Project::new(STORAGE));
    let identity = "  identity:\n    type: azure:authorization:UserAssignedIdentity\n    properties: {name: web, resourceGroupName: '${group.name}'}\n    options: {retainOnDelete: true}\n";
    project.set_stack(&(STORAGE.split("  account:").next().unwrap().to_owned() + identity));
    project.apply();
    project
        .run(&["apply", "--yes", "--replace", "identity"])
        .failure()
        .says("`retainOnDelete` keeps the old resource");
    project.assert_empty_plan();

    project.edit("options: {retainOnDelete: true}", "options: {provider: '${other}'}\n  other:\n    type: pulumi:providers:azure\n    properties: {subscriptionId: 00000000-0000-0000-0000-000000000009}");
    project.run(&["plan"]).says("replace identity");
}

#[test]
fn a_key_that_is_renamed_with_an_edit_is_not_deleted_after_its_create() {
    let file = "resources:\n  old:\n    type: local:File\n    properties: {filename: note.txt, content: first}\n";
    let project = hosting(Project::new(&(declaring("local", "hashicorp/local") + file)));
    project.apply();
    project.edit("old:", "new:");
    project.edit("first", "second");
    project.run(&["apply", "--yes", "--parallel", "1"]).success();
    assert_eq!(project.read("note.txt"), "second");
}

#[test]
fn an_application_that_may_have_been_renamed_is_not_deleted() {
    let project = hosting(Project::new(
        "resources:\n  old:\n    type: azuread:ApplicationRegistration\n    properties: {displayName: lab}\n",
    ));
    project.apply();
    project.edit("old:", "new:");
    assert_eq!(project.steps(), ["move new"]);
    project.edit("displayName: lab", "displayName: lab, description: ours");
    project.run(APPLY).failure().says("aliases");
}

#[test]
fn a_deployment_in_complete_mode_takes_a_strangers_resource_only_with_consent() {
    let owner = crate::support::stacks::applied(crate::support::stacks::STORAGE);
    let project = hosting(Project::on(owner.cloud.clone()));
    project.set_stack(
        "resources:
  run:
    type: azure:core:ResourceGroupTemplateDeployment
    properties:
      name: run
      resourceGroupName: lab
      deploymentMode: Complete
      templateContent: '{\"resources\": []}'
",
    );
    project.run(&["apply", "--yes"]).failure().says("/storageAccounts/acme");
    assert_eq!(writes(&project), [""; 0]);
}
