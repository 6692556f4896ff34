//! Settings of a web app that start out empty, so that all they hold is somebody's.

use async_trait::async_trait;
use cairn_engine::provider::{Observed, ProviderError, ReadHint};

use crate::resource::{Hooks, Target};

pub(super) struct BornEmpty;

#[async_trait]
impl Hooks for BornEmpty {
    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let mut found = target.read(hint).await?;
        if let (Some(observed), ReadHint::Declared(declared)) = (&mut found, hint) {
            let changes = target.differences(&observed.live, declared);
            observed.would_be_overwritten =
                changes.iter().any(|it| it.old.is_some() && it.path.0.len() > 1);
        }
        Ok(found)
    }
}
