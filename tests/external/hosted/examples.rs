//! The examples of Pulumi's classic pages plan with no credentials. `CAIRN_EXAMPLE_STEP=1` runs
//! all of those of `azure`, and not every twentieth.

use serde_json::Value;

use super::hosting;
use crate::support::git::committed;
use crate::support::{Project, Run, shared};

/// What is said of an example that no tool could plan: it uses a name that it never declares.
const NO_PROGRAM: &str = "there is no resource, variable or config value";

/// Plans an example, with a stand-in for each file that it reads and does not come with.
fn plan(project: &Project, stand_ins: &mut usize) -> Run {
    let run = project.run(&["plan", "--base", "HEAD"]);
    let missing = run
        .stderr
        .split_once("cannot read `")
        .and_then(|(_, rest)| rest.split_once("`: No such file"));
    let Some((path, _)) = missing.filter(|(path, _)| !path.starts_with('/')) else { return run };
    let content = match path.rsplit('.').next().unwrap() {
        "pub" => "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB",
        "json" => "{}",
        _ => "<stand-in/>",
    };
    project.write(path, content);
    *stand_ins += 1;
    plan(project, stand_ins)
}

/// Plans every `step`th example that the provider itself accepts, as a pull request that adds it.
fn measure(package: &str, step: usize) {
    let lines = fs_err::read_to_string(shared("corpus/classic-examples/examples.jsonl")).unwrap();
    let examples = lines.lines().map(|line| line.parse::<Value>().unwrap());
    let wanted = examples.filter(|it| {
        it["token"].as_str().unwrap().starts_with(package)
            && (it["offline_plan"] == "ok" || package == "azuread:")
    });
    let mut project = hosting(committed("resources: {}").without_azure());
    project.set_variable("PATH", &std::env::var("PATH").unwrap());
    let (mut count, mut stand_ins, mut broken, mut failed) = (0, 0, 0, Vec::new());
    for example in wanted.step_by(step) {
        project.set_stack(example["yaml"].as_str().unwrap());
        let run = plan(&project, &mut stand_ins);
        count += 1;
        match run.code {
            Some(0) => {}
            _ if run.stderr.contains(NO_PROGRAM) => broken += 1,
            _ => {
                failed.push(format!("{}: {}", example["token"], run.stderr.lines().next().unwrap()))
            }
        }
    }
    let planned = count - broken - failed.len();
    println!(
        "{package} {planned} of {count} plan, with {stand_ins} stand-in files; {broken} are no programs"
    );
    println!("{}", failed.join("\n"));
    assert!(count > 20 && broken <= 7 && failed.len() * 20 <= count - broken, "{failed:#?}");
}

#[test]
fn the_examples_of_azure_plan() {
    measure("azure:", std::env::var("CAIRN_EXAMPLE_STEP").map_or(20, |it| it.parse().unwrap()));
}

#[test]
fn the_examples_of_azuread_plan() {
    measure("azuread:", 1);
}
