//! A create: read, journal, write, record.

use std::sync::Arc;
use std::time::Instant;

use super::books::put;
use super::doubt::{Found, look, may_still_land};
use super::resource::Job;
use super::site::{Tracker, pending};
use super::verify;
use crate::events::Activity;
use crate::plan::matching::has_own_id;
use crate::plan::subject::Desired;
use crate::provider::{Call, Effect, Observed, ProviderError};
use crate::reads::READ_TIMEOUT;
use crate::schema::Existence;
use crate::state::{Edit, Record, Status};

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
        self.check_complete(&desired)?;
        let site = &self.run.site;
        let (resumed, predecessor) = match before {
            Before::Nothing => (None, None),
            Before::Attempt(earlier) => (Some(earlier), None),
            Before::OldHalf { record, retained } => (None, Some((record, retained))),
        };
        let intent = self.declared(Record {
            instance: resumed.as_ref().map_or_else(|| site.books.new_instance(), |it| it.instance),
            id: desired.id().unwrap_or_default().to_owned(),
            inputs: desired.inputs,
            generation: desired.generation,
            ..Record::default()
        });
        let retirement = predecessor.as_ref().map(|(old, retained)| {
            put(Record {
                retired: true,
                protect: false,
                retain_on_delete: *retained,
                ..Record::clone(old)
            })
        });
        let withdrawal = match resumed.clone().filter(|earlier| may_still_land(earlier)) {
            Some(earlier) => Edit::Put(earlier),
            None => Edit::Remove(intent.instance),
        };
        let undo =
            predecessor.map(|(old, _)| Edit::Put(old)).into_iter().chain([withdrawal]).collect();
        let attempt =
            Attempt { job: self, tracker: site.tracker(self.key, intent.instance), intent, undo };
        site.watched(self.key, Activity::Create, attempt.make(resumed.is_some(), retirement)).await
    }
}

struct Attempt<'j, 'a> {
    job: &'j Job<'j, 'a>,
    tracker: Tracker<'j>,
    intent: Record,
    /// What puts the books back as they were, if nothing comes of it.
    undo: Vec<Edit>,
}

impl Attempt<'_, '_> {
    async fn make(
        self,
        is_resumed: bool,
        mut retirement: Option<Edit>,
    ) -> Result<Arc<Record>, ProviderError> {
        let Job { run, subject, key, .. } = self.job;
        let site = &run.site;
        if subject.schema().existence != Existence::Local {
            if !is_resumed {
                self.check_vacant().await?;
            }
            let creating =
                put(Record { status: Status::Creating(pending()), ..self.intent.clone() });
            site.write_ahead(retirement.take().into_iter().chain([creating]).collect()).await?;
        }
        let call =
            self.tracker.call(&subject.settings, subject.declaration.options.timeouts.create);
        let started = Instant::now();
        let written = subject.resource_type.write(call, &self.intent.id, &self.intent.inputs, None);
        let outcome = match written.await {
            Err(error) if error.effect == Effect::Uncertain => {
                let timeout = call.timeout.saturating_sub(started.elapsed()).min(READ_TIMEOUT);
                Box::pin(self.landed(Call { timeout, ..call })).await.ok_or(error)
            }
            outcome => outcome,
        };
        match outcome {
            Ok(observed) => {
                let record = Arc::new(self.recorded(observed));
                for path in verify::dropped(&subject.schema().signature, &record) {
                    run.warn(
                        key,
                        format!("Azure accepted the create, but did not set `{path}` as declared"),
                    );
                }
                site.books.enter(retirement.into_iter().chain([Edit::Put(record.clone())]));
                Ok(record)
            }
            Err(error) => {
                self.account_for(error.effect).await;
                Err(error)
            }
        }
    }

    /// The resource, if a create that was never answered is seen to have made it whole.
    async fn landed(&self, call: Call<'_>) -> Option<Observed> {
        let Job { run, subject, key, .. } = self.job;
        let record = run.site.books.get(self.intent.instance)?;
        let is_unanswered = record.status.pending().is_some_and(|it| it.operation.is_none());
        let is_telling = subject.schema().existence == Existence::Created && !record.id.is_empty();
        if !is_unanswered || !is_telling || call.timeout.is_zero() {
            return None;
        }
        let resource_type = &*subject.resource_type;
        resource_type.settle(call, &record.id, None).await.ok()?;
        let Found::Ours(observed) = look(resource_type, call, &record).await.ok()? else {
            return None;
        };
        let found = self.recorded(Observed::clone(&observed));
        if observed.failed || !verify::residue(&subject.schema().signature, &found).is_empty() {
            return None;
        }
        run.site.notice(key, "no reply came, but the create has landed");
        Some(*observed)
    }

    fn recorded(&self, observed: Observed) -> Record {
        let Job { run, subject, .. } = self.job;
        self.job.declared(run.site.with_answer(subject.schema(), self.intent.clone(), observed))
    }

    async fn read(&self) -> Result<Option<Observed>, ProviderError> {
        let subject = &self.job.subject;
        let call = self.tracker.call(&subject.settings, Some(subject.declaration.read_timeout()));
        subject.resource_type.look_up(call, &self.intent.id, &self.intent.inputs).await
    }

    /// A write is an upsert, so only a read keeps it from overwriting what is not ours.
    async fn check_vacant(&self) -> Result<(), ProviderError> {
        let Job { run, subject, key, .. } = self.job;
        let Record { id, token, .. } = &self.intent;
        let existence = subject.schema().existence;
        if id.is_empty() || !has_own_id(existence) {
            return Ok(());
        }
        // The cloud may go on showing what this run has just deleted.
        let needs_read = existence == Existence::Created && !run.site.books.has_deleted(id);
        let exists = needs_read && self.read().await?.is_some();
        let is_owner = |record: &&Arc<Record>| {
            let found = run.environment.type_of(record);
            found.map_or(true, |found| has_own_id(found.schema().existence))
        };
        if let Some(holder) = run.site.books.at(id).iter().find(is_owner) {
            let message = format!("its ID turned out to be that of `{}`: {id}", holder.key);
            return Err(ProviderError::refused(message).hint("give it another name, or plan again"));
        }
        if exists {
            let [key, id] = [*key, id].map(shell_word);
            return Err(ProviderError::refused(format!(
                "{} already exists, and is not in state",
                self.intent.id
            ))
            .hint(format!(
                "choose another name, or take it over with: cairn import {token} {key} {id}"
            )));
        }
        Ok(())
    }

    /// Leaves the books true after a write that failed. What stays in doubt stays journalled.
    async fn account_for(self, effect: Effect) {
        let books = &self.job.run.site.books;
        let left = match effect {
            Effect::Refused => None,
            _ if self.intent.id.is_empty() => None,
            Effect::Uncertain => return,
            Effect::Failed => match self.read().await {
                Ok(left) => left,
                Err(_) => return,
            },
        };
        match left {
            Some(observed) => {
                books.put(Record { status: Status::Failed, ..self.recorded(observed) });
            }
            None => books.enter(self.undo),
        }
    }
}

/// `text` as one word of a command that the user may paste.
fn shell_word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| text.escape_debug().to_string(), Into::into)
}
