//! What a classic type consists of.

use std::collections::BTreeSet;
use std::time::Duration;

use async_trait::async_trait;
use cairn_arm::{Request, Session};
use cairn_engine::diff;
use cairn_engine::plan::{Change, Note, Op, Step};
use cairn_engine::provider::ProviderError;
use cairn_engine::schema::{Naming, ResourceSchema, Signature};
use cairn_engine::value::Map;
use serde_json::Value as Json;

use crate::table::Block;

/// One type, declared.
pub(crate) struct Definition {
    /// The template of its ID, whose parameters are `subscriptionId` and inputs.
    pub(crate) path: &'static str,
    pub(crate) api_version: &'static str,
    pub(crate) inputs: Block,
    /// What it yields beyond its inputs. One with an input's name stands in its place.
    pub(crate) outputs: Block,
    /// What an update sends at a wire path to take its value away, where that is not `null`.
    pub(crate) resets: Vec<(&'static str, Json)>,
    /// What a second update sends at a wire path if the first did not take its value away.
    pub(crate) second_resets: Vec<(&'static str, Json)>,
    /// An update sends every input, not just those that changed.
    pub(crate) updated_whole: bool,
    /// The inputs that Azure may refuse to change.
    pub(crate) restricted: &'static [&'static str],
    pub(crate) naming: Option<Naming>,
    pub(crate) holds_data: bool,
    pub(crate) typical_duration: Duration,
    pub(crate) habits: &'static dyn Habits,
}

impl Definition {
    /// A type with nothing special about it.
    pub(crate) fn new(path: &'static str, api_version: &'static str, inputs: Block) -> Self {
        Self {
            path,
            api_version,
            inputs,
            outputs: Block::default(),
            resets: Vec::new(),
            second_resets: Vec::new(),
            updated_whole: false,
            restricted: &[],
            naming: None,
            holds_data: false,
            typical_duration: Duration::from_secs(2),
            habits: &(),
        }
    }

    /// Its outputs hold keys, which a read has to list.
    pub(crate) fn has_keys(&self) -> bool {
        self.outputs.fields.iter().any(|field| field.property.secret)
    }

    /// The whole body for these inputs.
    pub(crate) fn body(&self, inputs: &Json) -> Json {
        let mut body = self.inputs.encode(inputs);
        self.habits.complete(&mut body, inputs);
        body
    }

    /// Where a live resource is not what the inputs declare, as far as a read can show.
    pub(crate) fn differences(
        &self,
        signature: &Signature,
        live: &Map,
        inputs: &Map,
    ) -> Vec<Change> {
        let is_left_to_azure = |change: &Change| {
            change.new.is_none()
                && self
                    .inputs
                    .field_at(&change.path)
                    .is_some_and(|field| field.property.cloud_default)
        };
        // A difference under a secret would be reported as one of the whole secret.
        let inputs = inputs.iter().map(|(name, value)| (name.clone(), value.revealed())).collect();
        let mut changes = diff::between_answers(signature, live, &inputs);
        changes.retain(|change| !is_left_to_azure(change));
        changes
    }

    /// The member of the body, or of its `properties`, that holds an input.
    pub(crate) fn unit_of(&self, input: &str) -> Option<&str> {
        let path = self.inputs.field(input)?.wire.as_deref()?;
        let depth = usize::from(path.starts_with("properties."));
        path.match_indices('.').nth(depth).map_or(Some(path), |(end, _)| path.get(..end))
    }

    /// The units that an update of these inputs sends.
    pub(crate) fn units<'a>(&self, changed: impl Iterator<Item = &'a str>) -> BTreeSet<&str> {
        let mut units: BTreeSet<_> = changed.filter_map(|input| self.unit_of(input)).collect();
        if self.updated_whole && !units.is_empty() {
            units.extend(self.inputs.fields.iter().filter_map(|field| self.unit_of(&field.name)));
        }
        units
    }

    pub(crate) fn schema(&self, token: &str) -> ResourceSchema {
        let mut signature = Signature::default();
        signature.inputs = self.inputs.shape(&mut signature);
        signature.outputs = self.outputs.shape(&mut signature);
        for (name, input) in &signature.inputs.properties {
            signature.outputs.properties.entry(name.clone()).or_insert_with(|| input.clone());
        }
        ResourceSchema {
            token: token.to_owned(),
            version: Some(self.api_version.to_owned()),
            signature,
            naming: self.naming.clone(),
            inherits_location: self.inputs.field(cairn_engine::provider::LOCATION).is_some(),
            holds_data: self.holds_data,
            yields_secrets: self.has_keys(),
            typical_duration: self.typical_duration,
            ..ResourceSchema::default()
        }
    }
}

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
pub(crate) trait Habits: Send + Sync {
    /// The last segment of its ID, if that is known.
    fn name(&self, inputs: &Map) -> Option<String> {
        Some(inputs.get("name")?.as_str()?.to_owned())
    }

    /// Adds to a request body what depends on several inputs.
    fn complete(&self, _body: &mut Json, _inputs: &Json) {}

    /// See [`cairn_engine::provider::ResourceType::advise`].
    fn advise(&self, _step: &Step, _inputs: &Map) -> Vec<Note> {
        Vec::new()
    }

    /// See [`cairn_engine::provider::ResourceType::exclusive_claim`].
    fn exclusive_claim(&self, _inputs: &Map) -> Option<String> {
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

    /// What to try after Azure refused an update of a restricted input.
    fn way_out(&self) -> &'static str {
        "use --replace to make it anew"
    }

    /// Waits for work that goes on after a write has ended, and gives the resource as it is then.
    async fn finish(&self, _target: &Target<'_>, body: Json) -> Result<Json, ProviderError> {
        Ok(body)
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

impl Habits for () {}

/// Those of `inputs` that a step updates in place, as a phrase.
pub(crate) fn updated_among(step: &Step, inputs: &[&str]) -> Option<String> {
    let is_changed =
        |input: &&str| step.changes.iter().any(|change| change.path.root() == Some(input));
    let changed: Vec<_> = inputs.iter().copied().filter(is_changed).collect();
    (matches!(step.op, Op::Update | Op::Import) && !changed.is_empty()).then(|| changed.join(", "))
}
