//! Which comments are made, edited and deleted.

use axum::http::Method;

use super::{HEADING, Job, Kind, US};
use crate::support::Running;
use crate::support::stacks::FLEET;

#[test]
fn a_real_plan_is_posted_from_standard_input_and_left_alone_while_it_is_the_same() {
    for kind in Kind::ALL {
        let job = Job::on(kind);
        job.project.set_stack(FLEET);
        let plan = job.project.run(&["plan", "--format", "markdown"]).success().stdout;
        job.project.write("plan.md", format!("\u{feff}{}", plan.replace('\n', "\r\n")));
        let input = fs_err::File::open(job.project.path("plan.md")).unwrap().into_file();
        let mut command = job.project.command(&["comment", "-"]);
        Running::start(command.stdin(input)).wait().success().says("posted the plan in");
        let body = job.only();
        assert!(body.contains(HEADING) && body.contains("`abc123`, from [this run]("), "{body}");

        job.host.take_calls();
        job.comment(&plan, &["--author", US]).success();
        assert_eq!(job.host.take_calls(), [Method::GET]);
    }
}

#[test]
fn only_our_own_comment_is_edited_whichever_page_it_is_on() {
    for kind in Kind::ALL {
        let job = Job::on(kind);
        job.post("first").success();
        let forged = job.only();
        job.host.delete(0);
        (0..130).for_each(|_| job.host.add("passer-by", &forged));
        // Another job may comment through the same account.
        let quoted = format!("> {forged}");
        job.host.add(US, &quoted);

        job.post("second").success().says("posted");
        job.post("third").success().says("updated");
        let [other, ours] = job.ours().try_into().unwrap();
        assert!(other == quoted && ours.contains("third"));
        assert_eq!(job.host.bodies_by("passer-by"), vec![forged; 130]);
    }
}

#[test]
fn each_stack_and_each_key_has_a_comment() {
    let job = Job::on(Kind::GitHub);
    for (file, options, count) in [
        ("### Plan for `lab/dev`", &[][..], 1),
        ("### Plan for `lab/dev` on the sandbox", &[], 1),
        ("### Plan for `lab/prod`", &[], 2),
        ("### Plan for `` a`-->/dev ``", &[], 3),
        ("### Plan for 2 stacks", &[], 4),
        ("### Plan for 3 stacks", &[], 4),
        ("### Plan for `lab/dev`", &["--key", "west"], 5),
        ("The plan failed", &["--key", "west"], 5),
    ] {
        job.comment(file, options).success();
        assert_eq!(job.ours().len(), count, "{file}");
    }
}

#[test]
fn a_comment_of_the_released_action_is_taken_over() {
    // `printf '. dev' | git hash-object --stdin`
    let marker = "<!-- cairn plan d8e4fb43e66e1a4ab106b209790e2348237c732e -->";
    let elsewhere = format!("<!-- cairn plan {} -->", "0".repeat(40));
    let failed = "### The plan failed";
    for (marker, heading, options, is_taken) in [
        (marker, HEADING, &["--key", ". dev"][..], true),
        (marker, failed, &["--key", ". dev"], true),
        (marker, failed, &[], true),
        (&elsewhere, HEADING, &[], true),
        (&elsewhere, HEADING, &["--key", ". dev"], false),
        (&elsewhere, failed, &[], false),
        (marker, "### Plan for `other/dev`", &[], false),
    ] {
        let job = Job::on(Kind::GitHub);
        let old = format!("{marker}\n{heading}\n\nold");
        job.host.add("passer-by", &old);
        job.host.add(US, &old);
        job.comment(HEADING, options).success();
        job.comment(HEADING, options).success();
        assert_eq!(job.ours().contains(&old), !is_taken, "{old} {options:?}");
        assert_eq!(job.ours().len(), if is_taken { 1 } else { 2 });
        assert_eq!(job.host.bodies_by("passer-by"), [old]);
    }
}

#[test]
fn a_long_plan_goes_on_in_comments_that_are_deleted_when_it_shrinks() {
    for kind in Kind::ALL {
        let job = Job::on(kind);
        let finding = |n| format!("#### Finding {n}.\n\n{}", "é ".repeat(kind.limit() / 300));
        let findings = |count| (0..count).map(finding).collect::<Vec<_>>().join("\n\n");
        job.post(&findings(250)).success().says("3 comments");
        job.host.delete(0);
        job.post(&findings(250)).success();
        let bodies = job.ours();
        assert!(bodies[0].contains("Part 1 of 3") && bodies[2].contains("(part 3 of 3)"));
        for n in 0..250 {
            let whole = finding(n);
            assert_eq!(bodies.iter().filter(|it| it.contains(whole.trim_end())).count(), 1);
        }
        job.post(&findings(1)).success();
        assert!(!job.only().contains("Part 1"));
    }
}

#[test]
fn github_names_the_pull_request_in_the_event_or_in_the_ref() {
    let mut job = Job::on(Kind::GitHub);
    job.project.write("event.json", r#"{"issue": {"number": 7}}"#);
    job.post("an issue").failure().says("does not run for a pull request");
    job.project.write("event.json", r#"{"issue": {"number": 7, "pull_request": {}}}"#);
    job.post("a comment").success();
    job.project.unset_variable("GITHUB_EVENT_PATH");
    job.project.set_variable("GITHUB_REF", "refs/pull/7/merge");
    job.post("a container").success();
    assert!(job.only().contains("a container"));
}

#[test]
fn a_personal_token_in_gh_token_finds_its_comment_too() {
    let mut job = Job::on(Kind::GitHub);
    job.project.unset_variable("GITHUB_TOKEN");
    job.project.set_variable("GH_TOKEN", crate::support::forge::PERSONAL);
    job.post("first").success();
    job.post("second").success();
    assert!(job.only().contains("second"));
}
