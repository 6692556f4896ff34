//! `securityinsights:SourceControl`, whose delete is an action that needs the repository's
//! credentials, to remove its webhook.

use async_trait::async_trait;
use cairn_engine::provider::{PriorState, ProviderError};
use serde_json::json;

use crate::outcome::found;
use crate::resource::{Deletion, Hooks, Target};

pub(super) struct SourceControl;

#[async_trait]
impl Hooks for SourceControl {
    fn deletion(&self) -> Option<Deletion> {
        Some(Deletion::Removes)
    }

    async fn delete(
        &self,
        target: &Target<'_>,
        known: PriorState<'_>,
    ) -> Result<(), ProviderError> {
        let access = known.inputs.get("repositoryAccess").ok_or_else(|| {
            ProviderError::refused("Azure needs `repositoryAccess` to delete a source control")
                .hint("declare it and apply, or forget the resource with `cairn state rm`")
        })?;
        let body = json!({"properties": {"repositoryAccess": access.to_revealed_json()}});
        let request = target.request_to(&format!("{}/delete", target.id)).body(body);
        found(target.session.post(&request).await)?;
        Ok(())
    }
}
