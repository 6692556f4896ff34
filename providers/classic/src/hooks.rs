//! The code of a type, for what its table cannot say.

use async_trait::async_trait;
use cairn_arm::{Request, Session};
use cairn_engine::provider::{Intent, Note, Proposal, ProviderError};
use cairn_engine::value::Map;
use serde_json::Value as Json;

/// One resource, during one call.
pub(crate) struct Target<'a> {
    pub(crate) session: &'a Session<'a>,
    pub(crate) id: &'a str,
    pub(crate) api_version: &'static str,
}

impl Target<'_> {
    pub(crate) fn request(&self) -> Request {
        Request::new(self.id, self.api_version)
    }

    pub(crate) fn action(&self, name: &str) -> Request {
        Request::new(format!("{}/{name}", self.id), self.api_version)
    }
}

/// What a table cannot say about a type.
#[async_trait]
pub(crate) trait Hooks: Send + Sync {
    /// The last segment of its ID, if that is known.
    fn name(&self, inputs: &Map) -> Option<String> {
        Some(inputs.get("name")?.as_str()?.to_owned())
    }

    /// Adds to a request body what depends on several inputs.
    fn complete(&self, _body: &mut Json, _inputs: &Json) {}

    /// Takes out of the body of a create what Azure accepts only later, and gives that as a patch.
    fn defer(&self, _body: &mut Json) -> Option<Json> {
        None
    }

    /// See [`cairn_engine::provider::Forecast::notes`].
    fn notes(&self, _proposal: &Proposal<'_>) -> Vec<Note> {
        Vec::new()
    }

    /// See [`cairn_engine::provider::Forecast::may_be_refused`].
    fn may_be_refused(&self, _proposal: &Proposal<'_>) -> bool {
        false
    }

    /// See [`cairn_engine::provider::Description::claim`].
    fn claim(&self, _inputs: &Map) -> Option<String> {
        None
    }

    /// Gets the resource, which reads as `current`, ready for an update.
    async fn prepare_update(
        &self,
        _target: &Target<'_>,
        _current: &Json,
        _inputs: &Map,
    ) -> Result<(), ProviderError> {
        Ok(())
    }

    /// The patches that must come first for Azure to take the step from `current` to `inputs`.
    fn first_patches(&self, _current: &Json, _inputs: &Json) -> Vec<Json> {
        Vec::new()
    }

    /// What to try after Azure refused an update of a restricted input.
    fn way_out(&self) -> &'static str {
        "pass `--replace KEY` to replace it"
    }

    /// Waits for work that goes on after a write has ended, and gives the resource as it is then.
    async fn finish(&self, _target: &Target<'_>, body: Json) -> Result<Json, ProviderError> {
        Ok(body)
    }

    /// See [`cairn_engine::provider::Observed::fault`]. It comes with the patch that tries again.
    fn fault(&self, _body: &Json) -> Option<(String, Json)> {
        None
    }

    /// Whether the resource has keys that `listKeys` gives.
    fn lists_keys(&self, _body: &Json) -> bool {
        false
    }

    /// The secret outputs, from the resource and from what `listKeys` gave.
    fn secrets(&self, _name: &str, _body: &Json, _keys: &Json) -> Vec<(String, String)> {
        Vec::new()
    }
}

impl Hooks for () {}

/// Those of `inputs` that a step updates in place, as a phrase.
pub(crate) fn updated_among(proposal: &Proposal<'_>, inputs: &[&str]) -> Option<String> {
    let is_changed =
        |input: &&str| proposal.changes.iter().any(|change| change.path.root() == Some(input));
    let changed: Vec<_> = inputs.iter().copied().filter(is_changed).collect();
    (proposal.intent == Intent::Update && !changed.is_empty()).then(|| changed.join(", "))
}
