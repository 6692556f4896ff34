//! A name in a place is one resource, though only the provider knows its ID.

use super::hosting;
use crate::support::Project;

const GROUPS: &str = "name: lab
resources:
  group:
    type: azure:core:ResourceGroup
    properties: {name: lab, location: northeurope}
  other:
    type: azure:core:ResourceGroup
    properties: {name: other, location: northeurope}
";

/// Each is a key, a name and the key of a group.
fn identities(all: &[[&str; 3]]) -> String {
    let one = |[key, name, group]: &[&str; 3]| {
        format!(
            "  {key}:\n    type: azure:authorization:UserAssignedIdentity\n    properties: {{name: {name}, resourceGroupName: '${{{group}.name}}'}}\n"
        )
    };
    GROUPS.to_owned() + &all.iter().map(one).collect::<String>()
}

#[test]
fn a_doubled_name_is_an_error_of_the_plan() {
    let project =
        hosting(Project::new(&identities(&[["a", "web", "group"], ["b", "WEB", "group"]])));
    let refuses = || project.run(&["plan"]).failure().says("`a` and `b` declare the same resource");
    refuses();
    project.set_stack(&identities(&[["a", "web", "group"], ["b", "web", "other"]]));
    project.apply();
    project.set_stack(&identities(&[["a", "web", "group"], ["b", "web", "group"]]));
    refuses();
}

#[test]
fn a_doubled_name_is_found_under_a_parent_that_has_no_id_yet() {
    let bus = |key: &str| {
        format!(
            "  {key}:\n    type: azure:servicebus:Namespace\n    properties: {{name: lab-{key}, resourceGroupName: '${{group.name}}', sku: Standard}}\n  in_{key}:\n    type: azure:servicebus:Queue\n    properties: {{name: jobs, namespaceId: '${{{key}.id}}'}}\n"
        )
    };
    let project = hosting(Project::new(&(GROUPS.to_owned() + &bus("one") + &bus("two"))));
    project.run(&["plan"]).success();
    project.edit("${two.id}", "${one.id}");
    project.run(&["plan"]).failure().says("`in_one` and `in_two` declare the same resource");
}

#[test]
fn two_that_swap_names_are_two_moves() {
    let project =
        hosting(Project::new(&identities(&[["a", "web", "group"], ["b", "job", "group"]])));
    project.apply();
    project.take_writes();
    project.set_stack(&identities(&[["a", "job", "group"], ["b", "web", "group"]]));
    assert_eq!(project.steps(), ["move a", "move b"]);
    project.apply();
    assert!(project.take_writes().is_empty());

    // A name that is passed on stays with its resource, too.
    project.set_stack(&identities(&[["a", "web", "group"], ["b", "new", "group"]]));
    project.apply();
    assert!(project.take_writes().iter().all(|it| !it.path.ends_with("/web")));
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
}

#[test]
fn one_name_under_two_system_topics_is_two_resources() {
    let subscription = |topic: &str| {
        format!(
            "  {topic}:\n    type: azure:eventgrid:SystemTopicEventSubscription\n    properties: {{name: audit, resourceGroupName: lab, systemTopic: {topic}, webhookEndpoint: {{url: 'https://example.org'}}}}\n"
        )
    };
    let project =
        hosting(Project::new(&(GROUPS.to_owned() + &subscription("one") + &subscription("two"))));
    project.run(&["plan"]).success();
}

#[test]
fn an_error_names_a_resource_that_holds_a_secret() {
    let insights = |key: &str, name: &str| {
        format!(
            "  {key}:\n    type: azure:appinsights:Insights\n    properties: {{name: {name}, resourceGroupName: '${{group.name}}', applicationType: web}}\n"
        )
    };
    let stack = GROUPS.to_owned() + &insights("first", "telemetry");
    let project = hosting(Project::new(&stack));
    project.apply();
    let draw = "  draw: {type: 'random:RandomInteger', properties: {min: 1, max: 2}}\n";
    let late = insights("second", "'${draw.result > 0 ? \"telemetry\" : \"no\"}'");
    project.set_stack(&(stack + draw + &late));
    project.run(&["apply", "--yes"]).failure().says("/components/telemetry already exists");
}
