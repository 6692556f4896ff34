//! How a type of the catalog may depart from the generic one.

use async_trait::async_trait;
use cairn_engine::diagnostic::Problem;
use cairn_engine::provider::Description;
use cairn_engine::provider::{
    Note, Observed, PriorState, Proposal, ProviderError, ReadHint, Share,
};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::Map;

use super::Target;

/// What a delete does to the resource.
pub(crate) enum Deletion {
    Removes,
    /// It is put back as it was.
    Resets,
    /// It stays as it is.
    Leaves,
}

/// The calls of a catalog type. Each is the generic one unless it is overridden. A write or a
/// delete already holds its locks.
#[async_trait]
pub(crate) trait Hooks: Send + Sync {
    fn amend(&self, _schema: &mut ResourceSchema) {}

    fn check(&self, _inputs: &Map) -> Option<Problem> {
        None
    }

    /// Adds what depends on the inputs to the generic description.
    fn describe(&self, _inputs: &Map, _description: &mut Description) {}

    fn share(&self, _inputs: &Map) -> Option<Share> {
        None
    }

    fn note(&self, _step: &Proposal<'_>) -> Option<Note> {
        None
    }

    /// What [`Self::delete`] does, where that is not what the catalog says.
    fn deletion(&self) -> Option<Deletion> {
        None
    }

    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        target.read(hint).await
    }

    /// See [`cairn_engine::provider::AtStake::Entries`].
    async fn overwritten(
        &self,
        _target: &Target<'_>,
        _names: &[&str],
        _inputs: &Map,
    ) -> Result<Vec<String>, ProviderError> {
        Ok(Vec::new())
    }

    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        target.observe(&target.send(inputs, previous).await?, Some(inputs))
    }

    async fn delete(
        &self,
        target: &Target<'_>,
        prior: PriorState<'_>,
    ) -> Result<(), ProviderError> {
        target.delete(prior).await
    }
}

/// None.
impl Hooks for () {}
