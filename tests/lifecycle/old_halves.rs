//! The original of a replacement that did not finish, and the guards that are set afterwards.

use super::{APPLY, half_replaced};
use crate::support::stacks::{FLEET, applied, fleet_id, writes};
use crate::support::{Project, Rule};

fn guard(project: &Project, option: &str) {
    project.edit("bronze}\n", &format!("bronze}}\n    options: {{{option}: true}}\n"));
}

fn has_original(project: &Project) -> bool {
    project.cloud.get(&fleet_id("edge")).unwrap().is_some()
}

#[test]
fn letting_the_key_go_forgets_both_halves() {
    let project = half_replaced(Rule::landing);
    let group = FLEET.split("  fleet:").next().unwrap();
    project.set_stack(&format!("{group}cairn: {{removed: [fleet]}}\n"));
    project.apply();
    assert_eq!(writes(&project), [""; 0]);
}

#[test]
fn a_guard_in_the_file_holds_for_the_original() {
    let protected = half_replaced(Rule::landing);
    guard(&protected, "protect");
    protected.run(APPLY).failure().says("its key is protected");
    protected.edit("  fleet:", "  renamed:");
    protected.run(APPLY).failure().says("its key is protected");
    assert!(has_original(&protected));

    for command in [APPLY, &["destroy", "--yes", "--target", "fleet"]] {
        let retained = half_replaced(Rule::landing);
        guard(&retained, "retainOnDelete");
        retained.run(command).success();
        assert!(has_original(&retained));
    }
}

#[test]
fn nothing_is_deleted_first_for_a_replacement_that_is_forecast_to_be_refused() {
    let address = "  address:
    type: azure-native:network:PublicIPAddress
    properties: {resourceGroupName: lab, publicIpAddressName: front, location: westeurope, publicIPAllocationMethod: Static}
";
    let project = applied(&format!("{FLEET}{address}"));
    project.edit(
        "westeurope, publicIPAllocationMethod: Static",
        "northeurope, publicIPAllocationMethod: Statci",
    );
    project.run(APPLY).failure().says("its replacement may be refused");
    assert_eq!(writes(&project), [""; 0]);
    project.run(&["apply", "--yes", "--replace", "address"]).success();
}

#[test]
fn a_key_that_comes_to_read_another_resource_is_no_consent_to_lose_data() {
    let project = applied(super::STORAGE);
    let rest = super::STORAGE.split("  web:").next().unwrap();
    let get = format!(
        "{{type: 'azure-native:resources:ResourceGroup', get: {{id: '{}'}}}}",
        crate::support::group_id("lab")
    );
    project.set_stack(&format!("{rest}  web: {get}\n"));
    project.run(APPLY).failure().says("its key now stands for another resource");
}

#[test]
fn a_target_spares_the_original_while_its_successor_is_left_unfinished() {
    let project = half_replaced(Rule::hang_up);
    project.edit("  fleet:", "  renamed:");
    project.run(&["apply", "--yes", "--target", "fleet"]).success();
    assert!(has_original(&project));
}

#[test]
fn a_new_guard_outlives_the_update_that_came_with_it() {
    let project = applied(FLEET);
    guard(&project, "protect");
    project.edit("bronze", "gold");
    project.cloud.script(Rule::on("PUT", "/edge").fail(400, "Bad", "refused"));
    project.run(APPLY).failure();
    project.set_stack(FLEET.split("  fleet:").next().unwrap());
    project.run(APPLY).failure().says("it is protected");
}
