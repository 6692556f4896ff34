//! Carries out one declaration's step, now that every value is known.
//!
//! The step is decided again from the real values. It may turn out smaller than planned, and is
//! refused if it turns out larger.

use std::sync::Arc;

use super::create::Before;
use super::run::Run;
use crate::diagnostic::Problem;
use crate::id;
use crate::nodes;
use crate::plan::decide::Decision;
use crate::plan::subject::{Desired, Subject};
use crate::plan::{Op, Reason, Step};
use crate::provider::{Call, LOCATION, ProviderError, SUBSCRIPTION, Settings};
use crate::stack::{Declaration, NodeId};
use crate::state::{Record, Status};
use crate::value::Value;

/// One declaration at work.
pub(super) struct Job<'r, 'a> {
    pub(super) run: &'r Run<'a>,
    pub(super) node: NodeId,
    pub(super) key: &'a str,
    pub(super) subject: Subject<'r>,
    pub(super) decision: &'r Decision,
}

impl Run<'_> {
    pub(super) async fn resource(
        &self,
        node: NodeId,
        declaration: &Declaration,
        decision: &Decision,
    ) -> Result<(Value, Option<Op>), ProviderError> {
        let current =
            decision.record.as_ref().and_then(|record| self.site.books.get(record.instance));
        let settings =
            self.providers.borrow().settings(&declaration.token, declaration.options.provider);
        let mut diagnostics = Vec::new();
        let mut subject = Subject::evaluate(
            self.stack,
            declaration,
            (decision.resource_type.clone(), settings),
            decision.record.as_deref(),
            &self.values.borrow(),
            &mut diagnostics,
        );
        self.site.secrets().learn(subject.declared().values());
        self.refuse(&declaration.properties, std::mem::take(&mut subject.problems), diagnostics)?;
        let job = Job { run: self, node, key: &self.stack.nodes[node].key, subject, decision };
        let (record, done) = match (decision.step.as_ref(), current) {
            (Some(step), None) if matches!(step.op, Op::Create | Op::Replace) => {
                let desired = job.anew(step).await?;
                (Box::pin(job.create(desired, Before::Nothing)).await?, Some(step.op))
            }
            (_, None) => {
                return Err(ProviderError::refused("its record is gone").hint("plan again"));
            }
            (Some(step), Some(record)) if decision.writes() => {
                Box::pin(job.change(step, record)).await?
            }
            (step, Some(record)) => (job.keep(&record)?, step.map(|step| step.op)),
        };
        if done == Some(Op::Replace) {
            self.replaced.borrow_mut().insert(node);
        }
        Ok((nodes::existing(node, &record.id, record.outputs.clone()), done))
    }
}

impl Job<'_, '_> {
    fn fault(&self, problem: Problem) -> ProviderError {
        self.run.as_error(self.run.placed(&self.subject.declaration.properties, problem))
    }

    fn continuing(&self, record: &Record) -> Result<Desired, ProviderError> {
        self.subject.continuing(record).map_err(|problem| self.fault(problem))
    }

    /// What is desired of a new resource.
    async fn anew(&self, step: &Step) -> Result<Desired, ProviderError> {
        let books = &self.run.site.books;
        let inherited = match self.subject.location_source() {
            None => None,
            Some(source) => match books
                .at(&source)
                .iter()
                .find_map(|it| it.inputs.get(LOCATION).or(it.outputs.get(LOCATION)))
            {
                Some(location) => Some(location.clone()),
                None => {
                    let call = Call::to_read(&self.subject.settings);
                    self.subject.resource_type.location_of(call, &source).await.map(Value::from)
                }
            },
        };
        let is_taken = |id: &str| self.decision.desired.id().is_none() && !books.at(id).is_empty();
        let naming = (self.run.work.seed.as_str(), self.decision.desired.generation);
        let desired = self
            .subject
            .anew(naming, inherited, is_taken)
            .map_err(|problem| self.fault(problem))?;
        match step.id.as_deref().zip(desired.id()) {
            Some((planned, real)) if !id::same(planned, real) => {
                Err(off_plan(format!("its ID turned out to be {real}, not {planned}")))
            }
            _ => Ok(desired),
        }
    }

