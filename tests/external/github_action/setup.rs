//! The setup action's download of a release, which here is a folder.

use std::process::Command;

use sha2::{Digest, Sha256};

use super::script;
use crate::support::{Project, Run, Running};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

struct Release {
    project: Project,
    checksum: String,
}

impl Release {
    /// A release as the workflow lays it out, whose binary is this shell script.
    fn of(binary: &str) -> Self {
        let project = Project::empty();
        let folder = format!("team/cairn/releases/download/{TAG}");
        let archive = format!("cairn-{TAG}-x86_64-unknown-linux-gnu.tar.gz");
        project.write("cairn", format!("#!/bin/sh\n{binary}\n"));
        project.write(format!("{folder}/COMMIT"), format!("{COMMIT}\n"));
        let pack = format!("chmod +x cairn && tar -czf {folder}/{archive} cairn");
        Running::start(Command::new("sh").args(["-c", &pack]).current_dir(project.path("")))
            .wait()
            .success();
        let bytes = fs_err::read(project.path(format!("{folder}/{archive}"))).unwrap();
        let checksum = hex::encode(Sha256::digest(bytes));
        project.write(
            format!("{folder}/SHA256SUMS"),
            format!("00  other.tar.gz\n{checksum}  {archive}\n"),
        );
        Self { project, checksum }
    }

    /// Runs the step, and tells whether it put a binary on the path.
    fn set_up(&self, changes: &[(&str, &str)]) -> (Run, bool) {
        let path = |name| self.project.path(name).display().to_string();
        self.project.write("outputs", "");
        self.project.write("path", "");
        let (server, outputs, search) =
            (format!("file://{}", path("")), path("outputs"), path("path"));
        let runner = [
            ("GITHUB_SERVER_URL", server.as_str()),
            ("GITHUB_OUTPUT", &outputs),
            ("GITHUB_PATH", &search),
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("SETUP_REPOSITORY", "team/cairn"),
            ("SETUP_REF", TAG),
        ];
        let run = script(&self.project, "setup/release.sh", &[&runner, changes].concat());
        let folder = self.project.read("path");
        let installed = self.project.path(format!("{}/cairn", folder.trim())).is_file();
        assert_eq!(self.project.read("outputs") == "installed=true\n", installed);
        (run, installed)
    }
}

#[test]
fn a_release_is_installed_at_its_tag_or_its_commit() {
    let release = Release::of("echo released");
    let pinned = release.checksum.to_uppercase();
    for change in [("SETUP_REF", TAG), ("SETUP_REF", COMMIT), ("SETUP_SHA256", &pinned)] {
        let (run, installed) = release.set_up(&[change]);
        run.success().says("released");
        assert!(installed);
    }
}

#[test]
fn anything_else_is_left_to_be_built() {
    let release = Release::of("exit 1");
    for (change, reason) in [
        (("SETUP_REF", "main"), "main is not the release"),
        (("SETUP_REPOSITORY", "fork/cairn"), "could not be downloaded"),
        (("SETUP_REPOSITORY", ""), "a local one"),
        (("RUNNER_ARCH", "X86"), "no release is made"),
        (("SETUP_REF", TAG), "does not run here"),
    ] {
        let (run, installed) = release.set_up(&[change]);
        run.success().says(reason);
        assert!(!installed);
    }
}

#[test]
fn an_archive_with_another_checksum_is_never_run() {
    let release = Release::of("echo released");
    let assert_refused = |(run, installed): (Run, bool)| {
        run.failure().says("has the checksum").never_says("released");
        assert!(!installed);
    };
    assert_refused(release.set_up(&[("SETUP_SHA256", &"0".repeat(64))]));
    let sums = format!("team/cairn/releases/download/{TAG}/SHA256SUMS");
    let stale = release.project.read(&sums).replace(&release.checksum, &"0".repeat(64));
    for content in [stale.as_str(), ""] {
        release.project.write(&sums, content);
        assert_refused(release.set_up(&[]));
    }
}
