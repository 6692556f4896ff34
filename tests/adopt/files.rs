//! Importing what a bulk file or a Terraform state lists.

use serde_json::{Value, json};

use super::{STACK_FILE, holding, import, in_lab, keys};
use crate::support::{Project, group_id};

const FLEET: &str = "Microsoft.ContainerService/fleets/edge";
const NETWORK: &str = "Microsoft.Network/virtualNetworks/hub";
const SUBNET: &str = "Microsoft.Network/virtualNetworks/hub/subnets/web";

fn lab() -> Project {
    let hub = json!({"hubProfile": {"dnsPrefix": "edge"}});
    holding(&[
        (FLEET, json!({"location": "westeurope", "tags": {"a": "b"}, "properties": hub})),
        (NETWORK, json!({"location": "westeurope"})),
        (SUBNET, json!({"properties": {"addressPrefix": "10.0.1.0/24"}})),
    ])
}

#[test]
fn a_bulk_file_gives_types_names_and_the_properties_to_keep() {
    let project = lab();
    let file = json!({"resources": [
        {"type": "my:index:App", "name": "app", "component": true},
        {"type": "azure-native:containerservice/v20240502preview:Fleet", "name": "main",
            "logicalName": "the fleet", "id": in_lab(FLEET), "parent": "app", "properties": ["tags"]},
        {"type": "azure:core/resourceGroup:ResourceGroup", "name": "my.group", "id": group_id("lab")},
        {"type": "azure-native:network:VirtualNetwork", "name": "main", "id": in_lab(NETWORK)},
    ]});
    // As Windows PowerShell saves what is redirected.
    let utf16 = format!("\u{feff}{file}");
    project
        .write("import.json", utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    import(&project, &["--file", "import.json"]);
    insta::assert_snapshot!(project.read(STACK_FILE), @r#"
    resources:
      my.group:
        type: azure:core:ResourceGroup
        properties:
          name: lab
          location: northeurope
      main:
        type: azure-native:containerservice/v20240502preview:Fleet
        name: the fleet
        properties:
          fleetName: edge
          resourceGroupName: ${["my.group"].name}
          location: westeurope
          tags:
            a: b
      mainVirtualNetwork:
        type: azure-native:network:VirtualNetwork
        properties:
          virtualNetworkName: hub
          resourceGroupName: ${["my.group"].name}
          location: westeurope
          subnets:
            - name: web
              addressPrefix: 10.0.1.0/24
    "#);
}

fn managed(kind: &str, name: &str, id: &str) -> Value {
    json!({"mode": "managed", "type": kind, "name": name, "instances": [{"attributes": {"id": id}}]})
}

#[test]
fn a_terraform_state_keeps_its_names_and_lists_what_is_not_a_resource_of_azure() {
    let project = lab();
    let mut subnet = managed("azurerm_subnet", "tier", &in_lab(SUBNET));
    (subnet["module"], subnet["instances"][0]["index_key"]) = (json!("module.net"), json!("web"));
    let mut read = managed("azurerm_kubernetes_fleet_manager", "read", &in_lab(FLEET));
    read["mode"] = json!("data");
    let resources = [
        managed("azurerm_resource_group", "main", &group_id("lab")),
        managed("azurerm_subnet_route_table_association", "web", &in_lab(SUBNET)),
        managed("azurerm_virtual_network", "main", &in_lab(NETWORK)),
        managed("random_pet", "name", "calm-otter"),
        subnet,
        read,
    ];
    project.write("state.json", json!({"version": 4, "resources": resources}).to_string());
    import(&project, &["--from-terraform", "state.json"])
        .says("random_pet.name")
        .says("azurerm_subnet_route_table_association.web");
    assert_eq!(keys(&project), ["main", "mainVirtualNetwork", "net_tier_web"]);
    assert_eq!(project.listed("type")[0], "azure:core:ResourceGroup");
    assert!(!project.read(STACK_FILE).contains("subnets:"));
}

#[test]
fn a_file_of_another_kind_is_named_with_its_fault() {
    let project = Project::empty();
    let deep = "[".repeat(100_000);
    for (option, text, message) in [
        ("--file", "{\n\"resources\": [{\"name\": 1}]}", "line 2"),
        ("--file", r#"{"resources": [{"type": "a:b:C", "name": "n"}]}"#, "has no `id`"),
        ("--from-terraform", r#"{"version": 3, "resources": []}"#, "format version 3"),
        ("--file", "{\0}\0", "UTF-16"),
        ("--from-terraform", "", "state pull"),
        ("--from-pulumi", r#"{"version": 4, "resources": []}"#, "no `deployment`"),
        ("--from-pulumi", &deep, "pulumi stack export"),
    ] {
        project.write("in.json", text);
        project
            .run(&["import", option, "in.json", "--yes"])
            .failure()
            .says("in.json")
            .says(message);
    }
    assert_eq!(project.files().len(), 1);
}

#[test]
fn from_terraform_only_owners_are_taken_and_what_was_not_to_be_destroyed_is_retained() {
    let project = lab();
    let setting = managed("azurerm_eventgrid_partner_configuration", "partners", &group_id("lab"));
    let mut owner = managed("azurerm_resource_group", "lab", &group_id("lab"));
    owner["instances"][0]["skip_destroy"] = true.into();
    project.write("state.json", json!({"version": 4, "resources": [setting, owner]}).to_string());
    project
        .run(&["import", "--from-terraform", "state.json", "--yes"])
        .success()
        .says("a part of another resource");
    assert_eq!(keys(&project), ["lab"]);
    assert!(project.read(STACK_FILE).contains("retainOnDelete: true"));
}
