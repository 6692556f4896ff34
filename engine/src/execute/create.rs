//! A create: read, journal, write, record.

use std::sync::Arc;
use std::time::Instant;

use super::context::Tracker;
use super::job::Job;
use super::pending_create::{Ownership, may_still_land, probe};
use super::verify;
use super::working_state::put;
use crate::diff;
use crate::events::Activity;
use crate::findings::import_hint;
use crate::id::ResourceId;
use crate::provider::{Call, Effect, Observed, Proposal, ProviderError, ReadHint};
use crate::reads::READ_TIMEOUT;
use crate::resource::Desired;
use crate::schema::Existence;
use crate::state::{Edit, Record, Status};
use crate::value::Map;
use crate::value::Value;

/// What state holds under a declaration's key when its create starts.
pub(super) enum Before {
    Nothing,
    /// An earlier attempt at this create.
    Attempt(Arc<Record>),
    /// The old half of a replacement that creates first.
    OldHalf {
        record: Arc<Record>,
        retained: bool,
    },
}

impl Job<'_, '_> {
    /// Creates a resource.
    pub(super) async fn create(
        &self,
        desired: Desired,
        before: Before,
    ) -> Result<Arc<Record>, ProviderError> {
        self.check_complete(&desired.inputs)?;
        self.check_allowed(&desired, None)?;
        self.check_unforeseen(&desired, None).await?;
        let context = &self.run.context;
        let (resumed, predecessor) = match before {
            Before::Nothing => (None, None),
            Before::Attempt(earlier) => (Some(earlier), None),
            Before::OldHalf { record, retained } => (None, Some((record, retained))),
        };
        let private = self
            .resource
            .resource_type
            .plan(&Proposal::create(desired.id(), &desired.inputs))
            .private;
        // An earlier attempt with other inputs may be the one that lands.
        let earlier = resumed.iter().flat_map(|it| it.attempts.iter().chain([&it.inputs]));
        let intent = self
            .declared(Record {
                attempts: earlier.filter(|sent| **sent != desired.inputs).cloned().collect(),
                private: private.unwrap_or_default(),
                instance: resumed
                    .as_ref()
                    .map_or_else(|| context.state.new_instance(), |it| it.instance),
                id: desired.id().unwrap_or_default().to_owned(),
                inputs: desired.inputs,
                generation: desired.generation,
                ..Record::default()
            })
            .with_private_marked(self.resource.schema());
        let retirement = predecessor.as_ref().map(|(old, retained)| {
            put(Record {
                retired: true,
                protect: false,
                retain_on_delete: *retained,
                ..Record::clone(old)
            })
        });
        let withdrawal = match resumed
            .clone()
            .filter(|earlier| may_still_land(earlier, &context.environment.clock))
        {
            Some(earlier) => Edit::Put(earlier),
            None => Edit::Remove(intent.instance),
        };
        let undo =
            predecessor.map(|(old, _)| Edit::Put(old)).into_iter().chain([withdrawal]).collect();
        let attempt = Attempt {
            job: self,
            tracker: context.tracker(self.key, intent.instance),
            intent,
            undo,
        };
        context
            .watched(self.key, Activity::Create, attempt.make(resumed.is_some(), retirement))
            .await
    }

    /// Fails if a replacement's new ID, which no record holds, is taken.
    pub(super) async fn check_new_id(&self, desired: &Desired) -> Result<(), ProviderError> {
        let state = &self.run.context.state;
        let Some((text, id)) = desired.id().zip(self.resource.id_of(desired)) else {
            return Ok(());
        };
        let goes = |record: &Arc<Record>| self.run.dropped.contains(&record.instance);
        if state.at(&id).iter().any(goes) || self.is_under_a_delete(&id) {
            return Ok(());
        }
        self.check_vacant(Call::to_read(&self.resource.settings), text, &desired.inputs).await
    }

    /// Whether what is at `id` now goes with a parent that this run deletes first.
    fn is_under_a_delete(&self, id: &ResourceId) -> bool {
        let state = &self.run.context.state;
        let mut parents = id.ancestors().flat_map(|above| state.at(&ResourceId::path(above)));
        parents.any(|parent| self.run.dropped.contains(&parent.instance))
    }

    /// A write is an upsert, so only a read keeps it from overwriting what is not ours.
    async fn check_vacant(
        &self,
        call: Call<'_>,
        text: &str,
        inputs: &Map,
    ) -> Result<(), ProviderError> {
        let (context, schema) = (&self.run.context, self.resource.schema());
        let Some(id) = schema.id(text).filter(|_| schema.has_own_id()) else { return Ok(()) };
        // The cloud may go on showing what this run has just deleted.
        let needs_read = schema.is_container()
            && !self
                .resource
                .resource_type
                .describe(call.settings, inputs, &Value::Null)
                .exists_with_parent
            && !context.state.has_deleted(&id)
            && !self.run.vacancies.has(self.node);
        let read = || self.resource.resource_type.read(call, text, ReadHint::Declared(inputs));
        let exists = needs_read && read().await?.is_some();
        let is_owner = |record: &&Arc<Record>| {
            context.environment.type_of(record).map_or(true, |found| found.schema().has_own_id())
        };
        if let Some(holder) = context.state.at(&id).iter().find(is_owner) {
            let message = format!("its ID turned out to be that of `{}`: {text}", holder.key);
            return Err(ProviderError::refused(message).hint("give it another name, or plan again"));
        }
        match exists {
            true => {
                Err(ProviderError::refused(format!("{text} already exists, and is not in state"))
                    .hint(import_hint(&schema.token, self.key, text)))
            }
            false => Ok(()),
        }
    }
}

