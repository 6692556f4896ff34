//! Signing in and reaching the endpoint, where that depends on the process's own environment.

use std::net::TcpListener;
use std::sync::Arc;

use serde_json::json;

use crate::support::{Project, Rule, Sandbox};

const STACK: &str = "
resources:
  group:
    type: azure-native:resources:ResourceGroup
    properties: {resourceGroupName: lab, location: westeurope}
";

#[test]
fn a_secret_signs_in_over_tls_and_the_log_shows_no_credential() {
    let folder = tempfile::tempdir().unwrap();
    let authority = folder.path().join("ca.pem");
    let options =
        cairn_sandbox::Options { tls_ca_file: Some(authority.clone()), ..Default::default() };
    let cloud = Arc::new(Sandbox::start(options).unwrap());
    let mut project = Project::on(cloud.clone());
    project.set_stack(STACK);
    project.unset_variable("CAIRN_ACCESS_TOKEN");
    project.set_variable("AZURE_AUTHORITY_HOST", cloud.url());
    project.set_variable("ARM_TENANT_ID", cairn_sandbox::TENANT);
    project.set_variable("ARM_CLIENT_ID", cairn_sandbox::CLIENT);
    project.set_variable("ARM_CLIENT_SECRET", "hunter2");
    // Other systems keep their roots where no variable reaches.
    if cfg!(target_os = "linux") {
        project.set_variable("SSL_CERT_FILE", authority.to_str().unwrap());
        let run = project.run(&["apply", "--yes", "--verbose"]).success();
        run.says("PUT /subscriptions/")
            .never_says("hunter2")
            .never_says("Bearer")
            .never_says("eyJ");
    }
    project.unset_variable("SSL_CERT_FILE");
    project.edit("lab", "other");
    project.run(&["apply", "--yes"]).failure().says("cannot trust 127.0.0.1");
}

#[test]
fn app_services_identity_is_asked_for_one_token() {
    let mut project = Project::new(STACK);
    let token = json!({
        "access_token": cairn_sandbox::access_token(),
        "expires_on": "4102444800",
        "resource": project.cloud.url(),
        "token_type": "Bearer",
    });
    let asked = project.cloud.script(Rule::on("GET", "/identity").times(9).answer(200, token));
    let endpoint = format!("{}/identity", project.cloud.url());
    project.unset_variable("CAIRN_ACCESS_TOKEN");
    project.set_variable("IDENTITY_ENDPOINT", &endpoint);
    project.set_variable("IDENTITY_HEADER", "proof");
    project.set_variable("ARM_USE_MSI", "true");
    project.apply();
    assert_eq!(asked.hits(), 1);
}

#[test]
fn loopback_never_goes_through_a_proxy() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let mut project = Project::new(STACK);
    for name in ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY"] {
        project.set_variable(name, &format!("http://{}", proxy.local_addr().unwrap()));
    }
    project.apply();
    assert!(proxy.accept().is_err());
}
