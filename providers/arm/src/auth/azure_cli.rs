//! The identity and the subscription that the Azure CLI is signed in to.

use std::ffi::OsStr;
use std::ffi::OsString;
use std::io;
use std::process::{Output, Stdio};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use azure_identity::{AzureCliCredential, AzureCliCredentialOptions, Executor};
use serde_json::Value as Json;

use super::outcome::{sign_in_error, token_of};
use super::tokens::Token;
use super::{Context, bridge};
use crate::cloud::Cloud;
use crate::error::{Error, Result};
use crate::settings::Variables;

const TIMEOUT: Duration = Duration::from_secs(60);
const HINT: &str = "run `az login`, or set ARM_CLIENT_ID, ARM_TENANT_ID and a credential such as \
                    ARM_CLIENT_SECRET; `--sandbox` needs none";
/// `az` is a batch file on Windows, so it takes a shell to find it.
const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };

/// Runs programs on this `PATH`, with no input and for a limited time.
#[derive(Debug)]
struct Runner(Option<String>);

impl Runner {
    fn new(variables: &Variables) -> Self {
        Self(variables.get("PATH").cloned())
    }
}

#[async_trait]
impl Executor for Runner {
    async fn run(&self, program: &OsStr, arguments: &[&OsStr]) -> io::Result<Output> {
        let mut command = tokio::process::Command::new(program);
        let arguments = arguments.iter().map(|argument| for_shell(program, argument));
        command.args(arguments).envs(self.0.iter().map(|path| ("PATH", path)));
        tokio::time::timeout(TIMEOUT, command.stdin(Stdio::null()).kill_on_drop(true).output())
            .await?
    }
}

/// Rust escapes a quote in an argument, and `cmd` hands the escape on. What the library quotes
/// is an ID, which needs none.
fn for_shell(shell: &OsStr, argument: &OsStr) -> OsString {
    if shell == "cmd" {
        argument.to_string_lossy().replace('"', "").into()
    } else {
        argument.to_owned()
    }
}

pub(super) async fn token(
    tenant: Option<&str>,
    subscription: Option<&str>,
    context: Context<'_>,
) -> Result<Token> {
    let credential = AzureCliCredential::new(Some(AzureCliCredentialOptions {
        tenant_id: tenant.map(str::to_owned),
        // `az` takes one of the two. A subscription tells it the tenant.
        subscription: subscription.filter(|_| tenant.is_none()).map(str::to_owned),
        executor: Some(Arc::new(Runner::new(context.variables))),
    }));
    token_of(credential, context.scope).await.map_err(|e| bridge::library_error(&e).hint(HINT))
}

pub(crate) async fn cli_subscription(variables: &Variables, cloud: &Cloud) -> Result<String> {
    let failed = |reason: &str| sign_in_error("the Azure CLI", &Error::invalid(reason).hint(HINT));
    let [shell, switch] = SHELL.map(OsStr::new);
    let arguments = [switch, OsStr::new("az account show -o json")];
    let output = Runner::new(variables).run(shell, &arguments).await;
    let output = output.map_err(|error| failed(&error.to_string()))?;
    if !output.status.success() {
        return Err(failed(String::from_utf8_lossy(&output.stderr).trim()));
    }
    let account: Json = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let signed_in_to = account["environmentName"].as_str().and_then(|name| Cloud::named(name).ok());
    if let Some(other) = signed_in_to.filter(|other| *other != cloud) {
        let (theirs, ours) = (other.name, cloud.name);
        let message = format!("the Azure CLI is signed in to the {theirs} cloud, not to {ours}");
        return Err(Error::invalid(message).hint(format!("set ARM_ENVIRONMENT={theirs}")));
    }
    let id = account["id"].as_str().map(str::to_owned);
    id.ok_or_else(|| failed("`az account show` names no subscription"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cmd_gets_its_command_without_quotes() {
        let command = OsStr::new(r#"az account get-access-token --subscription "0-1""#);
        assert_eq!(
            for_shell("cmd".as_ref(), command),
            "az account get-access-token --subscription 0-1"
        );
        assert_eq!(for_shell("/bin/sh".as_ref(), command), command);
    }
}
