//! The Blob service of a storage account that is known by its ID.

use std::sync::Arc;

use reqwest::Method;

use super::Session;
use crate::blob::{BlobAuth, BlobRequest, BlobService};
use crate::cloud;
use crate::error::{Error, Result};
use crate::reply::Reply;
use crate::request::Request;

const API_VERSION: &str = "2023-05-01";

impl Session<'_> {
    /// [`Self::blob`] at the endpoint that the account names, with its key where that can be
    /// listed and used, and otherwise as the signed-in identity. A missing account is "not found".
    pub async fn account_blob(&self, account_id: &str, request: BlobRequest) -> Result<Reply> {
        let service = self.account_service(account_id, None).await?;
        match self.blob(&service, request.clone()).await {
            // The account may have been replaced, or its key rotated, since it was looked up.
            Err(error) if error.status() == Some(403) => {
                let again = async {
                    let service = self.account_service(account_id, Some(&service)).await?;
                    self.blob(&service, request).await
                };
                again.await.map_err(|second| second.after(error.effect()))
            }
            outcome => outcome,
        }
    }

    /// The address of `CONTAINER/BLOB` in an account.
    pub async fn account_blob_url(&self, account_id: &str, path: &str) -> Result<String> {
        self.account_service(account_id, None).await?.url(path)
    }

    async fn account_service(
        &self,
        id: &str,
        stale: Option<&Arc<BlobService>>,
    ) -> Result<Arc<BlobService>> {
        let slot = self.client.accounts.slot(id);
        let mut slot = self.in_time("the storage account's key", slot.lock()).await?;
        let is_fresh = |known: &&Arc<_>| !stale.is_some_and(|stale| Arc::ptr_eq(known, stale));
        if let Some(service) = slot.as_ref().filter(is_fresh) {
            return Ok(service.clone());
        }
        Ok(slot.insert(Arc::new(self.look_up_account(id).await?)).clone())
    }

    async fn look_up_account(&self, id: &str) -> Result<BlobService> {
        let account = self.query(Method::GET, &Request::new(id, API_VERSION)).await?;
        let endpoint = account["properties"]["primaryEndpoints"]["blob"].as_str();
        let endpoint =
            endpoint.ok_or_else(|| Error::invalid(format!("{id} has no Blob service")))?;
        let url = cloud::secure_url("the account's Blob endpoint", endpoint)?;
        if self.client.profile.credential.is_none()
            && !self.is_own(&url)
            && !cloud::is_loopback(&url)
        {
            return Err(Error::invalid(format!("the Blob service of {id} is on another host"))
                .hint(
                    "with an overridden endpoint and a ready token, no other host is contacted",
                ));
        }
        let auth = match account["properties"]["allowSharedKeyAccess"].as_bool() {
            Some(false) => BlobAuth::Entra,
            _ => self.account_key(id).await?,
        };
        let name = cairn_engine::id::name(id).to_ascii_lowercase();
        self.connections.blob_service(self.settings, &name, Some(endpoint), auth)
    }

    async fn account_key(&self, id: &str) -> Result<BlobAuth> {
        let request = Request::new(format!("{id}/listKeys"), API_VERSION);
        let keys = match self.query(Method::POST, &request).await {
            // No right to list keys, or a read-only lock.
            Err(error) if matches!(error.status(), Some(403 | 409)) => return Ok(BlobAuth::Entra),
            keys => keys?,
        };
        let key = keys["keys"][0]["value"].as_str();
        Ok(key.map_or(BlobAuth::Entra, |key| BlobAuth::SharedKey(key.to_owned())))
    }
}
