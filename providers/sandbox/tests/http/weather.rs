//! Quotas, faults and what real clients need.

use cairn_sandbox::Fault;

use super::*;

fn always(fault: Fault) -> Client {
    Client::with_group(Options { fault_rate: 1.0, faults: vec![fault], ..Options::default() })
}

#[tokio::test]
async fn an_empty_bucket_answers_429() {
    let client = Client::with_group(Options { throttle: Some(1e-6), ..Options::default() });
    for left in (0..250).rev() {
        let reply = client.get(LAB).await;
        assert_eq!(
            reply.header("x-ms-ratelimit-remaining-subscription-reads"),
            Some(left.to_string().as_str())
        );
    }
    let refused = client.get(LAB).await;
    assert_eq!(refused.refusal(), (429, "SubscriptionRequestsThrottled"));
    assert!(refused.header("retry-after").is_some());
    assert_eq!(
        client.put(LAB, located()).await.header("x-ms-ratelimit-remaining-subscription-writes"),
        Some("199")
    );
    let counts = client.get("/sandbox/counts").await.body;
    assert_eq!([&counts["reads"], &counts["writes"], &counts["throttled"]], [251, 1, 1]);
}

#[tokio::test]
async fn a_seed_gives_the_same_faults_at_about_the_rate() {
    let statuses = async |fault_seed| {
        let client =
            Client::with_group(Options { fault_rate: 0.2, fault_seed, ..Options::default() });
        let mut statuses = Vec::new();
        for _ in 0..200 {
            statuses.push(client.get(LAB).await.status);
        }
        statuses
    };
    let first = statuses(1).await;
    assert_eq!(first, statuses(1).await);
    assert_ne!(first, statuses(2).await);
    assert!((25..55).contains(&first.iter().filter(|status| **status != 200).count()));
}

#[tokio::test]
async fn faults_land_the_write_or_do_not() {
    let fleet = id("ContainerService/fleets/edge");
    for (fault, statuses, lands) in [
        (Fault::Throttle, &[429][..], false),
        (Fault::Busy, &[409, 429], false),
        (Fault::NotReady, &[400], false),
        (Fault::Drop, &[0], false),
        (Fault::ServerError, &[500, 502, 503], false),
        (Fault::LostReply, &[0, 504], true),
    ] {
        let client = always(fault);
        assert!(statuses.contains(&client.put(&fleet, located()).await.status), "{fault:?}");
        assert_eq!(client.sandbox.get(&fleet).unwrap().is_some(), lands, "{fault:?}");
    }
}

#[tokio::test]
async fn faults_that_follow_a_create() {
    let fleet = id("ContainerService/fleets/edge");
    let poll = async |client: &Client| {
        client.get(client.send(Method::PUT, &fleet, located()).await.poll_url().unwrap()).await
    };

    let client = always(Fault::FailedCreate);
    assert_eq!(poll(&client).await.body["status"], "Failed");
    assert_eq!(client.get(&fleet).await.body["properties"]["provisioningState"], "Failed");
    assert_eq!(
        client.make(&fleet, located()).await["properties"]["provisioningState"],
        "Succeeded"
    );

    let client = always(Fault::LateRead);
    poll(&client).await;
    assert_eq!([client.get(&fleet).await.status, client.get(&fleet).await.status], [404, 200]);

    assert_eq!(
        poll(&always(Fault::ExpiredToken)).await.refusal(),
        (401, "ExpiredAuthenticationToken")
    );
}

#[tokio::test]
async fn a_namespace_must_be_registered() {
    let client = always(Fault::Unregistered);
    let (fleet, provider) = (
        id("ContainerService/fleets/edge"),
        "/subscriptions/s/providers/Microsoft.ContainerService",
    );
    assert_eq!(
        client.put(&fleet, located()).await.refusal(),
        (409, "MissingSubscriptionRegistration")
    );
    assert_eq!(client.get(provider).await.body["registrationState"], "NotRegistered");
    assert_eq!(
        client.post(&format!("{provider}/register")).await["registrationState"],
        "Registered"
    );
    assert_eq!(client.put(&fleet, located()).await.status, 201);
}

#[tokio::test]
async fn a_client_finds_its_way_over_tls() {
    let folder = tempfile::tempdir().unwrap();
    let authority = folder.path().join("ca.pem");
    let mut client =
        Client::with_group(Options { tls_ca_file: Some(authority.clone()), ..Options::default() });
    assert_eq!(client.get(LAB).await.status, 0);
    let trusted = reqwest::Certificate::from_pem(&fs_err::read(authority).unwrap()).unwrap();
    client.http = reqwest::Client::builder().no_proxy().tls_certs_only([trusted]).build().unwrap();

    let metadata = client.get("/metadata/endpoints").await.body;
    let login = metadata["authentication"]["loginEndpoint"].as_str().unwrap();
    let sign_in =
        client.http.post(format!("{login}/tenant/oauth2/v2.0/token")).form(&[("client_id", "app")]);
    let token = finish(sign_in).await.body["access_token"].as_str().unwrap().to_owned();
    let url = format!(
        "{}{}?api-version=1",
        metadata["resourceManager"].as_str().unwrap(),
        id("App/jobs/job")
    );
    let job = finish(client.http.put(url).bearer_auth(token).json(&located())).await;
    assert_eq!(job.body["systemData"]["createdBy"], "app");
}
