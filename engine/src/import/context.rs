//! What every source of an import shares: the stack's declarations, and the records so far.

use std::collections::HashMap;
use std::sync::Arc;

use super::Import;
use super::inherited::Inherited;
use crate::events::Failure;
use crate::id::ResourceId;
use crate::plan::{Decision, Survey};
use crate::provider::{
    Environment, ProviderError, ResourceType, SUBSCRIPTION, Settings, package_name,
};
use crate::stack::{Declaration, NodeId, NodeKind, Stack};
use crate::state::{Record, State};
use crate::value::{Map, Value};

pub(super) struct Importer<'a> {
    pub(super) stack: &'a Stack,
    pub(super) state: &'a State,
    pub(super) environment: &'a Environment,
    pub(super) survey: Survey,
    pub(super) candidates: Vec<Candidate>,
    pub(super) import: Import,
}

/// A resource on its way into state. One with no declaration has no key yet.
pub(super) struct Candidate {
    pub(super) record: Record,
    pub(super) resource_type: Arc<dyn ResourceType>,
    /// As a declaration should spell it, with any API version that it pins.
    pub(super) token: String,
    pub(super) declaration: Option<NodeId>,
    /// The key that it should get if that is free.
    pub(super) preferred_key: Option<String>,
    /// The optional inputs to declare, if not all.
    pub(super) properties: Option<Vec<String>>,
    /// See [`crate::provider::Observed::declarable`].
    pub(super) declarable: Option<Map>,
    pub(super) is_broken: bool,
    pub(super) inherited: Inherited,
}

impl<'a> Importer<'a> {
    pub(super) fn new(
        stack: &'a Stack,
        state: &'a State,
        environment: &'a Environment,
        mut survey: Survey,
    ) -> Self {
        let recorded = state.records.values().flat_map(|record| record.values());
        survey.secrets.learn(recorded);
        Self {
            stack,
            state,
            environment,
            survey,
            candidates: Vec::new(),
            import: Import::default(),
        }
    }

    /// The declarations of resources that are managed, not merely read.
    pub(super) fn declarations(&self) -> impl Iterator<Item = (NodeId, &'a Declaration)> + use<'a> {
        self.stack.nodes.iter().enumerate().filter_map(|(node, found)| match &found.kind {
            NodeKind::Resource(own) if own.get.is_none() => Some((node, &**own)),
            _ => None,
        })
    }

    pub(super) fn declaration(&self, node: NodeId) -> Option<&'a Declaration> {
        match &self.stack.nodes.get(node)?.kind {
            NodeKind::Resource(own) if own.get.is_none() => Some(own),
            _ => None,
        }
    }

    pub(super) fn decision(&self, node: NodeId) -> Option<&Decision> {
        self.survey.decisions.get(node)?.as_deref()
    }

    /// The record in state that a declaration continues.
    pub(super) fn record_of(&self, node: NodeId) -> Option<&'a Record> {
        let instance = self.decision(node)?.record.as_ref()?.instance;
        self.state.records.get(&instance).map(Arc::as_ref)
    }

    /// The declaration of each ID.
    pub(super) fn declared_ids(&self) -> HashMap<ResourceId, NodeId> {
        let id_of = |(node, own): (NodeId, &Declaration)| {
            let id = own.options.import.as_deref().or_else(|| self.decision(node)?.desired.id())?;
            let schema = Some(own.resource_type.schema()).filter(|schema| schema.has_own_id())?;
            Some((schema.id(id)?, node))
        };
        self.declarations().filter_map(id_of).collect()
    }

    /// The declaration of each canonical token and logical name.
    pub(super) fn declared_names(&self) -> HashMap<(&'a str, &'a str), NodeId> {
        let named = |(node, own): (NodeId, &'a Declaration)| {
            ((own.resource_type.schema().token.as_str(), own.name.as_str()), node)
        };
        self.declarations().map(named).collect()
    }

    pub(super) fn key_of(&self, node: NodeId) -> String {
        self.stack.nodes[node].key.clone()
    }

    /// The settings of an explicit provider, or else of the token's default one.
    pub(super) fn settings(&self, token: &str, provider: Option<&String>) -> Settings {
        let defaults = self.environment.settings.get(package_name(token));
        let own = provider.and_then(|key| self.survey.providers.get(key));
        let settings = defaults.into_iter().chain(own).flatten();
        settings.map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    /// A record with what is known before any read: its type, and what a declaration says of it.
    pub(super) fn blank_record(
        &self,
        resource_type: &dyn ResourceType,
        node: Option<NodeId>,
        provider: Option<String>,
    ) -> Record {
        let schema = resource_type.schema();
        let mut record = Record {
            token: schema.token.clone(),
            version: schema.version.clone(),
            provider,
            ..Record::default()
        };
        if let Some((node, own)) = node.and_then(|node| Some((node, self.declaration(node)?))) {
            record.key = self.key_of(node);
            record.name.clone_from(&own.name);
            record.provider = own.options.provider.map(|it| self.key_of(it));
            record.protect = own.options.protect == Some(true);
            record.retain_on_delete = own.options.retain_on_delete;
            record.deleted_with = own.options.deleted_with.map(|it| self.key_of(it));
            record.delete_timeout = own.options.timeouts.delete;
            record.dependencies = self.survey.needs.of(node, self.stack);
        }
        let settings = self.settings(&record.token, record.provider.as_ref());
        let subscription = settings.get(SUBSCRIPTION).and_then(Value::as_str);
        Record { subscription: subscription.map(str::to_owned), ..record }
    }

    /// The ID that a record's inputs give, if they give one.
    pub(super) fn own_id(
        &self,
        resource_type: &dyn ResourceType,
        record: &Record,
    ) -> Option<String> {
        let settings = self.settings(&record.token, record.provider.as_ref());
        known_id(resource_type, &settings, &record.inputs)
    }

    /// Refuses a resource that the stack would look for in another subscription, and so replace.
    pub(super) fn check_subscription(
        &self,
        resource_type: &dyn ResourceType,
        record: &Record,
    ) -> Result<(), ProviderError> {
        let own = self.own_id(resource_type, record).unwrap_or_default();
        let package = self.environment.packages.of(&record.token)?;
        match package.subscription_of(&record.id).zip(package.subscription_of(&own)) {
            Some((actual, set)) if !actual.eq_ignore_ascii_case(set) => {
                let message =
                    format!("it is in subscription {actual}, but this run is set to {set}");
                Err(ProviderError::refused(message).hint(format!(
                    "set {}={actual}, or first declare the resource with a `provider` for that \
                     subscription",
                    self.environment.subscription_variable
                )))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn leave_out(&mut self, what: &str, reason: impl Into<String>) {
        self.import.left_out.push((what.to_owned(), reason.into()));
    }

    pub(super) fn fail(&mut self, what: &str, error: ProviderError) {
        let ProviderError { message, hint, .. } = self.survey.secrets.redact_error(error);
        self.import.failed.push(Failure { key: what.to_owned(), message, hint });
    }

    /// The type of a token.
    pub(super) fn resolve(
        &self,
        token: &str,
        version: Option<&str>,
    ) -> Result<Arc<dyn ResourceType>, ProviderError> {
        Ok(self.environment.packages.resource(token, version)?)
    }
}

/// The ID that some inputs give, if they give a whole one.
pub(super) fn known_id(
    resource_type: &dyn ResourceType,
    settings: &Settings,
    inputs: &Map,
) -> Option<String> {
    resource_type.describe(settings, inputs, &Value::Null).id().map(str::to_owned)
}
