//! From a response to what the engine records.

use cairn_arm::template::Parsed;
use cairn_arm::{Method, Session};
use cairn_engine::id;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{LOCATION, Observed, PriorState, ProviderError};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::{ClassicResource, NAME};
use crate::hooks::Target;
use crate::table::Field;
use crate::table::codec::canonical_location;

impl ClassicResource {
    /// The resource as inputs.
    pub(super) fn live(&self, address: &Parsed, body: &Json) -> Json {
        let table = &self.definition.inputs;
        let mut live = table.decode(body);
        for (name, value) in &address.inputs {
            let value = value.as_str().unwrap_or_default();
            // An ID may have been typed in any case. The resource knows how its name is spelled.
            let spelled =
                body[NAME].as_str().filter(|own| name == NAME && own.eq_ignore_ascii_case(value));
            if table.field(name).is_some() && live.get(name).is_none() {
                live[name] = spelled.unwrap_or(value).into();
            }
        }
        live
    }

    /// All but its keys. `written` are the inputs of its last write.
    pub(super) fn observe(
        &self,
        session: &Session<'_>,
        address: &Parsed,
        body: &Json,
        written: Option<&Map>,
    ) -> Observed {
        let table = &self.definition.inputs;
        let read = self.live(address, body);
        let live = table.restore(&read, None);
        let last = written.cloned().map(Value::from);
        let mut unreadable = Vec::new();
        table.unreadable(&read, last.as_ref(), &PropertyPath::default(), &mut unreadable);

        // What Azure holds unchanged keeps the stack's spelling, which the plan has promised.
        let mut inputs = table.restore(&read, last.as_ref());
        if let Some(written) = written {
            let drift = self.definition.differences(&self.schema.signature, &live, written);
            let holds = |name: &str| drift.iter().all(|change| change.path.root() != Some(name));
            let unchanged =
                written.iter().filter(|(name, _)| self.is_mirrored(name) && holds(name));
            inputs.extend(unchanged.map(|(name, value)| (name.clone(), value.clone())));
        }
        let mut outputs = self.mirror(Some(&address.id), &inputs);
        outputs.extend(inputs.into_iter().filter(|(name, _)| !self.is_mirrored(name)));
        let computed = &self.definition.outputs;
        outputs.extend(computed.restore(&computed.decode(body), None));
        let fault = self.definition.hooks.fault(body).map(|(fault, _)| fault);
        Observed {
            id: address.id.clone(),
            live,
            outputs,
            unreadable,
            fault,
            ..session.provenance(body)
        }
    }

    /// Whether the output of this name is the input as it was declared.
    fn is_mirrored(&self, name: &str) -> bool {
        let is_completed_by_azure =
            |input: &Field| input.property.cloud_default && input.members().is_some();
        self.definition.outputs.field(name).is_none()
            && !self.definition.inputs.field(name).is_some_and(is_completed_by_azure)
    }

    /// The outputs that repeat inputs.
    pub(super) fn mirror(&self, id: Option<&str>, inputs: &Map) -> Map {
        let mut outputs = inputs.clone();
        outputs.retain(|name, _| self.is_mirrored(name));
        if let Some(Value::String(location)) = outputs.get_mut(LOCATION) {
            *location = canonical_location(location);
        }
        if let (Some(id), None) = (id, self.definition.inputs.field(NAME)) {
            outputs.insert(NAME.to_owned(), id::name(id).into());
        }
        outputs
    }

    /// The outputs that hold keys. One who may not list them keeps those in state.
    pub(super) async fn keys(
        &self,
        target: &Target<'_>,
        body: &Json,
        prior: Option<PriorState<'_>>,
    ) -> Result<Map, ProviderError> {
        let hooks = self.definition.hooks;
        if !hooks.lists_keys(body) {
            return Ok(Map::new());
        }
        match target.session.query(Method::POST, &target.action("listKeys")).await {
            Ok(keys) => {
                let secrets = hooks.secrets(id::name(target.id), body, &keys).into_iter();
                Ok(secrets.map(|(name, secret)| (name, Value::secret(secret))).collect())
            }
            // A reader's role, a read-only lock, or a server that has no such action.
            Err(error) if matches!(error.status(), Some(400 | 403..=405 | 409 | 501)) => {
                let is_key = |name: &str| {
                    self.definition.outputs.field(name).is_some_and(|output| output.property.secret)
                };
                let kept = prior
                    .into_iter()
                    .flat_map(|prior| prior.outputs)
                    .filter(|(name, _)| is_key(name));
                Ok(kept.map(|(name, key)| (name.clone(), key.clone())).collect())
            }
            Err(error) => Err(error.into()),
        }
    }
}
