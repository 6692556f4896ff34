//! Imports by reading the cloud.

use std::cell::Cell;

use futures::StreamExt;

use super::index::{Admission, Index};
use super::intake::{Arrival, Intake};
use super::{Import, Wanted};
use crate::execute::{Controls, Event};
use crate::id;
use crate::nodes;
use crate::plan::survey::Survey;
use crate::provider::{Call, Environment, Known, Observed, ProviderError};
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
    let mut intake = Intake::new(stack, state, environment, survey);
    let mut index = Index::new(&intake);
    let mut expected = Vec::new();
    for wanted in wanted {
        match index.admit(&intake, wanted) {
            Ok(Admission::New(arrival)) => expected.push((wanted, *arrival)),
            Ok(Admission::Needless(reason)) => intake.leave_out(&wanted.id, reason),
            Err(error) => intake.fail(&wanted.id, error),
        }
    }
    let (done, total) = (Cell::new(0), expected.len());
    let fetch = async |(wanted, arrival)| {
        let answer = intake.fetch(&arrival).await;
        done.set(done.get() + 1);
        (controls.observer)(Event::Read { done: done.get(), total });
        (wanted, arrival, answer)
    };
    let reads = futures::stream::iter(expected).map(fetch);
    let mut answers: Vec<(&Wanted, _, _)> =
        reads.buffer_unordered(controls.parallel.max(1)).collect().await;
    answers.sort_by_cached_key(|(wanted, ..)| id::fold(&wanted.id));
    for (wanted, arrival, answer) in answers {
        match answer.and_then(|observed| intake.complete(arrival, observed, wanted)) {
            Ok(arrival) => intake.arrivals.push(arrival),
            Err(error) => intake.fail(&wanted.id, error),
        }
    }
    intake.finish()
}

impl Intake<'_> {
    fn declared_inputs(&self, arrival: &Arrival) -> Option<&Map> {
        Some(&self.decision(arrival.declaration?)?.desired.inputs)
    }

    async fn fetch(&self, arrival: &Arrival) -> Result<Observed, ProviderError> {
        let Arrival { record, resource_type, .. } = arrival;
        let settings = self.settings(&record.token, record.provider.as_ref());
        let call = Call::to_read(&settings);
        let absent = || {
            ProviderError::refused("it does not exist").hint("check the ID and the subscription")
        };
        let Some(inputs) = self.declared_inputs(arrival) else {
            return resource_type.read(call, &record.id, None).await?.ok_or_else(absent);
        };
        let first = resource_type.look_up(call, &record.id, inputs).await?.ok_or_else(absent)?;
        // An answer's form follows the declaration, and each later one is held against this.
        let known = Known { inputs, outputs: &first.outputs, private: &first.private };
        let second = resource_type.read(call, &first.id, Some(known)).await?.ok_or_else(absent)?;
        Ok(Observed { live: second.live, ..first })
    }

    fn complete(
        &mut self,
        arrival: Arrival,
        observed: Observed,
        wanted: &Wanted,
    ) -> Result<Arrival, ProviderError> {
        let Observed { id, mut live, mut outputs, private, mut unreadable, failed, .. } = observed;
        unreadable.retain(|path| {
            let is_given = path.find(&wanted.inputs).is_some_and(|it| *it != Value::Null);
            if is_given {
                path.copy(&wanted.inputs, &mut live);
            }
            !is_given
        });
        for (name, value) in &wanted.inputs {
            live.entry(name.clone()).or_insert_with(|| value.clone());
        }
        let declared = self.declared_inputs(&arrival).cloned().unwrap_or_default();
        let (signature, secrets) =
            (&arrival.resource_type.schema().signature, &self.survey.secrets);
        secrets.mark(&mut live, signature, &signature.inputs, &declared);
        self.survey.secrets.learn(live.values());
        self.survey.secrets.mark(&mut outputs, signature, &signature.outputs, &live);
        self.survey.secrets.learn(outputs.values());
        if let Some(declaration) = arrival.declaration.and_then(|node| self.declaration(node)) {
            nodes::mark_additional(declaration, &mut outputs);
        }
        let (origin, inputs) = (Origin::Imported, live.clone());
        let record =
            Record { id, origin, inputs, live, outputs, private, unreadable, ..arrival.record };
        self.check_subscription(&*arrival.resource_type, &record)?;
        Ok(Arrival { record, is_broken: failed, ..arrival })
    }
}
