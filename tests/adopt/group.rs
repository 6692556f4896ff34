//! Importing a whole resource group.

use serde_json::json;

use super::{STACK_FILE, assert_quiet, holding, import, in_lab, keys};
use crate::support::stacks::applied;
use crate::support::{Project, Rule};

const NETWORK: &str = "Microsoft.Network/virtualNetworks/lab";
const SUBNET: &str = "Microsoft.Network/virtualNetworks/lab/subnets/web";
const GUARD: &str = "Microsoft.Network/networkSecurityGroups/web-guard";
const STORE: &str = "Microsoft.Storage/storageAccounts/labstore";

fn lab() -> Project {
    let here = "northeurope";
    let guard = json!({"id": in_lab(GUARD).to_uppercase()});
    let space = json!({"addressPrefixes": ["10.0.0.0/16"]});
    let link = format!("hidden-link:{}", in_lab(NETWORK));
    holding(&[
        (
            GUARD,
            json!({"location": here, "tags": {link: "Resource"}, "properties": {"securityRules": []}}),
        ),
        (
            NETWORK,
            json!({"location": here, "properties": {"addressSpace": space, "enableDdosProtection": false}}),
        ),
        (
            SUBNET,
            json!({"properties": {"addressPrefix": "10.0.1.0/24", "networkSecurityGroup": guard, "delegations": []}}),
        ),
        (
            STORE,
            json!({"location": here, "kind": "StorageV2", "sku": {"name": "Standard_LRS", "tier": "Standard"}}),
        ),
        (
            &format!("{STORE}/blobServices/default/containers/web"),
            json!({"properties": {"publicAccess": "None"}}),
        ),
        (
            "Microsoft.Compute/disks/boot",
            json!({
                "location": here, "managedBy": in_lab("Microsoft.Compute/virtualMachines/vm"),
                "properties": {"osType": "Linux", "creationData": {"createOption": "FromImage"}},
            }),
        ),
    ])
}

#[test]
fn a_group_comes_with_its_children_as_a_stack_of_references() {
    let project = lab();
    import(&project, &["--resource-group", "LAB"])
        .says("managed by `vm`")
        .says("comes with its parent");
    project.run(&["validate"]).success();
    insta::assert_snapshot!(project.read(STACK_FILE), @r#"
    resources:
      lab:
        type: azure-native:resources:ResourceGroup
        properties:
          resourceGroupName: lab
          location: northeurope
      labVirtualNetwork:
        type: azure-native:network:VirtualNetwork
        properties:
          virtualNetworkName: lab
          resourceGroupName: ${lab.name}
          location: northeurope
          addressSpace:
            addressPrefixes:
              - 10.0.0.0/16
          enableDdosProtection: false
      webGuard:
        type: azure-native:network:NetworkSecurityGroup
        properties:
          networkSecurityGroupName: web-guard
          resourceGroupName: ${lab.name}
          location: northeurope
          tags:
            hidden-link:${labVirtualNetwork.id}: Resource
      web:
        type: azure-native:network:Subnet
        properties:
          subnetName: web
          resourceGroupName: ${lab.name}
          virtualNetworkName: ${labVirtualNetwork.name}
          addressPrefix: 10.0.1.0/24
          networkSecurityGroup:
            id: ${webGuard.id}
      labstore:
        type: azure-native:storage:StorageAccount
        properties:
          accountName: labstore
          resourceGroupName: ${lab.name}
          location: northeurope
          kind: StorageV2
          sku:
            name: Standard_LRS
      webBlobContainer:
        type: azure-native:storage:BlobContainer
        properties:
          containerName: web
          resourceGroupName: ${lab.name}
          accountName: ${labstore.name}
          publicAccess: None
    "#);
    project.apply();
    assert_quiet(&project);
    assert!(project.take_writes().is_empty());
}

#[test]
fn patterns_choose_by_name_or_type_and_take_children_along() {
    for (arguments, expected) in [
        (vec!["--include", "labstore"], "labstore web"),
        (vec!["--include", "microsoft.network/*", "--exclude", "*:Subnet"], "lab webGuard"),
        (
            vec!["--exclude", "Microsoft.Network/virtualNetworks", "--exclude", "labs*"],
            "lab webGuard",
        ),
    ] {
        let project = lab();
        import(&project, &[&["-g", "lab"], &arguments[..]].concat());
        assert_eq!(keys(&project).join(" "), expected);
    }
}

#[test]
fn one_unreadable_resource_does_not_lose_the_others() {
    let project = lab();
    project.cloud.script(Rule::on("GET", "/web-guard").times(1).fail(
        403,
        "AuthorizationFailed",
        "No.",
    ));
    project
        .run(&["import", "-g", "lab", "--yes"])
        .failure()
        .says("AuthorizationFailed")
        .says("incomplete");
    assert_eq!(keys(&project).len(), 5);
    import(&project, &["-g", "lab"]).says("1 resource to import");
    assert_eq!(keys(&project).len(), 6);
}

#[test]
fn resources_that_name_each_other_make_no_cycle() {
    let [one, two] = ["one", "two"].map(|name| format!("Microsoft.ContainerService/fleets/{name}"));
    let naming = |other: &str| json!({"location": "westeurope", "tags": {"peer": in_lab(other)}});
    let project = holding(&[(&one, naming(&two)), (&two, naming(&one))]);
    import(&project, &["-g", "lab"]);
    let stack = project.read(STACK_FILE);
    assert!(
        stack.contains("peer: ${lab.id}/providers/Microsoft.ContainerService/fleets/two"),
        "{stack}"
    );
    assert!(stack.contains("peer: ${one.id}"), "{stack}");
}

#[test]
fn children_that_the_stack_declares_inside_their_parent_are_not_declared_again() {
    let stack = "\
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope}
  network:
    type: azure-native:network:VirtualNetwork
    properties:
      resourceGroupName: ${group.name}
      addressSpace: {addressPrefixes: [10.0.0.0/16]}
      subnets: [{name: web, addressPrefix: 10.0.1.0/24}]
";
    let project = applied(stack);
    fs_err::remove_dir_all(project.path(".cairn")).unwrap();
    import(&project, &["-g", "lab"]).says("declared inside its parent");
    assert_eq!(project.read(STACK_FILE), stack);
}

#[test]
fn a_role_on_a_resource_comes_with_its_group() {
    let name = "7f951dda-4ed3-4680-a7ca-43fe172d538d";
    let role = format!("/providers/Microsoft.Authorization/roleDefinitions/{name}");
    let project = holding(&[
        (GUARD, json!({"location": "northeurope"})),
        (
            &format!("{GUARD}/providers/Microsoft.Authorization/roleAssignments/{name}"),
            json!({"properties": {"principalId": name, "roleDefinitionId": role}}),
        ),
    ]);
    import(&project, &["--resource-group", "lab"]).says("Imported 3 resources");
    assert!(project.read(STACK_FILE).contains("scope: ${webGuard.id}"));
}
