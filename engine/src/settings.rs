//! Which provider, with which settings, reaches a declaration or a record.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::check::conform;
use crate::diagnostic::{Diagnostic, Problem};
use crate::id::ResourceId;
use crate::provider::Timeouts;
use crate::provider::{
    Description, Environment, ProviderError, ResourceType, SUBSCRIPTION, Settings, package_name,
};
use crate::stack::NodeId;
use crate::state::{Record, State};
use crate::value::Value;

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
    /// Refuses state that belongs to another cloud or subscription.
    pub fn admit(&self, state: &State) -> Result<(), Diagnostic> {
        if let Some(cloud) =
            state.cloud.as_ref().filter(|cloud| **cloud != self.cloud && !state.records.is_empty())
        {
            let message =
                format!("this state belongs to the cloud `{cloud}`, not to `{}`", self.cloud);
            return Err(Diagnostic::error(None, message).hint(
                "go back to that cloud's settings, or use another stack instance (-s NAME)",
            ));
        }
        for record in state.records.values() {
            let own = record.provider.as_ref().and_then(|key| state.providers.get(key));
            if own.is_some_and(|own| own.contains_key(SUBSCRIPTION)) {
                continue;
            }
            if let Some([recorded, current]) = self.subscription_mismatch(record) {
                let message = format!(
                    "`{}` is in subscription {recorded}, but this run is set to {current}",
                    record.key
                );
                return Err(Diagnostic::error(None, message).hint(format!(
                    "set {}={recorded}, or use another stack instance (-s NAME)",
                    self.subscription_variable
                )));
            }
        }
        Ok(())
    }

    /// The type of a record, at the version that it was written with.
    pub(crate) fn type_of(&self, record: &Record) -> Result<Arc<dyn ResourceType>, ProviderError> {
        Ok(self.packages.resource(&record.token, record.version.as_deref())?)
    }

    pub(crate) fn timeouts_of(&self, record: &Record) -> Timeouts {
        self.timeouts.get(&record.key).copied().unwrap_or_default()
    }

    /// A record's ID in canonical form, unless it has none yet.
    pub(crate) fn id_of(&self, record: &Record) -> Option<ResourceId> {
        match self.type_of(record) {
            Ok(found) => found.schema().id(&record.id),
            Err(_) => (!record.id.is_empty()).then(|| ResourceId::path(&record.id)),
        }
    }

    /// What follows from a record's inputs.
    pub(crate) fn describe(
        &self,
        resource_type: &dyn ResourceType,
        record: &Record,
        state: &State,
    ) -> Description {
        resource_type.describe(&self.settings_of(record, state), &record.inputs, &record.private)
    }

    /// The settings that reach a record's resource, whether or not it is still declared.
    pub fn settings_of(&self, record: &Record, state: &State) -> Settings {
        let mut settings =
            self.settings.get(package_name(&record.token)).cloned().unwrap_or_default();
        let own = record.provider.as_ref().and_then(|key| state.providers.get(key));
        settings.extend(own.cloned().unwrap_or_default());
        settings.extend(record.subscription.clone().map(|id| (SUBSCRIPTION.to_owned(), id.into())));
        settings
    }

    /// The recorded providers, with the `declared` settings of those that are still declared, so
    /// that a renewed credential also deletes what was made with the old one.
    pub(crate) fn providers_to_record(
        &self,
        state: &State,
        declared: impl IntoIterator<Item = (String, Settings)>,
    ) -> BTreeMap<String, Settings> {
        let mut providers = state.providers.clone();
        for (key, own) in declared {
            providers.extend(self.to_record(&key, own, state).map(|own| (key, own)));
        }
        providers
    }

    /// What state is to hold of the provider `key`, if its `own` settings can be read. One that
    /// no longer names a subscription keeps it until its resources have left that, or else
    /// [`Self::admit`] would refuse the state that a failure on the way leaves.
    pub(crate) fn to_record(
        &self,
        key: &str,
        mut own: Settings,
        state: &State,
    ) -> Option<Settings> {
        let recorded = state.providers.get(key).and_then(|it| it.get(SUBSCRIPTION));
        let is_left_behind = |record: &Arc<Record>| {
            record.provider.as_deref() == Some(key) && self.subscription_mismatch(record).is_some()
        };
        if let Some(recorded) = recorded.filter(|_| !own.contains_key(SUBSCRIPTION))
            && state.records.values().any(is_left_behind)
        {
            own.insert(SUBSCRIPTION.to_owned(), recorded.clone());
        }
        (!own.values().any(Value::has_opaque)).then_some(own)
    }

    /// A record's subscription and that of its package's default provider, if they differ.
    pub(crate) fn subscription_mismatch<'a>(&'a self, record: &'a Record) -> Option<[&'a str; 2]> {
        let recorded = record.subscription.as_deref()?;
        let current =
            self.settings.get(package_name(&record.token))?.get(SUBSCRIPTION)?.as_str()?;
        (!recorded.eq_ignore_ascii_case(current)).then_some([recorded, current])
    }
}
