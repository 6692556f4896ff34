//! What is missing, refused or lost, and where the token goes.

use axum::http::Method;

use super::{Host, Job, Kind};
use crate::support::Project;
use crate::support::forge::{Fault, READER};

fn fault(method: Method, status: u16, acts: bool) -> Fault {
    Fault { method, status, acts, headers: vec![("retry-after", "0".to_owned())] }
}

#[test]
fn each_error_says_what_to_set() {
    let project = Project::empty();
    project.write("plan.md", super::HEADING);
    project.run(&["comment", "plan.md"]).failure().says("GITHUB_ACTIONS, TF_BUILD or GITLAB_CI");
    project.run(&["comment", "lost.md"]).failure().says("lost.md");
    let numbers = ["GITHUB_EVENT_PATH", "SYSTEM_PULLREQUEST_PULLREQUESTID", "CI_MERGE_REQUEST_IID"];
    for (kind, number) in Kind::ALL.into_iter().zip(numbers) {
        let (mut job, token) = (Job::on(kind), kind.token_variable());
        job.comment("\n", &[]).failure().says("empty");
        job.comment("Hello", &[]).failure().says("--key");
        for (value, problem) in [(READER, "403"), ("expired-token", "401")] {
            job.project.set_variable(token, value);
            job.post("plan").failure().says(problem).says(token).never_says(value);
        }
        job.project.set_variable(token, "two\nlines");
        job.post("plan").failure().says("control character").never_says("lines");
        job.project.unset_variable(token);
        job.post("plan").failure().says("no token").says(token);
        job.project.unset_variable(number);
        job.post("plan").failure().says("does not run for a").says(number);
        assert!(job.ours().is_empty());
    }
}

#[test]
fn azure_pipelines_has_failures_of_its_own() {
    let mut job = Job::on(Kind::Azure);
    job.host.fail(fault(Method::GET, 203, false));
    job.post("plan").failure().says("SYSTEM_ACCESSTOKEN");
    job.project.set_variable("BUILD_REPOSITORY_PROVIDER", "GitHub");
    job.post("plan").failure().says("not in Azure Repos");
}

#[test]
fn the_token_follows_no_redirect_and_no_link() {
    for kind in Kind::ALL {
        let (job, other) = (Job::on(kind), Host::start(kind));
        let headers = vec![("location", other.url.clone())];
        job.host.fail(Fault { headers, ..fault(Method::GET, 307, false) });
        job.post("plan").failure().says("redirected");

        (0..70).for_each(|_| job.host.add("passer-by", "Hello"));
        job.host.link_pages_to(&other);
        job.post("first").success();
        job.post("second").success();
        assert!(job.only().contains("second") && other.take_calls().is_empty());
    }
}

#[test]
fn an_address_that_is_unfit_for_a_token_is_refused() {
    let mut job = Job::on(Kind::GitLab);
    for (start, problem) in [("ftp://", "https://"), ("http://a:hidden@", "password")] {
        job.project.set_variable("CI_API_V4_URL", &job.host.url.replace("http://", start));
        job.post("plan").failure().says(problem).never_says("hidden");
    }
    assert!(job.host.take_calls().is_empty());
}

#[test]
fn a_call_is_repeated_only_if_that_cannot_make_a_second_comment() {
    for kind in Kind::ALL {
        let job = Job::on(kind);
        job.host.fail(fault(Method::GET, 503, false));
        job.host.fail(fault(Method::POST, 429, false));
        job.host.fail(fault(Method::POST, 502, true));
        job.post("first").failure().says("may have made the comment");

        job.host.add(super::US, &job.only());
        job.host.fail(fault(
            if kind == Kind::GitLab { Method::PUT } else { Method::PATCH },
            502,
            true,
        ));
        job.host.fail(fault(Method::DELETE, 502, true));
        job.post("second").success();
        assert!(job.only().contains("second"));

        job.host.take_calls();
        (0..4).for_each(|_| job.host.fail(fault(Method::GET, 500, false)));
        job.post("third").failure().says("status 500");
        assert_eq!(job.host.take_calls().len(), 4);

        let headers = vec![("retry-after", "3600".to_owned())];
        job.host.fail(Fault { headers, ..fault(Method::GET, 403, false) });
        job.post("third").failure().says("status 403").never_says("help:");
    }
}
