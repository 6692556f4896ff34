//! A delete, and the checks that keep it from taking more than the plan shows.

use std::sync::Arc;

use super::books::put;
use super::doubt::{Found, find_unconfirmed};
use super::run::Run;
use super::schedule::Doomed;
use super::site::pending;
use crate::events::Activity;
use crate::plan::matching::has_own_id;
use crate::plan::{Op, Step};
use crate::provider::{Effect, ProviderError, ResourceType};
use crate::schema::Existence;
use crate::stack::NodeId;
use crate::state::{Edit, Record, Status};

impl Run<'_> {
    pub(super) async fn delete_as_planned(
        &self,
        doomed: &Doomed<'_>,
    ) -> Result<Option<Op>, ProviderError> {
        let record = self.site.books.get(doomed.record.instance);
        // A conditional replacement that happened has retired its old half.
        if let Some(record) = record.filter(|record| record.retired || !doomed.step.conditional) {
            self.delete(&record, doomed.step.retained).await?;
        }
        Ok(doomed.successor.is_none().then_some(Op::Delete))
    }

    /// Deletes the old half of a replacement that was not known to delete first when the run
    /// began, after all that goes with it.
    pub(super) async fn delete_with_followers(
        &self,
        node: NodeId,
        old: &Arc<Record>,
        step: &Step,
    ) -> Result<(), ProviderError> {
        self.check_reach(old)?;
        let mut nodes = vec![node];
        let mut next = 0;
        while let Some(cause) = nodes.get(next).copied() {
            nodes.extend(self.followers.get(&cause).into_iter().flatten());
            next += 1;
        }
        for follower in nodes.into_iter().skip(1).rev() {
            let Some(decision) = &self.work.decisions[follower] else { continue };
            let record =
                decision.record.as_ref().and_then(|record| self.site.books.get(record.instance));
            if let Some((record, step)) = record.zip(decision.replacement()) {
                self.delete(&record, step.retained).await?;
            }
        }
        self.delete(old, step.retained).await
    }

    async fn delete(&self, record: &Arc<Record>, retained: bool) -> Result<(), ProviderError> {
        let books = &self.site.books;
        let resource_type = self.environment.type_of(record)?;
        let existence = resource_type.schema().existence;
        let has_new_owner = has_own_id(existence)
            && books
                .at(&record.id)
                .iter()
                .any(|other| !self.doomed.contains(&other.instance) && other.token == record.token);
        let is_taken = record
            .deleted_with
            .as_ref()
            .is_some_and(|key| self.deleted_keys.borrow().contains(key));
        if retained || has_new_owner || is_taken || existence == Existence::Local {
            books.enter([Edit::Remove(record.instance)]);
            if !retained {
                self.deleted_keys.borrow_mut().insert(record.key.clone());
            }
            return Ok(());
        }
        self.site
            .watched(&record.key, Activity::Delete, self.send_delete(record, &*resource_type))
            .await
    }

    async fn send_delete(
        &self,
        record: &Arc<Record>,
        resource_type: &dyn ResourceType,
    ) -> Result<(), ProviderError> {
        let site = &self.site;
        let settings = self.environment.settings_of(record, &self.work.state);
        let tracker = site.tracker(&record.key, record.instance);
        let call = tracker.call(&settings, record.delete_timeout);
        let contains = resource_type.schema().existence == Existence::Created;
        if contains && matches!(record.status, Status::Creating(_)) {
            match find_unconfirmed(resource_type, call, record).await? {
                Found::Ours(_) => {}
                Found::Nothing | Found::Foreign(_) => {
                    site.books.enter([Edit::Remove(record.instance)]);
                    return Ok(());
                }
            }
        }
        self.check_reach(record)?;
        site.write_ahead(vec![put(Record {
            status: Status::Deleting(pending()),
            ..Record::clone(record)
        })])
        .await?;
        if let Err(error) = resource_type.delete(call, &record.id, record.known()).await {
            if error.effect == Effect::Refused {
                site.books.enter([Edit::Put(record.clone())]);
            }
            return Err(error);
        }
        let mut gone = if contains { site.books.under(&record.id) } else { Vec::new() };
        gone.push(record.clone());
        site.books.strike(&gone);
        self.deleted_keys.borrow_mut().extend(gone.iter().map(|record| record.key.clone()));
        Ok(())
    }

    /// Refuses a delete that would take a resource that the plan keeps.
    fn check_reach(&self, record: &Record) -> Result<(), ProviderError> {
        if self.environment.type_of(record)?.schema().existence != Existence::Created {
            return Ok(());
        }
        match self
            .site
            .books
            .under(&record.id)
            .iter()
            .find(|it| !self.doomed.contains(&it.instance))
        {
            None => Ok(()),
            Some(kept) => Err(ProviderError::refused(format!(
                "deleting {} would also delete `{}`, which the plan did not show; nothing was sent",
                record.id, kept.key
            ))
            .hint("plan again, now that more is known")),
        }
    }
}
