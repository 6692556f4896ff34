//! Vaults and storage accounts on their own hosts, as a hosted provider calls them.

use super::*;

const MANAGER: &str = "management.azure.com";
const VAULT: &str = "safe.vault.azure.net";

async fn with_vault() -> Client {
    let client = Client::new();
    client.make(&id("KeyVault/vaults/safe"), located()).await;
    client.calling(VAULT)
}

async fn with_account(host: &'static str) -> Client {
    let client = Client::new();
    client.make(&id("Storage/storageAccounts/files"), located()).await;
    client.calling(host)
}

#[tokio::test]
async fn each_caller_is_told_the_endpoints_that_it_can_reach() {
    let mut client = with_vault().await.directly();
    client.make(&id("Storage/storageAccounts/files"), located()).await;
    let origin = client.sandbox.url().to_owned();
    for (host, vault, blob) in [
        (None, format!("{origin}/vault/safe/"), format!("{origin}/blob/files/")),
        (Some(MANAGER), format!("https://{VAULT}/"), "https://files.blob.core.windows.net/".into()),
        (
            Some("management.chinacloudapi.cn"),
            "https://safe.vault.azure.cn/".into(),
            "https://files.blob.core.chinacloudapi.cn/".into(),
        ),
    ] {
        client.host = host;
        let read = client.get(&id("KeyVault/vaults/safe")).await.body;
        assert_eq!(read["properties"]["vaultUri"], vault);
        let read = client.get(&id("Storage/storageAccounts/files")).await.body;
        assert_eq!(read["properties"]["primaryEndpoints"]["blob"], blob);
    }
    let unknown = client.calling("files.table.core.windows.net").get("/Tables").await;
    assert_eq!(unknown.refusal(), (400, "NotInSandbox"));
}

#[tokio::test]
async fn a_vault_says_which_token_it_wants_and_has_no_contacts() {
    let client = with_vault().await;
    let bare = client.http.get(format!("{}/secrets/a", client.sandbox.url()));
    let bare = finish(bare.header("x-forwarded-host", VAULT)).await;
    assert_eq!(bare.status, 401);
    assert!(
        bare.header("www-authenticate").unwrap().ends_with(r#"resource="https://vault.azure.net""#)
    );
    assert_eq!(client.get("/certificates/contacts").await.refusal(), (404, "ContactsNotFound"));
}

#[tokio::test]
async fn a_secret_keeps_its_versions_whoever_writes_them() {
    let (client, resource) =
        (with_vault().await.directly(), id("KeyVault/vaults/safe/secrets/Token"));
    client.make(&resource, json!({"properties": {"value": "first"}})).await;
    let client = client.calling(VAULT);
    let path =
        |bundle: Value| bundle["id"].as_str().unwrap().replace(&format!("https://{VAULT}"), "");
    let first = path(client.get("/secrets/token/").await.body);
    let second = path(client.put("/secrets/Token", json!({"value": "second"})).await.body);
    let patched = client.patch("/secrets/Token/", json!({"contentType": "text/plain"})).await;
    assert_eq!(path(patched.body), second);
    for (path, value) in [(&*first, "first"), (&second, "second"), ("/secrets/token", "second")] {
        assert_eq!(client.get(path).await.body["value"], value);
    }
    for (list, count) in [("/secrets", 1), ("/secrets/token/versions", 2)] {
        let listed = client.get(list).await.body;
        assert_eq!(listed["value"].as_array().unwrap().len(), count);
        assert!(!listed.to_string().contains("second"));
    }
    let read = client.directly().get(&resource).await.body;
    assert_eq!(read["properties"]["contentType"], "text/plain");
    assert!(!read.to_string().contains("second"));
}

#[tokio::test]
async fn a_deleted_secret_holds_its_name_until_it_is_purged() {
    let client = with_vault().await;
    let set = || client.put("/secrets/token", json!({"value": "hush"}));
    set().await;
    assert_eq!(client.delete("/secrets/token").await.status, 200);
    assert_eq!(client.get("/secrets/token").await.refusal(), (404, "SecretNotFound"));
    assert_eq!(set().await.refusal(), (409, "Conflict"));
    client.post("/deletedsecrets/token/recover").await;
    assert_eq!(client.get("/secrets/token").await.body["value"], "hush");
    client.delete("/secrets/token").await;
    assert_eq!(client.get("/deletedsecrets/token").await.status, 200);
    assert_eq!(client.delete("/deletedsecrets/token").await.status, 204);
    assert_eq!(client.get("/deletedsecrets/token").await.status, 404);
    assert_eq!(set().await.status, 200);
}

#[tokio::test]
async fn a_container_and_its_blobs_are_the_same_by_either_way() {
    let (client, path) =
        (with_account("files.blob.core.windows.net").await, "/site?restype=container");
    assert_eq!(client.get(path).await.status, 404);
    let create = || {
        let request = client.request(Method::PUT, path).header("x-ms-blob-public-access", "blob");
        finish(request.header("x-ms-meta-owner", "ann"))
    };
    assert_eq!([create().await.status, create().await.status], [201, 409]);
    let read = client.get(path).await;
    assert_eq!(read.header("x-ms-blob-public-access"), Some("blob"));
    assert_eq!(read.header("x-ms-meta-owner"), Some("ann"));
    let upload = client.request(Method::PUT, "/site/a/Page").header("x-ms-blob-type", "BlockBlob");
    assert_eq!(finish(upload.body("Hello")).await.status, 201);

    let client = client.directly();
    assert_eq!(client.get("/blob/files/site/a/Page").await.body, "Hello");
    let container = id("Storage/storageAccounts/files/blobServices/default/containers/site");
    assert_eq!(client.get(&container).await.body["properties"]["publicAccess"], "Blob");
    assert_eq!(client.delete(&format!("/blob/files{path}")).await.status, 202);
    assert_eq!(client.get(&container).await.status, 404);
}

#[tokio::test]
async fn an_account_keeps_queues_and_their_settings() {
    let client = with_account("files.queue.core.windows.net").await;
    assert_eq!(client.put("/jobs", json!({})).await.status, 201);
    let queue = id("Storage/storageAccounts/files/queueServices/default/queues/jobs");
    assert!(client.sandbox.ids().unwrap().contains(&queue));
    assert_eq!(client.delete("/jobs").await.status, 204);
    assert_eq!(client.get("/jobs?comp=metadata").await.status, 404);

    let (settings, rule) = ("/?restype=service&comp=properties", "<Cors><CorsRule/></Cors>");
    assert_eq!(finish(client.request(Method::PUT, settings).body(rule)).await.status, 202);
    let read = client.get(settings).await.body.to_string();
    assert!(read.contains(rule) && read.contains("<Logging><Version>"), "{read}");
}
