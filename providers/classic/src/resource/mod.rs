//! The one resource type that interprets every [`Definition`].

mod address;
mod observe;
mod partial;
mod singletons;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{Connections, Session, template};
use cairn_catalog::Template;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    Action, AtStake, Call, Description, Forecast, Identity, Intent, Listed, Observed, PriorState,
    Proposal, ProviderError, ReadHint, Request, ResourceType, Settings,
};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::sweep::Sweep;
use cairn_engine::value::{Map, Value};

use crate::definition::Definition;
use crate::hooks::Target;
use crate::json::put;
use crate::types::GROUP_TOKEN;

const NAME: &str = "name";

pub(crate) struct ClassicResource {
    definition: Definition,
    path: Template,
    schema: ResourceSchema,
    connections: Arc<Connections>,
}

impl ClassicResource {
    pub(crate) fn new(token: &str, definition: Definition, connections: Arc<Connections>) -> Self {
        let path = definition.path.to_owned().into();
        Self { path, schema: definition.schema(token), definition, connections }
    }

    fn target<'a>(&self, session: &'a Session<'a>, id: &'a str) -> Target<'a> {
        Target { session, id, api_version: self.definition.api_version }
    }

    /// Those of the unreadable inputs that a write loses: the ones that its declaration has a use
    /// for and, since an update sends only the units that change, that are in such a unit.
    fn erased(&self, proposal: &Proposal<'_>) -> Vec<PropertyPath> {
        if proposal.unreadable.is_empty() {
            return Vec::new();
        }
        let (declared, mut needed) = (Value::from(proposal.inputs.clone()), Vec::new());
        let (json, root) = (declared.to_revealed_json(), PropertyPath::default());
        self.definition.inputs.unreadable(&json, Some(&declared), &root, &mut needed);
        let sent = self.definition.units(proposal.changes.iter().filter_map(|it| it.path.root()));
        let is_sent = |path: &PropertyPath| {
            let unit = path.root().and_then(|input| self.definition.unit_of(input));
            proposal.intent != Intent::Update || unit.is_some_and(|unit| sent.contains(unit))
        };
        let lost = proposal.unreadable.iter().filter(|it| needed.contains(it) && is_sent(it));
        lost.cloned().collect()
    }
}

#[async_trait]
impl ResourceType for ClassicResource {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, _: &Value) -> Description {
        let mut problems = Vec::new();
        self.definition.inputs.check(inputs, &PropertyPath::default(), &mut problems);
        let group = template::group(&self.path, settings, inputs);
        let identity = self.identify(settings, inputs);
        let id = identity.as_ref().ok().and_then(Identity::known);
        Description {
            problems,
            entries: self.singletons_of(inputs).filter_map(|it| Some(it.entry(id?))).collect(),
            claim: self.definition.hooks.claim(inputs),
            needs_location: self.schema.token == GROUP_TOKEN,
            location_source: group.map(|group| (GROUP_TOKEN, group)),
            ..Description::new(identity)
        }
    }

    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        Forecast {
            outputs: self.mirror(proposal.id, proposal.inputs),
            notes: self.definition.hooks.notes(proposal),
            may_be_refused: self.definition.hooks.may_be_refused(proposal),
            erases: self.erased(proposal),
            ..Forecast::default()
        }
    }

    fn request(&self, _: Option<&str>, inputs: &Map) -> Option<Request> {
        let kind = cairn_catalog::arm_type_of(self.definition.path)?;
        let body = partial::body(inputs, |inputs| self.body(inputs));
        Some(Request { kind, version: self.definition.api_version.to_owned(), body })
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let (address, session) = (self.address(id)?, self.connections.open(call)?);
        let (target, prior) = (self.target(&session, &address.id), hint.prior());
        let Some(mut body) = session.get(&target.request()).await? else { return Ok(None) };
        put(&mut body, "", self.read_singletons(&target, hint.inputs().as_slice()).await?);
        let unfinished = prior.filter(|prior| singletons::is_unfinished(*prior));
        let unwritten = unfinished.map(|prior| self.drop_unwritten(&mut body, prior.inputs));
        let mut observed = self.observe(&session, &address, &body, prior.map(|it| it.inputs));
        if let Some(unwritten) = unwritten.filter(|inputs| !inputs.is_empty()) {
            observed.fault = Some(format!("its create did not set {}", unwritten.join(" and ")));
            observed.private = singletons::UNFINISHED.into();
        }
        observed.outputs.extend(self.keys(&target, &body, prior).await?);
        Ok(Some(observed))
    }

    async fn list(
        &self,
        call: Call<'_>,
        wanted: &[(&str, ReadHint<'_>)],
        sweep: Option<&Sweep>,
    ) -> Vec<Listed> {
        // A list has no keys, which may have been rotated.
        let is_whole = !self.definition.has_keys();
        let serves = is_whole || wanted.iter().all(|(_, hint)| hint.prior().is_none());
        let Some(session) = self.connections.open(call).ok().filter(|_| serves) else {
            return vec![Listed::Unknown; wanted.len()];
        };
        let ids: Vec<_> = wanted.iter().map(|(id, _)| *id).collect();
        let observe = |at: usize, item: &serde_json::Value| {
            let (id, hint) = wanted.get(at).filter(|_| is_whole)?;
            let written = hint.prior().map(|prior| prior.inputs);
            Some(self.observe(&session, &self.address(id).ok()?, item, written))
        };
        session.read_listed(&ids, self.definition.api_version, sweep, observe).await
    }

    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let (address, session) = (self.address(id)?, self.connections.open(call)?);
        match action {
            Action::Write(inputs, prior) => {
                self.write_and_observe(&session, &address, inputs, prior).await.map(Some)
            }
            Action::Delete(_) => {
                Ok(session.delete(&self.target(&session, id).request()).await.map(|()| None)?)
            }
        }
    }

    async fn recover(
        &self,
        call: Call<'_>,
        id: &str,
        prior: PriorState<'_>,
        operation: Option<&str>,
    ) -> Result<Option<Observed>, ProviderError> {
        let session = self.connections.open(call)?;
        let target = self.target(&session, id);
        session.settle(&target.request(), operation).await?;
        if let Some(body) = session.get(&target.request()).await? {
            self.definition.hooks.finish(&target, body).await?;
        }
        self.read(call, id, ReadHint::Recorded(prior)).await
    }

    async fn contents(
        &self,
        call: Call<'_>,
        id: &str,
        _: AtStake<'_>,
    ) -> Result<Vec<String>, ProviderError> {
        Ok(self.connections.open(call)?.contents(id).await?)
    }
}
