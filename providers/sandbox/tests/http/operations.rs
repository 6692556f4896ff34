//! Long-running operations, and what tests can arrange.

use std::time::Duration;

use cairn_sandbox::Rule;

use super::*;

#[tokio::test]
async fn an_operation_runs_until_its_time_is_up() {
    let client = Client::with_group(Options { retry_after: Some(3), ..Options::default() });
    let fleet = id("ContainerService/fleets/edge");
    client.sandbox.pause_operations(true);
    let accepted = client.send(Method::PUT, &fleet, located()).await;
    let status = accepted.header("azure-asyncoperation").unwrap();
    assert_eq!((accepted.status, accepted.header("retry-after")), (201, Some("3")));
    assert_eq!(client.get(status).await.body["status"], "InProgress");
    assert_eq!(client.get(&fleet).await.body["properties"]["provisioningState"], "Creating");
    assert_eq!(client.put(&fleet, located()).await.refusal(), (409, "AnotherOperationInProgress"));
    assert_eq!(client.put(&format!("{fleet}/members/early"), json!({})).await.status, 409);
    client.sandbox.pause_operations(false);
    assert_eq!(client.get(status).await.body["status"], "Succeeded");
}

#[tokio::test]
async fn a_resource_is_there_until_its_delete_is_over() {
    let times = vec![("Microsoft.Resources/resourceGroups".to_owned(), Duration::from_secs(600))];
    let client = Client::with_group(Options { operation_times: times, ..Options::default() });
    let accepted = client.send(Method::DELETE, LAB, json!({})).await;
    assert_eq!(client.get(accepted.header("location").unwrap()).await.status, 202);
    assert_eq!(client.get(LAB).await.body["properties"]["provisioningState"], "Deleting");
    assert_eq!(client.put(LAB, located()).await.status, 409);
}

#[tokio::test]
async fn types_answer_in_their_recorded_forms() {
    let client = Client::new();
    for (path, status, header) in [
        ("Batch/batchAccounts/lab", 202, Some("location")),
        ("Batch/batchAccounts/lab/pools/render", 200, None),
        ("App/jobs/job", 201, Some("azure-asyncoperation")),
        ("ManagedIdentity/userAssignedIdentities/runner", 201, None),
    ] {
        let reply = client.put(&id(path), located()).await;
        let found = ["azure-asyncoperation", "location"]
            .into_iter()
            .find(|name| reply.header(name).is_some());
        assert_eq!((reply.status, found), (status, header), "{path}");
    }
    let vault = client.put(&id("KeyVault/vaults/safe"), located()).await;
    assert_eq!(vault.body["properties"]["provisioningState"], "RegisteringDns");
}

#[tokio::test]
async fn siblings_collide_only_where_they_do_in_azure() {
    let client = Client::new();
    let (network, fleet) = (id("Network/virtualNetworks/net"), id("ContainerService/fleets/edge"));
    client.make(&network, located()).await;
    client.make(&fleet, located()).await;
    client.sandbox.pause_operations(true);
    for (collection, second) in
        [(format!("{network}/subnets"), 409), (format!("{fleet}/members"), 201)]
    {
        assert_eq!(client.put(&format!("{collection}/a"), json!({})).await.status, 201);
        assert_eq!(client.put(&format!("{collection}/b"), json!({})).await.status, second);
    }
    assert_eq!(client.put(&network, located()).await.status, 409);
}

#[tokio::test]
async fn rules_replace_answers_and_the_record_shows_it() {
    let client = Client::new();
    let fleet = id("ContainerService/fleets/edge");
    client.sandbox.script(Rule::on("PUT", "/FLEETS/edge").fail(400, "No", "no"));
    client.sandbox.script(Rule::on("PUT", "/fleets/edge").landing().hang_up());
    assert_eq!(client.put(&fleet, located()).await.refusal(), (400, "No"));
    assert_eq!(client.sandbox.get(&fleet).unwrap(), None);
    assert_eq!(client.put(&fleet, located()).await.status, 0);
    assert_eq!(client.sandbox.written(&fleet).unwrap(), Some(located()));
    let record: Vec<_> =
        client.sandbox.take_requests().into_iter().map(|put| (put.status, put.body)).collect();
    assert_eq!(record, [(400, located()), (0, located())]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_held_request_overlaps_a_later_one() {
    let client = Client::new();
    let held = client.sandbox.script(Rule::on("GET", "/lab").hold());
    let first = tokio::spawn(finish(client.request(Method::GET, LAB)));
    assert!(held.wait_for(1));
    client.get(LAB).await;
    held.release();
    assert_eq!(first.await.unwrap().status, 200);
    let record = client.sandbox.requests();
    assert!(record[0].started < record[1].started && record[1].finished < record[0].finished);
}
