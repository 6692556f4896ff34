//! The costs that do not depend on the machine: calls, connections and bytes written.

use std::fmt::Write;
use std::sync::Arc;

use cairn_sandbox::Options;
use serde_json::json;

use crate::support::{Project, Sandbox, group_id};

const FLEET: (&str, &str) = ("containerservice:Fleet", "fleetName");
const IDENTITY: (&str, &str) = ("managedidentity:UserAssignedIdentity", "resourceName");

/// A project of `size` independent resources in a group that exists already.
fn project_of((token, name_input): (&str, &str), size: usize, options: Options) -> Project {
    let project = Project::on(Arc::new(Sandbox::start(options).unwrap()));
    project.cloud.put(&group_id("lab"), json!({"location": "northeurope"})).unwrap();
    let mut stack = "resources:\n".to_owned();
    for index in 0..size {
        let place =
            format!("{name_input}: item{index}, resourceGroupName: lab, location: northeurope");
        let properties = format!("{{{place}, tags: {{index: 'is {index}.'}}}}");
        writeln!(stack, "  r{index}: {{type: 'azure-native:{token}', properties: {properties}}}")
            .unwrap();
    }
    project.set_stack(&stack);
    project
}

/// The reads, polls and writes of one successful command.
fn calls(project: &Project, arguments: &[&str]) -> [usize; 3] {
    project.cloud.take_requests();
    project.run(arguments).success();
    let requests = project.cloud.take_requests();
    let polls = requests.iter().filter(|request| request.poll).count();
    let writes = requests.iter().filter(|request| request.is_write()).count();
    [requests.len() - polls - writes, polls, writes]
}

#[test]
fn each_resource_costs_a_fixed_number_of_calls() {
    // A delete first lists each collection of children that its type has.
    for (kind, polls, collections) in [(IDENTITY, 0, 1), (FLEET, 1, 5)] {
        let project = project_of(kind, 40, Options::default());
        assert_eq!(calls(&project, &["plan"]), [0, 0, 0]);
        assert_eq!(calls(&project, &["apply", "--yes"]), [1 + 2 * 40, polls * 40, 40]);
        assert_eq!(calls(&project, &["apply", "--yes"]), [0, 0, 0]);
        assert_eq!(calls(&project, &["plan", "--refresh"]), [1, 0, 0]);
        project.edit("is 7.", "changed");
        assert_eq!(calls(&project, &["apply", "--yes"]), [2, polls, 1]);
        assert_eq!(calls(&project, &["destroy", "--yes"]), [1 + collections * 40, polls * 40, 40]);
    }
}

#[test]
fn connections_are_reused() {
    let project = project_of(IDENTITY, 100, Options::default());
    project.run(&["apply", "--yes", "--parallel", "4"]).success();
    let counts = project.cloud.counts();
    assert!(counts.connections * 10 < counts.reads + counts.writes, "{counts:?}");
}

/// The lists are so short that even a refresh by list empties the bucket of 250 reads.
#[test]
fn a_throttled_run_of_three_thousand_slows_down_and_completes() {
    let data = tempfile::tempdir().unwrap();
    let options =
        Options { data: Some(data.path().to_owned()), page_size: 10, ..Options::default() };
    let mut project = project_of(FLEET, 3_000, options.clone());
    project.run(&["apply", "--yes", "--parallel", "256"]).success();
    let port = project.cloud.url().rsplit(':').next().unwrap().parse().unwrap();
    project.cloud = Arc::new(Sandbox::start(Options::default()).unwrap());
    project.cloud =
        Arc::new(Sandbox::start(Options { port, throttle: Some(1.0), ..options }).unwrap());

    project.assert_empty_plan();
    project.edit("is 7.", "changed");
    project.run(&["apply", "--yes", "--refresh"]).success();
    let counts = project.cloud.counts();
    assert!(counts.reads > 250 && counts.throttled * 100 < counts.reads, "{counts:?}");
    assert_eq!((counts.writes, counts.deletes), (1, 0));
}

/// Rewriting state at each step would write sixteen times as much for four times the resources.
#[cfg(target_os = "linux")]
#[test]
fn bytes_written_grow_in_step_with_the_stack() {
    let written = |size| {
        let project = project_of(FLEET, size, Options::default());
        let apply = project.command(&["apply", "--yes"]);
        // A shell's own count includes that of the children that it has waited for.
        let script =
            r#""$@" >/dev/null && { read -r _; read -r _ bytes; } </proc/$$/io && echo $bytes"#;
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", script, "sh"]).arg(apply.get_program()).args(apply.get_args());
        shell.env_clear().envs(apply.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let run =
            crate::support::Running::start(shell.current_dir(project.path(""))).wait().success();
        run.stdout.trim().parse::<f64>().unwrap()
    };
    let growth = written(200) / written(50);
    assert!((3.2..4.8).contains(&growth), "{growth}");
}
