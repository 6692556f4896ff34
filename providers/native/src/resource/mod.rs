//! Any resource type of the catalog.

mod advice;
mod children;
mod claim;
mod describe;
mod doubt;
pub(crate) mod envelope;
mod hooks;
mod observe;
mod removal;
mod target;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::group_cleared_by;
use cairn_arm::{Request, Session};
use cairn_catalog::facts::{self, Facts};
use cairn_catalog::{Method, Resource};
use cairn_engine::provider::{
    self, Action, AtStake, Call, Description, Forecast, Intent, Listed, Observed, PriorState,
    Proposal, ProviderError, ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::sweep::Sweep;
use cairn_engine::value::{Map, Value};

pub(crate) use self::hooks::{Deletion, Hooks};
pub(crate) use self::target::Target;
use crate::parent_locks::ParentLock;
use crate::shared::Shared;
use crate::version::Version;
use crate::{address, locate, wire};

/// The output that holds the API version.
pub(crate) const API_VERSION: &str = "azureApiVersion";
/// The type that an omitted location is read from.
pub(crate) const GROUP_TOKEN: &str = "azure-native:resources:ResourceGroup";

/// One type of the catalog, at one API version.
pub(crate) struct Generic {
    entry: &'static Resource,
    version: String,
    facts: Facts,
    schema: ResourceSchema,
    hooks: &'static dyn Hooks,
    shared: Arc<Shared>,
}

impl Generic {
    pub(crate) fn new(
        entry: &'static Resource,
        hooks: &'static dyn Hooks,
        version: &Version,
        shared: Arc<Shared>,
    ) -> Self {
        let facts = facts::of(&entry.arm_type);
        let mut schema = describe::schema(entry, version, &facts);
        removal::note_unset_values(&mut schema, &facts);
        hooks.amend(&mut schema);
        Self { entry, version: version.name.clone(), facts, schema, hooks, shared }
    }

    fn open<'a>(&'a self, call: Call<'a>) -> cairn_arm::Result<Session<'a>> {
        self.shared.connections.open(call)
    }

    /// Waits until neither its parent, a sibling nor a child is being written, where that matters.
    async fn lock_parents(&self, call: Call<'_>, id: &str) -> Vec<ParentLock> {
        let has_children = self.facts.children_take_turns || !self.facts.inline_children.is_empty();
        let ancestor =
            (0..self.facts.takes_turns_at.unwrap_or(0)).fold(id, |id, _| address::parent_of(id));
        let owners = [
            (self.facts.takes_turns_at.is_some(), ancestor),
            (self.facts.takes_turns, address::parent_of(id)),
            (has_children, id),
        ];
        let mut locks = Vec::new();
        for (needed, owner) in owners {
            if needed {
                locks.push(self.shared.parent_locks.lock(owner, call.progress).await);
            }
        }
        locks
    }

    /// Whether a refused read says that there is no such resource. For one that has been read
    /// before, it is more likely that a role is gone.
    fn means_absent(&self, error: &cairn_arm::Error, hint: ReadHint<'_>) -> bool {
        self.facts.forbidden_if_absent
            && error.status() == Some(403)
            && hint.prior().is_none_or(|it| it.outputs.is_empty())
    }

    fn is_group(&self) -> bool {
        self.entry.arm_type.eq_ignore_ascii_case(cairn_arm::id::GROUP_TYPE)
    }
}

#[async_trait]
impl ResourceType for Generic {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, _: &Value) -> Description {
        let description = Description::new(address::fill(&self.entry.path, settings, inputs));
        let inherits = self.schema.inherits_location && !self.is_group();
        let group = inherits.then(|| address::group(&self.entry.path, settings, inputs)).flatten();
        let scope = |id: &str| Some(id.rsplit_once("/providers/")?.0.to_owned());
        let mut description = Description {
            problems: self.hooks.check(inputs).into_iter().collect(),
            needs_location: self.is_group(),
            guards: description.id().filter(|_| self.facts.is_lock).and_then(scope),
            clears: description.id().and_then(|id| group_cleared_by(id, &inputs["properties"])),
            claim: self.claim(description.id(), inputs),
            share: self.hooks.share(inputs),
            location_source: group.map(|group| (GROUP_TOKEN, group)),
            ..description
        };
        self.hooks.describe(inputs, &mut description);
        description
    }

    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        let mut forecast = Forecast {
            outputs: self.certain_outputs(proposal.id, proposal.inputs),
            notes: self.notes(proposal),
            ..Forecast::of(proposal)
        };
        if proposal.intent == Intent::Update {
            let is_put = self.entry.write == Method::Put;
            forecast.erases.retain(|path| is_put && self.is_lost_if_omitted(path));
        }
        forecast
    }

    fn request(&self, id: Option<&str>, inputs: &Map) -> Option<provider::Request> {
        let body = wire::body(self.entry.inputs.get(), inputs, id);
        Some(provider::Request {
            kind: self.entry.arm_type.clone(),
            version: self.version.clone(),
            body,
        })
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        self.hooks.read(&Target::open(self, call, id)?, hint).await
    }

    async fn list(
        &self,
        call: Call<'_>,
        wanted: &[(&str, ReadHint<'_>)],
        sweep: Option<&Sweep>,
    ) -> Vec<Listed> {
        let is_whole = self.facts.complete_in_lists.is_some();
        let serves = is_whole || wanted.iter().all(|(_, hint)| hint.prior().is_none());
        let session = self.open(call).ok().filter(|_| serves);
        let Some(session) = session.filter(|_| locate::is_read_at_its_id(self.entry)) else {
            return vec![Listed::Unknown; wanted.len()];
        };
        let ids: Vec<_> = wanted.iter().map(|(id, _)| *id).collect();
        let observe = |at: usize, item: &serde_json::Value| {
            let (id, hint) = wanted.get(at).filter(|_| is_whole)?;
            self.observe(&session, id, item, hint.inputs()).ok()
        };
        session.read_listed(&ids, &self.version, sweep, observe).await
    }

    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let _locks = self.lock_parents(call, id).await;
        let target = Target::open(self, call, id)?;
        match action {
            Action::Write(inputs, prior) => {
                let written = self.hooks.write(&target, inputs, prior).await;
                written.map(Some).map_err(|error| self.with_way_on(error, id, inputs, prior))
            }
            Action::Delete(prior) => self.hooks.delete(&target, prior).await.map(|()| None),
        }
    }

    async fn recover(
        &self,
        call: Call<'_>,
        id: &str,
        prior: PriorState<'_>,
        operation: Option<&str>,
    ) -> Result<Option<Observed>, ProviderError> {
        if self.facts.is_deployment {
            call.progress.waiting(&format!(
                "the deployment to end, or for you to run {}",
                self.cancel_command(id)
            ));
        }
        if locate::is_read_at_its_id(self.entry) || operation.is_some() {
            match self.open(call)?.settle(&Request::new(id, &self.version), operation).await {
                Err(error) if self.means_absent(&error, ReadHint::Recorded(prior)) => {
                    return Ok(None);
                }
                settled => settled.map_err(|error| self.with_cancel_hint(error.into(), id))?,
            }
        }
        self.read(call, id, ReadHint::Recorded(prior)).await
    }

    async fn contents(
        &self,
        call: Call<'_>,
        id: &str,
        at_stake: AtStake<'_>,
    ) -> Result<Vec<String>, ProviderError> {
        match (at_stake, self.deletion()) {
            (AtStake::Entries(names, inputs), _) => {
                self.hooks.overwritten(&Target::open(self, call, id)?, names, inputs).await
            }
            (AtStake::Cleared(inputs, prior), _) => {
                let last_run = prior.map(|it| &it.outputs["properties"]);
                Ok(self.open(call)?.cleared(id, &inputs["properties"], last_run).await?)
            }
            (AtStake::Children(_), Deletion::Removes) => Ok(self.open(call)?.contents(id).await?),
            (AtStake::Children(_), Deletion::Resets | Deletion::Leaves) => Ok(Vec::new()),
        }
    }
}
