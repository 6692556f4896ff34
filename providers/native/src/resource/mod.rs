//! Any resource type of the catalog.

mod advice;
mod calls;
mod children;
mod describe;
pub(crate) mod envelope;
mod observe;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_catalog::facts::{self, Facts};
use cairn_catalog::{Method, Resource};
use cairn_engine::diagnostic::Problem;
use cairn_engine::id;
use cairn_engine::path::PropertyPath;
use cairn_engine::plan::{Change, Note, Step};
use cairn_engine::provider::{
    Call, Identity, Known, Observed, ProviderError, ResourceType, SUBSCRIPTION, Settings, Share,
};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::{Map, Value};

use crate::address;
use crate::custom::{self, Peculiarities};
use crate::package::{Shared, Version};

/// The output that holds the API version.
pub(crate) const API_VERSION: &str = "azureApiVersion";
const GROUP_TYPE: &str = "Microsoft.Resources/resourceGroups";
const GROUP_INPUT: &str = "resourceGroupName";

/// One type of the catalog, at one API version.
pub(crate) struct Generic {
    entry: &'static Resource,
    version: String,
    facts: Facts,
    schema: ResourceSchema,
    peculiarities: &'static dyn Peculiarities,
    shared: Arc<Shared>,
}

impl Generic {
    pub(crate) fn new(entry: &'static Resource, version: &Version, shared: Arc<Shared>) -> Self {
        Self::with(custom::peculiarities(&entry.token), entry, version, shared)
    }

    pub(crate) fn with(
        peculiarities: &'static dyn Peculiarities,
        entry: &'static Resource,
        version: &Version,
        shared: Arc<Shared>,
    ) -> Self {
        let facts = facts::of(&entry.arm_type);
        let mut schema = describe::schema(entry, version, &facts);
        peculiarities.amend(&mut schema);
        Self { entry, version: version.name.clone(), facts, schema, peculiarities, shared }
    }

    fn is_group(&self) -> bool {
        self.entry.arm_type.eq_ignore_ascii_case(GROUP_TYPE)
    }
}

/// Text that is the same for values that mean the same. An ID that ends in a GUID, such as a
/// role's, names one thing at whatever scope it is spelled.
fn claim_text(value: &Value) -> String {
    match value {
        Value::String(text) if uuid::Uuid::try_parse(id::name(text)).is_ok() => {
            id::name(text).to_owned()
        }
        Value::String(text) => text.clone(),
        Value::List(items) => items.iter().map(claim_text).collect::<Vec<_>>().join(" "),
        other => other.to_masked_json().to_string(),
    }
}

#[async_trait]
impl ResourceType for Generic {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        address::fill(&self.entry.path, settings, inputs)
    }

    fn check(&self, inputs: &Map) -> Vec<Problem> {
        self.peculiarities.check(inputs).into_iter().collect()
    }

    fn predict(&self, id: Option<&str>, inputs: &Map) -> Map {
        self.certain_outputs(id, inputs)
    }

    fn advise(&self, step: &Step, inputs: &Map) -> Vec<Note> {
        self.notes(step, inputs)
    }

    fn update_erases(&self, unreadable: &PropertyPath, _changes: &[Change]) -> bool {
        self.entry.write == Method::Put && self.is_lost_if_omitted(unreadable)
    }

    fn exclusive_claim(&self, id: &str, inputs: &Map) -> Option<String> {
        if self.facts.global_name {
            return Some(id::fold(&format!("{}/{}", self.entry.arm_type, id::name(id))));
        }
        let holder = inputs.get("properties").and_then(Value::as_object).unwrap_or(inputs);
        let values: Vec<_> =
            self.facts.unique_among_siblings.iter().filter_map(|name| holder.get(*name)).collect();
        if values.is_empty() || values.iter().any(|it| it.has_unknown() || it.has_secret()) {
            return None;
        }
        let texts: Vec<_> = values.into_iter().map(claim_text).collect();
        Some(id::fold(&format!("{} {}", address::collection_of(id), texts.join(" "))))
    }

    fn child_list(&self, child: &str) -> Option<PropertyPath> {
        let collection = id::name(address::collection_of(child));
        let mut lists = self.facts.inline_children.iter();
        // An access policy has no URL, and the ID made up for it has the singular.
        let collection = if collection == "accessPolicy" { "accessPolicies" } else { collection };
        let list = lists.find(|list| list.collection.eq_ignore_ascii_case(collection))?;
        Some(children::input_path(list, self.entry.inputs.get()))
    }

    fn share(&self, inputs: &Map) -> Option<Share> {
        self.peculiarities.share(inputs)
    }

    fn location_source(&self, settings: &Settings, inputs: &Map) -> Option<String> {
        if self.is_group() || !self.entry.path.names(GROUP_INPUT) {
            return None;
        }
        let own = inputs.get(SUBSCRIPTION).filter(|_| self.entry.path.names(SUBSCRIPTION));
        let subscription = own.or(settings.get(SUBSCRIPTION))?.as_str()?;
        let group = inputs.get(GROUP_INPUT)?.as_str()?;
        Some(format!("/subscriptions/{subscription}/resourceGroups/{group}"))
    }

    async fn location_of(&self, call: Call<'_>, id: &str) -> Option<String> {
        self.open(call).ok()?.group_location(id).await
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        self.peculiarities.read(self, call, id, known).await
    }

    async fn look_up(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
    ) -> Result<Option<Observed>, ProviderError> {
        self.peculiarities.look_up(self, call, id, inputs).await
    }

    async fn read_many(
        &self,
        call: Call<'_>,
        wanted: &[(&str, Known<'_>)],
    ) -> Vec<Option<Observed>> {
        let Some(session) = self.open(call).ok().filter(|_| self.facts.complete_in_lists) else {
            return vec![None; wanted.len()];
        };
        let ids: Vec<_> = wanted.iter().map(|(id, _)| *id).collect();
        let bodies = session.read_listed(&ids, &self.version).await;
        let observe = |(id, known): &(&str, Known<'_>)| {
            self.observe(&session, id, bodies.get(&id::fold(id))?, Some(known.inputs)).ok()
        };
        wanted.iter().map(observe).collect()
    }

    async fn write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let _turns = self.take_turns(call, id).await;
        self.peculiarities.write(self, call, id, inputs, previous).await
    }

    async fn delete(
        &self,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        let _turns = self.take_turns(call, id).await;
        self.peculiarities.delete(self, call, id, known).await
    }

    async fn settle(
        &self,
        call: Call<'_>,
        id: &str,
        operation: Option<&str>,
    ) -> Result<(), ProviderError> {
        let has_get = self.entry.read.method == Method::Get && self.entry.read.suffix.is_empty();
        if has_get || operation.is_some() {
            self.open(call)?.settle(&self.request(id, None), operation).await?;
        }
        Ok(())
    }

    async fn contents(&self, call: Call<'_>, id: &str) -> Result<Vec<String>, ProviderError> {
        if !self.is_group() {
            return Ok(Vec::new());
        }
        Ok(self.open(call)?.group_contents(id).await?)
    }
}
