//! How a type of the catalog may depart from the generic one.

use async_trait::async_trait;
use cairn_engine::diagnostic::Problem;
use cairn_engine::plan::{Note, Step};
use cairn_engine::provider::{Known, Observed, ProviderError, Share};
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
/// delete already has its turn.
#[async_trait]
pub(crate) trait Peculiarities: Send + Sync {
    fn amend(&self, _schema: &mut ResourceSchema) {}

    fn check(&self, _inputs: &Map) -> Option<Problem> {
        None
    }

    fn share(&self, _inputs: &Map) -> Option<Share> {
        None
    }

    fn note(&self, _step: &Step) -> Option<Note> {
        None
    }

    /// What [`Self::delete`] does, where that is not what the catalog says.
    fn deletion(&self) -> Option<Deletion> {
        None
    }

    async fn read(
        &self,
        target: &Target<'_>,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        target.read(known).await
    }

    async fn look_up(
        &self,
        target: &Target<'_>,
        _inputs: &Map,
    ) -> Result<Option<Observed>, ProviderError> {
        self.read(target, None).await
    }

    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        target.observe(&target.send(inputs, previous).await?, Some(inputs))
    }

    async fn delete(&self, target: &Target<'_>, known: Known<'_>) -> Result<(), ProviderError> {
        target.delete(known).await
    }
}

/// None.
impl Peculiarities for () {}
