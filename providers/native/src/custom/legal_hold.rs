//! `storage:BlobContainerLegalHold`: set and cleared by actions of the container.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{Connections, Request, Session};
use cairn_engine::diagnostic::Problem;
use cairn_engine::provider::{
    Call, Identity, Known, Observed, ProviderError, ResourceType, Settings,
};
use cairn_engine::schema::{Compare, Limits, Order, Property, ResourceSchema, Shape, Signature};
use cairn_engine::value::{Map, Value};
use serde_json::json;

use super::parts::{Address, after_write, found, in_id, object, present, required, written};

const ADDRESS: Address = Address(
    "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}/providers/\
     Microsoft.Storage/storageAccounts/{accountName}/blobServices/default/containers/\
     {containerName}/legalHold",
);
const API_VERSION: &str = "2023-05-01";
const APPENDS: &str = "allowProtectedAppendWritesAll";

pub(super) struct LegalHold {
    schema: ResourceSchema,
    connections: Arc<Connections>,
}

impl LegalHold {
    pub(super) fn new(token: &str, connections: Arc<Connections>) -> Self {
        let tags = Property {
            compare: Compare::Caseless,
            order: Order::Set,
            limits: Some(Box::new(Limits { min_items: Some(1), ..Limits::default() })),
            ..Property::new(Shape::List(Box::new(Shape::String)))
        };
        let inputs = object([
            ("accountName", in_id()),
            (APPENDS, Property { default: Some(false.into()), ..Property::new(Shape::Bool) }),
            ("containerName", in_id()),
            ("resourceGroupName", in_id()),
            ("tags", required(tags)),
        ]);
        let signature = Signature { outputs: inputs.clone(), inputs, ..Signature::default() };
        let schema = ResourceSchema { token: token.to_owned(), signature, ..Default::default() };
        Self { schema, connections }
    }
}

/// A request to the container, or to one of its actions.
fn request(id: &str, action: &str) -> Request {
    let container = id.rsplit_once('/').map_or(id, |(container, _)| container);
    Request::new(format!("{container}{action}"), API_VERSION)
}

/// In lower case, as Azure keeps them.
fn tags(inputs: &Map) -> Vec<String> {
    let tags = inputs.get("tags").and_then(Value::as_list).unwrap_or_default();
    tags.iter().filter_map(Value::as_str).map(str::to_lowercase).collect()
}

async fn clear(session: &Session<'_>, id: &str, tags: &[String]) -> cairn_arm::Result<()> {
    if !tags.is_empty() {
        found(session.post(&request(id, "/clearLegalHold").body(json!({"tags": tags}))).await)?;
    }
    Ok(())
}

async fn observe(session: &Session<'_>, id: &str) -> Result<Option<Observed>, ProviderError> {
    let place = ADDRESS.locate(id)?;
    let container = session.get(&request(id, "")).await?.unwrap_or_default();
    let hold = &container["properties"]["legalHold"];
    let held = hold["tags"].as_array().into_iter().flatten();
    let tags: Vec<Value> = held.map(|held| held["tag"].clone().into()).collect();
    if tags.is_empty() {
        return Ok(None);
    }
    let appends = hold["protectedAppendWritesHistory"][APPENDS] == true;
    let mut live = present([("tags", Some(tags.into())), (APPENDS, Some(appends.into()))]);
    live.extend(place.inputs);
    Ok(Some(Observed { id: place.id, outputs: live.clone(), live, ..Observed::default() }))
}

#[async_trait]
impl ResourceType for LegalHold {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        ADDRESS.identify(settings, inputs)
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        _: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        observe(&self.connections.open(call)?, id).await
    }

    /// New tags are set before old ones are cleared, so that the hold never lapses.
    async fn write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let (session, wanted) = (self.connections.open(call)?, tags(inputs));
        let appends = inputs.get(APPENDS).and_then(Value::as_bool).unwrap_or_default();
        let body = json!({"tags": wanted, APPENDS: appends});
        session.post(&request(id, "/setLegalHold").body(body)).await?;
        let mut dropped = previous.map(|previous| tags(previous.inputs)).unwrap_or_default();
        dropped.retain(|tag| !wanted.contains(tag));
        clear(&session, id, &dropped).await.map_err(after_write)?;
        written(id, observe(&session, id).await)
    }

    async fn delete(
        &self,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        Ok(clear(&self.connections.open(call)?, id, &tags(known.inputs)).await?)
    }
}
