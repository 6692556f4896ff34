//! IDs for a comparison of two revisions, where a name may be a symbol.
//!
//! Order, matching and the reach of a delete all rest on IDs. So a provider is shown a placeholder
//! text for each symbol, and whatever comes back with one in it becomes a symbol again.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;

use super::Plan;
use crate::provider::{
    Action, Call, Description, Forecast, Observed, Proposal, ProviderError, ReadHint, Request,
    ResourceType, Settings,
};
use crate::schema::ResourceSchema;
use crate::value::{Map, Outlines, Symbol, Value, has_gap, with_gaps_named};

/// The text that stands for each symbol. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Placeholders(Arc<Mutex<Table>>);

#[derive(Default)]
struct Table {
    texts: HashMap<Symbol, String>,
    symbols: HashMap<String, Symbol>,
}

impl Table {
    fn add(&mut self, symbol: Symbol, text: String) {
        self.symbols.insert(text.clone(), symbol);
        self.texts.insert(symbol, text);
    }
}

impl Placeholders {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `inputs` with text in place of each symbol.
    pub(super) fn spelled_out(&self, inputs: &Map) -> Map {
        inputs.map_leaves(&|leaf| match leaf {
            Value::Unknown(symbol) if *symbol != Symbol::OPAQUE => {
                let mut table = self.table();
                if !table.texts.contains_key(symbol) {
                    table.add(*symbol, symbol.gap());
                }
                table.texts.get(symbol).map_or(Value::UNKNOWN, |text| text.as_str().into())
            }
            other => other.clone(),
        })
    }

    /// The symbol of a text that holds a placeholder. Any other value stays as it is.
    pub(super) fn symbolic(&self, leaf: &Value) -> Value {
        let Some(text) = leaf.as_str().filter(|text| has_gap(text)) else {
            return leaf.clone();
        };
        let mut table = self.table();
        let symbol =
            table.symbols.get(text).copied().unwrap_or_else(|| Symbol::derive("text", [leaf]));
        table.add(symbol, text.to_owned());
        Value::Unknown(symbol)
    }

    /// Tells `outlines` the text of each symbol.
    pub(super) fn add_to(&self, outlines: &Outlines) {
        self.table().texts.iter().for_each(|(symbol, text)| outlines.note(*symbol, text.clone()));
    }

    /// A type whose descriptions and forecasts see placeholders.
    pub(super) fn wrap(&self, inner: Arc<dyn ResourceType>) -> Arc<dyn ResourceType> {
        Arc::new(Symbolic { inner, placeholders: self.clone() })
    }
}

/// Takes the placeholders out of all that a plan shows.
pub(super) fn conceal(plan: &mut Plan) {
    for step in &mut plan.steps {
        step.id.take_if(|id| has_gap(id));
        let names =
            step.unmanaged.iter_mut().chain(&mut step.removes).chain(&mut step.removes_entries);
        names.chain(&mut step.old_id).for_each(|name| *name = with_gaps_named(name));
    }
}

struct Symbolic {
    inner: Arc<dyn ResourceType>,
    placeholders: Placeholders,
}

#[async_trait]
impl ResourceType for Symbolic {
    fn schema(&self) -> &ResourceSchema {
        self.inner.schema()
    }

    /// A placeholder is no valid value, so faults are those of the inputs as they are.
    fn describe(&self, settings: &Settings, inputs: &Map, private: &Value) -> Description {
        let plain = self.inner.describe(settings, inputs, private);
        if plain.identity.is_err()
            || !inputs.values().chain(settings.values()).any(Value::has_unknown)
        {
            return plain;
        }
        let [settings, inputs] = [settings, inputs].map(|it| self.placeholders.spelled_out(it));
        let spelled = self.inner.describe(&settings, &inputs, private);
        Description {
            identity: spelled.identity.or(plain.identity),
            problems: plain.problems,
            ..spelled
        }
    }

    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        let forecast = self.inner.plan(proposal);
        let outputs = forecast.outputs.map_leaves(&|leaf| self.placeholders.symbolic(leaf));
        Forecast { outputs, ..forecast }
    }

    fn request(&self, id: Option<&str>, inputs: &Map) -> Option<Request> {
        self.inner.request(id, inputs)
    }

    async fn read(
        &self,
        _: Call<'_>,
        _: &str,
        _: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        Err(offline())
    }

    async fn apply(
        &self,
        _: Call<'_>,
        _: &str,
        _: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        Err(offline())
    }
}

fn offline() -> ProviderError {
    ProviderError::refused("a comparison of two revisions makes no call")
}
