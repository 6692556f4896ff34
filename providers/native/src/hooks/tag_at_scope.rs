//! `resources:TagAtScope`: some of the tags of a scope, whose other tags are left alone.

use async_trait::async_trait;
use cairn_arm::{Method, Request};
use cairn_engine::provider::{Observed, PriorState, ProviderError, ReadHint, Share};
use cairn_engine::schema::{Existence, ResourceSchema};
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use crate::members::text;
use crate::outcome::{after_write, found};
use crate::resource::{Deletion, Hooks, Target};

pub(super) struct TagAtScope;

fn tags(inputs: &Map) -> Map {
    let tags = inputs.get("properties").and_then(|properties| properties.get("tags")?.as_object());
    tags.cloned().unwrap_or_default()
}

fn share(inputs: &Map) -> Option<Share> {
    let owner = format!("/{}", text(inputs, "scope")?.trim_matches('/'));
    Some(Share { owner, input: "tags".to_owned(), entries: tags(inputs) })
}

/// The recorded tags that have not passed to another declaration.
fn removable(prior: PriorState<'_>) -> Map {
    let mut tags = tags(prior.inputs);
    if let Some(share) = share(prior.inputs) {
        tags.retain(|name, _| !prior.spares(&share.entry_id(name)));
    }
    tags
}

/// Tag names ignore case.
fn spelling<'a>(tags: &'a Map, name: &str) -> Option<&'a String> {
    tags.keys().find(|own| own.to_lowercase() == name.to_lowercase())
}

fn change(target: &Target<'_>, operation: &str, tags: Map) -> Request {
    let tags = Value::from(tags).to_revealed_json();
    target.request().body(json!({"operation": operation, "properties": {"tags": tags}}))
}

async fn remove(target: &Target<'_>, tags: Map) -> cairn_arm::Result<()> {
    if !tags.is_empty() {
        found(target.session.send(Method::PATCH, &change(target, "Delete", tags)).await)?;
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
impl Hooks for TagAtScope {
    fn amend(&self, schema: &mut ResourceSchema) {
        schema.existence = Existence::Shared;
    }

    fn share(&self, inputs: &Map) -> Option<Share> {
        share(inputs)
    }

    fn deletion(&self) -> Option<Deletion> {
        Some(Deletion::Removes)
    }

    /// With nothing declared, as in an import, every tag of the scope is taken.
    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let Some(inputs) = hint.inputs() else { return target.read(hint).await };
        let body = target.fetch(None).await?.map(|body| own_part(body, inputs));
        body.map(|body| target.observe(&body, Some(inputs))).transpose()
    }

    async fn overwritten(
        &self,
        target: &Target<'_>,
        names: &[&str],
        inputs: &Map,
    ) -> Result<Vec<String>, ProviderError> {
        let (body, wanted) =
            (own_part(target.fetch(None).await?.unwrap_or_default(), inputs), tags(inputs));
        let differs = |name: &&&str| {
            body["properties"]["tags"][**name]
                .as_str()
                .is_some_and(|it| Some(it) != wanted[**name].as_str())
        };
        Ok(names.iter().filter(differs).map(|name| (*name).to_owned()).collect())
    }

    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        let wanted = tags(inputs);
        let mut dropped = previous.map(removable).unwrap_or_default();
        dropped.retain(|name, _| spelling(&wanted, name).is_none());
        let body = target.session.patch(&change(target, "Merge", wanted)).await?;
        remove(target, dropped).await.map_err(after_write)?;
        target.observe(&own_part(body, inputs), Some(inputs))
    }

    async fn delete(
        &self,
        target: &Target<'_>,
        prior: PriorState<'_>,
    ) -> Result<(), ProviderError> {
        Ok(remove(target, removable(prior)).await?)
    }
}
