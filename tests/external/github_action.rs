//! The composite actions and the workflows that use them. GitHub's API is a loopback stand-in.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::stacks::FLEET;
use crate::support::{Project, Run, Running, repository, required_path};

const BOT: &str = "github-actions[bot]";

/// The comments of pull request 7. A comment's ID is its position.
#[derive(Clone, Default)]
struct Comments(Arc<Mutex<Vec<Value>>>);

impl Comments {
    fn add(&self, author: &str, body: &str) {
        let mut all = self.0.lock().unwrap();
        let id = all.len();
        all.push(json!({"id": id, "user": {"login": author}, "body": body}));
    }

    fn bodies_by(&self, author: &str) -> Vec<String> {
        let all = self.0.lock().unwrap();
        let own = all.iter().filter(|comment| comment["user"]["login"] == author);
        own.map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    fn serve(&self) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, comments) = (format!("http://{}", listener.local_addr().unwrap()), self.clone());
        std::thread::spawn(move || {
            listener.incoming().for_each(|it| comments.answer(&it.unwrap()))
        });
        url
    }

    fn answer(&self, mut stream: &TcpStream) {
        let mut reader = BufReader::new(stream);
        let lines = reader.by_ref().lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let header = |name| head.iter().find_map(|line| line.strip_prefix(name));
        let mut body = vec![0; header("Content-Length: ").map_or(0, |it| it.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        let request: Vec<_> = head[0].split(' ').collect();
        let may_write = header("Authorization: ") == Some("Bearer writer");
        let (status, reply) = self.route(request[0], request[1], &body, may_write);
        write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n{reply}").unwrap();
    }

    fn route(&self, method: &str, path: &str, body: &[u8], may_write: bool) -> (u16, Value) {
        if let Some(run) = path.strip_prefix("/repos/team/infra/actions/runs/") {
            return reviews(run);
        }
        let path = path.strip_prefix("/repos/team/infra/issues/").unwrap();
        if let Some(page) = path.strip_prefix("7/comments?per_page=100&page=") {
            let all = self.0.lock().unwrap();
            return (
                200,
                json!(all.chunks(100).nth(page.parse::<usize>().unwrap() - 1).unwrap_or(&[])),
            );
        }
        let text = serde_json::from_slice::<Value>(body).unwrap()["body"].clone();
        match (method, path.strip_prefix("comments/")) {
            _ if !may_write => return (403, json!({})),
            ("POST", None) if path == "7/comments" => self.add(BOT, text.as_str().unwrap()),
            ("PATCH", Some(id)) => {
                self.0.lock().unwrap()[id.parse::<usize>().unwrap()]["body"] = text
            }
            _ => return (404, json!({})),
        }
        (200, json!({}))
    }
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

/// Runs one of the actions' scripts as a runner would, with the real binary on its path.
fn script(project: &Project, name: &str, variables: &[(&str, &str)]) -> Run {
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_cairn")).parent().unwrap().to_owned();
    let system = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([binary].into_iter().chain(std::env::split_paths(&system)));
    let mut bash = Command::new("bash");
    bash.arg(repository(".github/actions").join(name)).current_dir(project.path("")).env_clear();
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

fn comment_step(api: &str, plan: &str, overrides: &[(&str, &str)]) -> Run {
    let project = Project::empty();
    project.write("plan.md", plan);
    let defaults = [
        ("GITHUB_API_URL", api),
        ("GITHUB_SERVER_URL", "https://git.example"),
        ("GITHUB_REPOSITORY", "team/infra"),
        ("GITHUB_RUN_ID", "1"),
        ("PULL_REQUEST", "7"),
        ("HEAD_COMMIT", "abc123"),
        ("COMMENT_FILE", "plan.md"),
        ("COMMENT_KEY", ". dev"),
        ("COMMENT_AUTHOR", BOT),
        ("COMMENT_TOKEN", "writer"),
    ];
    script(&project, "plan/comment.sh", &[&defaults, overrides].concat())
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
    let (api, project) = (Comments::default().serve(), Project::empty());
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
fn each_stack_keeps_one_comment_and_nobody_elses_is_edited() {
    let comments = Comments::default();
    let api = comments.serve();
    comment_step(&api, "first", &[]).success();
    let ours = comments.0.lock().unwrap().pop().unwrap()["body"].as_str().unwrap().to_owned();
    (0..150).for_each(|_| comments.add("passer-by", &ours));

    let awkward = "$(exit 1) \"quoted\" \\n `é`\n";
    for plan in ["second", awkward] {
        comment_step(&api, plan, &[]).success();
    }
    comment_step(&api, "other stack", &[("COMMENT_KEY", ". prod")]).success();
    let bodies = comments.bodies_by(BOT);
    assert!(bodies.len() == 2 && bodies[0].contains(awkward) && bodies[1].contains("other stack"));
    assert!(bodies[0].len() - awkward.len() < 65_536 - 65_000);
    assert!(comments.bodies_by("passer-by").iter().all(|body| *body == ours));
}

#[test]
fn a_token_that_may_not_write_fails_the_step_unless_it_is_a_forks() {
    let api = Comments::default().serve();
    comment_step(&api, "plan", &[("COMMENT_TOKEN", "reader")]).failure();
    comment_step(&api, "plan", &[("COMMENT_TOKEN", "reader"), ("FROM_FORK", "true")])
        .success()
        .says("job summary");
}

/// The workflows are pointed at local copies of the actions, so that their inputs are checked too.
#[test]
fn the_workflows_and_scripts_pass_their_linters() {
    let project = Project::empty();
    project.write(".git/HEAD", "");
    project.copy_in(repository(".github"));
    for entry in fs_err::read_dir(repository("docs/workflows")).unwrap().map(Result::unwrap) {
        let workflow = fs_err::read_to_string(entry.path()).unwrap();
        let local = workflow.replace("OWNER/cairn/.github/", "./").replace("@main", "");
        project.write(std::path::Path::new(".github/workflows").join(entry.file_name()), local);
    }
    let mut actionlint = Command::new(required_path("CAIRN_PEERS").join("bin/actionlint"));
    Running::start(actionlint.arg("-verbose").current_dir(project.path("")))
        .wait()
        .success()
        .says("0 errors in 4 files");
    let mut shellcheck = Command::new("shellcheck");
    shellcheck.args(["plan/plan.sh", "plan/comment.sh", "approved/approved.sh"]);
    shellcheck.current_dir(project.path("actions"));
    Running::start(&mut shellcheck).wait().success();
}
