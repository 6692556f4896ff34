use cairn_engine::provider::Effect;

use super::*;

fn failed(code: &str) -> Result<Reply> {
    reply(200, &[], json!({"status": "Failed", "error": {"code": code, "message": "It broke."}}))
}

#[tokio::test(start_paused = true)]
async fn a_server_that_echoes_needs_one_write_and_one_read() {
    let body = json!({"properties": {"provisioningState": "Creating"}});
    let azure = Azure::answering([reply(200, &[], &body)]);
    let started = Instant::now();
    assert_eq!(azure.session().put(&request().body(body.clone())).await.unwrap(), body);
    assert_eq!((azure.calls().as_str(), started.elapsed()), ("PUT one, GET one", Duration::ZERO));
}

#[tokio::test(start_paused = true)]
async fn a_status_url_wins_over_the_body_and_is_used_verbatim() {
    let azure = Azure::answering([
        reply(200, &[STATUS, LOCATION], thing("Succeeded")),
        refusal(404, "NotFound"),
        reply(202, &[("retry-after", "7")], json!({"status": "Dequeued"})),
        refusal(503, "ServerTimeout"),
        status("succeeded"),
        resource("Succeeded"),
    ]);
    assert_eq!(azure.session().put(&request()).await.unwrap(), thing("Succeeded"));
    assert_eq!(azure.calls(), "PUT one, GET status, GET status, GET status, GET status, GET one");
    assert_eq!(azure.sent(1).url.as_str(), STATUS.1);
    assert!(azure.gap(1) < Duration::from_millis(50));
    assert_eq!(azure.gap(3), Duration::from_secs(7));
    assert_eq!(azure.told()[..2], [&format!("status {}", STATUS.1), "Azure to finish"]);
}

#[tokio::test(start_paused = true)]
async fn a_location_is_followed_as_it_moves_but_never_to_another_host() {
    let azure = Azure::answering([
        reply(202, &[LOCATION], ""),
        reply(202, &[("location", "/moved?x=2")], ""),
        reply(202, &[("location", "https://elsewhere.test/stolen")], ""),
        reply(204, &[], ""),
    ]);
    azure.session().delete(&request()).await.unwrap();
    assert_eq!(azure.calls(), "DELETE one, GET result, GET moved, GET moved");
}

#[tokio::test(start_paused = true)]
async fn the_resource_is_polled_when_the_operation_is_foreign_or_forbidden() {
    for link in ["https://elsewhere.test/s", "http://arm.test/s", "https://arm.test:8443/s"] {
        let accepted = reply(202, &[("azure-asyncoperation", link), ("location", link)], "");
        let absent = refusal(404, "ResourceNotFound");
        let azure = Azure::answering([accepted, absent, resource("Creating"), resource("Ready")]);
        azure.session().put(&request()).await.unwrap();
        assert_eq!(azure.calls(), "PUT one, GET one, GET one, GET one");
    }
    let azure = Azure::answering([
        reply(202, &[LOCATION], ""),
        refusal(403, "AuthorizationFailed"),
        resource("Deleting"),
        refusal(404, "ResourceNotFound"),
    ]);
    azure.session().delete(&request()).await.unwrap();
    assert_eq!(azure.calls(), "DELETE one, GET result, GET one, GET one");
}

#[tokio::test(start_paused = true)]
async fn every_form_can_fail() {
    let vanished = refusal(404, "ResourceNotFound");
    let stories = [
        vec![reply(201, &[STATUS], ""), failed("Quota")],
        vec![reply(201, &[STATUS], ""), status("Cancelled")],
        vec![reply(202, &[LOCATION], ""), failed("Quota")],
        vec![reply(202, &[LOCATION], ""), refusal(409, "NameTaken")],
        vec![reply(202, &[LOCATION], ""), refusal(500, "Broken")],
        vec![resource("Creating"), resource("Failed")],
        vec![resource("Creating"), resource("Creating"), vanished],
        vec![resource("Failed")],
    ];
    for (index, story) in stories.into_iter().enumerate() {
        let azure = Azure::answering(story);
        let error = azure.session().put(&request()).await.unwrap_err();
        assert_eq!(error.effect(), Effect::Failed, "story {index}: {error}");
        assert_eq!(azure.calls().matches("PUT").count(), 1, "story {index}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_operation_that_failed_for_a_passing_reason_is_started_again() {
    let accepted = || reply(202, &[STATUS], "");
    let done = [accepted(), failed("ServerIsBusy"), accepted(), status("Succeeded"), resource("")];
    Azure::answering(done).session().put(&request()).await.unwrap();

    let azure = Azure::answering([accepted(), failed("ServerIsBusy"), refusal(400, "Invalid")]);
    let error = azure.session().put(&request()).await.unwrap_err();
    assert_eq!((error.code(), error.effect()), (Some("Invalid"), Effect::Failed));
}

#[tokio::test(start_paused = true)]
async fn an_endless_operation_meets_the_deadline() {
    let azure = Azure::answering([reply(201, &[STATUS], ""), status("InProgress")]);
    let started = Instant::now();
    let error = azure.session().put(&request()).await.unwrap_err();
    assert_eq!(started.elapsed(), Duration::from_secs(3600));
    assert_eq!(error.to_string(), format!("PUT {ID}: timed out waiting for Azure to finish"));
    assert_eq!(error.effect(), Effect::Uncertain);
}

#[tokio::test(start_paused = true)]
async fn an_action_gives_what_its_location_holds() {
    let result = reply(200, &[], json!({"key": 1}));
    let azure =
        Azure::answering([reply(202, &[STATUS, LOCATION], ""), status("Succeeded"), result]);
    assert_eq!(azure.session().post(&request()).await.unwrap(), json!({"key": 1}));
}

#[tokio::test(start_paused = true)]
async fn a_new_resource_may_take_a_while_to_show() {
    let (absent, forbidden) = (refusal(404, "ResourceNotFound"), refusal(403, "Forbidden"));
    let azure = Azure::answering([reply(201, &[], "{}"), absent, forbidden, resource("Succeeded")]);
    assert_eq!(azure.session().put(&request()).await.unwrap(), thing("Succeeded"));

    for failure in [refusal(404, "ResourceNotFound"), refusal(400, "BadRequest")] {
        let azure = Azure::answering([reply(201, &[], "{}"), failure]);
        assert_eq!(azure.session().put(&request()).await.unwrap_err().effect(), Effect::Uncertain);
    }
}

#[tokio::test(start_paused = true)]
async fn settling_resumes_the_operation_or_watches_the_resource() {
    let azure = Azure::answering([status("Running"), failed("Quota")]);
    azure.session().settle(&request(), Some(&format!("status {}", STATUS.1))).await.unwrap();
    assert_eq!(azure.calls(), "GET status, GET status");

    for operation in [None, Some("status https://elsewhere.test/s"), Some("nonsense")] {
        let absent = refusal(404, "ResourceNotFound");
        let azure = Azure::answering([absent, resource("Creating"), resource("Failed")]);
        azure.session().settle(&request(), operation).await.unwrap();
        assert_eq!(azure.calls(), "GET one, GET one, GET one");
    }
    let azure = Azure::answering([refusal(403, "AuthorizationFailed")]);
    assert!(azure.session().settle(&request(), None).await.is_err());
}
