//! Where a storage account's Blob service is, and how to sign in to it.

use cairn_engine::provider::Settings;

use super::Connections;
use crate::blob::{BlobAuth, BlobService, Proof};
use crate::cloud;
use crate::error::{Error, Result};
use crate::shared_key::SharedKey;

impl Connections {
    /// What the environment offers: `ARM_ACCESS_KEY`, else `ARM_SAS_TOKEN`, else the identity.
    /// `ARM_USE_AZUREAD` asks for the identity in any case.
    /// The Azure CLI's variables count too, unless they name another account than `account`.
    pub fn blob_auth(&self, account: &str) -> BlobAuth {
        let is_for_another = self
            .variables
            .get("AZURE_STORAGE_ACCOUNT")
            .is_some_and(|it| !it.eq_ignore_ascii_case(account));
        let first = |[own, of_cli]: [&str; 2]| {
            self.variables
                .get(own)
                .or(self.variables.get(of_cli).filter(|_| !is_for_another))
                .cloned()
        };
        let entra = self.variables.get("ARM_USE_AZUREAD");
        if entra.is_some_and(|flag| flag == "1" || flag.eq_ignore_ascii_case("true")) {
            return BlobAuth::Entra;
        }
        let key = first(["ARM_ACCESS_KEY", "AZURE_STORAGE_KEY"]).map(BlobAuth::SharedKey);
        let sas = || first(["ARM_SAS_TOKEN", "AZURE_STORAGE_SAS_TOKEN"]).map(BlobAuth::Sas);
        key.or_else(sas).unwrap_or(BlobAuth::Entra)
    }

    /// An account's Blob service, at `endpoint` or else where the settings' cloud has it.
    pub fn blob_service(
        &self,
        settings: &Settings,
        account: &str,
        endpoint: Option<&str>,
        auth: BlobAuth,
    ) -> Result<BlobService> {
        if account.is_empty() || !account.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(Error::invalid(format!("`{account}` is not a storage account's name"))
                .hint("a name has 3 to 24 lower-case letters and digits"));
        }
        let usual = format!("https://{account}.blob.{}", self.endpoint(settings)?.0.storage_domain);
        let endpoint = cloud::secure_url("the Blob endpoint", endpoint.unwrap_or(&usual))?;
        let proof = match auth {
            BlobAuth::Entra => Proof::Entra,
            BlobAuth::Sas(sas) => Proof::Sas(sas.trim_start_matches('?').to_owned()),
            BlobAuth::SharedKey(key) => Proof::SharedKey(Box::new(SharedKey::new(account, &key)?)),
        };
        Ok(BlobService { endpoint, proof })
    }
}
