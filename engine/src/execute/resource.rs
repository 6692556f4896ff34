//! Carries out one declaration's step, now that every value is known.
//!
//! The step is decided again from the real values. It may turn out smaller than planned, and is
//! refused if it turns out larger.

use std::sync::Arc;

use super::create::Before;
use super::job::Job;
use super::run::Run;
use crate::diagnostic::Problem;
use crate::id::ResourceId;
use crate::nodes;
use crate::path::PropertyPath;
use crate::plan::{Decision, Op, OperationKind, Reason, Step};
use crate::provider::{
    Action, Call, Effect, LOCATION, Observed, PriorState, ProviderError, ReadHint, SUBSCRIPTION,
};
use crate::resource::{Desired, EvaluatedResource, Expressions};
use crate::stack::{Declaration, NodeId};
use crate::state::{Record, Status};
use crate::value::{Map, Value};

impl<'a> Run<'a> {
    fn job<'r>(
        &'r self,
        node: NodeId,
        declaration: &'r Declaration,
        decision: &'r Decision,
    ) -> Result<Job<'r, 'a>, ProviderError> {
        let settings =
            self.providers.borrow().settings(&declaration.token, declaration.options.provider);
        let mut diagnostics = Vec::new();
        let expressions =
            Expressions::evaluate(self.stack, declaration, &self.values.borrow(), &mut diagnostics)
                .with_secrets(&self.stack.file_reads.encrypted(node), declaration);
        let provider = (decision.resource_type.clone(), settings);
        let mut resource = EvaluatedResource::check(
            self.stack,
            declaration,
            provider,
            decision.record.as_deref(),
            expressions,
        );
        self.context.secrets().learn(resource.declared.values());
        // A value that was unknown in the plan may have turned out to be a secret.
        if resource.declared.values().any(Value::has_secret) {
            self.context.require_key()?;
        }
        self.refuse(&declaration.properties, std::mem::take(&mut resource.problems), diagnostics)?;
        Ok(Job { run: self, node, key: &self.stack.nodes[node].key, resource, decision })
    }

    /// Fails if a replacement that deletes first is already seen to be impossible, so that its old
    /// half stays.
    pub(super) async fn check_replacement(&self, node: NodeId) -> Result<(), ProviderError> {
        let (Some(declaration), Some(decision)) =
            (self.stack.declaration(node), &self.work.decisions[node])
        else {
            return Ok(());
        };
        let is_ready =
            |need: &(NodeId, _)| !matches!(self.values.borrow()[need.0], Value::Unknown(_));
        let Some(step) = decision
            .step
            .as_ref()
            .filter(|_| self.stack.nodes[node].references.iter().all(is_ready))
        else {
            return Ok(());
        };
        let job = self.job(node, declaration, decision)?;
        let desired = job.new_resource(step).await?;
        job.check_allowed(&desired, None)?;
        job.check_new_id(&desired).await
    }

    pub(super) async fn resource(
        &self,
        node: NodeId,
        declaration: &Declaration,
        decision: &Decision,
    ) -> Result<(Value, Option<Op>), ProviderError> {
        let current =
            decision.record.as_ref().and_then(|record| self.context.state.get(record.instance));
        let job = self.job(node, declaration, decision)?;
        let (record, done) = match (decision.step.as_ref(), current) {
            (Some(step), None) if matches!(step.op, Op::Create | Op::Replace) => {
                let desired = job.new_resource(step).await?;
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
        self.run.as_error(self.run.placed(&self.resource.declaration.properties, problem))
    }

    fn continuing(&self, record: &Record) -> Result<Desired, ProviderError> {
        self.resource.continuing(record).map_err(|problem| self.fault(problem))
    }

    /// What is desired of a new resource.
    async fn new_resource(&self, step: &Step) -> Result<Desired, ProviderError> {
        let (state, schema) = (&self.run.context.state, self.resource.schema());
        let is_taken =
            |id: &ResourceId| self.decision.desired.id().is_none() && !state.at(id).is_empty();
        let naming = (self.run.work.seed.as_str(), self.decision.desired.generation);
        let desired = self.resource.new_resource(naming, self.inherited_location().await, is_taken);
        let desired = desired.map_err(|problem| self.fault(problem))?;
        match step.id.as_deref().zip(desired.id()) {
            Some((planned, real)) if !schema.is_same_id(planned, real) => {
                Err(off_plan(format!("its ID turned out to be {real}, not {planned}")))
            }
            _ => Ok(desired),
        }
    }

    /// From state, or else from the cloud. If it cannot be read, the location is left out.
    async fn inherited_location(&self) -> Option<Value> {
        let (token, id) = self.resource.location_source()?;
        let context = &self.run.context;
        let recorded = context.state.at(&ResourceId::path(id));
        if let Some(location) =
            recorded.iter().find_map(|it| it.inputs.get(LOCATION).or(it.outputs.get(LOCATION)))
        {
            return Some(location.clone());
        }
        let source = context.environment.packages.resource(token, None).ok()?;
        let read = source.read(Call::to_read(&self.resource.settings), id, ReadHint::Nothing);
        read.await.ok()??.live.remove(LOCATION)
    }

    /// Sends a create or an update.
    pub(super) async fn write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        prior: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        let written =
            self.resource.resource_type.apply(call, id, Action::Write(inputs, prior)).await?;
        written.ok_or_else(|| ProviderError {
            effect: Effect::Uncertain,
            ..ProviderError::refused("it was written, but cannot be found")
        })
    }

    /// Writes to a resource that has a record.
    async fn change(
        &self,
        step: &Step,
        record: Arc<Record>,
    ) -> Result<(Arc<Record>, Option<Op>), ProviderError> {
        let desired = self.continuing(&record)?;
        let diff = self.resource.diff(&record, &desired);
        let follows = step.reason == Some(Reason::TiedByOption)
            && self.decision.cause.is_some_and(|cause| self.run.replaced.borrow().contains(&cause));
        if step.op == Op::Replace && (!step.conditional || follows || diff.replace.is_some()) {
            return Ok((self.replace(step, record).await?, Some(Op::Replace)));
        }
        if diff.replace.is_some() {
            let forcing = diff.changes.iter().find(|change| change.forces_replacement);
            let cause = forcing.map_or("a value".to_owned(), |change| format!("`{}`", change.path));
            return Err(off_plan(format!("{cause} turned out to need a replacement")));
        }
        match record.status {
            Status::Creating(_) | Status::Deleting(_) => {
                Ok((self.create(desired, Before::Attempt(record)).await?, Some(Op::Create)))
            }
            Status::Ready if diff.changes.is_empty() => {
                self.run.context.notice(self.key, "turned out unchanged");
                Ok((self.keep(&record)?, step.moved_from.as_ref().map(|_| Op::Move)))
            }
            _ => {
                let done = if step.op == Op::Import { Op::Import } else { Op::Update };
                Ok((self.update(&record, desired, &diff.changes).await?, Some(done)))
            }
        }
    }

    /// Replaces a resource whose old half still exists.
    async fn replace(&self, step: &Step, old: Arc<Record>) -> Result<Arc<Record>, ProviderError> {
        let desired = self.new_resource(step).await?;
        let context = &self.run.context;
        let old_half = self.run.old_halves.get(&self.node);
        let old_claim = || {
            context
                .environment
                .describe(&*old_half?.resource_type, &old, &self.run.work.state)
                .claim
        };
        let collides = self.resource.keeps_id(&old, &desired)
            || (desired.claim.is_some() && desired.claim == old_claim());
        if step.delete_first || collides {
            self.check_complete(&desired.inputs)?;
            self.check_allowed(&desired, None)?;
            self.check_new_id(&desired).await?;
            self.run.delete_with_followers(self.node).await?;
            return self.create(desired, Before::Nothing).await;
        }
        self.run.check_consent(&Vec::from_iter(old_half.copied()))?;
        let retained = old_half.is_some_and(|it| it.kind == OperationKind::Forget);
        self.create(desired, Before::OldHalf { record: old, retained }).await
    }

    /// Records what the stack now says of a resource that needs no write: its options, its
    /// dependencies, and which of its inputs are secret.
    fn keep(&self, record: &Arc<Record>) -> Result<Arc<Record>, ProviderError> {
        let desired = self.continuing(record)?;
        let diff = self.resource.diff(record, &desired);
        if !diff.changes.is_empty() || diff.replace.is_some() {
            if !desired.inputs.values().any(Value::has_unknown) {
                let text = "a value that it refers to changed during the run, which the plan did not foresee";
                self.run.fall_short(self.key, text.to_owned());
            }
            return Ok(record.clone());
        }
        let inputs = desired.inputs;
        let mut kept = self.declared(Record { inputs, ..Record::clone(record) });
        // A refresh passes over a list that is not declared, so its last answer lacks this one.
        if self.resource.schema().plans_itself {
            let lists = kept.inputs.iter().filter(|(_, it)| it.as_list().is_some());
            for (name, _) in lists.filter(|(name, _)| !record.inputs.contains_key(name)) {
                PropertyPath::of(name).copy(&record.outputs, &mut kept.live);
            }
        }
        if kept.inputs.values().any(Value::has_secret) {
            let (signature, secrets) =
                (&self.resource.schema().signature, self.run.context.secrets());
            secrets.mark(&mut kept.live, signature, &signature.inputs, &kept.inputs);
            secrets.mark(&mut kept.outputs, signature, &signature.outputs, &kept.inputs);
        }
        if !kept.preserved.is_empty() {
            let whole = crate::diff::with_preserved(
                &self.resource.schema().signature,
                &record.inputs,
                &record.preserved,
                &kept.inputs,
            );
            kept.preserve(self.resource.schema(), whole);
        }
        Ok(self.run.context.state.put(kept.with_private_marked(self.resource.schema())))
    }

    /// `record`, with all that the declaration says about it besides its inputs.
    pub(super) fn declared(&self, record: Record) -> Record {
        let Run { stack, work, .. } = *self.run;
        let mut record = Record {
            version: self.resource.schema().version.clone(),
            subscription: self.resource.settings[SUBSCRIPTION].as_str().map(str::to_owned),
            trigger: self.resource.trigger.clone(),
            ..work.declared_record(record, stack, self.node, self.resource.declaration)
        };
        // Its inputs are now the declaration's own, unless some were taken from the record.
        if self.resource.declaration.options.ignore_changes.is_empty() {
            record.unmanaged_children.clear();
        }
        let inputs = &record.inputs;
        record.unreadable.retain(|path| path.matches(inputs).is_empty());
        record.trusted = None;
        nodes::mark_additional(self.resource.declaration, &mut record.outputs);
        record.with_private_marked(self.resource.schema())
    }

    /// Refuses inputs that cannot be sent.
    pub(super) fn check_complete(&self, inputs: &Map) -> Result<(), ProviderError> {
        match inputs.iter().find(|(_, value)| value.has_opaque()) {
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

pub(super) fn off_plan(what: String) -> ProviderError {
    ProviderError::refused(format!("{what}, which the plan did not show; nothing was sent"))
        .hint("plan again, now that the value is known")
}
