//! What a step tells the reviewer beyond its changes, and what its provider forecasts.

use super::Op;
use super::decision::Decision;
use super::pass::Pass;
use crate::diagnostic::Problem;
use crate::path::PropertyPath;
use crate::provider::PriorState;
use crate::provider::{Intent, Note, Proposal, ResourceType};
use crate::resource::EvaluatedResource;
use crate::schema::Existence;
use crate::stack::NodeId;
use crate::state::Record;
use crate::value::{Map, Value};

impl Pass<'_> {
    /// Completes the step, and returns the outputs that are certain before its write.
    pub(super) fn annotate(
        &mut self,
        node: NodeId,
        resource: &EvaluatedResource<'_>,
        decision: &mut Decision,
        is_faulty: bool,
    ) -> Map {
        let (stack, schema, creates) = (self.inputs.stack, resource.schema(), decision.creates());
        let Some(step) = &mut decision.step else { return Map::new() };
        let record = decision.record.as_deref();
        step.key = stack.nodes[node].key.clone();
        step.token = schema.token.clone();
        if step.op != Op::Replace {
            let recorded = record.map(|record| record.id.as_str());
            let recorded =
                recorded.filter(|id| !id.is_empty() && schema.existence != Existence::Local);
            step.id = recorded.or(decision.desired.id()).map(str::to_owned);
        }
        let (file, line) = stack.locate(stack.nodes[node].span);
        step.source = Some((file.to_owned(), line));
        step.caused_by = decision.cause.map(|cause| stack.nodes[cause].key.clone());
        if step.op == Op::Import {
            step.adopted = super::decision::creation(&decision.desired.inputs).changes;
            let hides = |input: &PropertyPath| {
                resource.declaration.options.hide_diffs.iter().any(|it| it.overlaps(input))
            };
            step.adopted.retain(|input| {
                !hides(&input.path) && !step.changes.iter().any(|it| it.path == input.path)
            });
        }
        for change in &mut step.changes {
            let hides = |pattern: &PropertyPath| pattern.covers(&change.path);
            change.hidden = resource.declaration.options.hide_diffs.iter().any(hides);
        }
        if !step.sends() {
            return Map::new();
        }

        let inputs = &decision.desired.inputs;
        let unreadable = record.map(|it| left_out(it, resource, inputs)).unwrap_or_default();
        let recorded_id = record.filter(|_| !creates).map(|record| record.id.as_str());
        let updated = record.filter(|_| !creates && schema.plans_itself);
        let baseline = updated.map(|it| (it, resource.baseline(it, inputs)));
        let prior = baseline.as_ref().map(|(it, inputs)| PriorState { inputs, ..it.prior() });
        let forecast = resource.resource_type.plan(&Proposal {
            // What is wrong with faulty inputs has been said.
            context: resource.context(prior).filter(|_| !is_faulty),
            intent: if creates { Intent::Create } else { Intent::Update },
            id: step.id.as_deref().or(recorded_id).filter(|id| !id.is_empty()),
            inputs,
            changes: &step.changes,
            unreadable: &unreadable,
            private: record.filter(|_| !creates).map_or(&Value::Null, |record| &record.private),
        });
        let redacted =
            |it: Problem| Problem { message: self.found.secrets.redact(&it.message), ..it };
        let problems: Vec<_> = forecast.problems.into_iter().map(redacted).collect();
        self.report(&resource.declaration.properties, problems);
        step.notes = forecast.notes;
        decision.erases = forecast.erases;
        decision.may_be_refused |= forecast.may_be_refused;
        if let Some(old) = record.filter(|_| step.op == Op::Replace && !step.retained)
            && let Ok(old_type) = self.inputs.type_of(old)
        {
            let notes = delete_notes(&*old_type, old);
            step.notes.splice(0..0, notes);
        }
        forecast.outputs
    }
}

/// What the provider has to say of deleting a record's resource.
pub(super) fn delete_notes(resource_type: &dyn ResourceType, record: &Record) -> Vec<Note> {
    let proposal = Proposal {
        intent: Intent::Delete,
        private: &record.private,
        ..Proposal::create(Some(&record.id), &record.inputs)
    };
    resource_type.plan(&proposal).notes
}

/// The record's unreadable inputs that the declaration neither gives, drops with what holds them,
/// nor ignores.
fn left_out(record: &Record, resource: &EvaluatedResource<'_>, inputs: &Map) -> Vec<PropertyPath> {
    let ignored = &resource.declaration.options.ignore_changes;
    let is_left_out = |path: &&PropertyPath| {
        let holder = path.to(path.0.len().saturating_sub(1));
        path.matches(inputs).is_empty()
            && (holder.0.is_empty() || !holder.matches(inputs).is_empty())
            && !ignored.iter().any(|ignored| ignored.covers(path))
    };
    record.unreadable.iter().filter(is_left_out).cloned().collect()
}
