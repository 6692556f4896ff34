//! One comment on several stacks, with no credentials.

use crate::support::Project;
use crate::support::git::{commit, committed, git};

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

#[test]
fn a_project_whose_state_is_out_of_sight_is_planned_if_it_can_have_the_instance() {
    let project = estate();
    let stack = |name, config| {
        format!(
            "name: {name}
config:
  cairn:state: {{value: 'azblob://state/{name}.json?storage_account=acme&endpoint={}'}}
  {config}
resources: {{pet: {{type: 'random:RandomPet', properties: {{length: 2}}}}}}
",
            project.cloud.url()
        )
    };
    project.write("network/Pulumi.prod.yaml", "config: {}");
    project.write("blob/Pulumi.yaml", stack("blob", ""));
    project.write("lab/Pulumi.yaml", stack("lab", "size: {type: integer}"));
    project.write("lab/Pulumi.dev.yaml", "config: {'lab:size': 1}");
    commit(&project);
    project.edit_file("blob/Pulumi.yaml", "length: 2", "length: 3");
    let plan = |instance| {
        project.run(&["plan", "--all", "-s", instance, "--base", "HEAD", "--deny", "replace"])
    };
    plan("prod").failure().says("replace pet").says("`prod`: app, lab");
    plan("dew").failure().says("did you mean `dev`?");
    // An error that the branch brings in is shown, and no cause to leave the project out.
    project.edit_file("blob/Pulumi.yaml", "length", "lenght");
    plan("prod").failure().says("lenght");
    assert!(project.cloud.requests().is_empty());
}

#[test]
fn a_project_that_is_gone_is_said_to_leave_its_resources_unmanaged() {
    let project = estate();
    project.write("lab/Pulumi.yaml", "name: lab\nresources: {pet: {type: 'random:RandomPet'}}");
    project.write("lab/Pulumi.test.yaml", "config: {}");
    commit(&project);
    git(&project, &["rm", "-rq", "app", "lab"]);
    let gated = |kinds| project.run(&[COMMENT, &["--detailed-exitcode", "--deny", kinds]].concat());
    gated("delete")
        .exits(2)
        .says("- `app`: **gone**")
        .says("left unmanaged: `nic`")
        .never_says("lab");
    gated("forget").failure().says("--deny forbids");
    git(&project, &["rm", "-rq", "network"]);
    gated("delete").exits(2).says("- `network`: **gone**");
}

#[test]
fn a_project_that_loses_its_config_file_is_said_to_leave_the_instance() {
    let project = estate();
    ["network", "app"]
        .iter()
        .for_each(|it| project.write(format!("{it}/Pulumi.prod.yaml"), "config: {}"));
    commit(&project);
    git(&project, &["rm", "-q", "app/Pulumi.prod.yaml"]);
    assert_eq!(project.all_steps(&[BASE, &["-s", "prod"]].concat()), ["app forget nic"]);
}

#[test]
fn a_project_in_another_folder_is_compared_with_its_old_one() {
    let project = estate();
    project.write("rules/none.json", "[]");
    commit(&project);
    fs_err::create_dir(project.path("base")).unwrap();
    git(&project, &["mv", "network", "base/net"]);
    project.edit_file("app/Pulumi.yaml", "../network", "../base/net");
    assert_eq!(project.all_steps(&[BASE, &["--policy", "rules"]].concat()), [""; 0]);
    project.run(&["-C", "base/net", "plan", "--base", "HEAD", "--detailed-exitcode"]).success();
    project.edit_file("base/net/Pulumi.yaml", "length: 20", "length: 24");
    assert_eq!(project.all_steps(BASE), ["base/net replace password"]);
}

#[test]
fn a_resource_that_changes_project_is_said_to_need_a_move_of_its_record() {
    let project = estate();
    let block = project.cut_block("network/Pulumi.yaml", "subnet");
    project.edit_file("network/Pulumi.yaml", "${subnet.id}", "none");
    let block =
        block.replace("${group.name}", "${net.outputs.group}").replace("${hub.name}", "hub");
    let app = project.read("app/Pulumi.yaml").replace("net.outputs.subnet", "subnet.id");
    project.write("app/Pulumi.yaml", app + &block);
    assert_eq!(project.all_steps(BASE), ["network move subnet", "app move subnet"]);
    project
        .run(&[COMMENT, &["--deny", "delete"]].concat())
        .success()
        .says("It changes project, to `app`")
        .says("cairn -C network state move subnet --to ../app")
        .never_says("cannot be applied");
    // Nothing but its key says that a password is the same one.
    let block = project.cut_block("network/Pulumi.yaml", "password");
    project.write("app/Pulumi.yaml", project.read("app/Pulumi.yaml") + &block);
    project.run(COMMENT).success().says("state move password").never_says("cannot be applied");
}
