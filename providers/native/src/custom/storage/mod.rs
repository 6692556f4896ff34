//! The types that live inside a storage account, and the Blob requests that they share.

mod blob;
mod legal_hold;
mod static_website;
mod synced_folder;
mod upload;

use std::sync::Arc;

use cairn_arm::{BlobRequest, Method, Reply};
use cairn_engine::asset::Asset;
use cairn_engine::provider::ProviderError;
use cairn_engine::value::Value;

pub(super) use self::blob::Blob;
pub(super) use self::legal_hold::LegalHold;
pub(super) use self::static_website::StaticWebsite;
pub use self::synced_folder::synced_folder_package;
use super::base::Place;
use crate::outcome::found;

impl Place<'_> {
    /// Sends a request to the account's Blob service.
    async fn send(&self, request: BlobRequest) -> cairn_arm::Result<Reply> {
        let _turn = self.transfers.acquire().await;
        self.session.account_blob(self.owner(), request).await
    }

    /// `CONTAINER/BLOB`, for a blob of the container that the ID names.
    fn blob_path(&self, name: &str) -> String {
        format!("{}/{name}", self.input("containerName"))
    }

    fn blob_request(&self, method: Method, name: &str) -> BlobRequest {
        BlobRequest::new(method, self.blob_path(name))
    }

    /// The headers of a blob, if it exists.
    async fn find_blob(&self, name: &str) -> Result<Option<Reply>, ProviderError> {
        Ok(found(self.send(self.blob_request(Method::HEAD, name)).await)?)
    }

    async fn delete_blob(&self, name: &str) -> Result<(), ProviderError> {
        let request = self.blob_request(Method::DELETE, name);
        found(self.send(request.header("x-ms-delete-snapshots", "include")).await)?;
        Ok(())
    }
}

/// Stands for content that is no longer what was uploaded.
fn changed_content() -> Value {
    Value::Asset(Arc::new(Asset::from_sha256("0".repeat(64))))
}
