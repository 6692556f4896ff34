//! `storage:BlobContainerLegalHold`: set and cleared by actions of the container.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::Request;
use cairn_engine::provider::{
    Action, Call, Description, Observed, ProviderError, ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::{Compare, Limits, Order, Property, ResourceSchema, Shape, Signature};
use cairn_engine::value::{Map, Value};
use serde_json::json;

use crate::address::collection_of;
use crate::custom::base::{Base, Place, path_in_group};
use crate::members::present;
use crate::outcome::{after_write, found, written};
use crate::properties::{in_id, object, required};
use crate::shared::Shared;

const PATH: &str = "Microsoft.Storage/storageAccounts/{accountName}/blobServices/default\
    /containers/{containerName}/legalHold";
const API_VERSION: &str = "2023-05-01";
const APPENDS: &str = "allowProtectedAppendWritesAll";

pub(in crate::custom) struct LegalHold(Base);

impl LegalHold {
    pub(in crate::custom) fn new(token: &str, shared: Arc<Shared>) -> Self {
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
        Self(Base { schema, path: path_in_group(PATH), shared })
    }
}

/// A request to the container, or to one of its actions.
fn request(place: &Place<'_>, action: &str) -> Request {
    Request::new(format!("{}{action}", collection_of(&place.id)), API_VERSION)
}

/// In lower case, as Azure keeps them.
fn tags(inputs: &Map) -> Vec<String> {
    let tags = inputs.get("tags").and_then(Value::as_list).unwrap_or_default();
    tags.iter().filter_map(Value::as_str).map(str::to_lowercase).collect()
}

async fn clear(place: &Place<'_>, tags: &[String]) -> cairn_arm::Result<()> {
    if !tags.is_empty() {
        found(
            place
                .session
                .post(&request(place, "/clearLegalHold").body(json!({"tags": tags})))
                .await,
        )?;
    }
    Ok(())
}

async fn observe(place: Place<'_>) -> Result<Option<Observed>, ProviderError> {
    let container = place.session.get(&request(&place, "")).await?.unwrap_or_default();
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
        &self.0.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, _: &Value) -> Description {
        self.0.describe(settings, inputs)
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        _: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        observe(self.0.open(call, id)?).await
    }

    /// New tags are set before old ones are cleared, so that the hold never lapses.
    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.0.open(call, id)?;
        let (inputs, prior) = match action {
            Action::Write(inputs, prior) => (inputs, prior),
            Action::Delete(prior) => {
                return Ok(clear(&place, &tags(prior.inputs)).await.map(|()| None)?);
            }
        };
        let wanted = tags(inputs);
        let appends = inputs.get(APPENDS).and_then(Value::as_bool).unwrap_or_default();
        let body = json!({"tags": wanted, APPENDS: appends});
        place.session.post(&request(&place, "/setLegalHold").body(body)).await?;
        let mut dropped = prior.map(|prior| tags(prior.inputs)).unwrap_or_default();
        dropped.retain(|tag| !wanted.contains(tag));
        clear(&place, &dropped).await.map_err(after_write)?;
        written(id, observe(place).await).map(Some)
    }
}
