//! Stacks of hosted `azure:` and `azuread:` types, through their whole life on the embedded sandbox.
//!
//! The providers sleep whatever a server answers: two minutes for a new vault, and over three for a
//! deleted role. So all the stacks run at once.

use std::path::{Path, PathBuf};

use cairn_sandbox::Options;

use crate::hosted::hosting;
use crate::support::{Project, Sandbox, repository, shared};

/// The programs that cannot run, each with what the provider says.
const REFUSED: [(&str, &str); 1] =
    [("classic-cdn-profile", "creation of new CDN resources is no longer permitted")];

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs_err::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn name_of(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

/// `source` is a project's folder, or a stack file.
fn check(source: &Path) {
    let mut project = hosting(Project::empty().without_azure());
    project.set_variable("CAIRN_PASSPHRASE", "any");
    if source.is_dir() {
        project.copy_in(source);
    } else {
        project.set_stack(&fs_err::read_to_string(source).unwrap());
    }
    let run = |arguments: &[&str]| project.run(&[&["--sandbox"], arguments].concat());
    let stored = || {
        let data = Some(project.path(".cairn/sandbox"));
        Sandbox::start(Options { data, ..Options::default() }).unwrap().ids().unwrap()
    };
    let applied = run(&["apply", "--yes"]);
    if let Some((_, reason)) = REFUSED.iter().find(|(name, _)| *name == name_of(source)) {
        applied.failure().says(reason);
        return;
    }
    applied.success();
    assert!(!stored().is_empty());
    run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    run(&["destroy", "--yes"]).success();
    assert_eq!(stored(), Vec::<String>::new());
}

#[test]
fn real_programs_and_the_common_types_apply_plan_empty_and_are_destroyed() {
    let mut sources: Vec<_> =
        entries(shared("corpus/programs")).filter(|it| name_of(it).contains("classic")).collect();
    assert_eq!(sources.len(), 12);
    sources.extend(entries(repository("tests/external/classic_programs")));
    let failed: Vec<_> = std::thread::scope(|scope| {
        let runs: Vec<_> = sources.iter().map(|it| (it, scope.spawn(|| check(it)))).collect();
        runs.into_iter().filter_map(|(it, run)| run.join().is_err().then(|| name_of(it))).collect()
    });
    assert_eq!(failed, Vec::<&str>::new());
}
