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
