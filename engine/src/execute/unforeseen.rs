//! Refuses a write that turns out to harm what is somebody else's, where the plan could not tell.

use std::collections::HashSet;

use super::job::Job;
use super::resource::off_plan;
use crate::id::ResourceId;
use crate::provider::{AtStake, Call, ProviderError};
use crate::resource::{Desired, overwritten_entries, recorded_entries};
use crate::schema::Existence;
use crate::state::{Origin, Record};
use crate::value::Value;

impl Job<'_, '_> {
    /// `continued` is the record that the write updates.
    pub(super) async fn check_unforeseen(
        &self,
        desired: &Desired,
        continued: Option<&Record>,
    ) -> Result<(), ProviderError> {
        self.check_cleared(desired, continued).await?;
        match continued {
            Some(record) if record.origin == Origin::Imported => Ok(()),
            _ => self.check_overwritten(desired).await,
        }
    }

    async fn check_cleared(
        &self,
        desired: &Desired,
        continued: Option<&Record>,
    ) -> Result<(), ProviderError> {
        let is_unforeseen = |_: &&str| self.decision.desired.clears.is_none();
        let Some(scope) = desired.clears.as_deref().filter(is_unforeseen) else { return Ok(()) };
        let at_stake = AtStake::Cleared(&desired.inputs, continued.map(Record::prior));
        let call = Call::to_read(&self.resource.settings);
        match self.resource.resource_type.contents(call, scope, at_stake).await?.first() {
            Some(other) => Err(off_plan(format!("it turned out to delete {other}"))),
            None => Ok(()),
        }
    }

    async fn check_overwritten(&self, desired: &Desired) -> Result<(), ProviderError> {
        let (Job { run, resource, decision, .. }, planned) = (self, &self.decision.desired);
        if resource.schema().existence != Existence::Shared
            || !planned.inputs.values().any(Value::has_unknown)
        {
            return Ok(());
        }
        let description =
            resource.resource_type.describe(&decision.settings, &planned.inputs, &Value::Null);
        let foreseen = description.all_entries().filter(|_| planned.id().is_some());
        let foreseen: HashSet<_> = foreseen.map(|entry| entry.id).collect();
        let before = &run.work.state;
        let held =
            run.recorded_entries.get_or_init(|| recorded_entries(before, run.context.environment));
        let is_new = |above: &str| {
            let records = run.context.state.at(&ResourceId::path(above));
            records.iter().any(|it| !before.records.contains_key(&it.instance))
        };
        let is_exempt = |id: &ResourceId| {
            foreseen.contains(id) || held.contains(id) || id.ancestors().any(is_new)
        };
        let write = (&*resource.resource_type, &*resource.settings, desired);
        match overwritten_entries(write, before, is_exempt).await.first() {
            Some((_, name)) => {
                let name = name.as_deref().unwrap_or("an entry");
                Err(off_plan(format!("it turned out to overwrite {name}")))
            }
            None => Ok(()),
        }
    }
}
