//! What else lies in a container that a plan deletes.

use std::collections::HashSet;

use futures::{StreamExt, TryStreamExt};

use super::{Op, Planned};
use crate::id;
use crate::provider::{Call, Environment, ProviderError};
use crate::reads::READS_AT_ONCE;

/// Fills in [`super::Step::unmanaged`] for each container that the plan deletes.
pub async fn list_unmanaged(
    planned: &mut Planned,
    environment: &Environment,
) -> Result<(), ProviderError> {
    let Planned { plan, work } = planned;
    let is_doomed = |op| matches!(op, Op::Replace | Op::Delete);
    let steps = plan.steps.iter_mut().zip(&work.step_records);
    let doomed: Vec<_> = steps
        .filter(|(step, _)| is_doomed(step.op) && !step.retained)
        .filter_map(|(step, record)| Some((step, record.as_ref()?)))
        .collect();
    if doomed.is_empty() {
        return Ok(());
    }
    let managed: HashSet<_> =
        work.state.records.values().map(|record| id::fold(&record.id)).collect();
    let (managed, state) = (&managed, &work.state);
    let lists = futures::stream::iter(doomed).map(Ok);
    lists
        .try_for_each_concurrent(READS_AT_ONCE, async |(step, record)| {
            let resource_type = environment.type_of(record)?;
            let settings = environment.settings_of(record, state);
            let call = Call::to_read(&settings);
            let contents = resource_type.contents(call, &record.id).await.map_err(|error| {
                let message = format!("cannot tell what else lies in `{}`: {error}", step.key);
                ProviderError { message, ..error }
            })?;
            step.unmanaged
                .extend(contents.into_iter().filter(|id| !managed.contains(&id::fold(id))));
            step.unmanaged.sort();
            step.unmanaged.dedup();
            Ok(())
        })
        .await
}
