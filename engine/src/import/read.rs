//! Imports by reading the cloud.

use std::cell::Cell;

use futures::StreamExt;

use super::context::{Candidate, Importer};
use super::index::{Admission, Index};
use super::{Import, Wanted};
use crate::events::{Controls, Event};
use crate::id;
use crate::nodes;
use crate::plan::Survey;
use crate::provider::{Call, Environment, Observed, PriorState, ProviderError, ReadHint};
use crate::stack::Stack;
use crate::state::{Origin, Record, State};
use crate::value::{Map, Value};

/// Reads each resource that is wanted and not in state. One that fails does not stop the others.
pub async fn read(
    wanted: &[Wanted],
    stack: &Stack,
    state: &State,
    environment: &Environment,
    controls: &Controls<'_>,
) -> Import {
    let survey = Survey::online(stack, state, environment).await;
    let mut importer = Importer::new(stack, state, environment, survey);
    let mut index = Index::new(&importer);
    let mut expected = Vec::new();
    for wanted in wanted {
        match index.admit(&importer, wanted) {
            Ok(Admission::New(candidate)) => expected.push((wanted, *candidate)),
            Ok(Admission::Needless(reason)) => importer.leave_out(&wanted.id, reason),
            Err(error) => importer.fail(&wanted.id, error),
        }
    }
    let (done, total) = (Cell::new(0), expected.len());
    let fetch = async |(wanted, candidate): (_, Candidate)| {
        let answer = importer.fetch(&candidate, wanted).await;
        done.set(done.get() + 1);
        (controls.observer)(Event::Read { done: done.get(), total });
        (wanted, candidate, answer)
    };
    let reads = futures::stream::iter(expected).map(fetch);
    let mut answers: Vec<(&Wanted, _, _)> =
        reads.buffer_unordered(controls.parallel.max(1)).collect().await;
    answers.sort_by_cached_key(|(wanted, ..)| id::fold(&wanted.id));
    for (wanted, candidate, answer) in answers {
        match answer.and_then(|observed| importer.complete(candidate, observed, wanted)) {
            Ok(candidate) => importer.candidates.push(candidate),
            Err(error) => importer.fail(&wanted.id, error),
        }
    }
    importer.finish()
}

impl Importer<'_> {
    fn declared_inputs(&self, candidate: &Candidate) -> Option<&Map> {
        Some(&self.decision(candidate.declaration?)?.desired.inputs)
    }

    async fn fetch(
        &self,
        candidate: &Candidate,
        wanted: &Wanted,
    ) -> Result<Observed, ProviderError> {
        let Candidate { record, resource_type, .. } = candidate;
        let settings = self.settings(&record.token, record.provider.as_ref());
        let call = Call::to_read(&settings);
        let absent = || {
            ProviderError::refused("it does not exist").hint("check the ID and the subscription")
        };
        if wanted.private != Value::Null {
            let none = &Map::new();
            let inputs = self.declared_inputs(candidate).unwrap_or(none);
            let kept = PriorState { inputs, outputs: none, private: &wanted.private, spared: &[] };
            return resource_type
                .read(call, &record.id, ReadHint::Recorded(kept))
                .await?
                .ok_or_else(absent);
        }
        let Some(inputs) = self.declared_inputs(candidate) else {
            return resource_type
                .read(call, &record.id, ReadHint::Nothing)
                .await?
                .ok_or_else(absent);
        };
        let first = resource_type
            .read(call, &record.id, ReadHint::Declared(inputs))
            .await?
            .ok_or_else(absent)?;
        // An answer's form follows the declaration, and each later one is held against this.
        let known =
            PriorState { inputs, outputs: &first.outputs, private: &first.private, spared: &[] };
        let second = resource_type
            .read(call, &first.id, ReadHint::Recorded(known))
            .await?
            .ok_or_else(absent)?;
        Ok(Observed { live: second.live, ..first })
    }

    fn complete(
        &mut self,
        candidate: Candidate,
        observed: Observed,
        wanted: &Wanted,
    ) -> Result<Candidate, ProviderError> {
        let Observed {
            id, mut live, mut outputs, private, mut unreadable, failed, declarable, ..
        } = observed;
        unreadable.retain(|path| {
            let is_given = path.find(&wanted.inputs).is_some_and(|it| *it != Value::Null);
            if is_given {
                path.copy(&wanted.inputs, &mut live);
            }
            !is_given
        });
        for (name, value) in &wanted.inputs {
            live.get_or_insert_with(name, || value.clone());
        }
        let declared = self.declared_inputs(&candidate).cloned().unwrap_or_default();
        let (signature, secrets) =
            (&candidate.resource_type.schema().signature, &self.survey.secrets);
        secrets.mark(&mut live, signature, &signature.inputs, &declared);
        self.survey.secrets.learn(live.values());
        self.survey.secrets.mark(&mut outputs, signature, &signature.outputs, &live);
        self.survey.secrets.learn(outputs.values());
        if let Some(declaration) = candidate.declaration.and_then(|node| self.declaration(node)) {
            nodes::mark_additional(declaration, &mut outputs);
        }
        let declarable = declarable.map(|mut it| {
            self.survey.secrets.mark(&mut it, signature, &signature.inputs, &live);
            it
        });
        let (origin, inputs) = (Origin::Imported, live.clone());
        let retain_on_delete = wanted.retain_on_delete || candidate.record.retain_on_delete;
        let record = Record {
            id,
            origin,
            inputs,
            live,
            outputs,
            private,
            unreadable,
            retain_on_delete,
            ..candidate.record
        }
        .with_private_marked(candidate.resource_type.schema());
        self.check_subscription(&*candidate.resource_type, &record)?;
        Ok(Candidate { record, is_broken: failed, declarable, ..candidate })
    }
}
