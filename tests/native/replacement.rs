//! What changes in place, and what does not.

use serde_json::json;

use super::one;
use crate::support::stacks::fleet_id;
use crate::support::{Rule, resource_id};

const MACHINE: &str = "vmName: box, storageProfile: {imageReference: {publisher: Maker, offer: os, sku: old}, osDisk: {createOption: FromImage}}";

#[test]
fn a_fleet_gains_a_hub_in_place_and_cannot_lose_it() {
    let project = one("containerservice:Fleet", "fleetName: edge");
    project.edit("edge", "edge, hubProfile: {dnsPrefix: hub}");
    assert_eq!(project.steps(), ["update it"]);
    project.apply();
    project.edit(", hubProfile: {dnsPrefix: hub}", "");
    assert_eq!(project.steps(), ["replace it"]);
}

#[test]
fn writing_down_what_azure_chose_replaces_nothing() {
    let project = one("containerservice:Fleet", "fleetName: edge, hubProfile: {}");
    let body =
        json!({"location": "westeurope", "properties": {"hubProfile": {"dnsPrefix": "chosen"}}});
    project.cloud.put(&fleet_id("edge"), body).unwrap();
    project.run(&["refresh", "--yes"]).success();
    project.edit("{}", "{dnsPrefix: chosen}");
    assert_eq!(project.steps(), ["update it"]);
    project.edit("chosen", "other");
    assert_eq!(project.steps(), ["replace it"]);
}

#[test]
fn a_switch_that_is_spelled_out_as_off_replaces_nothing() {
    let project = one(
        "storage:StorageAccount",
        "accountName: acme, kind: StorageV2, sku: {name: Standard_LRS}",
    );
    project.edit("kind:", "enableNfsV3: false, kind:");
    assert_eq!(project.steps(), ["update it"]);
    project.edit("false", "true");
    assert_eq!(project.steps(), ["replace it"]);
}

#[test]
fn a_machine_is_replaced_for_another_image_unless_its_disk_would_be_in_the_way() {
    let project = one("compute:VirtualMachine", MACHINE);
    project.edit("Maker", "maker");
    project.assert_empty_plan();
    project.edit("old", "new");
    assert_eq!(project.steps(), ["replace it"]);
    project.apply();

    let project =
        one("compute:VirtualMachine", &MACHINE.replace("FromImage", "FromImage, name: os"));
    project.edit("old", "new");
    project.run(&["apply", "--yes"]).failure().says("stays taken");
    assert!(project.take_writes().is_empty());
}

#[test]
fn what_only_azurerm_replaces_is_an_update_that_azure_may_refuse() {
    let project = one("network:PublicIPAddress", "publicIpAddressName: front, zones: ['1']");
    project.edit("'1'", "'2'");
    project.run(&["plan"]).success().says("1 to update").says("Azure may refuse to change `zones`");
    project.cloud.script(Rule::on("PUT", "/front").fail(400, "Fixed", "No."));
    project.run(&["apply", "--yes"]).failure().says("pass `--replace");
}

#[test]
fn drift_alone_never_replaces_what_holds_data() {
    let project = one(
        "storage:StorageAccount",
        "accountName: acme, kind: StorageV2, sku: {name: Standard_LRS}, isHnsEnabled: false",
    );
    let id = resource_id("lab", "Microsoft.Storage/storageAccounts/acme");
    let mut body = project.cloud.get(&id).unwrap().unwrap();
    body["properties"]["isHnsEnabled"] = true.into();
    project.cloud.put(&id, body).unwrap();
    project.run(&["apply", "--yes", "--refresh"]);
    assert!(project.take_writes().iter().all(|it| it.method != "DELETE"));
}
