//! The rules that hold for every type.

use super::*;

#[tokio::test]
async fn a_call_needs_a_token_and_a_version() {
    let client = Client::new();
    let anonymous =
        client.http.get(format!("{}{LAB}?api-version=2024-07-01", client.sandbox.url()));
    assert_eq!(finish(anonymous).await.refusal(), (401, "AuthenticationFailed"));
    assert_eq!(client.get(&format!("{LAB}?")).await.refusal(), (400, "MissingApiVersionParameter"));
    assert_eq!(client.get(&LAB.repeat(200)).await.status, 414);
    assert_eq!(client.put(LAB, json!([])).await.refusal(), (400, "InvalidRequestContent"));
}

#[tokio::test]
async fn ids_ignore_case_and_keep_their_first_spelling() {
    let client = Client::new();
    let fleet = id("ContainerService/fleets/edge");
    client.make(&fleet, located()).await;
    let again = client.make(&fleet.to_uppercase(), located()).await;
    assert_eq!(again["id"], fleet);
    assert_eq!(client.sandbox.ids().unwrap(), [LAB, &fleet]);
}

#[tokio::test]
async fn parents_must_exist_and_take_their_children_along() {
    let client = Client::start(Options::default());
    let (fleet, member) =
        (id("ContainerService/fleets/edge"), id("ContainerService/fleets/edge/members/one"));
    assert_eq!(client.put(&fleet, located()).await.refusal(), (404, "ResourceGroupNotFound"));
    client.make(LAB, located()).await;
    client.make(&format!("{LAB}-2"), located()).await;
    assert_eq!(client.put(&member, json!({})).await.refusal(), (404, "ParentResourceNotFound"));
    assert_eq!(client.delete(&fleet).await.status, 204);
    client.make(&fleet, located()).await;
    client.make(&member, json!({})).await;
    client.delete(LAB).await;
    assert_eq!(client.sandbox.ids().unwrap(), [format!("{LAB}-2")]);
}

#[tokio::test]
async fn location_and_create_only_members_cannot_change() {
    let client = Client::new();
    let fleet = id("ContainerService/fleets/edge");
    let body = |location, prefix| json!({"location": location, "properties": {"hubProfile": {"dnsPrefix": prefix}}});
    assert_eq!(client.put(&fleet, json!({})).await.refusal(), (400, "LocationRequired"));
    client.make(&fleet, body("North Europe", "a")).await;
    assert_eq!(client.put(&fleet, body("northeurope", "a")).await.status, 200);
    assert_eq!(
        client.put(&fleet, body("westeurope", "a")).await.refusal(),
        (409, "InvalidResourceLocation")
    );
    assert_eq!(
        client.put(&fleet, body("northeurope", "b")).await.refusal(),
        (400, "PropertyChangeNotAllowed")
    );
}

#[tokio::test]
async fn a_read_adds_outputs_and_respells_the_region() {
    let client = Client::new();
    let identity = id("ManagedIdentity/userAssignedIdentities/runner");
    let principal = client.make(&identity, located()).await["properties"]["principalId"].clone();
    let sent = json!({
        "location": "North Europe",
        "identity": {"type": "SystemAssigned, UserAssigned", "userAssignedIdentities": {&identity: {}}},
        "properties": {"hubProfile": {"dnsPrefix": "hub"}, "fromAnotherVersion": 1},
    });
    let fleet = client.make(&id("ContainerService/fleets/edge"), sent).await;
    assert_eq!(fleet["location"], "northeurope");
    assert_eq!(fleet["identity"]["principalId"].as_str().unwrap().len(), 36);
    assert_eq!(fleet["identity"]["userAssignedIdentities"][&identity]["principalId"], principal);
    assert!(fleet["properties"]["hubProfile"]["fqdn"].as_str().unwrap().starts_with("hub-"));
    assert_eq!(fleet["properties"]["provisioningState"], "Succeeded");
    assert_eq!(fleet["properties"]["fromAnotherVersion"], 1);
    assert_eq!(fleet["systemData"]["createdBy"], cairn_sandbox::CLIENT);
    assert_eq!(
        client.make(&id("App/jobs/job"), json!({"location": "westus2"})).await["location"],
        "West US 2"
    );

    assert_eq!(client.make(&identity, located()).await["properties"]["principalId"], principal);
    client.delete(&identity).await;
    assert_ne!(client.make(&identity, located()).await["properties"]["principalId"], principal);
}

