//! The examples of Pulumi's classic pages plan with no credentials. `CAIRN_EXAMPLE_STEP=1` runs
//! all of those of `azure`, and not every twentieth.

use serde_json::Value;

use super::hosting;
use crate::support::git::committed;
use crate::support::shared;

/// An example that reads a file which does not come with it cannot plan under any tool.
const LACKS_A_FILE: [&str; 2] = ["No such file or directory", "leads outside the repository"];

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
    let (mut count, mut incomplete, mut failed) = (0, 0, Vec::new());
    for example in wanted.step_by(step) {
        project.set_stack(example["yaml"].as_str().unwrap());
        let run = project.run(&["plan", "--base", "HEAD"]);
        count += 1;
        match run.code {
            Some(0) => {}
            _ if LACKS_A_FILE.iter().any(|it| run.stderr.contains(it)) => incomplete += 1,
            _ => failed.push(format!(
                "{}: {}",
                example["token"],
                run.stderr.lines().next().unwrap_or_default()
            )),
        }
    }
    println!(
        "{package} {} of {count} plan; {incomplete} lack a file\n{}",
        count - incomplete - failed.len(),
        failed.join("\n")
    );
    assert!(
        count > 20 && failed.len() * 20 <= count - incomplete && incomplete * 8 < count,
        "{failed:#?}"
    );
}

#[test]
fn the_examples_of_azure_plan() {
    measure("azure:", std::env::var("CAIRN_EXAMPLE_STEP").map_or(20, |it| it.parse().unwrap()));
}

#[test]
fn the_examples_of_azuread_plan() {
    measure("azuread:", 1);
}