    /// Writes to a resource that has a record.
    async fn change(
        &self,
        step: &Step,
        record: Arc<Record>,
    ) -> Result<(Arc<Record>, Option<Op>), ProviderError> {
        let desired = self.continuing(&record)?;
        let verdict = self.subject.verdict(&record, &desired);
        let follows = step.reason == Some(Reason::TiedByOption)
            && self.decision.cause.is_some_and(|cause| self.run.replaced.borrow().contains(&cause));
        if step.op == Op::Replace && (!step.conditional || follows || verdict.replace.is_some()) {
            return Ok((self.replace(step, record).await?, Some(Op::Replace)));
        }
        if verdict.replace.is_some() {
            let forcing = verdict.changes.iter().find(|change| change.forces_replacement);
            let cause = forcing.map_or("a value".to_owned(), |change| format!("`{}`", change.path));
            return Err(off_plan(format!("{cause} turned out to need a replacement")));
        }
        match record.status {
            Status::Creating(_) | Status::Deleting(_) => {
                Ok((self.create(desired, Before::Attempt(record)).await?, Some(Op::Create)))
            }
            Status::Ready if verdict.changes.is_empty() => {
                self.run.site.notice(self.key, "turned out unchanged");
                Ok((self.keep(&record)?, step.moved_from.as_ref().map(|_| Op::Move)))
            }
            _ => {
                let done = if step.op == Op::Import { Op::Import } else { Op::Update };
                Ok((self.update(&record, desired, &verdict.changes).await?, Some(done)))
            }
        }
    }

    /// Replaces a resource whose old half still exists.
    async fn replace(&self, step: &Step, old: Arc<Record>) -> Result<Arc<Record>, ProviderError> {
        let desired = self.anew(step).await?;
        if step.delete_first || self.subject.collides(&old, &desired) {
            self.check_complete(&desired)?;
            self.run.delete_with_followers(self.node, &old, step).await?;
            return self.create(desired, Before::Nothing).await;
        }
        self.create(desired, Before::OldHalf { record: old, retained: step.retained }).await
    }

    /// Records what the stack now says of a resource that needs no write: its options, its
    /// dependencies, and which of its inputs are secret.
    fn keep(&self, record: &Arc<Record>) -> Result<Arc<Record>, ProviderError> {
        let desired = self.continuing(record)?;
        let verdict = self.subject.verdict(record, &desired);
        if !verdict.changes.is_empty() || verdict.replace.is_some() {
            if !desired.inputs.values().any(Value::has_unknown) {
                let text =
                    "a value that it refers to changed unexpectedly; run `cairn apply` again";
                self.run.warn(self.key, text.to_owned());
            }
            return Ok(record.clone());
        }
        let inputs = desired.inputs;
        let mut kept = self.declared(Record { inputs, ..Record::clone(record) });
        if kept.inputs.values().any(Value::has_secret) {
            let (signature, secrets) = (&self.subject.schema().signature, self.run.site.secrets());
            secrets.mark(&mut kept.live, signature, &signature.inputs, &kept.inputs);
            secrets.mark(&mut kept.outputs, signature, &signature.outputs, &kept.inputs);
        }
        Ok(self.run.site.books.put(kept))
    }

    /// `record`, with all that the declaration says about it besides its inputs.
    pub(super) fn declared(&self, record: Record) -> Record {
        let Run { stack, work, .. } = *self.run;
        let mut record = Record {
            version: self.subject.schema().version.clone(),
            subscription: subscription(&self.subject.settings),
            trigger: self.subject.trigger.clone(),
            ..work.declared_record(record, stack, self.node, self.subject.declaration)
        };
        let inputs = &record.inputs;
        record.unreadable.retain(|path| path.matches(inputs).is_empty());
        nodes::mark_additional(self.subject.declaration, &mut record.outputs);
        record
    }

    /// Refuses inputs that cannot be sent.
    pub(super) fn check_complete(&self, desired: &Desired) -> Result<(), ProviderError> {
        match desired.inputs.iter().find(|(_, value)| value.has_opaque()) {
            None => Ok(()),
            Some((name, value)) if value.has_sealed() => Err(ProviderError::refused(format!(
                "`{name}` holds a secret that cannot be opened"
            ))
            .hint("set CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE")),
            Some((name, _)) => Err(ProviderError::refused(format!(
                "`{name}` needs a resource that does not exist yet"
            ))
            .hint("add that resource to --target")),
        }
    }
}

fn subscription(settings: &Settings) -> Option<String> {
    settings.get(SUBSCRIPTION)?.as_str().map(str::to_owned)
}

fn off_plan(what: String) -> ProviderError {
    ProviderError::refused(format!("{what}, which the plan did not show; nothing was sent"))
        .hint("plan again, now that the value is known")
}
