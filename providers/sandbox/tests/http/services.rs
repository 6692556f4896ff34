//! What particular services do.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

#[tokio::test]
async fn a_pool_with_nodes_takes_few_changes() {
    let client = Client::new();
    let pool = id("Batch/batchAccounts/lab/pools/render");
    let scale = |nodes: u32| json!({"fixedScale": {"targetDedicatedNodes": nodes}});
    let change =
        |name: &str, value: Value| client.patch(&pool, json!({"properties": {name: value}}));
    client.make(&id("Batch/batchAccounts/lab"), located()).await;
    let properties = json!({
        "vmSize": "Standard_A1",
        "scaleSettings": scale(2),
        "networkConfiguration": {"subnetId": "a"},
        "userAccounts": [{"name": "me", "password": "hush"}],
    });
    let read = client.make(&pool, json!({"properties": properties})).await;
    assert_eq!(read["properties"]["vmSize"], "STANDARD_A1");
    assert_eq!(read["properties"]["userAccounts"], json!([{"name": "me"}]));

    assert_eq!(
        change("networkConfiguration", json!({"subnetId": "a"})).await.refusal(),
        (400, "PropertyCannotBeUpdated")
    );
    assert_eq!(change("licenseType", json!("x")).await.refusal(), (400, "PropertyCannotBeUpdated"));
    assert_eq!(change("scaleSettings", scale(0)).await.status, 200);
    assert_eq!(change("licenseType", json!("x")).await.status, 200);
    let automatic = json!({"autoScale": {"formula": "f"}});
    assert_eq!(
        change("scaleSettings", automatic.clone()).await.body["properties"]["scaleSettings"],
        automatic
    );

    client.sandbox.put(&pool, json!({"properties": {"allocationState": "Resizing"}})).unwrap();
    assert_eq!(change("scaleSettings", scale(1)).await.status, 409);
    client.post(&format!("{pool}/stopResize")).await;
    assert_eq!(change("scaleSettings", scale(1)).await.status, 200);
}

#[tokio::test]
async fn actions_answer_stable_well_formed_values() {
    let client = Client::new();
    let (cluster, bus) =
        (id("ContainerService/managedClusters/aks"), id("ServiceBus/namespaces/messages"));
    let credentials = format!("{cluster}/listClusterUserCredential");
    assert_eq!(
        client.send(Method::POST, &credentials, json!({})).await.refusal(),
        (404, "ResourceNotFound")
    );
    client.make(&cluster, located()).await;
    let answer = client.post(&credentials).await;
    let config =
        BASE64_STANDARD.decode(answer["kubeconfigs"][0]["value"].as_str().unwrap()).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&config).unwrap()["kind"], "Config");
    assert_eq!(client.post(&credentials).await, answer);

    client.make(&bus, located()).await;
    let keys =
        client.post(&format!("{bus}/authorizationRules/RootManageSharedAccessKey/listKeys")).await;
    assert!(keys["primaryConnectionString"].as_str().unwrap().starts_with("Endpoint=sb://"));
    assert_ne!(keys["primaryKey"], keys["secondaryKey"]);
}

#[tokio::test]
async fn a_deployment_evaluates_outputs_and_leaves_its_group() {
    let client = Client::new();
    let deployment = "/subscriptions/s/providers/Microsoft.Resources/deployments/d";
    let output = |kind: &str, value: &str| json!({"type": kind, "value": value});
    let template = json!({
        "parameters": {"name": {"type": "string"}, "size": {"type": "int", "defaultValue": 3}, "key": {"type": "secureString"}},
        "variables": {"group": "[concat(parameters('name'), '-rg')]", "loop": "[concat(variables('loop'), variables('loop'))]"},
        "resources": [{"type": "Microsoft.Resources/resourceGroups", "name": "[variables('group')]", "location": "x"}],
        "outputs": {
            "text": output("string", "[format('{0}''s {1}', toUpper(variables('group')), subscription().id)]"),
            "size": output("int", "[parameters('size')]"),
            "other": output("string", "[reference('x').y]"),
            "loop": output("string", "[variables('loop')]"),
        },
    });
    let parameters = json!({"name": {"value": "made"}, "key": {"value": "hush"}});
    let read = client.make(deployment, json!({"location": "x", "properties": {"template": template, "parameters": parameters}})).await;
    let outputs = &read["properties"]["outputs"];
    assert_eq!(outputs["text"], output("String", "MADE-RG's /subscriptions/s"));
    assert_eq!(outputs["size"], json!({"type": "Int", "value": 3}));
    assert_eq!(outputs["other"]["value"], "[reference('x').y]");
    assert!(!read.to_string().contains("hush") && read["properties"].get("template").is_none());
    assert_eq!(client.post(&format!("{deployment}/exportTemplate")).await["template"], template);
    client.delete(deployment).await;
    assert_eq!(client.pages(GROUPS).await, [["lab", "made-rg"]]);
}

