//! Each kind of credential, against a token server on loopback that also plays Resource Manager.
#![cfg(test)]

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_lc_rs::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use cairn_arm::{BlobAuth, BlobRequest, Connections, Method, Request};
use cairn_engine::provider::{Call, Settings};
use p12_keystore::{Certificate, KeyStore, KeyStoreEntry, PrivateKey, PrivateKeyChain};
use serde_json::{Value as Json, json};

const TOKEN_PATH: &str = "/tenant/oauth2/v2.0/token";

/// A request's path, with its query, form and headers in one map.
type Seen = (String, HashMap<String, String>);
type Log = Arc<Mutex<Vec<Seen>>>;

async fn answer(
    State(log): State<Log>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, String) {
    let form = format!("{}&{body}", uri.query().unwrap_or_default());
    let mut fields: HashMap<_, _> =
        url::form_urlencoded::parse(form.as_bytes()).into_owned().collect();
    fields.extend(headers.iter().map(|(n, v)| (n.to_string(), v.to_str().unwrap().to_owned())));
    let is = |name: &str, value: &str| fields.get(name).is_some_and(|field| field == value);
    let mut log = log.lock().unwrap();
    let issued = log.iter().filter(|(path, _)| path.ends_with("token")).count();
    let (status, body) = match uri.path() {
        _ if is("client_secret", "wrong") => {
            let description = "AADSTS7000215: Invalid \"secret\".\r\nTrace ID: 1";
            (401, json!({"error": "invalid_client", "error_description": description}))
        }
        _ if is("client_secret", "flaky") && issued == 0 => (503, json!({})),
        path if path.ends_with("token") => {
            (200, json!({"access_token": format!("t{issued}"), "expires_in": 3600}))
        }
        "/ci" => (200, json!({"value": "from-github", "oidcToken": "from-pipelines"})),
        "/lapsing" if is("authorization", "Bearer t0") => {
            (401, json!({"error": {"code": "ExpiredAuthenticationToken"}}))
        }
        _ => (200, json!({"authorization": fields["authorization"]})),
    };
    log.push((uri.path().to_owned(), fields));
    (StatusCode::from_u16(status).unwrap(), body.to_string())
}

struct Server {
    origin: String,
    log: Log,
}

impl Server {
    async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let log = Log::default();
        let router = axum::Router::new().fallback(answer).with_state(log.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { origin, log }
    }

    /// Every endpoint is this server, and no program can be found.
    fn connect(&self, variables: &[(&str, &str)]) -> Connections {
        let common = [
            ("ARM_RESOURCE_MANAGER_ENDPOINT", self.origin.as_str()),
            ("AZURE_AUTHORITY_HOST", &self.origin),
            ("ARM_MSI_ENDPOINT", &format!("{}/identity/token", self.origin)),
            ("ARM_TENANT_ID", "tenant"),
            ("ARM_CLIENT_ID", "client"),
            ("PATH", "/nowhere"),
        ];
        Connections::from_variables(common.iter().chain(variables).copied())
    }

    fn seen(&self, path: &str) -> Vec<HashMap<String, String>> {
        let log = self.log.lock().unwrap();
        log.iter().filter(|seen| seen.0 == path).map(|seen| seen.1.clone()).collect()
    }

    async fn assertion(variables: &[(&str, &str)]) -> String {
        let server = Self::start().await;
        assert_eq!(bearer(&server.connect(variables), "/a").await.unwrap(), "Bearer t0");
        server.seen(TOKEN_PATH)[0]["client_assertion"].clone()
    }
}

fn call(settings: &Settings) -> Call<'_> {
    Call { settings, timeout: Duration::from_secs(60), progress: &() }
}

/// The `Authorization` header that reaches Resource Manager.
async fn bearer(connections: &Connections, path: &str) -> cairn_arm::Result<Json> {
    let settings = Settings::new();
    let body = connections.open(call(&settings))?.get(&Request::new(path, "1")).await?;
    Ok(body.unwrap()["authorization"].clone())
}

#[tokio::test]
async fn a_secret_gives_one_token_that_is_renewed_when_it_lapses() {
    let server = Server::start().await;
    let connections = server.connect(&[("ARM_CLIENT_SECRET", "a&b=c"), ("ARM_USE_MSI", "true")]);
    let (first, second) = tokio::join!(bearer(&connections, "/a"), bearer(&connections, "/b"));
    assert_eq!([first.unwrap(), second.unwrap()], ["Bearer t0", "Bearer t0"]);
    assert_eq!(bearer(&connections, "/lapsing").await.unwrap(), "Bearer t1");
    let requests = server.seen(TOKEN_PATH);
    assert_eq!(requests.len(), 2);
    assert_eq!([&requests[0]["client_id"], &requests[0]["client_secret"]], ["client", "a&b=c"]);
    assert_eq!(requests[0]["scope"], format!("{}/.default", server.origin));
}

