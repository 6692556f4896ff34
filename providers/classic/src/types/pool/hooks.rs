//! A pool goes on resizing after a write has ended, and cannot be updated meanwhile.

use async_trait::async_trait;
use cairn_arm::batch::{is_in_state, scaling_fault};
use cairn_engine::provider::{Effect, ProviderError};
use cairn_engine::provider::{Intent, Note, Proposal};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;
use serde_json::json;

use super::{NEED_EMPTY_POOL, STOP_RESIZE};
use crate::hooks::{Hooks, Target, updated_among};
use crate::table::is_set;
use crate::types::common::RETIRED_CERTIFICATES;

pub(super) struct Pool;

#[async_trait]
impl Hooks for Pool {
    fn notes(&self, proposal: &Proposal<'_>) -> Vec<Note> {
        let sends_certificates = proposal.intent == Intent::Create
            || updated_among(proposal, &["certificates"]).is_some();
        let retired = (sends_certificates && is_set(proposal.inputs, "certificates"))
            .then(|| RETIRED_CERTIFICATES.to_owned());
        let must_be_empty = updated_among(proposal, NEED_EMPTY_POOL).map(|inputs| {
            format!("the pool must be empty (no nodes) for Azure to change {inputs}")
        });
        retired
            .into_iter()
            .chain(must_be_empty)
            .chain(too_many_tasks(proposal))
            .map(Note::Warning)
            .collect()
    }

    fn may_be_refused(&self, proposal: &Proposal<'_>) -> bool {
        too_many_tasks(proposal).is_some()
    }

    async fn prepare_update(
        &self,
        target: &Target<'_>,
        current: &Json,
        inputs: &Map,
    ) -> Result<(), ProviderError> {
        if is_in_state(current, "Resizing") {
            if inputs.get(STOP_RESIZE).and_then(Value::as_bool) != Some(true) {
                let hint =
                    format!("apply again when it is over, or set `{STOP_RESIZE}: true` to stop it");
                return Err(
                    ProviderError::refused("the pool has a pending resize operation").hint(hint)
                );
            }
            target.session.post(&target.action("stopResize")).await?;
        }
        // The update itself has not been sent, whatever becomes of the wait.
        let refused = |error| ProviderError { effect: Effect::Refused, ..error };
        self.finish(target, current.clone()).await.map(drop).map_err(refused)
    }

    fn way_out(&self) -> &'static str {
        "scale the pool to zero nodes and apply again, or pass `--replace KEY`"
    }

    async fn finish(&self, target: &Target<'_>, body: Json) -> Result<Json, ProviderError> {
        Ok(target.session.steady_pool(&target.request(), body).await?)
    }

    fn fault(&self, body: &Json) -> Option<(String, Json)> {
        let again = json!({"properties": {"scaleSettings": body["properties"]["scaleSettings"]}});
        Some((scaling_fault(body)?, again))
    }
}

/// Batch allows four tasks for each core. The name of a recent size has its number of cores.
fn too_many_tasks(proposal: &Proposal<'_>) -> Option<String> {
    let size = proposal.inputs["vmSize"].as_str()?.to_lowercase();
    let (name, version) = size.strip_prefix("standard_")?.rsplit_once("_v")?;
    let cores: i64 = name.trim_matches(char::is_alphabetic).parse().ok()?;
    let tasks = proposal.inputs["maxTasksPerNode"].as_number()?.as_i64()?;
    (proposal.intent == Intent::Create && version >= "3" && tasks > cores.saturating_mul(4)).then(
        || format!("Azure refuses a `maxTasksPerNode` above 4 for each of a node's {cores} cores"),
    )
}
