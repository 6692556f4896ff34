//! The composite actions, and the workflows and recipes. Each host's API is a loopback stand-in.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::forge::{self, Host, Kind, US};
use crate::support::stacks::FLEET;
use crate::support::{Project, Run, Running, repository, required_path};

#[cfg(unix)]
mod setup;

fn serve_reviews() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let path = head[0].split(' ').nth(1).unwrap();
            let (status, reply) =
                reviews(path.strip_prefix("/repos/team/infra/actions/runs/").unwrap());
            write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n{reply}").unwrap();
        }
    });
    url
}

/// Each run's ID says how it was reviewed.
fn reviews(path: &str) -> (u16, Value) {
    let review = |state, name| json!([{"state": state, "environments": [{"name": name}]}]);
    match path.strip_suffix("/approvals").unwrap() {
        "approved" => (200, review("approved", "Production")),
        "rejected" => (200, review("rejected", "production")),
        "elsewhere" => (200, review("approved", "staging")),
        "unreviewed" => (200, json!([])),
        _ => (403, json!({})),
    }
}

fn script(project: &Project, name: &str, variables: &[(&str, &str)]) -> Run {
    bash(project, &repository(".github/actions").join(name), variables)
}

/// Runs a script as a runner would, with the real binary on its path.
fn bash(project: &Project, script: &Path, variables: &[(&str, &str)]) -> Run {
    let binary = Path::new(env!("CARGO_BIN_EXE_cairn")).parent().unwrap().to_owned();
    let system = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([binary].into_iter().chain(std::env::split_paths(&system)));
    let mut bash = Command::new("bash");
    bash.arg("-e").arg(script).current_dir(project.path("")).env_clear();
    bash.envs(project.command(&[]).get_envs().map(|(name, value)| (name, value.unwrap())));
    bash.env("PATH", path.unwrap()).env("RUNNER_TEMP", project.path(""));
    Running::start(bash.envs(variables.iter().copied())).wait()
}

fn plan_step(project: &Project, inputs: &[(&str, &str)]) -> Run {
    project.write("outputs", "");
    project.write("summary", "");
    let runner = [("GITHUB_OUTPUT", "outputs"), ("GITHUB_STEP_SUMMARY", "summary")];
    let defaults = [("PLAN_DIRECTORY", "."), ("PLAN_STACK", "dev")];
    let event = [("GITHUB_RUN_ID", "1"), ("PLAN_COMMENT", "true")];
    script(project, "plan/plan.sh", &[&runner, &defaults, &event, inputs].concat())
}

fn yaml(path: impl AsRef<Path>) -> Value {
    let text = fs_err::read_to_string(repository("").join(path)).unwrap();
    serde_saphyr::from_str(&text).unwrap()
}

/// Posts what the last plan step left.
fn comment_step(project: &Project, overrides: &[(&str, &str)]) -> Run {
    let action = yaml(".github/actions/plan/action.yml");
    project.write("step.sh", action["runs"]["steps"][1]["run"].as_str().unwrap());
    let outputs = project.read("outputs");
    let file = outputs.lines().find_map(|line| line.strip_prefix("markdown=")).unwrap();
    let defaults = [("COMMENT_FILE", file), ("COMMENT_KEY", ". dev"), ("FROM_FORK", "false")];
    bash(project, &project.path("step.sh"), &[&defaults, overrides].concat())
}

#[test]
fn the_plan_step_reports_changes_a_digest_a_denial_and_a_failure() {
    let project = Project::new(FLEET);
    plan_step(&project, &[("PLAN_OUT", "saved.plan")]).success();
    let outputs = project.read("outputs");
    let digest = outputs.lines().find_map(|line| line.strip_prefix("digest=")).unwrap();
    assert!(outputs.contains("changes=true") && project.read("summary").contains(digest));

    plan_step(&project, &[("PLAN_DENY", "create")]).failure();
    assert!(
        project.read("summary").contains("2 to create")
            && project.read("summary").contains("denies")
    );

    project.run(&["apply", "saved.plan", "--digest", digest, "--yes"]).success();
    plan_step(&project, &[]).success();
    assert!(project.read("outputs").contains("changes=false"));

    project.edit("tags", "tgas");
    plan_step(&project, &[]).failure().says("tgas");
    assert!(project.read("summary").contains("The plan failed"));
    assert!(project.read("outputs").contains("markdown="));
}

#[test]
fn the_log_has_the_whole_plan_and_the_summary_as_much_as_github_takes() {
    let plan = |count: usize| {
        let mut stack = "name: large\nruntime: yaml\nresources:\n".to_owned();
        for n in 0..count {
            let tags = format!("{{note: note-{n}-{}}}", "x".repeat(50));
            stack += &format!("  group{n}:\n    type: azure-native:resources:ResourceGroup\n");
            stack += &format!("    properties: {{location: westus2, tags: {tags}}}\n");
        }
        let project = Project::new(&stack);
        let run = plan_step(&project, &[]);
        let outputs = project.read("outputs");
        let comment = outputs.lines().find_map(|line| line.strip_prefix("markdown=")).unwrap();
        (run, project.read("summary"), fs_err::read_to_string(comment).unwrap())
    };
    let notes = |text: &str| text.matches("note-").count();

    let (run, summary, comment) = plan(600);
    run.success().says("note-599-");
    assert!(notes(&summary) == 600 && notes(&comment) < 600);

    let (run, summary, _) = plan(5_000);
    run.success().says("note-4999-");
    assert!(summary.len() < 1 << 20 && summary.contains("only the start"));
}

