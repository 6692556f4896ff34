//! `servicebus:DefaultRule`: the rule `$Default`, which comes with a topic's subscription.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::provider::{Observed, ProviderError, ReadHint};
use cairn_engine::schema::{Existence, Property, ResourceSchema};

use crate::address::parent_of;
use crate::properties::{in_id, one_of};
use crate::resource::{Generic, Hooks, Target};
use crate::shared::Shared;
use crate::version::Version;

pub(crate) const TOKEN: &str = "azure-native:servicebus:DefaultRule";
const NAME: &str = "$Default";

struct DefaultRule;

/// An ordinary rule, with its name fixed.
pub(crate) fn new(shared: Arc<Shared>) -> Option<Generic> {
    let entry = cairn_catalog::resource("azure-native:servicebus:Rule").ok()?.entry;
    let version = Version { name: entry.version.clone(), pinned: false };
    Some(Generic::new(entry, &DefaultRule, &version, shared))
}

#[async_trait]
impl Hooks for DefaultRule {
    fn amend(&self, schema: &mut ResourceSchema) {
        let limits = one_of(&[NAME]).limits;
        let name = Property { required: false, default: Some(NAME.into()), limits, ..in_id() };
        schema.signature.inputs.properties.insert("ruleName".to_owned(), name);
        (schema.token, schema.naming) = (TOKEN.to_owned(), None);
        schema.existence = Existence::WithParent;
    }

    /// Azure may deny the rule for minutes after its filter changes, so a 404 proves nothing
    /// while its subscription exists.
    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let observed = target.read(hint).await?;
        let parent = target.request_to(parent_of(&target.id));
        if observed.is_none()
            && hint.prior().is_some()
            && target.session.get(&parent).await?.is_some()
        {
            return Err(ProviderError::refused(
                "Azure does not find the rule, which may yet exist",
            )
            .hint("try again in a few minutes; if it was deleted, use `cairn state rm`"));
        }
        Ok(observed)
    }
}
