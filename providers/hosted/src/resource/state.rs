//! Between a record and the provider's own state of the resource.

use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_engine::provider::{Observed, PriorState};
use cairn_engine::value::{Map, Value};

use super::Resource;
use crate::error::{Error, Result};
use crate::names::signature::Side;
use crate::names::translate;
use crate::protocol::{self, Plugin, State};
use crate::provider::Family;

/// The start of what a record has for an ID that holds a secret.
const HIDDEN_ID: &str = "secret-id-";
/// As Pulumi has it.
const MISSING_ID: &str = "missing ID";
/// All that Terraform's older SDK keeps in its private data: timeouts, and the schema's version.
const PUBLIC_PRIVATE_KEYS: [&str; 2] = ["e2bfb730-ecaa-11e6-8f88-34363bc7c4c0", "schema_version"];
/// Types whose `namespaceName` and `resourceGroupName` Pulumi takes from their `namespaceId`.
pub(super) const IN_A_NAMESPACE: [&str; 2] = ["azure:servicebus:Queue", "azure:servicebus:Topic"];

/// Only in the private state that comes from Terraform.
pub(super) const SECRETS: &str = "secrets";

/// A record's private state.
pub(super) struct Stored {
    pub(super) state: State,
    schema_version: i64,
    /// The hash of the provider that wrote it.
    provider: String,
}

/// The private state of a resource as Terraform's state has it. `data` is in Base64, and `secrets`
/// are the attributes that hold a sensitive value.
pub fn private_state(
    attributes: &serde_json::Value,
    schema_version: i64,
    data: &str,
    secrets: &[&str],
) -> Value {
    serde_json::json!({"state": attributes, "schemaVersion": schema_version, "provider": "", "data": data, SECRETS: secrets}).into()
}

impl Stored {
    /// `None` if it cannot be opened, or another tool made the record.
    pub(super) fn read(private: &Value) -> Option<Self> {
        let private = private.revealed();
        let bytes = BASE64_STANDARD
            .decode(private.get("data").and_then(Value::as_str).unwrap_or_default())
            .ok()?;
        Some(Self {
            state: State { object: private.get("state")?.as_object()?.clone(), private: bytes },
            schema_version: private.get("schemaVersion")?.as_number()?.as_i64()?,
            provider: private.get("provider")?.as_str()?.to_owned(),
        })
    }
}

impl Resource {
    pub(super) fn config(&self, inputs: &Map) -> Map {
        translate::to_terraform(&self.terraform.block, inputs)
    }

    /// The provider's state of a recorded resource.
    pub(super) async fn state_of(
        &self,
        plugin: &Plugin,
        id: &str,
        prior: PriorState<'_>,
    ) -> Result<State> {
        let Some(Stored { mut state, schema_version, provider }) = Stored::read(prior.private)
        else {
            return Ok(self.presumed_state(plugin, id, prior.inputs, prior.outputs).await);
        };
        if schema_version > self.terraform.version {
            return Err(Error::unusable(
                "a newer version of the provider has written this resource's state",
                "go back to that version under `packages`",
            ));
        }
        if provider != self.provider.installed.hash {
            state.object = plugin.upgrade(&self.terraform, schema_version, &state.object).await?;
        }
        self.add_withheld(&mut state.object, prior.inputs);
        Ok(state)
    }

    /// What a create from these inputs would have left, as far as `outputs` do not say.
    pub(super) async fn presumed_state(
        &self,
        plugin: &Plugin,
        id: &str,
        inputs: &Map,
        outputs: &Map,
    ) -> State {
        let config = self.config(inputs);
        let mut object = plugin
            .plan(&self.terraform, None, &config)
            .await
            .map_or(config, |it| it.planned.object);
        let mut outputs = outputs.clone();
        outputs.retain(|name, it| {
            !it.has_unknown()
                && !it.has_sealed()
                && !matches!(inputs[name].exposed(), Value::Asset(_))
        });
        object.extend(self.config(&outputs));
        if !id.is_empty()
            && !id.starts_with(HIDDEN_ID)
            && id != MISSING_ID
            && object["id"].as_number().is_none()
        {
            object.insert("id".to_owned(), id.into());
        }
        State { object: protocol::known(&object), private: Vec::new() }
    }