#[test]
fn the_summary_names_each_of_many_steps_that_are_alike() {
    let stack = |tier: &str| {
        let mut stack = "name: alike\nruntime: yaml\nresources:\n".to_owned();
        for n in 0..30 {
            stack += &format!("  group{n}:\n    type: azure-native:resources:ResourceGroup\n");
            stack += &format!("    properties: {{location: westus2, tags: {{tier: {tier}}}}}\n");
        }
        stack
    };
    let project = Project::new(&stack("old"));
    project.apply();
    project.set_stack(&stack("new"));
    for out in ["", "saved.plan"] {
        plan_step(&project, &[("PLAN_OUT", out)]).success();
        assert_eq!(project.read("summary").matches("update \"group").count(), 30);
    }
}

#[test]
fn a_run_passes_only_if_it_was_approved_for_its_environment() {
    let (api, project) = (serve_reviews(), Project::empty());
    let check = |run: &str| {
        let variables = [
            ("GITHUB_API_URL", api.as_str()),
            ("GITHUB_REPOSITORY", "team/infra"),
            ("GITHUB_RUN_ID", run),
            ("APPROVED_ENVIRONMENT", "production"),
            ("APPROVED_TOKEN", "reader"),
        ];
        script(&project, "approved/approved.sh", &variables)
    };
    check("approved").success();
    for run in ["unreviewed", "rejected", "elsewhere"] {
        check(run).failure().says("Nobody approved");
    }
    check("forbidden").exits(22).says("403");
}

#[test]
fn the_one_comment_follows_the_plan_through_a_denial_and_a_failure() {
    let host = Host::start(Kind::GitHub);
    let mut project = Project::new(FLEET);
    host.enter(&mut project);
    let posted = |overrides: &[(&str, &str)]| {
        comment_step(&project, overrides).success();
        let [body] = host.bodies_by(US).try_into().unwrap();
        body
    };
    plan_step(&project, &[]).success();
    assert!(posted(&[]).contains("2 to create"));

    plan_step(&project, &[("PLAN_DENY", "create")]).failure();
    let body = posted(&[("COMMENT_AUTHOR", US)]);
    assert!(body.contains("2 to create") && body.contains("This job fails"));

    project.edit("tags", "tgas");
    plan_step(&project, &[]).failure();
    assert!(!posted(&[]).contains("2 to create"));

    plan_step(&project, &[("PLAN_DIRECTORY", "nowhere")]).failure();
    assert!(posted(&[]).contains("### The plan failed"));

    comment_step(&project, &[("COMMENT_KEY", "other dev")]).success();
    assert_eq!(host.bodies_by(US).len(), 2);
}

/// As under a policy's denial, every run prints its plan and then exits with 1.
#[test]
fn a_plan_that_fails_in_every_format_is_still_posted() {
    let project = Project::new(FLEET);
    let denying = [("BASH_FUNC_cairn%%", "() { command cairn \"$@\"; return 1; }")];
    plan_step(&project, &denying).failure();
    let outputs = project.read("outputs");
    let file = outputs.lines().find_map(|line| line.strip_prefix("markdown=")).unwrap();
    let comment = project.read(file);
    assert!(comment.contains("2 to create") && comment.contains("This job fails"));
}

#[test]
fn a_token_that_may_not_write_fails_the_step_unless_it_is_a_forks() {
    let host = Host::start(Kind::GitHub);
    let mut project = Project::new(FLEET);
    host.enter(&mut project);
    plan_step(&project, &[]).success();
    comment_step(&project, &[("GITHUB_TOKEN", forge::READER)]).failure();
    comment_step(&project, &[("GITHUB_TOKEN", forge::READER), ("FROM_FORK", "true")])
        .success()
        .says("job summary");
}

#[test]
fn the_recipes_for_pull_requests_comment_and_still_fail_on_an_error() {
    let azure = yaml("docs/workflows/azure-pipelines/pull-request.yml");
    let gitlab = yaml("docs/workflows/gitlab/gitlab-ci.yml");
    let recipes =
        [(Kind::Azure, &azure["steps"][2]["bash"]), (Kind::GitLab, &gitlab["review"]["script"][0])];
    for (kind, script) in recipes {
        let host = Host::start(kind);
        let mut project = Project::new(FLEET).without_azure();
        host.enter(&mut project);
        project.write("Pulumi.prod.yaml", "config: {}\n");
        let commit = "git add -A; git -c user.name=a -c user.email=a@example.com commit -qm a";
        project.write("commit.sh", format!("git init -q; {commit}"));
        project.write("step.sh", script.as_str().unwrap());
        let run = |name| {
            bash(&project, &project.path(name), &[("CI_MERGE_REQUEST_DIFF_BASE_SHA", "HEAD^1")])
        };
        run("commit.sh").success();
        project.edit("bronze", "gold");
        run("commit.sh").success();
        run("step.sh").success();
        assert!(host.bodies_by(US)[0].contains("gold"));

        project.edit("tags", "tgas");
        run("step.sh").failure();
        let [body] = host.bodies_by(US).try_into().unwrap();
        assert!(!body.contains("1 to update"));
    }
}