struct Attempt<'j, 'a> {
    job: &'j Job<'j, 'a>,
    tracker: Tracker<'j>,
    intent: Record,
    /// What puts state back as it was, if nothing comes of it.
    undo: Vec<Edit>,
}

impl Attempt<'_, '_> {
    async fn make(
        self,
        is_resumed: bool,
        mut retirement: Option<Edit>,
    ) -> Result<Arc<Record>, ProviderError> {
        let Job { run, resource, key, .. } = self.job;
        let context = &run.context;
        let sent = self.with_what_is_set().await?;
        if resource.schema().existence != Existence::Local {
            if !is_resumed {
                self.job
                    .check_vacant(self.read_call(), &self.intent.id, &self.intent.inputs)
                    .await?;
            }
            let creating =
                put(Record { status: Status::Creating(context.pending()), ..self.intent.clone() });
            context.write_ahead(retirement.take().into_iter().chain([creating]).collect()).await?;
        }
        let call =
            self.tracker.call(&resource.settings, resource.declaration.options.timeouts.create);
        let started = Instant::now();
        let written = self.job.write(
            call,
            &self.intent.id,
            sent.as_ref().unwrap_or(&self.intent.inputs),
            None,
        );
        let outcome = match written.await {
            Err(error) if error.effect == Effect::Uncertain && error.partial.is_none() => {
                let timeout = call.timeout.saturating_sub(started.elapsed()).min(READ_TIMEOUT);
                Box::pin(self.landed(Call { timeout, ..call })).await.ok_or(error)
            }
            outcome => outcome,
        };
        match outcome {
            Ok(mut observed) => {
                run.report_fault(key, &mut observed);
                let mut record = self.recorded(observed);
                let dropped = verify::dropped(&resource.schema().signature, &record);
                for path in resource.confirmed(&record, dropped) {
                    let text =
                        format!("the create was accepted, but did not set `{path}` as declared");
                    run.fall_short(key, text);
                    path.copy(&record.live, &mut record.inputs);
                }
                sent.into_iter().for_each(|sent| record.preserve(resource.schema(), sent));
                let record = Arc::new(record);
                context.state.apply(retirement.into_iter().chain([Edit::Put(record.clone())]));
                Ok(record)
            }
            Err(mut error) => {
                self.account_for(error.effect, error.partial.take()).await;
                Err(error)
            }
        }
    }

    /// For a setting of a parent that is older than this run: its inputs, with the values that it
    /// has and the stack leaves out. Somebody may have chosen them.
    async fn with_what_is_set(&self) -> Result<Option<Map>, ProviderError> {
        let (Job { run, resource, .. }, Record { id, inputs, .. }) = (self.job, &self.intent);
        let schema = resource.schema();
        let Some(path) = schema.id(id).filter(|_| schema.existence == Existence::WithParent) else {
            return Ok(None);
        };
        let mut parents =
            path.ancestors().flat_map(|above| run.context.state.at(&ResourceId::path(above)));
        if parents.any(|parent| !run.work.state.records.contains_key(&parent.instance)) {
            return Ok(None);
        }
        let found =
            resource.resource_type.read(self.read_call(), id, ReadHint::Declared(inputs)).await?;
        Ok(found.map(|it| diff::with_preserved(&schema.signature, inputs, &it.live, inputs)))
    }

    /// The resource, if a create that was never answered is seen to have made it whole.
    async fn landed(&self, call: Call<'_>) -> Option<Observed> {
        let Job { run, resource, key, .. } = self.job;
        let record = run.context.state.get(self.intent.instance)?;
        let is_unanswered = record.status.pending().is_some_and(|it| it.operation.is_none());
        // A type that plans itself has looked already.
        let schema = resource.schema();
        if !is_unanswered || !schema.is_container() || schema.plans_itself || call.timeout.is_zero()
        {
            return None;
        }
        let Ownership::Ours(observed) =
            probe(&*resource.resource_type, call, &record).await.ok()?
        else {
            return None;
        };
        let found = self.recorded(Observed::clone(&observed));
        if observed.failed
            || !verify::residue(&resource.schema().signature, &found.inputs, &found.live).is_empty()
        {
            return None;
        }
        run.context.notice(key, "no reply came, but the create has landed");
        Some(*observed)
    }

    fn recorded(&self, observed: Observed) -> Record {
        let Job { run, resource, .. } = self.job;
        self.job.declared(run.context.with_answer(
            resource.schema(),
            Record { attempts: Vec::new(), ..self.intent.clone() },
            observed,
        ))
    }

    fn read_call(&self) -> Call<'_> {
        let resource = &self.job.resource;
        self.tracker.call(&resource.settings, Some(resource.declaration.read_timeout()))
    }

    /// Leaves state true after a write that failed. What stays in doubt stays journalled.
    async fn account_for(self, effect: Effect, partial: Option<Box<Observed>>) {
        let (state, resource_type) =
            (&self.job.run.context.state, &self.job.resource.resource_type);
        let Record { id, inputs, .. } = &self.intent;
        let left = match (effect, partial) {
            (_, Some(partial)) => Some(*partial),
            (Effect::Refused, None) => None,
            // Nothing was journalled for it.
            _ if resource_type.schema().existence == Existence::Local => None,
            (Effect::Uncertain, None) => return,
            (Effect::Failed, None) if id.is_empty() => return,
            (Effect::Failed, None) => {
                match resource_type.read(self.read_call(), id, ReadHint::Declared(inputs)).await {
                    Ok(left) => left,
                    Err(_) => return,
                }
            }
        };
        match left {
            Some(observed) => {
                _ = state.put(Record { status: Status::Failed, ..self.recorded(observed) })
            }
            None => state.apply(self.undo),
        }
    }
}
