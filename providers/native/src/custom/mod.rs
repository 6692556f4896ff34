//! The types that are written by hand, and those that the catalog describes only in part.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::provider::{Call, Function, Known, Observed, ProviderError, ResourceType};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::Map;

use crate::package::Shared;
use crate::resource::Generic;

/// The tokens that [`resource`] answers.
pub(crate) const RESOURCE_TOKENS: &[&str] = &[];
/// The tokens that [`function`] answers.
pub(crate) const FUNCTION_TOKENS: &[&str] = &[];

/// The type of a canonical token that has no entry in the catalog. The package caches it.
pub(crate) fn resource(_token: &str, _shared: &Arc<Shared>) -> Option<Arc<dyn ResourceType>> {
    None
}

/// The function of a canonical token that has no entry in the catalog.
pub(crate) fn function(_token: &str, _shared: &Arc<Shared>) -> Option<Arc<dyn Function>> {
    None
}

/// How the type of a canonical token in the catalog departs from the generic one.
pub(crate) fn peculiarities(_token: &str) -> &'static dyn Peculiarities {
    &()
}

/// The calls of a catalog type. Each is the generic one unless it is overridden. A write or a
/// delete already has its turn.
#[async_trait]
pub(crate) trait Peculiarities: Send + Sync {
    fn amend(&self, _schema: &mut ResourceSchema) {}

    async fn read(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        generic.plain_read(call, id, known).await
    }

    async fn write(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        generic.plain_write(call, id, inputs, previous).await
    }

    async fn delete(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        generic.plain_delete(call, id, known).await
    }

    /// Whether a delete removes the resource, though the catalog knows of no DELETE.
    fn deletes(&self) -> bool {
        false
    }
}

/// None.
impl Peculiarities for () {}