#[tokio::test]
async fn secrets_do_not_come_back() {
    let client = Client::new();
    let server = json!({"location": "x", "properties": {"administratorLoginPassword": "hush"}});
    assert!(!client.make(&id("Sql/servers/db"), server).await.to_string().contains("hush"));
    let job = json!({"location": "x", "properties": {"configuration": {"secrets": [{"name": "a", "value": "hush"}]}}});
    assert_eq!(
        client.make(&id("App/jobs/job"), job).await["properties"]["configuration"]["secrets"],
        json!([{"name": "a"}])
    );
    assert_eq!(client.post(&id("App/jobs/job/listSecrets")).await["value"][0]["value"], "hush");
}

#[tokio::test]
async fn patch_merges_properties_and_replaces_tags() {
    let client = Client::new();
    let thing = format!("{LAB}/providers/Contoso.Widgets/things/one");
    assert_eq!(client.patch(&thing, json!({})).await.status, 404);
    client.make(&thing, json!({"tags": {"a": "1"}, "properties": {"kept": 1, "gone": 2}})).await;
    client.patch(&thing, json!({"tags": {"b": "2"}, "properties": {"gone": null, "new": 3}})).await;
    let read = client.get(&thing).await.body;
    assert_eq!(read["tags"], json!({"b": "2"}));
    assert_eq!(read["properties"], json!({"kept": 1, "new": 3, "provisioningState": "Succeeded"}));
}

#[tokio::test]
async fn a_stale_entity_tag_is_refused() {
    let client = Client::new();
    let network = id("Network/virtualNetworks/net");
    let etag = client.make(&network, located()).await["etag"].as_str().unwrap().to_owned();
    let conditional =
        || client.request(Method::PUT, &network).header("if-match", &etag).json(&located());
    assert_eq!(finish(conditional()).await.status, 200);
    client.get(&network).await;
    assert_eq!(finish(conditional()).await.refusal(), (412, "PreconditionFailed"));
}

