//! What a classic type consists of.

use std::collections::BTreeSet;
use std::time::Duration;

use cairn_engine::diff;
use cairn_engine::diff::Change;
use cairn_engine::provider::LOCATION;
use cairn_engine::schema::{Naming, ResourceSchema, Signature};
use cairn_engine::value::Map;
use serde_json::Value as Json;

use crate::hooks::Hooks;
use crate::json::remove;
use crate::singleton::Singleton;
use crate::table::Block;

/// One type, declared.
pub(crate) struct Definition {
    /// The template of its ID, whose parameters are `subscriptionId` and inputs.
    pub(crate) path: &'static str,
    pub(crate) api_version: &'static str,
    pub(crate) inputs: Block,
    /// What it yields beyond its inputs. One with an input's name stands in its place.
    pub(crate) outputs: Block,
    /// The inputs that children of the resource hold.
    pub(crate) singletons: &'static [Singleton],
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
    pub(crate) hooks: &'static dyn Hooks,
}

impl Definition {
    /// A type with nothing special about it.
    pub(crate) fn new(path: &'static str, api_version: &'static str, inputs: Block) -> Self {
        Self {
            path,
            api_version,
            inputs,
            outputs: Block::default(),
            singletons: &[],
            resets: Vec::new(),
            second_resets: Vec::new(),
            updated_whole: false,
            restricted: &[],
            naming: None,
            holds_data: false,
            typical_duration: Duration::from_secs(2),
            hooks: &(),
        }
    }

    /// Its outputs hold keys, which a read has to list.
    pub(crate) fn has_keys(&self) -> bool {
        self.outputs.fields.iter().any(|field| field.property.secret)
    }

    /// The whole body for these inputs.
    pub(crate) fn body(&self, inputs: &Json) -> Json {
        let mut body = self.inputs.encode(inputs);
        self.hooks.complete(&mut body, inputs);
        body
    }

    /// A body or a patch, less what goes to the singletons.
    pub(crate) fn own_part(&self, mut body: Json) -> Json {
        self.singletons.iter().for_each(|singleton| remove(&mut body, singleton.collection));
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
        let mut signature = Signature { is_id: Some(cairn_arm::id::is_id), ..Signature::default() };
        signature.inputs = self.inputs.shape(&mut signature);
        signature.outputs = self.outputs.shape(&mut signature);
        for (name, input) in &signature.inputs.properties {
            signature.outputs.properties.entry(name.clone()).or_insert_with(|| input.clone());
        }
        ResourceSchema {
            token: token.to_owned(),
            version: Some(self.api_version.to_owned()),
            signature,
            child_lists: self.singletons.iter().map(Singleton::child_list).collect(),
            naming: self.naming.clone(),
            inherits_location: self.inputs.field(LOCATION).is_some(),
            holds_data: self.holds_data,
            has_tags: self.inputs.field("tags").is_some().then_some(|_| true),
            yields_secrets: self.has_keys(),
            typical_duration: self.typical_duration,
            ..ResourceSchema::default()
        }
    }
}
