//! OpenTofu and the real azurerm provider against `cairn sandbox serve`.

use std::io::{BufRead, BufReader, ErrorKind};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use cairn_sandbox::{CLIENT, Options, TENANT};
use serde_json::{Value, json};

use super::import_the_example;
use crate::support::{Project, Running, SUBSCRIPTION, Sandbox, required_path, shared};

/// `cairn sandbox serve`, until it is dropped.
struct Server {
    process: Child,
    host: String,
}

impl Server {
    fn start(folder: &Project) -> Self {
        let mut command = folder.command(&[
            "sandbox",
            "serve",
            "--tls",
            "ca.pem",
            "--data",
            "cloud",
            "--retry-after",
            "1",
        ]);
        let mut server =
            Self { process: command.stdout(Stdio::piped()).spawn().unwrap(), host: String::new() };
        let mut url = String::new();
        BufReader::new(server.process.stdout.as_mut().unwrap()).read_line(&mut url).unwrap();
        server.host = url.trim().strip_prefix("https://").unwrap().to_owned();
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn provider(host: &str) -> Value {
    json!({
        "metadata_host": host,
        "subscription_id": SUBSCRIPTION,
        "tenant_id": TENANT,
        "client_id": CLIENT,
        "client_secret": "made-up",
        "use_cli": false,
        "use_msi": false,
        "use_oidc": false,
        "resource_provider_registrations": "none",
        "features": {
            "storage": { "data_plane_available": false },
            // The check starts with a pause of ten seconds.
            "resource_group": { "prevent_deletion_if_contains_resources": false },
        },
    })
}

/// The five resources of the page's example.
fn resources() -> Value {
    let (group, location) = ("${azurerm_resource_group.it.name}", "West Europe");
    let account = "${azurerm_batch_account.it.name}";
    json!({
        "azurerm_resource_group": { "it": { "name": "testaccbatch", "location": location } },
        "azurerm_storage_account": { "it": {
            "name": "testaccsa", "resource_group_name": group, "location": location,
            "account_tier": "Standard", "account_replication_type": "LRS",
        } },
        "azurerm_batch_account": { "it": {
            "name": "testaccbatch", "resource_group_name": group, "location": location,
            "storage_account_id": "${azurerm_storage_account.it.id}",
            "storage_account_authentication_mode": "StorageKeys",
            "tags": { "env": "test" },
        } },
        "azurerm_batch_certificate": { "it": {
            "resource_group_name": group, "account_name": account,
            "certificate": "${filebase64(\"certificate.cer\")}", "format": "Cer",
            "thumbprint": "312d31a79fa0cef49c00f769afc2b73e9f4edf34", "thumbprint_algorithm": "SHA1",
        } },
        "azurerm_batch_pool": { "it": pool(group, account) },
    })
}

fn pool(group: &str, account: &str) -> Value {
    let recorded = fs_err::read(shared("oracle/azurerm/batch-pool/requests.json")).unwrap();
    let recorded: Value = serde_json::from_slice(&recorded).unwrap();
    let recorded = &recorded[4]["body"]["properties"];
    let machine = &recorded["deploymentConfiguration"]["virtualMachineConfiguration"];
    let registry = &machine["containerConfiguration"]["containerRegistries"][0];
    json!({
        "name": "testaccpool", "resource_group_name": group, "account_name": account,
        "display_name": recorded["displayName"],
        "vm_size": recorded["vmSize"],
        "node_agent_sku_id": machine["nodeAgentSkuId"],
        "auto_scale": { "formula": recorded["scaleSettings"]["autoScale"]["formula"] },
        "storage_image_reference": machine["imageReference"],
        "container_configuration": { "type": "DockerCompatible", "container_registries": [{
            "registry_server": registry["registryServer"], "user_name": registry["username"],
            "password": registry["password"], "user_assigned_identity_id": null,
        }] },
        "start_task": {
            "command_line": recorded["startTask"]["commandLine"],
            "task_retry_maximum": 1,
            "wait_for_success": true,
            "common_environment_properties": { "env": "TEST" },
            "user_identity": { "auto_user": { "scope": "Task" } },
        },
        "certificate": {
            "id": "${azurerm_batch_certificate.it.id}", "store_location": "CurrentUser", "visibility": ["StartTask"],
        },
    })
}

/// Whatever OpenTofu sends to a host other than loopback goes to `proxy`, and no further.
fn tofu(folder: &Project, proxy: &TcpListener, arguments: &[&str]) {
    let proxy = format!("http://{}", proxy.local_addr().unwrap());
    let mut command = Command::new(required_path("CAIRN_PEERS").join("bin/tofu"));
    command
        .args(arguments)
        .arg("-no-color")
        .current_dir(folder.path(""))
        .stdin(Stdio::null())
        .env_clear();
    command.env("HOME", folder.path("")).env("SSL_CERT_FILE", folder.path("ca.pem"));
    command.envs([("HTTP_PROXY", &proxy), ("HTTPS_PROXY", &proxy)]);
    command.envs([("CHECKPOINT_DISABLE", "1"), ("ARM_PROVIDER_ENHANCED_VALIDATION", "false")]);
    Running::start(&mut command).wait().success();
}

/// A program that OpenTofu has applied, and the sandbox that it was applied to.
pub(super) struct Azurerm {
    _server: Server,
    proxy: TcpListener,
    folder: Project,
}

impl Azurerm {
    pub(super) fn apply(folder: Project, resources: &Value) -> Self {
        let server = Server::start(&folder);
        let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
        let source = json!({ "azurerm": { "source": "registry.terraform.io/hashicorp/azurerm" } });
        let program = json!({
            "terraform": { "required_providers": source },
            "provider": { "azurerm": provider(&server.host) },
            "resource": resources,
        });
        folder.write("main.tf.json", program.to_string());
        let plugins = required_path("CAIRN_PEERS").join("plugins");
        tofu(&folder, &proxy, &["init", &format!("-plugin-dir={}", plugins.display())]);
        tofu(&folder, &proxy, &["apply", "-auto-approve"]);
        Self { _server: server, proxy, folder }
    }

    /// Another sandbox on the same data.
    pub(super) fn cloud(&self) -> Arc<Sandbox> {
        let same_data = Options { data: Some(self.folder.path("cloud")), ..Options::default() };
        Arc::new(Sandbox::start(same_data).unwrap())
    }

    pub(super) fn state(&self) -> String {
        self.folder.read("terraform.tfstate")
    }

    pub(super) fn assert_nothing_left_loopback(&self) {
        self.proxy.set_nonblocking(true).unwrap();
        let waiting = self.proxy.accept().unwrap_err().kind();
        assert_eq!(waiting, ErrorKind::WouldBlock, "a request tried to leave");
    }
}

/// Imports the state that OpenTofu wrote into a project with no stack.
fn import_the_state(azurerm: &Azurerm, project: &Project) {
    project.write("state.json", azurerm.state());
    project.run(&["import", "--from-terraform", "state.json", "--yes"]).success();
    project.run(&["plan", "--refresh", "--detailed-exitcode"]).success();
    let types = project.listed("type");
    assert_eq!(types.iter().filter(|token| token.starts_with("azure:")).count(), 5);
    assert_eq!(project.take_writes().len(), 0);
}

#[test]
fn azurerm_applies_and_destroys_the_example_and_cairn_imports_it() {
    let azurerm = Azurerm::apply(Project::copy_of(shared("corpus/core/batch-pool")), &resources());
    let project = Project::on(azurerm.cloud());
    import_the_example(&project);
    import_the_state(&azurerm, &Project::on(project.cloud.clone()));

    tofu(&azurerm.folder, &azurerm.proxy, &["destroy", "-auto-approve"]);
    assert_eq!(project.cloud.ids().unwrap(), [""; 0]);
    azurerm.assert_nothing_left_loopback();
}
