//! Any resource type of the catalog.

mod advice;
mod children;
mod claim;
mod describe;
pub(crate) mod envelope;
mod observe;
mod peculiarities;
mod target;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{Request, Session};
use cairn_catalog::facts::{self, Facts};
use cairn_catalog::{Method, Resource};
use cairn_engine::diagnostic::Problem;
use cairn_engine::id;
use cairn_engine::path::PropertyPath;
use cairn_engine::plan::{Change, Note, Step};
use cairn_engine::provider::{
    Call, Identity, Known, Observed, ProviderError, ResourceType, Settings, Share,
};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::Map;

pub(crate) use self::peculiarities::{Deletion, Peculiarities};
pub(crate) use self::target::Target;
use crate::package::{Shared, Version};
use crate::turns::Turn;
use crate::{address, locate};

/// The output that holds the API version.
pub(crate) const API_VERSION: &str = "azureApiVersion";
const GROUP_TYPE: &str = "Microsoft.Resources/resourceGroups";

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
    pub(crate) fn new(
        entry: &'static Resource,
        peculiarities: &'static dyn Peculiarities,
        version: &Version,
        shared: Arc<Shared>,
    ) -> Self {
        let facts = facts::of(&entry.arm_type);
        let mut schema = describe::schema(entry, version, &facts);
        peculiarities.amend(&mut schema);
        Self { entry, version: version.name.clone(), facts, schema, peculiarities, shared }
    }

    fn open<'a>(&'a self, call: Call<'a>) -> cairn_arm::Result<Session<'a>> {
        self.shared.connections.open(call)
    }

    /// Waits until neither its parent, a sibling nor a child is being written, where that matters.
    async fn take_turns(&self, call: Call<'_>, id: &str) -> Vec<Turn> {
        let has_children = self.facts.children_take_turns || !self.facts.inline_children.is_empty();
        let owners = [(self.facts.takes_turns, address::parent_of(id)), (has_children, id)];
        let mut turns = Vec::new();
        for (needed, owner) in owners {
            if needed {
                turns.push(self.shared.turns.take(owner, call.progress).await);
            }
        }
        turns
    }

    fn is_group(&self) -> bool {
        self.entry.arm_type.eq_ignore_ascii_case(GROUP_TYPE)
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
        self.claim(id, inputs)
    }

    fn child_list(&self, child: &str) -> Option<PropertyPath> {
        children::list_of(child, &self.facts.inline_children, self.entry.inputs.get())
    }

    fn share(&self, inputs: &Map) -> Option<Share> {
        self.peculiarities.share(inputs)
    }

    fn location_source(&self, settings: &Settings, inputs: &Map) -> Option<String> {
        address::group(&self.entry.path, settings, inputs).filter(|_| !self.is_group())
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
        self.peculiarities.read(&Target::open(self, call, id)?, known).await
    }

    async fn look_up(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
    ) -> Result<Option<Observed>, ProviderError> {
        self.peculiarities.look_up(&Target::open(self, call, id)?, inputs).await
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
        self.peculiarities.write(&Target::open(self, call, id)?, inputs, previous).await
    }

    async fn delete(
        &self,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        let _turns = self.take_turns(call, id).await;
        self.peculiarities.delete(&Target::open(self, call, id)?, known).await
    }

    async fn settle(
        &self,
        call: Call<'_>,
        id: &str,
        operation: Option<&str>,
    ) -> Result<(), ProviderError> {
        if locate::is_read_at_its_id(self.entry) || operation.is_some() {
            self.open(call)?.settle(&Request::new(id, &self.version), operation).await?;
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