#[tokio::test]
async fn a_key_wins_over_a_variable_and_each_service_has_its_own_token() {
    let (server, storage) = (Server::start().await, Server::start().await);
    let connections =
        server.connect(&[("ARM_CLIENT_SECRET", "wrong"), ("ARM_AUXILIARY_TENANT_IDS", "other")]);
    let settings = Settings::from([("clientSecret".to_owned(), "right".into())]);
    let session = connections.open(call(&settings)).unwrap();
    session.get(&Request::new("/a", "1")).await.unwrap();
    let service = connections.blob_service(&settings, "a", Some(&storage.origin), BlobAuth::Entra);
    session.blob(&service.unwrap(), BlobRequest::new(Method::GET, "c/b")).await.unwrap();
    assert_eq!(server.seen("/other/oauth2/v2.0/token").len(), 1);
    assert_eq!(server.seen("/a")[0]["x-ms-authorization-auxiliary"], "Bearer t0");
    assert_eq!(server.seen("/a")[0]["authorization"], "Bearer t1");
    assert_eq!(server.seen(TOKEN_PATH)[1]["scope"], "https://storage.azure.com/.default");
    assert_eq!(storage.seen("/c/b")[0]["authorization"], "Bearer t2");
}

#[tokio::test]
async fn a_refusal_is_explained_and_not_asked_for_again_but_an_outage_is() {
    let server = Server::start().await;
    let connections = server.connect(&[("ARM_CLIENT_SECRET", "wrong")]);
    for _ in 0..2 {
        assert_eq!(
            bearer(&connections, "/a").await.unwrap_err().to_string(),
            "cannot sign in to Azure with a client secret: \
             401 invalid_client: AADSTS7000215: Invalid \"secret\". Trace ID: 1"
        );
    }
    assert_eq!(server.log.lock().unwrap().len(), 1);

    let connections = Server::start().await.connect(&[("ARM_CLIENT_SECRET", "flaky")]);
    assert_eq!(bearer(&connections, "/a").await.unwrap(), "Bearer t1");
}

#[tokio::test]
async fn a_certificate_signs_an_assertion_from_pem_or_pkcs12() {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap();
    let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap();
    let stranger = rcgen::generate_simple_self_signed([]).unwrap().cert;
    let pem = format!("\u{feff}{}{}{}", stranger.pem(), key.serialize_pem(), certificate.pem());
    let mut store = KeyStore::new();
    let certificates = [Certificate::from_der(certificate.der()).unwrap()];
    let private = PrivateKey::from_der(&key.serialize_der()).unwrap();
    let chain = PrivateKeyChain::new([1].as_slice(), private, certificates);
    store.add_entry("app", KeyStoreEntry::PrivateKeyChain(chain));
    let pkcs12 = store.writer("pw").encryption_iterations(1).mac_iterations(1).write().unwrap();

    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, content: &[u8]| {
        fs_err::write(folder.path().join(name), content).unwrap();
        ("ARM_CLIENT_CERTIFICATE_PATH", folder.path().join(name).display().to_string())
    };
    let inline = ("ARM_CLIENT_CERTIFICATE", BASE64_STANDARD.encode(&pkcs12));
    let pem = pem.replace("\r\n", "\n").replace('\n', "\r\n");
    for (name, value) in [file("a.pem", pem.as_bytes()), file("a.pfx", &pkcs12), inline.clone()] {
        let jwt =
            Server::assertion(&[(name, &value), ("ARM_CLIENT_CERTIFICATE_PASSWORD", "pw")]).await;
        let parts: Vec<_> =
            jwt.split('.').map(|p| BASE64_URL_SAFE_NO_PAD.decode(p).unwrap()).collect();
        let public = UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.public_key_raw());
        public.verify(jwt.rsplit_once('.').unwrap().0.as_bytes(), &parts[2]).unwrap();
        let [header, claims] = [0, 1].map(|i| serde_json::from_slice::<Json>(&parts[i]).unwrap());
        let sha1 = &aws_lc_rs::digest::SHA1_FOR_LEGACY_USE_ONLY;
        let thumbprint = aws_lc_rs::digest::digest(sha1, certificate.der());
        assert_eq!(header["x5t"], BASE64_URL_SAFE_NO_PAD.encode(thumbprint));
        assert_eq!(claims["sub"], "client");
        assert!(claims["aud"].as_str().unwrap().ends_with(TOKEN_PATH));
    }
    let connections = Server::start().await.connect(&[(inline.0, &inline.1)]);
    let error = bearer(&connections, "/a").await.unwrap_err();
    assert!(error.advice().unwrap().contains("ARM_CLIENT_CERTIFICATE_PASSWORD"), "{error}");
}

