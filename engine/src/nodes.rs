//! The values that references see of resources, providers and calls, while planning and while
//! executing alike.

use std::collections::HashMap;
use std::sync::Arc;

use crate::check::conform;
use crate::diagnostic::Problem;
use crate::mask::SecretTexts;
use crate::plan::reads::{READ_TIMEOUT, Read, Target};
use crate::provider::{
    Environment, Observed, ProviderError, ResourceType, SUBSCRIPTION, Settings, package_name,
};
use crate::schema::FunctionSchema;
use crate::stack::{Declaration, Node, NodeId, NodeKind, Stack};
use crate::state::{Record, SharedMap, State};
use crate::value::{Map, ResourceValue, Symbol, Value};

/// A resource whose outputs are all there is.
pub(crate) fn existing(node: NodeId, id: &str, outputs: SharedMap) -> Value {
    Value::Resource(Arc::new(ResourceValue { node, id: id.into(), outputs, rest: Value::Null }))
}

/// A resource whose other outputs are unknown.
pub(crate) fn to_come(node: NodeId, id: Value, outputs: SharedMap, rest: Symbol) -> Value {
    Value::Resource(Arc::new(ResourceValue { node, id, outputs, rest: Value::Unknown(rest) }))
}

/// Marks the outputs that the stack asks to be secret.
pub(crate) fn mark_additional(declaration: &Declaration, outputs: &mut Map) {
    for name in &declaration.options.additional_secret_outputs {
        if let Some(output) = outputs.get_mut(name) {
            *output = Value::secret(std::mem::take(output));
        }
    }
}

/// The read behind `get` or `import`.
pub(crate) fn get(
    declaration: &Declaration,
    providers: &Providers<'_>,
    id: &str,
    declared: Map,
) -> Read {
    Read {
        settings: providers.settings(&declaration.token, declaration.options.provider),
        timeout: declaration.options.timeouts.read.unwrap_or(READ_TIMEOUT),
        target: Target::Resource(declaration.resource_type.clone(), id.to_owned(), declared),
    }
}

/// A resource that was read for `get`.
pub(crate) fn got(
    node: NodeId,
    declaration: &Declaration,
    observed: Observed,
    secrets: &mut SecretTexts,
) -> Value {
    let Observed { id, mut outputs, .. } = observed;
    let signature = &declaration.resource_type.schema().signature;
    secrets.mark(&mut outputs, signature, &signature.outputs, &Map::new());
    mark_additional(declaration, &mut outputs);
    secrets.learn(outputs.values());
    existing(node, &id, outputs.into())
}

pub(crate) fn call_result(
    schema: &FunctionSchema,
    arguments: &Map,
    mut result: Value,
    secrets: &mut SecretTexts,
) -> Value {
    if let Value::Object(members) = &mut result {
        secrets.mark(members, &schema.signature, &schema.signature.outputs, &Map::new());
    }
    secrets.learn([&result]);
    as_secret_as(arguments, result)
}

/// What is derived from a secret is secret.
pub(crate) fn as_secret_as(arguments: &Map, result: Value) -> Value {
    if arguments.values().any(Value::has_secret) { Value::secret(result) } else { result }
}

/// The settings of each provider met so far.
pub(crate) struct Providers<'a> {
    environment: &'a Environment,
    defaults: Vec<(&'a str, Arc<Settings>)>,
    explicit: HashMap<NodeId, Arc<Settings>>,
}

impl<'a> Providers<'a> {
    pub(crate) fn new(environment: &'a Environment) -> Self {
        let shared =
            |(name, settings): (&'a String, &Settings)| (name.as_str(), Arc::new(settings.clone()));
        let defaults = environment.settings.iter().map(shared).collect();
        Self { environment, defaults, explicit: HashMap::new() }
    }

    /// Takes in an explicit provider, and returns its own properties.
    pub(crate) fn define(
        &mut self,
        node: NodeId,
        package: &str,
        properties: Value,
    ) -> (Settings, Vec<Problem>) {
        let signature = self.environment.packages.of(package).map(|package| package.settings());
        let owner = format!("pulumi:providers:{package}");
        let (own, problems) =
            conform(properties, &signature.unwrap_or_default(), &owner, &|_| false);
        let mut settings = Settings::clone(&self.settings(package, None));
        settings.extend(own.clone());
        self.explicit.insert(node, Arc::new(settings));
        (own, problems)
    }

    pub(crate) fn settings(&self, token: &str, provider: Option<NodeId>) -> Arc<Settings> {
        let package = package_name(token);
        let default = || self.defaults.iter().find(|(name, _)| name.eq_ignore_ascii_case(package));
        match provider {
            Some(provider) => self.explicit.get(&provider).cloned(),
            None => default().map(|(_, settings)| settings.clone()),
        }
        .unwrap_or_default()
    }
}

impl Environment {
    /// The type of a record, at the version that it was written with.
    pub(crate) fn type_of(&self, record: &Record) -> Result<Arc<dyn ResourceType>, ProviderError> {
        let found = self.packages.resource(&record.token, record.version.as_deref());
        found.map_err(|error| ProviderError {
            hint: error.hint,
            ..ProviderError::refused(error.message)
        })
    }

    /// The settings that reach a record's resource, whether or not it is still declared.
    pub(crate) fn settings_of(&self, record: &Record, state: &State) -> Settings {
        let mut settings =
            self.settings.get(package_name(&record.token)).cloned().unwrap_or_default();
        let own = record.provider.as_ref().and_then(|key| state.providers.get(key));
        settings.extend(own.cloned().unwrap_or_default());
        settings.extend(record.subscription.clone().map(|id| (SUBSCRIPTION.to_owned(), id.into())));
        settings
    }
}

/// The stack's outputs, less the null ones. One that is still unknown keeps its `earlier` value,
/// if those are given.
pub(crate) fn outputs(stack: &Stack, values: &[Value], earlier: Option<&Map>) -> Map {
    let outputs =
        stack.nodes.iter().zip(values).filter(|(node, _)| matches!(node.kind, NodeKind::Output(_)));
    let entry = |(node, value): (&Node, &Value)| {
        let value = value.clone().settled();
        let value = match earlier {
            Some(earlier) if value.has_unknown() => earlier.get(&node.key)?.clone(),
            _ => value,
        };
        (value != Value::Null).then(|| (node.key.clone(), value))
    };
    outputs.filter_map(entry).collect()
}
