//! One comment on several stacks, with no credentials.

use crate::support::Project;
use crate::support::git::{commit, committed};

fn estate() -> Project {
    let mut project = committed("").with_estate();
    fs_err::remove_file(project.path("Pulumi.yaml")).unwrap();
    project.unset_variable("ARM_SUBSCRIPTION_ID");
    commit(&project);
    project
}

const BASE: &[&str] = &["--base", "HEAD"];
const COMMENT: &[&str] = &["plan", "--all", "--base", "HEAD", "--format", "markdown"];

#[test]
fn a_change_shows_its_effect_on_the_stacks_that_read_it_and_on_no_other() {
    let project = estate();
    assert_eq!(project.all_steps(BASE), [""; 0]);
    project.edit_file("network/Pulumi.yaml", "length: 20", "length: 24");
    assert_eq!(project.all_steps(BASE), ["network replace password"]);
    commit(&project);
    project.edit_file("network/Pulumi.yaml", "resourceName: robot", "resourceName: droid");
    assert_eq!(project.all_steps(BASE), ["network replace identity", "app update nic"]);
    commit(&project);
    project.edit_file("network/Pulumi.yaml", "subnetName: blue", "subnetName: green");
    let comment = project.run(COMMENT).success().stdout;
    assert!(comment.starts_with("### Plan for 2 stacks\n"), "{comment}");
    let app = comment.split("### Plan for `app/dev`").nth(1).unwrap();
    assert!(app.contains("subnets/blue") && app.contains("subnets/green"), "{comment}");
    assert!(project.cloud.requests().is_empty());
}

#[test]
fn a_stack_with_errors_has_its_place_in_the_comment() {
    let project = estate();
    project.write("new/Pulumi.yaml", "name: new\nresources: {pet: {type: 'random:RandomPet'}}");
    project.edit_file("network/Pulumi.yaml", "subnetName", "subnetNme");
    let comment = project.run(COMMENT).failure().stdout;
    for expected in
        ["### Plan for 3 stacks", "`network/Pulumi.yaml:", "it needs `network`", "1 to create"]
    {
        assert!(comment.contains(expected), "no `{expected}` in\n{comment}");
    }
}

#[test]
fn the_text_of_a_private_file_does_not_leak_through_a_reference() {
    let project = estate();
    project.write(".gitignore", ".env");
    project.write("network/.env", "private-words");
    commit(&project);
    project.edit_file("network/Pulumi.yaml", "${identity.principalId}", "{fn::readFile: .env}");
    project.run(COMMENT).success().says("tags.principal").never_says("private-words");
}

#[test]
fn many_large_plans_fit_in_one_comment() {
    let project = estate();
    for number in 0..6 {
        let pets = "pet: {type: 'random:RandomPet', forEach: 300, properties: {prefix: '${each.key}-with-a-rather-long-prefix'}}";
        project.write(
            format!("zoo{number}/Pulumi.yaml"),
            format!("name: zoo{number}\nresources:\n  {pets}"),
        );
    }
    let comment = project.run(COMMENT).success().stdout;
    assert!((30_000..65_000).contains(&comment.len()), "{}", comment.len());
    assert_eq!(comment.matches("### Plan for `zoo").count(), 6);
}
