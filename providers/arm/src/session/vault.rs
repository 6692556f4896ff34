//! The one call that goes to a key vault's own endpoint: Resource Manager cannot delete a
//! secret or a key.

use reqwest::Method;

use super::Session;
use super::exchange::Service;
use crate::cloud;
use crate::error::{Error, Result};
use crate::purpose::Purpose;
use crate::request::Request;

const API_VERSION: &str = "7.4";

impl Session<'_> {
    /// Deletes `path`, such as `secrets/NAME`, from the vault whose `vaultUri` is given. One that
    /// is gone already is a success.
    pub async fn delete_from_vault(&self, vault_uri: &str, path: &str) -> Result<()> {
        let vault = cloud::secure_url("the vault's address", vault_uri)?;
        let domain = self.client.profile.cloud.vault_domain;
        let scope = format!("https://{domain}/.default");
        let service = if self.is_own(&vault) {
            Service::ResourceManager
        } else if cloud::is_in_domain(&vault, domain) {
            Service::Scope(&scope)
        } else {
            return Err(Error::invalid(format!("{vault} is not a key vault of this cloud")));
        };
        let outgoing = Request::new(path, API_VERSION).outgoing(Method::DELETE, &vault)?;
        match self.exchange(service, Purpose::Write, &outgoing).await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }
}
