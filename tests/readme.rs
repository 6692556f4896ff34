//! The README's commands, run as it gives them, and the manual's links.

use crate::support::stacks::FLEET;
use crate::support::{Project, Rule, repository};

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

#[test]
fn each_link_in_the_manual_leads_to_a_file() {
    let docs = fs_err::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "CONTRIBUTING.md"].map(repository));
    for page in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        for event in pulldown_cmark::Parser::new(&fs_err::read_to_string(&page).unwrap()) {
            if let pulldown_cmark::Event::Start(pulldown_cmark::Tag::Link { dest_url, .. }) = event
            {
                let file = dest_url.split('#').next().unwrap();
                let exists = file.contains("://") || page.with_file_name(file).exists();
                assert!(file.is_empty() || exists, "{} links to {dest_url}", page.display());
            }
        }
    }
}