#[tokio::test]
async fn oidc_exchanges_a_token_from_a_variable_a_file_or_the_ci_system() {
    const ON: (&str, &str) = ("ARM_USE_OIDC", "true");
    assert_eq!(Server::assertion(&[ON, ("ARM_OIDC_TOKEN", "given")]).await, "given");

    let file = tempfile::NamedTempFile::new().unwrap();
    fs_err::write(file.path(), "\u{feff}filed\r\n").unwrap();
    let path = file.path().to_str().unwrap();
    assert_eq!(Server::assertion(&[ON, ("ARM_OIDC_TOKEN_FILE_PATH", path)]).await, "filed");
    assert_eq!(Server::assertion(&[("AZURE_FEDERATED_TOKEN_FILE", path)]).await, "filed");

    let ci = Server::start().await;
    let url = format!("{}/ci?job=1", ci.origin);
    let github =
        [ON, ("ACTIONS_ID_TOKEN_REQUEST_URL", &url), ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "r")];
    assert_eq!(Server::assertion(&github).await, "from-github");
    let asked = &ci.seen("/ci")[0];
    let fields = ["job", "audience", "authorization"].map(|name| asked[name].as_str());
    assert_eq!(fields, ["1", "api://AzureADTokenExchange", "Bearer r"]);

    let connection = ("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "c");
    let pipelines = [ON, ("SYSTEM_OIDCREQUESTURI", &url), ("SYSTEM_ACCESSTOKEN", "r"), connection];
    assert_eq!(Server::assertion(&pipelines).await, "from-pipelines");
    assert_eq!(ci.seen("/ci")[1]["serviceConnectionId"], "c");

    let error = bearer(&ci.connect(&[ON]), "/a").await.unwrap_err();
    assert!(error.advice().unwrap().contains("id-token: write"), "{error}");
}

#[tokio::test]
async fn a_managed_identity_asks_its_endpoint() {
    let server = Server::start().await;
    assert_eq!(bearer(&server.connect(&[("ARM_USE_MSI", "1")]), "/a").await.unwrap(), "Bearer t0");
    let asked = &server.seen("/identity/token")[0];
    let fields = ["resource", "client_id", "metadata"].map(|name| asked[name].as_str());
    assert_eq!(fields, [&server.origin, "client", "true"]);
}

#[cfg(unix)]
#[tokio::test]
async fn the_azure_cli_is_run_once_for_a_token_and_names_the_subscription() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let (path, az) = (folder.path().to_str().unwrap(), folder.path().join("az"));
    let output = json!({
        "accessToken": "cli", "expires_on": 99_999_999_999_u64, "tokenType": "Bearer",
        "id": "sub", "environmentName": "AzureCloud",
    });
    fs_err::write(&az, format!("#!/bin/sh\necho \"$2\" >> '{path}/log'\necho '{output}'\n"))
        .unwrap();
    fs_err::set_permissions(&az, PermissionsExt::from_mode(0o755)).unwrap();

    let (server, settings) = (Server::start().await, Settings::new());
    let connections = server.connect(&[("PATH", path)]);
    for _ in 0..2 {
        assert_eq!(bearer(&connections, "/a").await.unwrap(), "Bearer cli");
    }
    assert_eq!(connections.cli_subscription(&settings).await.unwrap().unwrap(), "sub");
    let with_secret = server.connect(&[("PATH", path), ("ARM_CLIENT_SECRET", "s")]);
    assert_eq!(with_secret.cli_subscription(&settings).await.unwrap(), None);
    assert_eq!(fs_err::read_to_string(format!("{path}/log")).unwrap(), "get-access-token\nshow\n");

    let in_china = server.connect(&[("PATH", path), ("ARM_ENVIRONMENT", "china")]);
    let error = in_china.cli_subscription(&settings).await.unwrap_err();
    assert_eq!(error.advice().unwrap(), "set ARM_ENVIRONMENT=public");
    let error = bearer(&server.connect(&[]), "/a").await.unwrap_err();
    let error = error.to_string();
    assert!(error.starts_with("cannot sign in to Azure with the Azure CLI: "), "{error}");
    assert!(error.contains("az not found on PATH"), "{error}");
}
