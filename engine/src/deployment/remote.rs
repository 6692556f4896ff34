//! Remote assets. State knows them by their URL, so only a fetch tells whether they have changed.

use std::collections::HashSet;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};

use super::{Deployment, Scope, Session, Stop};
use crate::error::EngineError;
use crate::findings::blocked;
use crate::mask::SecretTexts;
use crate::path::PropertyPath;
use crate::plan::{Decision, Planned, UncomparedKind};
use crate::provider::{Call, Note, PriorState, ReadHint};
use crate::reads::READS_AT_ONCE;
use crate::refresh::Refreshed;
use crate::state::{Edit, Record, State};

impl Deployment {
    /// The plan once its remote assets are compared. What has changed is added to `refreshed`.
    pub(super) async fn compare_remote_assets(
        &self,
        session: Session<'_>,
        scope: &Scope,
        mut planned: Planned,
        refreshed: &mut Refreshed,
    ) -> Result<Planned, Stop> {
        let Planned { work, plan, .. } = &planned;
        if !plan.uncompared.iter().any(|it| it.kind == UncomparedKind::RemoteAsset) {
            return Ok(planned);
        }
        let assets =
            work.declared().flat_map(|(_, it)| it.remote_assets().map(move |path| (it, path)));
        let reads = assets.map(|(decision, path)| outdated(decision, path, &work.state));
        let found: Vec<_> = stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await?;
        let outdated: Vec<_> = found.into_iter().flatten().map(Arc::new).collect();
        if !outdated.is_empty() {
            let keys: HashSet<_> = outdated.iter().map(|record| record.key.clone()).collect();
            refreshed.edits.extend(outdated.into_iter().map(Edit::Put));
            planned = self.plan_after(session, scope, refreshed).await?;
            for step in planned.plan.steps.iter_mut().filter(|step| keys.contains(&step.key)) {
                step.notes
                    .push(Note::Info("the content at its URL is not what was uploaded".to_owned()));
            }
        }
        Ok(planned)
    }
}

/// The record with another hash at `path`, if the resource lacks what the URL now has.
async fn outdated(
    decision: &Decision,
    path: PropertyPath,
    state: &State,
) -> Result<Option<Record>, EngineError> {
    let record = decision.record.as_ref().and_then(|it| state.records.get(&it.instance));
    let Some(record) = record else { return Ok(None) };
    let inputs = &decision.desired.inputs;
    let hint = ReadHint::Recorded(PriorState { inputs, ..record.prior() });
    let read = decision.resource_type.read(Call::to_read(&decision.settings), &record.id, hint);
    let observed = read.await.map_err(|error| {
        let error = SecretTexts::of(inputs.values()).redact_error(error);
        EngineError {
            hint: error.hint,
            ..blocked(format!("cannot compare `{}.{path}`: {}", record.key, error.message))
        }
    })?;
    let live = observed.map(|observed| observed.live).unwrap_or_default();
    let differs = |found: &&crate::value::Value| {
        Some(found.exposed()) != path.find(inputs).map(|it| it.exposed())
    };
    Ok(path.find(&live).filter(differs).map(|_| {
        let mut record = Record::clone(record);
        path.copy(&live, &mut record.inputs);
        record
    }))
}