#[tokio::test]
async fn tags_at_a_scope_are_its_own_tags() {
    let client = Client::new();
    let tags = id("Resources/tags/default");
    let change =
        |operation, tags: Value| json!({"operation": operation, "properties": {"tags": tags}});
    client.make(LAB, json!({"location": "northeurope", "tags": {"a": "1", "b": "2"}})).await;
    client.patch(&tags, change("Merge", json!({"c": "3"}))).await;
    client.patch(&tags, change("Delete", json!({"a": "1", "b": "other"}))).await;
    assert_eq!(client.get(LAB).await.body["tags"], json!({"b": "2", "c": "3"}));
    assert_eq!(client.get(&tags).await.body["properties"]["tags"], json!({"b": "2", "c": "3"}));
}

#[tokio::test]
async fn a_vault_holds_policies_and_deletes_its_own_secrets() {
    let client = Client::new();
    let (vault, secret) = (id("KeyVault/vaults/safe"), id("KeyVault/vaults/safe/secrets/token"));
    let url =
        client.make(&vault, located()).await["properties"]["vaultUri"].as_str().unwrap().to_owned();
    let policies =
        |secrets: Value| json!([{"objectId": "me", "permissions": {"secrets": secrets}}]);
    for (action, given, left) in [
        ("replace", json!(["get"]), policies(json!(["get"]))),
        ("add", json!(["set"]), policies(json!(["get", "set"]))),
        ("remove", json!(["Get", "set"]), json!([])),
    ] {
        client
            .put(
                &format!("{vault}/accessPolicies/{action}"),
                json!({"properties": {"accessPolicies": policies(given)}}),
            )
            .await;
        assert_eq!(client.get(&vault).await.body["properties"]["accessPolicies"], left);
    }
    assert!(
        !client
            .make(&secret, json!({"properties": {"value": "hush"}}))
            .await
            .to_string()
            .contains("hush")
    );
    assert_eq!(client.delete(&secret).await.status, 405);
    assert_eq!(client.delete(&format!("{url}secrets/token")).await.status, 200);
    assert_eq!(client.get(&secret).await.status, 404);
}

#[tokio::test]
async fn a_web_app_keeps_its_configuration_in_children() {
    let client = Client::new();
    let site = id("Web/sites/shop");
    let config = json!({"alwaysOn": true, "appSettings": [{"name": "KEY", "value": "hush"}]});
    let read =
        client.make(&site, json!({"location": "x", "properties": {"siteConfig": config}})).await;
    assert_eq!(read["properties"]["defaultHostName"], "shop.azurewebsites.net");
    assert_eq!(client.get(&format!("{site}/config/backup")).await.status, 404);
    let web = client.get(&format!("{site}/config/web")).await.body;
    assert_eq!(web["properties"]["alwaysOn"], true);
    assert!(!format!("{read}{web}").contains("hush"));
    assert_eq!(
        client.post(&format!("{site}/config/appsettings/list")).await["properties"],
        json!({"KEY": "hush"})
    );
}

#[tokio::test]
async fn an_account_serves_blobs_at_its_endpoint() {
    let client = Client::new();
    let account = client.make(&id("Storage/storageAccounts/data"), located()).await;
    let endpoint = account["properties"]["primaryEndpoints"]["blob"].as_str().unwrap();
    let blob = format!("{endpoint}$web/docs/Index.html");
    let upload = || {
        client
            .request(Method::PUT, &blob)
            .header("x-ms-blob-type", "BlockBlob")
            .header("x-ms-meta-by", "me")
            .body("hello")
    };
    assert_eq!(finish(upload()).await.header("x-ms-error-code"), Some("ContainerNotFound"));

    let service = format!("{endpoint}?restype=service&comp=properties");
    let website = "<StaticWebsite><Enabled>true</Enabled></StaticWebsite>";
    assert_eq!(finish(client.request(Method::PUT, &service).body(website)).await.status, 202);
    assert!(client.get(&service).await.body.as_str().unwrap().contains(website));
    assert_eq!(finish(upload()).await.status, 201);
    let head = finish(client.request(Method::HEAD, &blob)).await;
    let described =
        ["content-md5", "content-length", "x-ms-meta-by"].map(|name| head.header(name).unwrap());
    assert_eq!(described, ["XUFAKrxLKna5cZ2REBfFkg==", "5", "me"]);
    assert_eq!(client.get(&blob).await.body, "hello");
    assert_eq!(client.get(&blob.replace("Index", "index")).await.status, 404);
    assert_eq!(client.delete(&blob).await.status, 202);
    assert_eq!(client.get(&blob).await.status, 404);
}

#[tokio::test]
async fn addresses_that_azure_assigns_are_there() {
    let client = Client::new();
    let public = json!({"ipAddress": {"type": "Public", "ports": []}});
    for (path, properties, output, part) in [
        ("Network/dnsZones/example.com", json!({}), "/nameServers/0", ".sandbox.invalid"),
        ("ApiManagement/service/api", json!({}), "/publicIPAddresses/0", "203.0.113."),
        ("ContainerInstance/containerGroups/web", public, "/ipAddress/ip", "203.0.113."),
        ("Network/privateEndpoints/db", json!({}), "/networkInterfaces/0/id", "/db.nic."),
    ] {
        let sent = json!({"location": "northeurope", "properties": properties});
        let read = client.make(&id(path), sent).await;
        let found = read["properties"].pointer(output).and_then(Value::as_str);
        assert!(found.is_some_and(|found| found.contains(part)), "{read}");
    }
}
