//! `securityinsights:SourceControl`, whose delete is an action that needs the repository's
//! credentials, to remove its webhook.

use async_trait::async_trait;
use cairn_engine::provider::{Call, Known, ProviderError};
use serde_json::json;

use super::Peculiarities;
use super::parts::found;
use crate::resource::Generic;

pub(super) struct SourceControl;

#[async_trait]
impl Peculiarities for SourceControl {
    fn deletes(&self) -> bool {
        true
    }

    async fn delete(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        let access = known.inputs.get("repositoryAccess").ok_or_else(|| {
            ProviderError::refused("Azure needs `repositoryAccess` to delete a source control")
                .hint("declare it and apply, or forget the resource with `cairn state rm`")
        })?;
        let body = json!({"properties": {"repositoryAccess": access.to_revealed_json()}});
        let request = generic.request(&format!("{id}/delete"), None).body(body);
        found(generic.open(call)?.post(&request).await)?;
        Ok(())
    }
}
