//! `security:Pricing`. A subscription's plan cannot be deleted, and goes back to the free tier.

use async_trait::async_trait;
use cairn_engine::provider::{Intent, Note, PriorState, Proposal, ProviderError};

use crate::resource::{Hooks, Target};

pub(super) struct Pricing;

fn is_of_a_subscription(id: &str) -> bool {
    !id.to_ascii_lowercase().contains("/resourcegroups/")
}

#[async_trait]
impl Hooks for Pricing {
    fn note(&self, step: &Proposal<'_>) -> Option<Note> {
        let is_reset = step.intent == Intent::Delete && is_of_a_subscription(step.id?);
        is_reset
            .then(|| Note::Info("it cannot be deleted, so it is set to the tier Free".to_owned()))
    }

    async fn delete(
        &self,
        target: &Target<'_>,
        prior: PriorState<'_>,
    ) -> Result<(), ProviderError> {
        if is_of_a_subscription(&target.id) {
            target.reset(prior).await
        } else {
            target.delete(prior).await
        }
    }
}
