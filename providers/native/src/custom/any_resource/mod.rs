//! `resources:Resource`: any type at any API version.

mod body;
mod getter;
mod version;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{Request, group_cleared_by, id};
use cairn_catalog::Template;
use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    self, Action, AtStake, Call, Description, Identity, Observed, PriorState, ProviderError,
    ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::{Naming, Property, ResourceSchema, Signature};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

pub(super) use self::getter::GetResource;
use super::base::{Base, Place, path_in_group};
use crate::address::{self, GROUP_NAME};
use crate::members::text;
use crate::properties::{in_id, object, required, string};
use crate::resource::{API_VERSION, GROUP_TOKEN};
use crate::shared::Shared;

const PATH: &str =
    "{resourceProviderNamespace}/{*parentResourcePath}/{*resourceType}/{resourceName}";
const IN_PATH: [&str; 4] =
    ["resourceProviderNamespace", "parentResourcePath", "resourceType", NAME];
const NAME: &str = "resourceName";
const VERSION: &str = "apiVersion";

/// The inputs that say which resource it is, and all outputs.
fn base_signature() -> Signature {
    let mut inputs = object([(VERSION, required(string())), (GROUP_NAME, in_id())]);
    inputs.properties.extend(IN_PATH.map(|name| (name.to_owned(), in_id())));
    let mut outputs = body::shape();
    outputs.properties.extend([API_VERSION, "name", "type"].map(|it| (it.to_owned(), string())));
    Signature { inputs, outputs, is_id: Some(id::is_id), ..Signature::default() }
}

fn identify(path: &Template, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
    match address::fill(path, settings, inputs)? {
        Identity::Known(id) if id::parse(&id).is_none() => {
            let message = format!("these inputs give {id}, which is not a resource's ID");
            Err(Problem::error(PropertyPath::of("parentResourcePath"), message)
                .hint("the path is empty, or pairs of type and name such as `virtualNetworks/hub`"))
        }
        identity => Ok(identity),
    }
}

pub(super) struct AnyResource(Base);

impl AnyResource {
    pub(super) fn new(token: &str, shared: Arc<Shared>) -> Self {
        let mut signature = base_signature();
        signature.inputs.properties.extend(body::shape().properties);
        signature
            .inputs
            .properties
            .insert(NAME.to_owned(), Property { required: false, ..in_id() });
        let schema = ResourceSchema {
            token: token.to_owned(),
            signature,
            naming: Some(Naming { property: NAME.to_owned(), ..Naming::default() }),
            inherits_location: true,
            // Most children have no tags.
            has_tags: Some(|inputs| {
                inputs["parentResourcePath"].is_blank() || inputs.contains_key("tags")
            }),
            ..ResourceSchema::default()
        };
        Self(Base { schema, path: path_in_group(PATH), shared })
    }

    /// The version that `inputs` declare, or else one that Azure has.
    async fn version(
        &self,
        place: &Place<'_>,
        inputs: Option<&Map>,
    ) -> Result<String, ProviderError> {
        let parts = id::parse(&place.id).ok_or_else(|| self.0.misfit(&place.id))?;
        match inputs.and_then(|inputs| text(inputs, VERSION)) {
            Some(declared) => Ok(declared.to_owned()),
            None => version::any(&place.session, parts).await,
        }
    }

    fn observe(
        &self,
        place: Place<'_>,
        version: &str,
        answer: Json,
        inputs: Option<&Map>,
    ) -> Observed {
        let provenance = place.session.provenance(&answer);
        let outputs = body::outputs(&self.0.schema.signature, &answer, version);
        let mut live = body::to_inputs(answer);
        live.extend(place.inputs);
        // One ID can be divided among the inputs in several ways.
        let declared = |name: &str| Some((name.to_owned(), inputs?.get(name)?.clone()));
        live.extend(IN_PATH.into_iter().filter_map(declared));
        live.insert(VERSION.to_owned(), version.into());
        Observed { id: place.id, live, outputs, ..provenance }
    }
}

#[async_trait]
impl ResourceType for AnyResource {
    fn schema(&self) -> &ResourceSchema {
        &self.0.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, _: &Value) -> Description {
        let group = address::group(&self.0.path, settings, inputs);
        let description = Description::new(identify(&self.0.path, settings, inputs));
        let arm_type = description.id().and_then(cairn_catalog::arm_type_of);
        Description {
            location_source: group.map(|group| (GROUP_TOKEN, group)),
            clears: description.id().and_then(|id| group_cleared_by(id, &inputs["properties"])),
            holds_data: arm_type.is_some_and(|it| cairn_catalog::facts::of(&it).holds_data),
            ..description
        }
    }

    fn request(&self, id: Option<&str>, inputs: &Map) -> Option<provider::Request> {
        let (kind, version) = (cairn_catalog::arm_type_of(id?)?, text(inputs, VERSION)?.to_owned());
        Some(provider::Request { kind, version, body: body::from_inputs(inputs) })
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.0.open(call, id)?;
        let version = self.version(&place, hint.inputs()).await?;
        let answer = place.session.get(&Request::new(&place.id, &version)).await?;
        Ok(answer.map(|answer| self.observe(place, &version, answer, hint.inputs())))
    }

    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.0.open(call, id)?;
        let (Action::Write(inputs, _) | Action::Delete(PriorState { inputs, .. })) = action;
        let version = self.version(&place, Some(inputs)).await?;
        let request = Request::new(&place.id, &version);
        if let Action::Delete(_) = action {
            return Ok(place.session.delete(&request).await.map(|()| None)?);
        }
        let request = request.body(body::from_inputs(inputs).to_revealed_json());
        let answer = place.session.put(&request).await?;
        Ok(Some(self.observe(place, &version, answer, Some(inputs))))
    }

    async fn recover(
        &self,
        call: Call<'_>,
        id: &str,
        prior: PriorState<'_>,
        operation: Option<&str>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.0.open(call, id)?;
        let request = Request::new(&place.id, self.version(&place, Some(prior.inputs)).await?);
        place.session.settle(&request, operation).await?;
        self.read(call, id, ReadHint::Recorded(prior)).await
    }

    async fn contents(
        &self,
        call: Call<'_>,
        id: &str,
        at_stake: AtStake<'_>,
    ) -> Result<Vec<String>, ProviderError> {
        let session = self.0.shared.connections.open(call)?;
        let AtStake::Cleared(inputs, prior) = at_stake else {
            return Ok(session.contents(id).await?);
        };
        let last_run = prior.map(|it| &it.outputs["properties"]);
        Ok(session.cleared(id, &inputs["properties"], last_run).await?)
    }
}
