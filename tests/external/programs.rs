//! Real Pulumi programs, unchanged, on the embedded sandbox.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::support::{Project, shared};

/// The programs that replace what holds data, each with that resource's key.
const CONSENTS: [(&str, &str); 2] = [
    ("native-servicebus-recreate-2", "topic"),
    ("native-storage-sa-replace-singleton-child-step2", "store"),
];

/// The folder that a second step is applied over.
fn first_step(folder: &Path) -> Option<PathBuf> {
    let name = folder.file_name()?.to_str()?;
    let stem =
        name.strip_suffix('2').filter(|stem| stem.ends_with('-') || stem.ends_with("-step"))?;
    Some(folder.with_file_name(format!("{stem}1")))
}

fn check(folder: &Path) {
    let project = Project::empty();
    let run = |arguments: &[&str]| project.run(&[&["--sandbox"], arguments].concat());
    for step in first_step(folder).iter().map(PathBuf::as_path).chain([folder]) {
        project.copy_in(step);
        let consent = CONSENTS.iter().filter(|(program, _)| step.ends_with(program));
        let consent = consent.flat_map(|(_, key)| ["--replace", key]);
        run(&["apply", "--yes"].into_iter().chain(consent).collect::<Vec<_>>()).success();
        run(&["plan", "--detailed-exitcode"]).success();
        // Outputs may change: a parent is read back before its children are made.
        let refreshed = run(&["plan", "--refresh", "--format", "json"]).success().json();
        assert_eq!(refreshed["steps"], serde_json::json!([]));
    }
    run(&["destroy", "--yes"]).success();
    assert_eq!(run(&["state", "list", "--json"]).success().json(), serde_json::json!([]));
}

#[test]
fn every_program_with_known_types_applies_plans_empty_and_is_destroyed() {
    let entries = fs_err::read_dir(shared("corpus/programs")).unwrap();
    let folders: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        // Those need a hosted provider, and are in `classic_programs`.
        .filter(|it| {
            it.is_dir() && !it.file_name().unwrap().to_str().unwrap().starts_with("classic-")
        })
        .collect();
    assert!(!folders.is_empty());
    let (queue, failed) = (Mutex::new(folders), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().pop();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                while let Some(folder) = next() {
                    if std::panic::catch_unwind(|| check(&folder)).is_err() {
                        failed.lock().unwrap().push(folder);
                    }
                }
            });
        }
    });
    assert_eq!(failed.into_inner().unwrap(), Vec::<PathBuf>::new());
}

#[test]
fn the_landing_zone_applies_in_each_environment_with_no_warning() {
    for instance in ["dev", "staging", "prod"] {
        let mut project = Project::copy_of(shared("corpus/landing-zone"));
        project.set_variable("CAIRN_PASSPHRASE", "any");
        project.set_variable("ARM_TENANT_ID", "11111111-1111-1111-1111-111111111111");
        let extras = (instance == "prod").then_some("prod-extras");
        for folder in ["network", "app"].into_iter().chain(extras) {
            let run = |command: &[&str]| {
                project.run(&[&["-C", folder, "-s", instance], command].concat())
            };
            run(&["validate"]).success().never_says("warning");
            run(&["apply", "--yes"]).success();
            run(&["plan", "--detailed-exitcode"]).success();
        }
    }
}
