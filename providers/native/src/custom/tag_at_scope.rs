//! `resources:TagAtScope`: some of the tags of a scope, whose other tags are left alone.

use async_trait::async_trait;
use cairn_arm::{Method, Request, Session};
use cairn_engine::provider::{Call, Known, Observed, ProviderError, Share};
use cairn_engine::schema::{Existence, ResourceSchema};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use super::Peculiarities;
use super::parts::{after_write, found, text};
use crate::resource::Generic;

pub(super) struct TagAtScope;

fn tags(inputs: &Map) -> Map {
    let tags = inputs.get("properties").and_then(|properties| properties.get("tags")?.as_object());
    tags.cloned().unwrap_or_default()
}

/// Tag names ignore case.
fn spelling<'a>(tags: &'a Map, name: &str) -> Option<&'a String> {
    tags.keys().find(|own| own.to_lowercase() == name.to_lowercase())
}

fn change(generic: &Generic, id: &str, operation: &str, tags: Map) -> Request {
    let tags = Value::from(tags).to_revealed_json();
    generic.request(id, None).body(json!({"operation": operation, "properties": {"tags": tags}}))
}

async fn remove(
    generic: &Generic,
    session: &Session<'_>,
    id: &str,
    tags: Map,
) -> cairn_arm::Result<()> {
    if !tags.is_empty() {
        found(session.send(Method::PATCH, &change(generic, id, "Delete", tags)).await)?;
    }
    Ok(())
}

/// The body, less the tags that `inputs` does not name.
fn own_part(mut body: Json, inputs: &Map) -> Json {
    let own = tags(inputs);
    if let Some(Json::Object(held)) = body.pointer_mut("/properties/tags") {
        let respell = |(name, value): (String, _)| Some((spelling(&own, &name)?.clone(), value));
        *held = std::mem::take(held).into_iter().filter_map(respell).collect();
    }
    body
}

#[async_trait]
impl Peculiarities for TagAtScope {
    fn amend(&self, schema: &mut ResourceSchema) {
        schema.existence = Existence::Shared;
    }

    fn share(&self, inputs: &Map) -> Option<Share> {
        let owner = format!("/{}", text(inputs, "scope")?.trim_matches('/'));
        Some(Share { owner, input: "tags".to_owned(), entries: tags(inputs) })
    }

    fn deletes(&self) -> bool {
        true
    }

    /// With no record, as in an import, every tag of the scope is taken.
    async fn read(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        match known {
            Some(known) => self.look_up(generic, call, id, known.inputs).await,
            None => generic.plain_read(call, id, None).await,
        }
    }

    async fn look_up(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
    ) -> Result<Option<Observed>, ProviderError> {
        let session = generic.open(call)?;
        let body = generic.fetch(&session, id, None).await?.map(|body| own_part(body, inputs));
        body.map(|body| generic.observe(&session, id, &body, Some(inputs))).transpose()
    }

    async fn write(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let (session, wanted) = (generic.open(call)?, tags(inputs));
        let mut dropped = previous.map(|previous| tags(previous.inputs)).unwrap_or_default();
        dropped.retain(|name, _| spelling(&wanted, name).is_none());
        let body = session.patch(&change(generic, id, "Merge", wanted)).await?;
        remove(generic, &session, id, dropped).await.map_err(after_write)?;
        generic.observe(&session, id, &own_part(body, inputs), Some(inputs))
    }

    async fn delete(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        Ok(remove(generic, &generic.open(call)?, id, tags(known.inputs)).await?)
    }
}
