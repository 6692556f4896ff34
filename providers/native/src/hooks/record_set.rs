//! Record sets. The NS and SOA sets at a zone's apex come with the zone, and cannot be deleted.

use async_trait::async_trait;
use cairn_engine::provider::{
    Description, Intent, Note, Observed, PriorState, Proposal, ProviderError, ReadHint,
};
use cairn_engine::value::Map;

use crate::resource::{Hooks, Target};

pub(super) struct RecordSet;

fn comes_with_zone(id: &str) -> bool {
    let id = id.to_ascii_lowercase();
    id.ends_with("/ns/@") || id.ends_with("/soa/@")
}

#[async_trait]
impl Hooks for RecordSet {
    fn describe(&self, _: &Map, description: &mut Description) {
        description.exists_with_parent = description.id().is_some_and(comes_with_zone);
    }

    fn note(&self, step: &Proposal<'_>) -> Option<Note> {
        let text = match step.intent {
            Intent::Create => "it exists with its zone, so this sets it",
            Intent::Delete => "it cannot be deleted, so it stays in its zone as it is",
            Intent::Update => return None,
        };
        comes_with_zone(step.id?).then(|| Note::Info(text.to_owned()))
    }

    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let mut observed = target.read(hint).await?;
        if let (Some(observed), ReadHint::Declared(declared)) = (&mut observed, hint) {
            observed.would_be_overwritten = target.loses_items(&observed.live, declared);
        }
        Ok(observed)
    }

    async fn delete(
        &self,
        target: &Target<'_>,
        prior: PriorState<'_>,
    ) -> Result<(), ProviderError> {
        if comes_with_zone(&target.id) { Ok(()) } else { target.delete(prior).await }
    }
}