/// The shell scripts in a pipeline or an action.
fn scripts_in(value: &Value, is_script: bool) -> Vec<String> {
    let holds_script = |key: &str| ["bash", "script", "inlineScript", "run"].contains(&key);
    match value {
        Value::String(script) if is_script => vec![script.replace("${{ parameters.script }}", ":")],
        Value::Array(items) => items.iter().flat_map(|it| scripts_in(it, is_script)).collect(),
        Value::Object(map) => {
            map.iter().flat_map(|(key, it)| scripts_in(it, holds_script(key))).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn the_scripts_inside_the_recipes_and_the_action_pass_shellcheck() {
    let project = Project::empty();
    let recipes = walkdir::WalkDir::new(repository("docs/workflows")).min_depth(2).into_iter();
    let recipes = recipes.map(|entry| entry.unwrap().into_path());
    for file in recipes.chain([repository(".github/actions/plan/action.yml")]) {
        let scripts = scripts_in(&yaml(&file), false);
        assert!(!scripts.is_empty(), "{}", file.display());
        for script in scripts {
            project.write("script", script);
            let mut shellcheck = Command::new("shellcheck");
            Running::start(shellcheck.arg("--shell=bash").arg(project.path("script")))
                .wait()
                .success();
        }
    }
}

/// The workflows are pointed at local copies of the actions, so that their inputs are checked too.
#[test]
fn the_workflows_and_scripts_pass_their_linters() {
    let project = Project::empty();
    project.write(".git/HEAD", "");
    project.copy_in(repository(".github"));
    for entry in fs_err::read_dir(repository("docs/workflows")).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            continue;
        }
        let workflow = fs_err::read_to_string(entry.path()).unwrap();
        let local = workflow.replace("OWNER/cairn/.github/", "./").replace("@main", "");
        project.write(Path::new(".github/workflows").join(entry.file_name()), local);
    }
    let mut actionlint = Command::new(required_path("CAIRN_PEERS").join("bin/actionlint"));
    Running::start(actionlint.arg("-verbose").current_dir(project.path("")))
        .wait()
        .success()
        .says("0 errors in 4 files");
    let mut shellcheck = Command::new("shellcheck");
    shellcheck.args(["plan/plan.sh", "approved/approved.sh", "drift/drift.sh", "setup/release.sh"]);
    shellcheck.current_dir(project.path("actions"));
    Running::start(&mut shellcheck).wait().success();
}

/// `gh` is a script that notes its arguments, and the remote is a folder.
#[cfg(unix)]
#[test]
fn nightly_drift_opens_updates_and_closes_one_pull_request() {
    use std::os::unix::fs::PermissionsExt;

    use crate::support::git::{committed, git};

    let project = committed(
        "resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: northeurope, tags: {tier: silver}}
",
    );
    project.write(".git/info/exclude", ".cairn\nbin\nremote\ncairn-drift.*\n");
    project.write(
        "bin/gh",
        "#!/bin/sh\necho \"$1 $2\" >> bin/calls\n[ \"$2\" != list ] || printf %s \"$OPEN\"\n",
    );
    fs_err::set_permissions(project.path("bin/gh"), PermissionsExt::from_mode(0o755)).unwrap();
    git(&project, &["init", "--quiet", "--bare", "remote"]);
    git(&project, &["remote", "add", "origin", "./remote"]);
    git(&project, &["tag", "start"]);
    project.apply();
    let night = |tier: &str, open: &str| {
        let group = crate::support::group_id("lab");
        project
            .cloud
            .put(&group, json!({"location": "northeurope", "tags": {"tier": tier}}))
            .unwrap();
        git(&project, &["checkout", "--quiet", "--force", "start"]);
        project.write("bin/calls", "");
        project.write(
            "bin/step",
            format!(
                "PATH=$PWD/bin:$PATH bash {}",
                repository(".github/actions/drift/drift.sh").display()
            ),
        );
        bash(
            &project,
            &project.path("bin/step"),
            &[("DRIFT_DIRECTORY", "."), ("DRIFT_STACK", "dev"), ("OPEN", open)],
        )
        .success();
        project.read("bin/calls").replace("pr list\n", "")
    };
    assert_eq!(
        [night("silver", ""), night("gold", ""), night("iron", "5")],
        ["", "pr create\n", "pr edit\n"]
    );
    let mut show = Command::new("git");
    Running::start(
        show.args(["-C", "remote", "log", "--all", "-1", "--patch"]).current_dir(project.path("")),
    )
    .wait()
    .says("iron");
    assert_eq!(night("silver", "5"), "pr close\n");
}
