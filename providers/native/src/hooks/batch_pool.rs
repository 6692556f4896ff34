//! `batch:Pool`. Azure refuses an update that names a member which it cannot change, so an update
//! is a PATCH of what differs. A write ends when the pool has been resized.

use async_trait::async_trait;
use cairn_arm::batch::scaling_fault;
use cairn_engine::provider::{Observed, PriorState, ProviderError, ReadHint};
use cairn_engine::value::Map;
use serde_json::Value as Json;

use crate::outcome::after_write;
use crate::resource::{Hooks, Target};

pub(super) struct BatchPool;

/// The members of `new` that `old` does not have so, and null for those that only `old` has.
fn changed(old: &Json, new: &Json) -> Json {
    let names = [old, new].into_iter().filter_map(Json::as_object).flat_map(|it| it.keys());
    let differing = names.filter(|name| old[*name] != new[*name]);
    Json::Object(differing.map(|name| (name.clone(), new[name].clone())).collect())
}

fn observe(
    target: &Target<'_>,
    body: &Json,
    inputs: Option<&Map>,
) -> Result<Observed, ProviderError> {
    Ok(Observed { fault: scaling_fault(body), ..target.observe(body, inputs)? })
}

#[async_trait]
impl Hooks for BatchPool {
    async fn read(
        &self,
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        target
            .fetch(hint.inputs())
            .await?
            .map(|body| observe(target, &body, hint.inputs()))
            .transpose()
    }

    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        let body = match target.in_good_order(previous).await? {
            Some((previous, current)) => {
                let (old, new) = (target.encode(previous.inputs), target.encode(inputs));
                let mut patch = changed(&old, &new);
                patch["properties"] = changed(&old["properties"], &new["properties"]);
                if scaling_fault(&current).is_some() {
                    patch["properties"]["scaleSettings"] =
                        new["properties"]["scaleSettings"].clone();
                }
                target.session.patch(&target.request().body(patch)).await?
            }
            None => target.send(inputs, previous).await?,
        };
        let scale = &body["properties"]["scaleSettings"]["fixedScale"];
        let counts = ["targetDedicatedNodes", "targetLowPriorityNodes"]
            .map(|name| scale[name].as_u64().unwrap_or(0));
        // A new pool that asks for no nodes cannot lack any.
        let body = match previous.is_none() && scale.is_object() && counts == [0, 0] {
            true => body,
            false => {
                target.session.steady_pool(&target.request(), body).await.map_err(after_write)?
            }
        };
        observe(target, &body, Some(inputs))
    }
}