    /// No read gives a password back, so an import would otherwise be replaced to get it.
    pub(super) fn add_withheld(&self, object: &mut Map, inputs: &Map) {
        for (name, value) in self.config(inputs).into_iter().filter(|(_, it)| !it.has_unknown()) {
            if object[&name].is_blank()
                && self.terraform.block.field(&name).is_some_and(|it| it.sensitive)
            {
                object.insert(name, value);
            }
        }
    }

    /// `id` is the one that its record has, if any.
    pub(super) fn observed(&self, id: &str, inputs: &Map, state: &State) -> Observed {
        let block = &self.terraform.block;
        let mut outputs = self.outputs(&state.object);
        let mut live = match self.provider.family {
            Family::Azure => translate::from_terraform(
                block,
                &translate::with_zeros(block, &state.object),
                Side::Inputs,
            ),
            _ => translate::from_terraform(block, &state.object, Side::Inputs),
        };
        // The provider only repeats the name of an asset's file.
        for (name, asset) in inputs.iter().filter(|(_, it)| matches!(it.exposed(), Value::Asset(_)))
        {
            outputs.remove(name);
            live.insert(name.clone(), asset.clone());
        }
        let own = match &state.object["id"] {
            Value::Number(number) => number.to_string(),
            other => other.as_str().filter(|it| !it.is_empty()).unwrap_or(MISSING_ID).to_owned(),
        };
        let id = if self.reveals_a_secret(&own, inputs, &outputs) {
            outputs.insert("id".to_owned(), Value::secret(own));
            if id.starts_with(HIDDEN_ID) {
                id.to_owned()
            } else {
                format!("{HIDDEN_ID}{}", uuid::Uuid::new_v4())
            }
        } else {
            own
        };
        Observed { id, live, outputs, private: self.private(state), ..Observed::default() }
    }

    pub(super) fn outputs(&self, object: &Map) -> Map {
        let mut outputs = translate::from_terraform(&self.terraform.block, object, Side::Outputs);
        let namespace = object["namespace_id"]
            .as_str()
            .filter(|_| IN_A_NAMESPACE.contains(&self.schema.token.as_str()));
        if let Some(parts) = namespace.and_then(cairn_arm::id::parse) {
            outputs.insert("namespaceName".to_owned(), parts.name.into());
            outputs.extend(parts.group.map(|it| ("resourceGroupName".to_owned(), it.into())));
        }
        outputs
    }

    /// A secret that is in an ID by chance, such as a password that repeats a name, is told from a
    /// part of it only by length.
    fn reveals_a_secret(&self, id: &str, inputs: &Map, outputs: &Map) -> bool {
        let mut is_in_id = |value: &Value| {
            let mut is_part = |it: &Value| {
                it.as_str().is_some_and(|text| text == id || (text.len() >= 8 && id.contains(text)))
            };
            matches!(value, Value::Secret(inner) if inner.any(&mut is_part))
        };
        // The safety of a delete rests on the paths of Resource Manager, whose names cannot be secret.
        !self.is_owner
            && (self.terraform.block.field("id").is_some_and(|it| it.sensitive)
                || inputs.values().chain(outputs.values()).any(|it| it.any(&mut is_in_id)))
    }

    fn private(&self, state: &State) -> Value {
        let members = [
            ("state", state.object.clone().into()),
            ("schemaVersion", self.terraform.version.into()),
            ("provider", self.provider.installed.hash.as_str().into()),
            ("data", BASE64_STANDARD.encode(&state.private).into()),
        ];
        let private = Value::from(Map::from(
            members.map(|(name, value): (&str, Value)| (name.to_owned(), value)),
        ));
        // Nothing says what a provider keeps in its private data.
        let is_public = match serde_json::from_slice(&state.private) {
            Ok(serde_json::Value::Object(members)) => {
                members.keys().all(|it| PUBLIC_PRIVATE_KEYS.contains(&it.as_str()))
            }
            Ok(other) => other.is_null(),
            Err(_) => state.private.is_empty(),
        };
        if is_public { private } else { Value::secret(private) }
    }
}
