//! The one resource type that interprets every [`Definition`].

mod address;
mod observe;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{Connections, Session};
use cairn_engine::diagnostic::Problem;
use cairn_engine::id::fold;
use cairn_engine::path::PropertyPath;
use cairn_engine::plan::{Change, Note, Step};
use cairn_engine::provider::{
    Call, Identity, Known, Observed, ProviderError, ResourceType, SUBSCRIPTION, Settings,
};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::{Map, Value};

use crate::definition::Definition;
use crate::habits::Target;
use crate::types::{GROUP_NAME, GROUP_PATH};

const NAME: &str = "name";

pub(crate) struct ClassicResource {
    definition: Definition,
    schema: ResourceSchema,
    connections: Arc<Connections>,
}

impl ClassicResource {
    pub(crate) fn new(token: &str, definition: Definition, connections: Arc<Connections>) -> Self {
        Self { schema: definition.schema(token), definition, connections }
    }

    fn target<'a>(&self, session: &'a Session<'a>, id: &'a str) -> Target<'a> {
        Target { session, id, api_version: self.definition.api_version }
    }
}

#[async_trait]
impl ResourceType for ClassicResource {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        if !settings.contains_key(SUBSCRIPTION) {
            return Err(Problem::error(PropertyPath::default(), "no subscription is set").hint(
                "set ARM_SUBSCRIPTION_ID or `azure:subscriptionId`, run `az login`, or try it \
                 with --sandbox",
            ));
        }
        let name = self.definition.habits.name(inputs);
        address::fill(self.definition.path, settings, inputs, name.as_deref())
    }

    fn check(&self, inputs: &Map) -> Vec<Problem> {
        let mut problems = Vec::new();
        self.definition.inputs.check(inputs, &PropertyPath::default(), &mut problems);
        problems
    }

    fn predict(&self, id: Option<&str>, inputs: &Map) -> Map {
        self.mirror(id, inputs)
    }

    fn supersedes(&self, inputs: &Map, unreadable: &PropertyPath) -> bool {
        let (declared, mut needed) = (Value::from(inputs.clone()), Vec::new());
        self.definition.inputs.unreadable(
            &declared.to_revealed_json(),
            Some(&declared),
            &PropertyPath::default(),
            &mut needed,
        );
        !needed.contains(unreadable)
    }

    /// An update sends only the units that change.
    fn update_erases(&self, unreadable: &PropertyPath, changes: &[Change]) -> bool {
        let changed = changes.iter().filter_map(|change| change.path.root());
        let unit = unreadable.root().and_then(|input| self.definition.unit_of(input));
        unit.is_some_and(|unit| self.definition.units(changed).contains(unit))
    }

    fn advise(&self, step: &Step, inputs: &Map) -> Vec<Note> {
        self.definition.habits.advise(step, inputs)
    }

    fn exclusive_claim(&self, _id: &str, inputs: &Map) -> Option<String> {
        self.definition.habits.exclusive_claim(inputs)
    }

    fn location_source(&self, settings: &Settings, inputs: &Map) -> Option<String> {
        match address::fill(GROUP_PATH, settings, inputs, inputs.get(GROUP_NAME)?.as_str()) {
            Ok(Identity::Known(id)) if self.schema.inherits_location => Some(id),
            _ => None,
        }
    }

    async fn location_of(&self, call: Call<'_>, id: &str) -> Option<String> {
        self.connections.open(call).ok()?.group_location(id).await
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        let (address, session) = (self.address(id)?, self.connections.open(call)?);
        let target = self.target(&session, &address.id);
        let Some(body) = session.get(&target.request()).await? else { return Ok(None) };
        let mut observed = self.observe(&session, &address, &body, known.map(|known| known.inputs));
        observed.outputs.extend(self.keys(&target, &body, known).await?);
        Ok(Some(observed))
    }

    async fn read_many(
        &self,
        call: Call<'_>,
        wanted: &[(&str, Known<'_>)],
    ) -> Vec<Option<Observed>> {
        // A list has no keys, which may have been rotated.
        let session = self.connections.open(call).ok().filter(|_| !self.definition.has_keys());
        let Some(session) = session else { return vec![None; wanted.len()] };
        let ids: Vec<_> = wanted.iter().map(|(id, _)| *id).collect();
        let bodies = session.read_listed(&ids, self.definition.api_version).await;
        let observe = |(id, known): &(&str, Known<'_>)| {
            let (address, body) = (self.address(id).ok()?, bodies.get(&fold(id))?);
            Some(self.observe(&session, &address, body, Some(known.inputs)))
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
        let (address, session) = (self.address(id)?, self.connections.open(call)?);
        self.write_and_observe(&session, &address, inputs, previous).await
    }

    async fn delete(
        &self,
        call: Call<'_>,
        id: &str,
        _known: Known<'_>,
    ) -> Result<(), ProviderError> {
        let session = self.connections.open(call)?;
        Ok(session.delete(&self.target(&session, id).request()).await?)
    }

    async fn settle(
        &self,
        call: Call<'_>,
        id: &str,
        operation: Option<&str>,
    ) -> Result<(), ProviderError> {
        let session = self.connections.open(call)?;
        let target = self.target(&session, id);
        session.settle(&target.request(), operation).await?;
        if let Some(body) = session.get(&target.request()).await? {
            self.definition.habits.finish(&target, body).await?;
        }
        Ok(())
    }

    async fn contents(&self, call: Call<'_>, id: &str) -> Result<Vec<String>, ProviderError> {
        if self.definition.path != GROUP_PATH {
            return Ok(Vec::new());
        }
        Ok(self.connections.open(call)?.group_contents(id).await?)
    }
}
