//! The README's commands, run as it gives them, and the output that it shows.

use serde_json::json;

use crate::support::git::committed;
use crate::support::stacks::FLEET;
use crate::support::{Project, Rule, Run, group_id, repository};

/// The lines of the README's shell blocks that start with `program`, as arguments.
fn commands(program: &str) -> Vec<Vec<String>> {
    let readme = fs_err::read_to_string(repository("README.md")).unwrap();
    let blocks = readme.split("```sh").skip(1).map(|rest| rest.split("```").next().unwrap());
    let lines = blocks.flat_map(str::lines).filter_map(|line| line.strip_prefix(program));
    let words = |line: &str| {
        line.split_whitespace().take_while(|word| *word != "#").map(str::to_owned).collect()
    };
    lines.map(words).collect()
}

fn run_all(project: Project, commands: &[Vec<String>]) -> String {
    let project = project.without_azure();
    let run = |command: &Vec<String>| {
        project.run(&command.iter().map(String::as_str).collect::<Vec<_>>()).success().stdout
    };
    commands.iter().map(run).collect()
}

#[test]
fn the_first_command_applies_the_example_in_a_checkout() {
    let project = Project::empty();
    for (name, content) in Project::copy_of(repository("examples")).files() {
        project.write(std::path::Path::new("examples").join(name), content);
    }
    let said = run_all(project, &commands("cargo run -- "));
    assert!(said.contains("4 created"), "{said}");
}

#[test]
fn the_first_stack_goes_from_an_empty_folder_to_its_end() {
    let said = run_all(Project::empty(), &commands("cairn "));
    for expected in
        ["4 created", "**4 to replace**", "4 replaced", "Imported 2", "Skeleton", "6 deleted"]
    {
        assert!(said.contains(expected), "no `{expected}` in\n{said}");
    }
}

#[test]
fn a_forgotten_sandbox_option_is_pointed_out_until_there_is_real_state() {
    let project = Project::new(FLEET);
    let points_it_out =
        |command| project.run(&[command]).success().stderr.contains("add --sandbox");
    assert!(!points_it_out("plan"));
    project.run(&["apply", "--sandbox", "--yes"]).success();
    assert!(points_it_out("plan") && points_it_out("output"));
    // A first run that is killed leaves a journal and no state file.
    let held = project.cloud.script(Rule::on("PUT", "/fleets/edge").landing().hold());
    let running = project.start(&["apply", "--yes"]);
    assert!(held.wait_for(1));
    running.kill();
    held.release();
    assert!(!points_it_out("plan"));
    project.apply();
    assert!(!points_it_out("plan"));
}

/// Asserts that a run printed each line of what the README shows between `first` and `end`.
#[track_caller]
fn assert_shown(run: Run, first: &str, end: &str) {
    let readme = fs_err::read_to_string(repository("README.md")).unwrap();
    let shown = readme.split_once(first).unwrap().1.split_once(end).unwrap().0;
    let lines = shown.lines().map(|line| line.trim_start_matches(['>', ' ']));
    lines.fold(run.success(), Run::says);
}

#[test]
fn the_comment_is_the_one_that_is_shown() {
    let project =
        committed(&fs_err::read_to_string(repository("examples/batch/Pulumi.yaml")).unwrap());
    project.edit("ToBePublic: false", "ToBePublic: true");
    assert_shown(project.run(&["plan", "--base", "HEAD", "--format", "markdown"]), "> ###", "\n\n");
}

#[test]
fn drift_is_written_back_as_shown() {
    let project = Project::copy_of(repository("examples/batch"));
    project.apply();
    let tagged = json!({"location": "northeurope", "tags": {"owner": "film"}});
    project.cloud.put(&group_id("render-farm"), tagged).unwrap();
    assert_shown(
        project.run(&["refresh", "--write", "--yes"]),
        "$ cairn refresh --write --yes",
        "```",
    );
    assert!(project.read("Pulumi.yaml").contains("owner: film"));
}

#[test]
fn a_killed_apply_finishes_as_shown() {
    let project = Project::copy_of(repository("examples/batch"));
    project.edit("accountTier:", "name: scenes\n      accountTier:");
    let held = project.cloud.script(Rule::on("PUT", "/storageAccounts/scenes").landing().hold());
    let running = project.start(&["apply", "--yes"]);
    assert!(held.wait_for(1));
    running.kill();
    held.release();
    assert_shown(project.apply(), "$ cairn apply --yes", "```");
}
