//! The sandbox against recordings of real Azure, from `CAIRN_SHARED`.

use std::collections::BTreeSet;

use cairn_sandbox::{Options, Sandbox};
use serde_json::{Value, json};

/// The members that Azure returns and the sandbox does not, as the specification calls them write-only.
const WITHHELD: [&str; 5] = [
    "Microsoft.DBforMariaDB/servers .properties.administratorlogin",
    "Microsoft.DBforPostgreSQL/flexibleServers/administrators .properties.tenantid",
    "Microsoft.Network/virtualNetworkGateways .properties.vpnclientconfiguration.radiusserversecret",
    "Microsoft.Sql/servers/keys .properties.serverkeytype",
    "Microsoft.Sql/servers/keys .properties.uri",
];

/// The paths at which a body says something.
fn leaves(path: &str, value: &Value) -> BTreeSet<String> {
    match value {
        Value::Object(members) => {
            let within = |(name, member): (&String, _)| {
                leaves(&format!("{path}.{}", name.to_lowercase()), member)
            };
            members.iter().flat_map(within).collect()
        }
        Value::Array(items) => items.iter().flat_map(|item| leaves(path, item)).collect(),
        _ if value.is_null() || value == "" => BTreeSet::new(),
        _ => BTreeSet::from([path.to_owned()]),
    }
}

#[tokio::test]
async fn what_azure_took_and_returned_the_sandbox_does_too() {
    let shared = std::path::PathBuf::from(
        std::env::var_os("CAIRN_SHARED").expect("this test needs CAIRN_SHARED"),
    );
    let recordings = fs_err::read_to_string(shared.join("corpus/arm/roundtrips.jsonl")).unwrap();
    let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let mut too_quiet = BTreeSet::new();
    for line in recordings.lines() {
        let recording: Value = serde_json::from_str(line).unwrap();
        let [path, version] = ["path", "apiVersion"].map(|name| recording[name].as_str().unwrap());
        let sandbox = Sandbox::start(Options::default()).unwrap();
        // This leaves the parents.
        sandbox.put(path, json!({})).unwrap();
        sandbox.remove(path).unwrap();

        let url = format!("{}{path}?api-version={version}", sandbox.url());
        let reply = http.put(&url).bearer_auth("any").json(&recording["put"]).send().await.unwrap();
        assert!(reply.status().is_success(), "{path}: {:?}", reply.text().await);
        let read: Value =
            http.get(&url).bearer_auth("any").send().await.unwrap().json().await.unwrap();
        let echoed = &leaves("", &recording["put"]) & &leaves("", &recording["get"]);
        let withheld = &echoed - &leaves("", &read);
        let name = recording["type"].as_str().unwrap();
        too_quiet.extend(withheld.iter().map(|path| format!("{name} {path}")));
    }
    assert_eq!(too_quiet.iter().collect::<Vec<_>>(), WITHHELD);
}
