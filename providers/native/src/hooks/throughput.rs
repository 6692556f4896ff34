//! The databases and containers of Cosmos DB. Their throughput is written with them only at first,
//! and is read and changed in a child (pulumi-azure-native#1787).

use async_trait::async_trait;
use cairn_arm::{Method, Request};
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Observed, PriorState, ProviderError, ReadHint};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::{Map, Value};
use serde_json::{Value as Json, json};

use crate::outcome::after_write;
use crate::resource::{Hooks, Target};

const OPTIONS: &str = "options";

pub(super) struct Throughput;

fn child(target: &Target<'_>) -> Request {
    target.request_to(&format!("{}/throughputSettings/default", target.id))
}

/// The throughput in the shape of `options`, if some is declared and the resource has its own.
async fn present(target: &Target<'_>, declared: Option<&Map>) -> cairn_arm::Result<Option<Json>> {
    if declared.is_none_or(|declared| declared[OPTIONS].is_blank()) {
        return Ok(None);
    }
    let body = match target.session.get(&child(target)).await {
        // A serverless account has no throughput.
        Err(error) if error.status() == Some(400) => None,
        body => body?,
    };
    let options = |resource: &Json| match resource["autoscaleSettings"]["maxThroughput"].as_u64() {
        Some(most) => Some(json!({"autoscaleSettings": {"maxThroughput": most}})),
        None => Some(json!({"throughput": resource["throughput"].as_u64()?})),
    };
    Ok(body.and_then(|body| options(&body["properties"]["resource"])))
}

fn with_options(mut observed: Observed, options: Option<Json>) -> Observed {
    observed.live.remove(OPTIONS);
    observed.live.extend(options.map(|options| (OPTIONS.to_owned(), Value::from(options))));
    observed
}

#[async_trait]
impl Hooks for Throughput {
    fn amend(&self, schema: &mut ResourceSchema) {
        if let Some(options) = schema.signature.inputs.properties.get_mut(OPTIONS) {
            options.write_only = false;
            schema.read_apart.push(PropertyPath::of(OPTIONS));
        }
    }

    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let Some(observed) = target.read(hint).await? else { return Ok(None) };
        Ok(Some(with_options(observed, present(target, hint.inputs()).await?)))
    }

    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        let is_added = previous
            .is_some_and(|it| it.inputs[OPTIONS].is_blank() && !it.outputs.is_empty())
            && !inputs[OPTIONS].is_blank();
        if is_added && present(target, Some(inputs)).await?.is_none() {
            return Err(ProviderError::refused(
                "it was created without throughput of its own, which Azure cannot add later",
            )
            .hint("remove `options`, or pass `--replace KEY`"));
        }
        let observed = target.observe(&target.send(inputs, previous).await?, Some(inputs))?;
        let wanted = inputs[OPTIONS].to_revealed_json();
        let mut options = present(target, Some(inputs)).await.map_err(after_write)?;
        if previous.is_some() && options.as_ref().is_some_and(|options| *options != wanted) {
            let is_automatic = |options: &Json| options["autoscaleSettings"].is_object();
            if options.as_ref().map(is_automatic) != Some(is_automatic(&wanted)) {
                let action = if is_automatic(&wanted) {
                    "migrateToAutoscale"
                } else {
                    "migrateToManualThroughput"
                };
                let request = target
                    .request_to(&format!("{}/throughputSettings/default/{action}", target.id));
                target.session.post(&request).await.map_err(after_write)?;
            }
            let request = child(target).body(json!({"properties": {"resource": wanted}}));
            target.session.send(Method::PUT, &request).await.map_err(after_write)?;
            options = present(target, Some(inputs)).await.map_err(after_write)?;
        }
        Ok(with_options(observed, options))
    }
}
