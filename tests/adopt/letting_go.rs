//! `cairn.removed`.

use super::{in_lab, keys};
use crate::support::git::committed;

const GROUP: &str = "name: lab
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westus2}
";
const STORE: &str = "  archive:
    type: azure-native:storage:StorageAccount
    properties: {resourceGroupName: '${group.name}', accountName: labarchive, kind: StorageV2, sku: {name: Standard_LRS}}
    options: {protect: true}
";

#[test]
fn a_removed_key_is_forgotten_and_its_resource_stays() {
    let project = committed(&format!("{GROUP}{STORE}"));
    project.apply();
    project.set_stack(&format!("{GROUP}{STORE}cairn: {{removed: [archive]}}\n"));
    project.run(&["plan"]).failure().says("is still declared");
    project.set_stack(&format!("{GROUP}cairn: {{removed: [archve]}}\n"));
    project.run(&["plan"]).failure().says("did you mean `archive`?");

    project.edit("archve", "archive");
    assert_eq!(project.steps_with(&["--base", "HEAD", "--deny", "delete"]), ["forget archive"]);
    project
        .run(&["destroy", "--yes", "--delete-unmanaged"])
        .failure()
        .says("`archive`, which is to stay");
    project.take_writes();
    let applied =
        project.run(&["apply", "--yes", "--deny", "delete", "--format", "json"]).success().json();
    assert_eq!([&applied["steps"][0]["op"], &applied["steps"][0]["result"]], ["forget", "done"]);
    assert!(project.take_writes().is_empty());
    assert_eq!(keys(&project), ["group"]);
    project.assert_empty_plan();
    project.run(&["destroy", "--yes"]).failure().says("does not manage");
    assert!(
        project
            .cloud
            .get(&in_lab("Microsoft.Storage/storageAccounts/labarchive"))
            .unwrap()
            .is_some()
    );
}

#[test]
fn a_comparison_does_not_promise_what_only_state_can_tell() {
    let project = committed(&format!("{GROUP}{}", STORE.replace("protect", "retainOnDelete")));
    project.set_stack(GROUP);
    project
        .run(&["plan", "--base", "HEAD"])
        .success()
        .says("only if its retainOnDelete has been applied");
}
