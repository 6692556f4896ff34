//! A delete, and the checks that keep it from taking more than its operation shows.

use std::collections::HashSet;
use std::sync::Arc;

use super::pending_create::{Ownership, wait_for_outcome};
use super::run::Run;
use super::working_state::put;
use crate::events::Activity;
use crate::findings::Severity;
use crate::plan::{Op, Operation, OperationKind, RemovalKind};
use crate::provider::{Action, Call, Effect, PriorState, ProviderError, ReadHint};
use crate::resource::{covering, inline_children};
use crate::schema::Existence;
use crate::stack::NodeId;
use crate::state::{Edit, Record, Status};
use crate::value::Map;

impl Run<'_> {
    pub(super) async fn remove(&self, operation: &Operation) -> Result<Option<Op>, ProviderError> {
        // A conditional replacement that happened has retired its old half.
        if let Some(record) = self.record_of(operation).filter(|it| it.retired || operation.certain)
        {
            self.delete(operation, &record).await?;
        }
        Ok(Some(self.planned.plan.steps[operation.step].op).filter(|op| op.ends_record()))
    }

    fn record_of(&self, operation: &Operation) -> Option<Arc<Record>> {
        self.context.state.get(operation.record.as_ref()?.instance)
    }

    /// The delete of a replacement's old half, then those of the replacements that go with it.
    pub(super) fn deletes_with(&self, node: NodeId) -> Vec<&Operation> {
        let mut nodes = vec![node];
        let mut next = 0;
        while let Some(cause) = nodes.get(next).copied() {
            nodes.extend(self.followers.get(&cause).into_iter().flatten());
            next += 1;
        }
        nodes.into_iter().filter_map(|node| self.old_halves.get(&node).copied()).collect()
    }

    /// Fails if one of these deletes has turned out to be needed, and lacks its consent.
    pub(super) fn check_consent(&self, deletes: &[&Operation]) -> Result<(), ProviderError> {
        let steps: HashSet<_> = deletes.iter().map(|operation| operation.step).collect();
        match self
            .findings
            .iter()
            .find(|it| it.severity == Severity::Deferred && steps.contains(&it.step))
        {
            None => Ok(()),
            Some(finding) => {
                let message =
                    format!("`{}` turned out to need a replacement; nothing was sent", finding.key);
                Err(ProviderError::refused(message).hint(&finding.message))
            }
        }
    }

    /// Deletes the old half of a replacement that was not known to delete first when the run
    /// began, after all that goes with it.
    pub(super) async fn delete_with_followers(&self, node: NodeId) -> Result<(), ProviderError> {
        let deletes = self.deletes_with(node);
        self.check_consent(&deletes)?;
        for operation in deletes.iter().filter(|it| it.kind == OperationKind::Delete) {
            self.record_of(operation)
                .map_or(Ok(()), |record| self.check_reach(operation, &record))?;
        }
        for operation in deletes.into_iter().rev() {
            if let Some(record) = self.record_of(operation) {
                self.delete(operation, &record).await?;
            }
        }
        Ok(())
    }

    async fn delete(
        &self,
        operation: &Operation,
        record: &Arc<Record>,
    ) -> Result<(), ProviderError> {
        let is_local = operation.resource_type.schema().existence == Existence::Local;
        if operation.kind == OperationKind::Forget || self.has_new_owner(operation, record) {
            self.context.state.apply([Edit::Remove(record.instance)]);
        } else if is_local {
            self.note_deleted(&[Arc::clone(record)]);
        } else {
            self.context
                .watched(&record.key, Activity::Delete, self.send_delete(operation, record))
                .await?;
        }
        Ok(())
    }

    /// Whether a declaration whose ID or list was unknown has turned out to hold the resource.
    fn has_new_owner(&self, operation: &Operation, record: &Record) -> bool {
        let Some(id) =
            operation.recorded_id().filter(|_| operation.resource_type.schema().has_own_id())
        else {
            return false;
        };
        let state = &self.context.state;
        let is_owner = |other: &Arc<Record>| {
            !self.dropped.contains(&other.instance) && other.token == record.token
        };
        let lists_it = |node: &NodeId| {
            let decision = self.work.decisions[*node].as_ref()?;
            let parent = state.get(decision.record.as_ref()?.instance)?;
            inline_children(decision.resource_type.schema(), &parent.id, &parent.inputs)
                .known
                .remove(&id)
        };
        state.at(&id).iter().any(is_owner)
            || operation.takers.iter().any(|node| lists_it(node).is_some())
    }

    async fn send_delete(
        &self,
        operation: &Operation,
        record: &Arc<Record>,
    ) -> Result<(), ProviderError> {
        let (context, resource_type) = (&self.context, &*operation.resource_type);
        let settings = context.environment.settings_of(record, &self.work.state);
        let tracker = context.tracker(&record.key, record.instance);
        let call = tracker.call(&settings, record.delete_timeout);
        let mut record = record.clone();
        if resource_type.schema().is_container() && matches!(record.status, Status::Creating(_)) {
            match wait_for_outcome(resource_type, call, &record, &context.environment.clock).await?
            {
                Ownership::Ours(found)
                    if record.id.is_empty() || resource_type.schema().plans_itself =>
                {
                    record = Arc::new(context.with_answer(
                        resource_type.schema(),
                        Record::clone(&record),
                        *found,
                    ));
                }
                Ownership::Ours(_) => {}
                Ownership::Absent | Ownership::Foreign(..) => {
                    context.state.apply([Edit::Remove(record.instance)]);
                    return Ok(());
                }
            }
        }
        self.check_reach(operation, &record)?;
        if !self.went_with_another(operation, &record, call).await {
            let deleting =
                Record { status: Status::Deleting(context.pending()), ..Record::clone(&record) };
            context.write_ahead(vec![put(deleting)]).await?;
            let inputs = covering(&record.inputs, &record.attempts, &Map::new());
            let prior = PriorState { inputs: &inputs, spared: &operation.spared, ..record.prior() };
            if let Err(error) = resource_type.apply(call, &record.id, Action::Delete(prior)).await {
                if error.effect == Effect::Refused {
                    context.state.apply([Edit::Put(record.clone())]);
                    if !error.is_barred && self.goes_with_parent(operation) {
                        context.notice(
                            &record.key,
                            "it cannot be deleted by itself, and goes with its parent",
                        );
                        self.left_to_parents.borrow_mut().push(record);
                        return Ok(());
                    }
                }
                return Err(error);
            }
        }
        self.note_deleted(&context.state.with_contents(resource_type.schema(), &record));
        Ok(())
    }

    /// Whether a plain delete's own parent is deleted after it. Some children, such as a cluster's
    /// last pool, can go in no other way.
    fn goes_with_parent(&self, operation: &Operation) -> bool {
        let id = operation
            .recorded_id()
            .filter(|_| self.planned.plan.steps[operation.step].op == Op::Delete);
        id.is_some_and(|id| {
            id.ancestors().nth(1).is_some_and(|parent| self.doomed.contains(parent))
        })
    }

    /// `deletedWith` is the user's forecast. A resource that is seen to outlive the other is
    /// deleted after all; one that cannot be read any more is taken to be gone.
    async fn went_with_another(
        &self,
        operation: &Operation,
        record: &Record,
        call: Call<'_>,
    ) -> bool {
        let is_tied = record
            .deleted_with
            .as_ref()
            .is_some_and(|key| self.deleted_keys.borrow().contains(key));
        let read =
            || operation.resource_type.read(call, &record.id, ReadHint::Recorded(record.prior()));
        is_tied && !matches!(read().await, Ok(Some(_)))
    }

    fn note_deleted(&self, records: &[Arc<Record>]) {
        self.context.state.remove_deleted(records);
        self.deleted_keys.borrow_mut().extend(records.iter().map(|record| record.key.clone()));
        self.deleted.borrow_mut().extend(records.iter().map(|record| record.instance));
    }

    /// Refuses a delete that would take a resource which its operation does not remove.
    fn check_reach(
        &self,
        operation: &Operation,
        record: &Arc<Record>,
    ) -> Result<(), ProviderError> {
        let removed = operation.removed(|kind| !matches!(kind, RemovalKind::Kept(_)));
        let removed: HashSet<_> = removed.map(|removal| &removal.id).collect();
        let is_planned = |other: &&Arc<Record>| {
            let id = self.context.environment.id_of(other);
            self.dropped.contains(&other.instance) && id.is_some_and(|id| removed.contains(&id))
        };
        let taken = self.context.state.with_contents(operation.resource_type.schema(), record);
        let mut others = taken.iter().filter(|other| other.instance != record.instance);
        match others.find(|other| !is_planned(other)) {
            None => Ok(()),
            Some(kept) => Err(ProviderError::refused(format!(
                "deleting {} would also delete `{}`, which the plan did not show; nothing was sent",
                record.id, kept.key
            ))
            .hint("plan again, now that more is known")),
        }
    }

    /// The keys of the replacements whose old half is gone, and whose new half was not made.
    pub(super) fn half_replaced(&self) -> impl Iterator<Item = &str> {
        let is_half_done = |(node, old): &(&NodeId, &&Operation)| {
            let is_deleted =
                old.record.as_ref().is_some_and(|it| self.deleted.borrow().contains(&it.instance));
            is_deleted && !self.replaced.borrow().contains(node)
        };
        self.old_halves.iter().filter(is_half_done).map(|(_, old)| old.key.as_str())
    }
}
