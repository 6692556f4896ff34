//! The examples of Pulumi's classic pages plan with no credentials. `CAIRN_EXAMPLE_STEP=1` runs
//! all of those of `azure`, and not every twentieth.

use regex::Regex;
use serde_json::{Value, json};

use super::hosting;
use crate::support::git::committed;
use crate::support::{Project, Run, shared};

const GUID: &str = "00000000-0000-0000-0000-000000000009";

/// Plans an example, with a stand-in for each file that it reads and does not come with, and a
/// config value for each name that it never declares. Pulumi would need those too.
fn plan(project: &Project, stand_ins: &mut usize) -> Run {
    let run = project.run(&["plan", "--base", "HEAD"]);
    let undeclared = Regex::new(r"no resource, variable or config value `(\w+)`").unwrap();
    let names: Vec<_> = undeclared.captures_iter(&run.stderr).map(|it| it[1].to_owned()).collect();
    if !names.is_empty() {
        let object = json!({"id": GUID, "objectId": GUID, "clientId": GUID});
        let config: Value = names.into_iter().map(|name| (name, object.clone())).collect();
        project.write("Pulumi.dev.yaml", json!({"config": config}).to_string());
        *stand_ins += 1;
        return project.run(&["plan", "--base", "HEAD"]);
    }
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
    let run = plan(project, stand_ins);
    fs_err::remove_file(project.path(path)).unwrap();
    run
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
    let (mut count, mut helped, mut failed) = (0, 0, Vec::new());
    for example in wanted.step_by(step) {
        project.set_stack(example["yaml"].as_str().unwrap());
        project.write("Pulumi.dev.yaml", "config: {}");
        let mut stand_ins = 0;
        let run = plan(&project, &mut stand_ins);
        count += 1;
        match run.code {
            Some(0) => helped += usize::from(stand_ins > 0),
            _ => {
                failed.push(format!("{}: {}", example["token"], run.stderr.lines().next().unwrap()))
            }
        }
    }
    println!("{package} {} of {count} plan, {helped} of them with stand-ins", count - failed.len());
    println!("{}", failed.join("\n"));
    assert!(count > 20 && failed.len() * 20 <= count, "{failed:#?}");
}

#[test]
fn the_examples_of_azure_plan() {
    measure("azure:", std::env::var("CAIRN_EXAMPLE_STEP").map_or(20, |it| it.parse().unwrap()));
}

#[test]
fn the_examples_of_azuread_plan() {
    measure("azuread:", 1);
}
