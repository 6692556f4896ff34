use cairn_engine::provider::{Effect, ProviderError};

use super::*;

#[tokio::test(start_paused = true)]
async fn what_may_pass_is_tried_again_soon() {
    let in_progress = json!({"Code": "Conflict", "Message": "Another operation is in progress."});
    let setbacks = [
        lost(),
        reply(503, &[], "<html>busy</html>"),
        reply(500, &[], ""),
        reply(429, &[], ""),
        reply(409, &[], in_progress),
        refusal(409, "AnotherOperationInProgress"),
        refusal(429, "RetryableError"),
        refusal(400, "PrincipalNotFound"),
        refusal(400, "InUseSubnetCannotBeDeleted"),
        refusal(401, "ExpiredAuthenticationToken"),
    ];
    for setback in setbacks {
        let azure = Azure::answering([setback, resource("Succeeded")]);
        azure.session().put(&request()).await.unwrap();
        assert_eq!(azure.calls(), "PUT one, PUT one, GET one");
        assert!(azure.gap(1) < Duration::from_millis(60));
        assert_eq!(azure.told().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn the_wait_that_the_server_names_is_kept() {
    let message = json!({"error": {"message": "Please try again after '6' seconds."}});
    let date = jiff::Timestamp::now() + Duration::from_secs(100);
    let date = date.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    let cases = [
        (reply(429, &[("retry-after", "17")], ""), 17_000..17_010),
        (reply(503, &[("x-ms-retry-after-ms", "1500")], ""), 1500..1510),
        (reply(429, &[("retry-after", &date)], ""), 60_000..100_010),
        (reply(429, &[], message), 6000..6010),
        (reply(429, &[("retry-after", "-1e99")], ""), 1..60),
    ];
    for (throttle, expected) in cases {
        let azure = Azure::answering([throttle, resource("Succeeded")]);
        azure.session().get(&request()).await.unwrap();
        assert!(expected.contains(&azure.gap(1).as_millis()), "{:?}", azure.gap(1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_definite_only_if_no_attempt_may_have_landed() {
    let unreachable = Cause::Unreachable { host: "arm.test".into(), reason: "refused".into() };
    let cases = [
        (refusal(429, "TooManyRequests"), Effect::Refused),
        (Err(unreachable.into()), Effect::Refused),
        (refusal(504, "GatewayTimeout"), Effect::Uncertain),
        (lost(), Effect::Uncertain),
    ];
    for (first, effect) in cases {
        let azure = Azure::answering([first, refusal(409, "OperationNotAllowed")]);
        assert_eq!(azure.session().put(&request()).await.unwrap_err().effect(), effect);
        assert_eq!(azure.calls(), "PUT one, PUT one");
    }
}

#[tokio::test(start_paused = true)]
async fn a_wrong_reference_is_waited_for_at_length_only_after_a_write() {
    let wrong = || refusal(400, "InvalidResourceReference");
    let started = Instant::now();
    Azure::answering([wrong()]).session().put(&request()).await.unwrap_err();
    assert!((45..65).contains(&started.elapsed().as_secs()));

    let azure = Azure::answering([resource("Succeeded"), resource("Succeeded"), wrong()]);
    azure.session().put(&request()).await.unwrap();
    let started = Instant::now();
    azure.session().put(&request()).await.unwrap_err();
    assert!((180..200).contains(&started.elapsed().as_secs()));
}

#[tokio::test(start_paused = true)]
async fn a_missing_parent_is_waited_for_only_if_it_is_new() {
    let missing = || refusal(404, "ResourceGroupNotFound");
    let azure = Azure::answering([missing(), resource(""), resource(""), missing(), resource("")]);
    azure.session().put(&request()).await.unwrap_err();
    azure.session().put(&Request::new(GROUP, "1")).await.unwrap();
    azure.session().put(&request()).await.unwrap();
    assert_eq!(azure.calls(), "PUT one, PUT g, GET g, PUT one, PUT one, GET one");
}

#[tokio::test(start_paused = true)]
async fn throttling_holds_others_back_and_a_busy_neighbour_does_not() {
    for (code, expected) in [("SubscriptionRequestsThrottled", 30), ("RetryableError", 1)] {
        let first = reply(429, &[("retry-after", "30")], json!({"error": {"code": code}}));
        let azure = Azure::answering([first, resource("Succeeded")]);
        let (session, request, started) = (azure.session(), request(), Instant::now());
        let other = async {
            tokio::time::sleep(Duration::from_secs(1)).await;
            session.put(&Request::new(GROUP, "1")).await.unwrap();
            started.elapsed().as_secs()
        };
        assert_eq!(tokio::join!(session.put(&request), other).1, expected, "{code}");
    }
}

fn unregistered() -> Result<Reply> {
    let message = "The subscription is not registered to use namespace 'Acme.Other'. See the docs.";
    let error = json!({"code": "MissingSubscriptionRegistration", "message": message});
    reply(409, &[], json!({"error": error}))
}

#[tokio::test(start_paused = true)]
async fn a_write_registers_its_provider_once_and_a_read_never_does() {
    let state = |word| reply(200, &[], json!({"registrationState": word}));
    let azure = Azure::answering([
        unregistered(),
        unregistered(),
        state("Registering"),
        state("Registered"),
        unregistered(),
        resource("Succeeded"),
    ]);
    assert_eq!(azure.session().get(&request()).await.unwrap(), None);
    azure.session().put(&request()).await.unwrap();
    let expected = "GET one, PUT one, POST register, GET Acme.Other, PUT one, PUT one, GET one";
    assert_eq!(azure.calls(), expected);

    let azure = Azure::answering([unregistered(), refusal(403, "AuthorizationFailed")]);
    let error = azure.session().put(&request()).await.unwrap_err();
    assert_eq!(error.code(), Some("MissingSubscriptionRegistration"));
    assert_eq!(error.effect(), Effect::Refused);
}

#[tokio::test(start_paused = true)]
async fn an_error_shows_all_that_azure_said() {
    let inner = json!({"code": "ScopeLocked", "message": "Locked.", "target": "tags"});
    let details = json!([{"Code": 409, "message": null, "details": [inner]}]);
    let error = json!({"code": "DeploymentFailed", "message": "See below.", "details": details});
    let ids = [("x-ms-request-id", "r1"), ("x-ms-correlation-request-id", "c1")];
    let azure = Azure::answering([reply(400, &ids, json!({"ErrorResponse": {"error": error}}))]);
    let error = ProviderError::from(azure.session().put(&request()).await.unwrap_err());
    let expected = format!(
        "PUT {ID}: 400 DeploymentFailed: See below.\n  - 409\n    - ScopeLocked: Locked. (at tags)\
         \n  request ID: r1\n  correlation ID: c1"
    );
    assert_eq!(error.message, expected);
    assert_eq!(error.hint.unwrap(), "remove the management lock first");
}

#[tokio::test(start_paused = true)]
async fn an_error_never_shows_the_signature_of_a_url() {
    let azure = Azure::answering([reply(201, &[STATUS], ""), reply(502, &[], "<title>Oh</title>")]);
    let error = azure.session().put(&request()).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        format!("PUT {ID}: cannot tell how it ended: GET /status: 502 Oh")
    );
}
