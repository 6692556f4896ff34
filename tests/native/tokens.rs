//! How a token is resolved, and refused.

use super::in_lab;
use crate::support::Project;

fn stack(token: &str) -> String {
    format!(
        "
resources:
  zone:
    type: azure-native:{token}
    properties: {{resourceGroupName: lab, zoneName: example.com, location: global, tags: {{a: one}}}}
"
    )
}

fn version_sent(project: &Project) -> String {
    project.apply();
    project.take_writes().pop().unwrap().query.swap_remove(0).1
}

#[test]
fn a_resource_keeps_its_api_version_until_a_token_names_another() {
    let project = in_lab(&stack("network/v20180501:Zone"));
    assert_eq!(version_sent(&project), "2018-05-01");

    project.set_stack(&stack("dns:Zone"));
    project.assert_empty_plan();
    project.edit("a: one", "a: two");
    assert_eq!(version_sent(&project), "2018-05-01");

    project.set_stack(&stack("dns/v20230701preview:Zone"));
    assert_eq!(version_sent(&project), "2023-07-01-preview");
}

#[test]
fn a_token_that_cannot_be_used_is_refused_with_a_way_on() {
    let project = Project::empty();
    for (token, expected) in [
        ("containerservice:Fleat", "did you mean `azure-native:containerservice:Fleet`?"),
        ("containerservise:Fleet", "did you mean `azure-native:containerservice:Fleet`?"),
        ("web:StorageAccountCredentials", "it may have been retired"),
        ("compute:VirtualNetworkPeer", "has no resource type"),
        ("dns/2018:Zone", "did you mean `azure-native:dns:Zone`?"),
        ("media:MediaService", "`azure-native:media:MediaService` is retired"),
        ("authorization:PimRoleEligibilitySchedule", "cannot map to a request"),
        ("app:getJob", "is a function, not a resource type"),
    ] {
        project.set_stack(&stack(token));
        project.run(&["validate"]).failure().says(expected);
    }
}
