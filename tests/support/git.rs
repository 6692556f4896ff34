//! Projects in a git repository.

use std::process::Command;

use super::Project;

/// A project whose stack is committed, and whose runs can find git.
pub fn committed(stack: &str) -> Project {
    let mut project = Project::new(stack);
    project.set_variable("PATH", &std::env::var("PATH").unwrap());
    git(&project, &["init", "--quiet"]);
    commit(&project);
    project
}

/// Commits every file that is not ignored.
pub fn commit(project: &Project) {
    git(project, &["add", "--all"]);
    git(project, &["commit", "-qm", "-"]);
}

/// Runs git in the project's folder.
pub fn git(project: &Project, arguments: &[&str]) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
        .args(arguments)
        .current_dir(project.path(""))
        .env_clear()
        .envs(std::env::var("PATH").map(|it| ("PATH", it)));
    assert!(git.status().unwrap().success());
}
