//! Blobs, folders and static websites against Azurite, with the sandbox as Resource Manager.

use cairn_arm::{BlobRequest, Method};
use serde_json::json;

use crate::azurite::{ACCOUNT, Azurite, KEY};
use crate::support::{Project, Rule};

const STACK: &str = r#"
variables:
  account: &account {resourceGroupName: lab, accountName: acme}
resources:
  site:
    type: azure-native:storage:StorageAccountStaticWebsite
    properties: {<<: *account, indexDocument: a&b.html}
  page:
    type: azure-native:storage:Blob
    properties:
      <<: *account
      containerName: state
      blobName: "docs/é #1+2%.txt"
      contentType: text/plain
      accessTier: Hot
      metadata: {Owner: ada, a_b: x}
      source: {fn::stringAsset: hello}
  log:
    type: azure-native:storage:Blob
    properties: {<<: *account, containerName: state, type: Append}
  files:
    type: synced-folder:AzureBlobFolder
    properties: {resourceGroupName: lab, storageAccountName: acme, containerName: state, path: www}
"#;
const PAGE: &str = "docs/é #1+2%.txt";

#[test]
fn blobs_are_written_changed_repaired_and_deleted() {
    let (azurite, project) = (Azurite::start(), Project::new(STACK));
    let endpoints = json!({"blob": format!("{}/{ACCOUNT}/", azurite.origin)});
    let account = json!({"properties": {"primaryEndpoints": endpoints}});
    project.cloud.script(Rule::on("GET", ACCOUNT).times(999).answer(200, account));
    let keys = json!({"keys": [{"value": KEY}]});
    project.cloud.script(Rule::on("POST", "listKeys").times(999).answer(200, keys));
    project.write("www/css/site.css", "body {}");
    let request = |method, name: &str| BlobRequest::new(method, format!("state/{name}"));
    let header = |name: &str, header: &str| {
        azurite.send(request(Method::HEAD, name)).unwrap().header(header).unwrap().to_owned()
    };

    project.apply();
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
    assert_eq!([azurite.read(PAGE), azurite.read("css/site.css")], ["hello", "body {}"]);
    assert_eq!(header("css/site.css", "content-type"), "text/css");
    assert_eq!(header("log", "x-ms-blob-type"), "AppendBlob");

    project.edit("Owner: ada", "Owner: bob");
    project.edit("text/plain", "text/html");
    project.edit("Hot", "Cool");
    project.apply();
    assert_eq!(project.steps_with(&["--refresh"]), [""; 0]);
    let described = ["x-ms-meta-owner", "content-type", "x-ms-access-tier"];
    assert_eq!(described.map(|name| header(PAGE, name)), ["bob", "text/html", "Cool"]);

    let overwrite = request(Method::PUT, PAGE).header("x-ms-blob-type", "BlockBlob");
    azurite.send(overwrite.body("defaced")).unwrap();
    azurite.send(request(Method::DELETE, "css/site.css")).unwrap();
    assert_eq!(project.steps_with(&["--refresh"]), ["update files", "update page"]);
    project.run(&["apply", "--yes", "--refresh"]).success();
    assert_eq!([azurite.read(PAGE), azurite.read("css/site.css")], ["hello", "body {}"]);

    project.destroy();
    for name in [PAGE, "log", "css/site.css"] {
        assert!(azurite.send(request(Method::HEAD, name)).unwrap_err().is_not_found());
    }
    let service = BlobRequest::new(Method::GET, "").query("restype", "service");
    let properties = azurite.send(service.query("comp", "properties")).unwrap().body;
    assert!(String::from_utf8(properties).unwrap().contains("<StaticWebsite><Enabled>false<"));
}
