//! Between inputs and IDs.

use cairn_arm::template::{self, Parsed};
use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Identity, ProviderError, SUBSCRIPTION, Settings};
use cairn_engine::value::Map;

use super::{ClassicResource, NAME};

impl ClassicResource {
    /// As much of the ID as is known.
    pub(super) fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        if !settings.contains_key(SUBSCRIPTION) {
            return Err(Problem::error(PropertyPath::default(), "no subscription is set").hint(
                "set ARM_SUBSCRIPTION_ID or `azure:subscriptionId`, run `az login`, or try it \
                 with --sandbox",
            ));
        }
        let above = inputs.iter().filter(|(name, _)| *name != NAME && self.path.names(name));
        let mut names: Map = above.map(|(name, value)| (name.clone(), value.clone())).collect();
        names.extend(self.definition.hooks.name(inputs).map(|it| (NAME.to_owned(), it.into())));
        template::fill(&self.path, settings, &names)
    }

    pub(super) fn address(&self, id: &str) -> Result<Parsed, ProviderError> {
        template::parse(&self.path, id, None).ok_or_else(|| {
            ProviderError::refused(format!("`{id}` is not the ID of an {}", self.schema.token))
                .hint(format!("its IDs have the form {}", self.path))
        })
    }
}
