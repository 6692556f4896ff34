//! Microsoft Graph.

use cairn_sandbox::{Fault, PRINCIPAL};

use super::*;

const HOST: &str = "graph.microsoft.com";

#[cfg(test)]
impl Client {
    /// Makes an object, and gives its path.
    async fn add(&self, collection: &str, body: Value) -> String {
        let reply = self.send(Method::POST, &format!("/v1.0{collection}"), body).await;
        assert_eq!(reply.status, 201, "{reply:?}");
        format!("{collection}/{}", reply.body["id"].as_str().unwrap())
    }

    /// A member of each object in a list.
    async fn each(&self, list: &str, member: &str) -> Vec<Value> {
        let reply = self.get(&format!("/beta{list}")).await;
        reply.body["value"].as_array().unwrap().iter().map(|it| it[member].clone()).collect()
    }
}

fn group(name: &str) -> Value {
    json!({"displayName": name, "mailEnabled": false, "mailNickname": "n", "securityEnabled": true})
}

#[tokio::test]
async fn an_application_has_one_service_principal_which_goes_with_it() {
    let client = Client::start(Options::default()).calling(HOST);
    let application = client.add("/applications", json!({"displayName": "web"})).await;
    let app_id = &client.sandbox.get(&application).unwrap().unwrap()["appId"];
    let principal = client.add("/servicePrincipals", json!({"appId": app_id})).await;
    let filter = format!("/servicePrincipals?$filter=appId eq '{}'", app_id.as_str().unwrap());
    assert_eq!(client.each(&filter, "displayName").await, ["web"]);
    let second = client.send(Method::POST, "/v1.0/servicePrincipals", json!({"appId": app_id}));
    assert_eq!(second.await.refusal(), (400, "Request_BadRequest"));
    let trust = json!({"name": "ci", "issuer": "https://issuer", "audiences": ["api"]});
    let trust = client.add(&format!("{application}/federatedIdentityCredentials"), trust).await;
    assert_eq!(client.each("/applications", "displayName").await, ["web"]);
    assert_eq!(client.sandbox.ids().unwrap(), [application.clone(), trust, principal]);

    assert_eq!(client.delete(&format!("/v1.0{application}")).await.status, 204);
    let gone = client.get(&format!("/v1.0{application}")).await;
    assert_eq!(gone.refusal(), (404, "Request_ResourceNotFound"));
    assert!(client.sandbox.ids().unwrap().is_empty());
}

#[tokio::test]
async fn a_password_is_told_once() {
    let client = Client::start(Options::default()).calling(HOST);
    let path = format!("/v1.0{}", client.add("/applications", json!({"displayName": "a"})).await);
    let password = client.post(&format!("{path}/addPassword")).await;
    let read = client.get(&path).await.body;
    assert_eq!(read["passwordCredentials"][0]["keyId"], password["keyId"]);
    assert!(!read.to_string().contains(password["secretText"].as_str().unwrap()));
    for status in [204, 400] {
        let (url, key) = (format!("{path}/removePassword"), json!({"keyId": password["keyId"]}));
        assert_eq!(client.send(Method::POST, &url, key).await.status, status);
    }
}

#[tokio::test]
async fn a_group_refers_only_to_what_exists() {
    let client = Client::new();
    let identity = client.make(&id("ManagedIdentity/userAssignedIdentities/job"), located()).await;
    let identity = identity["properties"]["principalId"].as_str().unwrap();
    let (client, mut team) = (client.calling(HOST), group("team"));
    team["owners@odata.bind"] = json!([format!("https://{HOST}/directoryObjects/{PRINCIPAL}")]);
    let team = client.add("/groups", team).await;
    assert_eq!(client.each(&format!("{team}/owners"), "id").await, [PRINCIPAL]);
    let ann = json!({
        "accountEnabled": true, "displayName": "Ann", "mailNickname": "ann",
        "userPrincipalName": "ann@example.org", "passwordProfile": {"password": "p"},
    });
    let ann = client.add("/users", ann).await;
    let read = client.get("/v1.0/users/Ann@example.org").await.body;
    assert_eq!((&read["displayName"], read.get("passwordProfile")), (&json!("Ann"), None));
    let members = format!("{team}/members");
    for (member, status) in [(ann.as_str(), 204), (&ann, 400), (identity, 204), ("nobody", 404)] {
        let (url, body) = (format!("/beta{members}/$ref"), json!({"@odata.id": member}));
        assert_eq!(client.send(Method::POST, &url, body).await.status, status);
    }
    assert_eq!(client.each(&members, "displayName").await, ["Ann", "job"]);
    assert_eq!(client.each(&format!("{ann}/memberOf"), "displayName").await, ["team"]);
    client.delete(&format!("/v1.0{ann}")).await;
    assert_eq!(client.delete(&format!("/beta{members}/{identity}/$ref")).await.status, 204);
    assert!(client.each(&members, "id").await.is_empty());
}

#[tokio::test]
async fn a_filter_is_followed_or_refused() {
    let client = Client::start(Options::default()).calling(HOST);
    for name in ["Ann's and Bo's", "Ann's and Bo's", "Annex"] {
        client.add("/groups", group(name)).await;
    }
    for (filter, count) in [
        ("displayName eq 'ann''s and bo''s'", 2),
        ("startsWith(displayName, 'Ann') and mailNickname eq 'n'", 3),
        ("displayName eq 'Ann'", 0),
    ] {
        assert_eq!(client.each(&format!("/groups?$filter={filter}"), "id").await.len(), count);
    }
    let refused = client.get("/v1.0/groups?$filter=displayName ne 'Annex'").await;
    assert_eq!(refused.refusal(), (400, "Request_UnsupportedQuery"));
    assert_eq!(client.send(Method::POST, "/v1.0/groups", json!({})).await.status, 400);
}

#[tokio::test]
async fn a_create_can_lose_its_reply() {
    let options = Options { fault_rate: 1.0, faults: vec![Fault::LostReply], ..Options::default() };
    let client = Client::start(options).calling(HOST);
    let reply = client.send(Method::POST, "/beta/groups", group("team")).await;
    assert!([0, 504].contains(&reply.status));
    assert_eq!(client.each("/groups", "displayName").await, ["team"]);
}
