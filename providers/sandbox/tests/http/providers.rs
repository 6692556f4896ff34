//! Resource Manager as a Terraform provider meets it.

use super::*;

const HOST: &str = "management.azure.com";

#[tokio::test]
async fn only_a_provider_is_told_not_to_wait_for_what_is_over() {
    let client = Client::new();
    let own = client.put(&id("Network/virtualNetworks/a"), located()).await;
    assert_eq!(own.header("retry-after"), None);
    let client = client.calling(HOST);
    for path in ["Network/virtualNetworks/b", "KeyVault/vaults/safe", "Insights/components/c"] {
        let reply = client.send(Method::PUT, &id(path), located()).await;
        assert_eq!(reply.header("retry-after"), Some("0"));
        assert_eq!(client.get(reply.poll_url().unwrap()).await.body["status"], "Succeeded");
    }
    client.sandbox.pause_operations(true);
    let reply = client.send(Method::PUT, &id("Network/virtualNetworks/c"), located()).await;
    let poll = client.get(reply.poll_url().unwrap()).await;
    assert_eq!([reply.header("retry-after"), poll.header("retry-after")], [Some("1"); 2]);
}

#[tokio::test]
async fn a_provider_need_not_poll_before_its_next_write() {
    let client = Client::new().calling(HOST);
    for path in ["Web/sites/shop", "Web/sites/shop/config/appsettings"] {
        assert_eq!(client.send(Method::PUT, &id(path), located()).await.status, 200);
    }
}

#[tokio::test]
async fn a_provider_gets_a_status_that_the_operation_has() {
    let client = Client::new().calling(HOST);
    for (path, statuses) in [
        ("Web/serverFarms/plan", [200, 200]),
        ("EventGrid/topics/news", [201, 202]),
        ("DBforPostgreSQL/flexibleServers/db", [202, 202]),
    ] {
        let made = client.put(&id(path), located()).await;
        assert_eq!([made.status, client.delete(&id(path)).await.status], statuses, "{path}");
    }
    assert_eq!(client.directly().put(&id("Web/serverFarms/plan"), located()).await.status, 201);
}

#[tokio::test]
async fn an_action_with_no_answer_can_be_polled() {
    let client = Client::new().calling(HOST);
    let purge =
        "/subscriptions/s/providers/Microsoft.KeyVault/locations/x/deletedVaults/safe/purge";
    let reply = client.send(Method::POST, purge, json!({})).await;
    assert_eq!(client.get(reply.poll_url().unwrap()).await.body["status"], "Succeeded");
}

#[tokio::test]
async fn a_global_name_is_available_until_it_is_taken() {
    let client = Client::new().calling(HOST);
    let check = "/subscriptions/s/providers/Microsoft.ContainerRegistry/checkNameAvailability";
    let asked = json!({"name": "Images", "type": "Microsoft.ContainerRegistry/registries"});
    for is_free in [true, false] {
        assert_eq!(
            client.send(Method::POST, check, asked.clone()).await.body["nameAvailable"],
            is_free
        );
        client.put(&id("ContainerRegistry/registries/images"), located()).await;
    }
}

#[tokio::test]
async fn a_zone_comes_with_its_soa_record() {
    let client = Client::new().calling(HOST);
    for (zone, member) in [("dnsZones", "SOARecord"), ("privateDnsZones", "soaRecord")] {
        let zone = id(&format!("Network/{zone}/example.org"));
        assert_eq!(client.get(&format!("{zone}/SOA/@")).await.status, 404);
        // An empty condition is none.
        let request = client.request(Method::PUT, &zone).header("if-match", "");
        assert_eq!(finish(request.json(&json!({"location": "global"}))).await.status, 200);
        let record = client.get(&format!("{zone}/SOA/@")).await.body;
        assert_eq!(record["properties"][member]["serialNumber"], 1);
    }
}

#[tokio::test]
async fn a_role_is_found_by_its_name() {
    let client = Client::new().calling(HOST);
    let roles = id("Authorization/roleDefinitions");
    client.put(&format!("{roles}/own"), json!({"properties": {"roleName": "Ann's"}})).await;
    for (name, found) in [
        ("reader", &["acdd72a7-3385-48ef-bd42-f606fba81ae7"][..]),
        ("Ann''s", &["own"]),
        ("Nobody", &[]),
    ] {
        let list = format!("{roles}?api-version=2022-04-01&$filter=roleName eq '{name}'");
        assert_eq!(client.pages(&list).await, [found]);
    }
}

#[tokio::test]
async fn a_runbooks_text_is_its_last_published_draft() {
    let client = Client::new().calling(HOST);
    let runbook = id("Automation/automationAccounts/jobs/runbooks/greet");
    client.sandbox.put(&runbook, json!({})).unwrap();
    finish(client.request(Method::PUT, &format!("{runbook}/draft/content")).body("Hello")).await;
    assert_eq!(client.get(&format!("{runbook}/content")).await.body, "");
    client.write(Method::POST, &format!("{runbook}/publish"), json!({})).await;
    let read = client.get(&format!("{runbook}/content")).await;
    assert_eq!(
        (read.header("content-type"), &read.body),
        (Some("text/powershell"), &json!("Hello"))
    );
}