#[tokio::test]
async fn lists_are_paged() {
    let client = Client::with_group(Options { page_size: 2, ..Options::default() });
    client.make(&format!("{GROUPS}/other"), located()).await;
    client
        .make(&format!("{GROUPS}/other/providers/Microsoft.ContainerService/fleets/z"), located())
        .await;
    for name in ["a", "a-b", "c"] {
        client.make(&id(&format!("ContainerService/fleets/{name}")), located()).await;
    }
    client.make(&id("ContainerService/fleets/a/members/one"), json!({})).await;
    assert_eq!(client.pages(&id("ContainerService/fleets")).await, [vec!["a", "a-b"], vec!["c"]]);
    assert_eq!(client.pages(&format!("{LAB}/resources")).await.concat(), ["a", "a-b", "c"]);
    assert_eq!(client.pages(&id("ContainerService/fleets/a/members")).await, [["one"]]);
    assert_eq!(
        client
            .pages("/subscriptions/s/providers/Microsoft.ContainerService/fleets")
            .await
            .concat()
            .len(),
        4
    );
    assert_eq!(client.pages(GROUPS).await, [["lab", "other"]]);
    let provider = client.get("/subscriptions/s/providers/Microsoft.Batch").await.body;
    assert!(
        provider["resourceTypes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|kind| kind["resourceType"] == "batchAccounts/pools")
    );
}

#[tokio::test]
async fn singletons_exist_with_their_parent() {
    let client = Client::new();
    let service = id("Storage/storageAccounts/data/blobServices/default");
    assert_eq!(client.get(&service).await.status, 404);
    client.make(&id("Storage/storageAccounts/data"), located()).await;
    assert_eq!(client.get(&service).await.body["name"], "default");
    assert_eq!(client.pages(&id("Storage/storageAccounts/data/blobServices")).await, [["default"]]);
    assert_eq!(client.delete(&service).await.status, 405);
    assert_eq!(client.make(&format!("{service}/containers/logs"), json!({})).await["name"], "logs");
}

#[tokio::test]
async fn inline_children_and_child_resources_are_one_thing() {
    let client = Client::new();
    let group = id("Network/networkSecurityGroups/guard");
    let listing =
        json!({"location": "x", "properties": {"securityRules": [{"name": "z"}, {"name": "y"}]}});
    client.make(&group, listing).await;
    assert_eq!(client.get(&format!("{group}/securityRules/z")).await.status, 200);
    client.make(&format!("{group}/securityRules/a"), json!({})).await;
    client.patch(&group, json!({"tags": {}})).await;
    assert_eq!(
        names(&client.get(&group).await.body["properties"]["securityRules"]),
        ["z", "y", "a"]
    );
    assert_eq!(
        client.make(&group, json!({"location": "x"})).await["properties"]["securityRules"],
        json!([])
    );

    let network = id("Network/virtualNetworks/net");
    client
        .make(&network, json!({"location": "x", "properties": {"subnets": [{"name": "a"}]}}))
        .await;
    assert_eq!(names(&client.make(&network, json!({})).await["properties"]["subnets"]), ["a"]);
    let older = client.make(&format!("{network}?api-version=2023-05-01"), json!({})).await;
    assert_eq!(older["properties"]["subnets"], json!([]));
}

#[tokio::test]
async fn some_things_cannot_exist_twice() {
    let client = Client::new();
    client.make(&format!("{GROUPS}/other"), located()).await;
    client.make(&id("Storage/storageAccounts/data"), located()).await;
    let twin = format!("{GROUPS}/other/providers/Microsoft.Storage/storageAccounts/data");
    assert_eq!(client.put(&twin, located()).await.refusal(), (409, "StorageAccountAlreadyTaken"));
    let grant = json!({"properties": {"principalId": "p", "roleDefinitionId": "r"}});
    client.make(&id("Authorization/roleAssignments/1"), grant.clone()).await;
    assert_eq!(
        client.put(&id("Authorization/roleAssignments/2"), grant).await.refusal(),
        (409, "RoleAssignmentExists")
    );
    client.delete(LAB).await;
    assert_eq!(client.put(&twin, located()).await.status, 202);
}

#[tokio::test]
async fn bodies_of_any_shape_get_an_answer() {
    let client = Client::new();
    let paths = [
        "Batch/batchAccounts/lab",
        "Batch/batchAccounts/lab/pools/p",
        "KeyVault/vaults/safe",
        "KeyVault/vaults/safe/accessPolicies/add",
        "Network/virtualNetworks/net",
        "Resources/deployments/d",
        "Resources/tags/default",
        "Storage/storageAccounts/data",
        "Web/sites/app",
    ];
    for odd in [json!(null), json!(1), json!("x"), json!([[], 1]), json!({"name": {}})] {
        let inner: Value = [
            "scaleSettings",
            "accessPolicies",
            "subnets",
            "template",
            "parameters",
            "tags",
            "siteConfig",
        ]
        .into_iter()
        .map(|name| (name, odd.clone()))
        .collect();
        for (path, properties) in paths.iter().flat_map(|path| [(path, &odd), (path, &inner)]) {
            let body =
                json!({"location": "x", "identity": odd, "sku": odd, "properties": properties});
            let reply = client.put(&id(path), body).await;
            assert!((200..500).contains(&reply.status), "{path} with {properties}: {reply:?}");
            client.get(&id(path)).await;
        }
    }
}
