//! Resources that exist in state alone. Each is made once; any change to its inputs makes another.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::diagnostic::Problem;
use cairn_engine::id::IdFormat;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    Action, Call, Description, Forecast, Identity, Observed, PriorState, Proposal, ProviderError,
    ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::{Existence, ForceNew, Property, ResourceSchema, Signature};
use cairn_engine::value::{Map, Value};

use crate::properties::object;

/// A new resource's ID and its own outputs.
pub(crate) struct Made {
    pub(crate) id: String,
    pub(crate) outputs: Vec<(&'static str, Value)>,
}

/// The input that is at fault, and what is wrong with it.
pub(crate) type Objection = (&'static str, &'static str);

/// Its inputs are outputs too.
pub(crate) struct Local {
    pub(crate) schema: ResourceSchema,
    make: fn(&Map) -> Result<Made, ProviderError>,
    check: fn(&Map) -> Option<Objection>,
}

impl Local {
    pub(crate) fn new(
        token: &str,
        inputs: Vec<(&str, Property)>,
        outputs: Vec<(&str, Property)>,
        make: fn(&Map) -> Result<Made, ProviderError>,
    ) -> Self {
        let yields_secrets = outputs.iter().any(|(_, output)| output.secret);
        let echoed = inputs.iter().map(|(name, input)| (*name, Property::new(input.shape.clone())));
        let outputs = object(echoed.chain(outputs));
        let fixed = |(name, input)| (name, Property { force_new: ForceNew::Always, ..input });
        let inputs = object(inputs.into_iter().map(fixed));
        let schema = ResourceSchema {
            token: token.to_owned(),
            signature: Signature { inputs, outputs, ..Signature::default() },
            existence: Existence::Local,
            id_format: IdFormat::Opaque,
            yields_secrets,
            ..ResourceSchema::default()
        };
        Self { schema, make, check: |_| None }
    }

    /// Adds a rule that the schema cannot express. It sees known inputs only.
    pub(crate) fn checked(self, check: fn(&Map) -> Option<Objection>) -> Self {
        Self { check, ..self }
    }

    pub(crate) fn shared(self) -> Arc<dyn ResourceType> {
        Arc::new(self)
    }

    fn problem(&self, inputs: &Map) -> Option<Problem> {
        let is_known = !inputs.values().any(Value::is_opaque);
        let objection = is_known.then(|| (self.check)(inputs)).flatten();
        let problem =
            |(input, fault)| Problem::error(PropertyPath::of(input), format!("`{input}` {fault}"));
        objection.map(problem)
    }

    async fn create(&self, inputs: &Map) -> Result<(String, Map), ProviderError> {
        if let Some(problem) = self.problem(inputs) {
            return Err(ProviderError::refused(problem.message));
        }
        // An RSA key takes seconds to find.
        let (make, inputs) = (self.make, inputs.clone());
        let made = tokio::task::spawn_blocking(move || make(&inputs)).await;
        let Made { id, outputs } =
            made.map_err(|error| ProviderError::refused(error.to_string()))??;
        let declared = &self.schema.signature.outputs.properties;
        let mark = |(name, value): (&str, Value)| {
            let is_secret = declared.get(name).is_some_and(|output| output.secret);
            (name.to_owned(), if is_secret { Value::secret(value) } else { value })
        };
        Ok((id, outputs.into_iter().map(mark).collect()))
    }
}

#[async_trait]
impl ResourceType for Local {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn describe(&self, _: &Settings, inputs: &Map, _: &Value) -> Description {
        let problems = self.problem(inputs).into_iter().collect();
        Description { problems, ..Description::new(Ok(Identity::Unknown)) }
    }

    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        Forecast { outputs: proposal.inputs.clone(), ..Forecast::of(proposal) }
    }

    async fn read(
        &self,
        _: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let Some(PriorState { inputs, outputs, .. }) = hint.prior() else {
            let message =
                format!("a `{}` exists only in state, so it cannot be read", self.schema.token);
            return Err(ProviderError::refused(message));
        };
        let (id, live, outputs) = (id.to_owned(), inputs.clone(), outputs.clone());
        Ok(Some(Observed { id, live, outputs, ..Observed::default() }))
    }

    async fn apply(
        &self,
        _: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let Action::Write(inputs, previous) = action else { return Ok(None) };
        let (id, mut outputs) = match previous.filter(|previous| !previous.outputs.is_empty()) {
            Some(previous) => (id.to_owned(), previous.outputs.clone()),
            None => self.create(inputs).await?,
        };
        outputs.retain(|name, _| !self.schema.signature.inputs.properties.contains_key(name));
        outputs.extend(inputs.clone());
        Ok(Some(Observed { id, live: inputs.clone(), outputs, ..Observed::default() }))
    }
}
