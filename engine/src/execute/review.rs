//! Asks again, with the real values, what the plan's review could not tell.

use std::sync::Arc;

use super::job::Job;
use crate::id::ResourceId;
use crate::plan::Op;
use crate::provider::{ProviderError, SUBSCRIPTION};
use crate::resource::{Desired, EvaluatedResource, Expressions};
use crate::review::{Change, Reviewer, Source, Version};
use crate::state::Record;
use crate::value::Map;

impl Job<'_, '_> {
    /// Refuses a write that turns out to be denied. `continued` is the record of an update.
    pub(super) fn check_allowed(
        &self,
        desired: &Desired,
        continued: Option<&Record>,
    ) -> Result<(), ProviderError> {
        let Some(step) =
            self.decision.step.as_ref().filter(|_| self.run.undecided.contains(self.key))
        else {
            return Ok(());
        };
        let (stack, context) = (self.run.stack, &self.run.context);
        let environment = context.environment;
        let recorded =
            |it: &Record| Some(Version::recorded(&*environment.type_of(it).ok()?, it, &[], stack));
        let declared = |id: &str| {
            recorded(context.state.at(&ResourceId::path(id)).first()?)?.into_side().map(Arc::new)
        };
        let resource_type = &*self.resource.resource_type;
        let source = Source {
            resource_type,
            identity: &desired.identity,
            subscription: self.resource.settings[SUBSCRIPTION].as_str(),
            inputs: &self.with_private_text(&desired.inputs),
            record: continued,
            private: &[],
        };
        let change = Change {
            key: self.key,
            step: 0,
            op: if continued.is_some() && step.op == Op::Replace { Op::Update } else { step.op },
            before: self
                .decision
                .record
                .as_deref()
                .filter(|_| step.op != Op::Create)
                .and_then(recorded),
            after: Some(Version::new(
                &source,
                continued.is_none().then_some(self.resource.declaration),
                stack,
            )),
            resource_type,
            goes_with_parent: false,
        };
        let inspector = environment.packages.inspector.as_deref();
        let reviewer = Reviewer {
            stack,
            inspector,
            rulebook: &stack.rulebook,
            waives: true,
            declared: &declared,
        };
        match reviewer
            .findings(&change)
            .into_iter()
            .find(|it| it.forbids(self.run.work.denies_risk))
        {
            Some(it) => Err(ProviderError::refused(format!(
                "nothing was sent, since it turned out to break `{}`: {}",
                it.rule, it.message
            ))),
            None => Ok(()),
        }
    }

    /// `inputs`, with what is secret only for the sake of state as plain text.
    fn with_private_text(&self, inputs: &Map) -> Map {
        let (Job { run, resource, .. }, mut inputs) = (self, inputs.clone());
        if !run.stack.file_reads.encrypted(self.node).paths.is_empty() {
            let plain = EvaluatedResource::check(
                run.stack,
                resource.declaration,
                (resource.resource_type.clone(), resource.settings.clone()),
                self.decision.record.as_deref(),
                Expressions::evaluate(
                    run.stack,
                    resource.declaration,
                    &run.values.borrow(),
                    &mut Vec::new(),
                ),
            );
            for (name, value) in &plain.declared {
                if inputs.get(name).is_some_and(|it| it.revealed() == value.revealed()) {
                    inputs.insert(name.clone(), value.clone());
                }
            }
        }
        inputs
    }
}
