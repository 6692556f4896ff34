//! The step for one declared resource.

use std::sync::Arc;

use super::continuation::Continuation;
use super::decision::{Decision, creation};
use super::inputs::Mode;
use super::pass::Pass;
use super::{Op, Reason, Step};
use crate::diagnostic::{Diagnostic, Problem};
use crate::diff::Change;
use crate::id::{IdFormat, ResourceId};
use crate::path::PropertyPath;
use crate::provider::Identity;
use crate::resource::{Certainty, Desired, EvaluatedResource, Expressions, ForcedBy, ResourceDiff};
use crate::schema::Existence;
use crate::stack::{Declaration, NodeId, Options};
use crate::state::{Record, Status};
use crate::value::with_gaps_named;
use crate::value::{Map, Value};

impl<'a> Pass<'a> {
    /// The decision, and the value that references see. `None` after an error, and while an
    /// import is yet to be read.
    pub(super) fn decide(
        &mut self,
        node: NodeId,
        declaration: &'a Declaration,
    ) -> Option<(Decision, Value)> {
        let (stack, found) = (self.inputs.stack, &mut self.found);
        let expressions =
            Expressions::evaluate(stack, declaration, &found.values, &mut found.diagnostics)
                .with_secrets(&stack.file_reads.encrypted(node), declaration);
        let mut continuation = self.continuation(node, declaration, &expressions);
        let adopted = self.adopt(node, &continuation);
        if let Ok(Some(adoption)) = &adopted {
            continuation = self.against(declaration, &expressions, Some(adoption.record.clone()));
        }
        let Continuation { mut resource, record, desired } = continuation;
        if self.inputs.mode != Mode::Live {
            resource.excuse_withheld(record.as_deref());
        }

        let problems = std::mem::take(&mut resource.problems);
        let is_faulty = problems.iter().any(Problem::is_error);
        // The cloud has taken what the record holds, whatever a warning says of it.
        let is_new = |it: &Problem| {
            it.path.find(&resource.declared)
                != record.as_ref().and_then(|old| it.path.find(&old.inputs))
        };
        let is_in_doubt = self.inputs.mode == Mode::Live && problems.iter().any(is_new);
        if adopted.is_ok() {
            self.report(&declaration.properties, problems);
        }
        let relocates = record
            .as_ref()
            .zip(desired.as_ref().ok())
            .is_some_and(|(record, desired)| !resource.keeps_id(record, desired));
        let decided = desired.and_then(|desired| {
            self.found.secrets.learn(desired.inputs.values());
            self.step(node, &resource, record, desired)
        });
        let mut decision = match decided {
            Ok(decision) => decision,
            Err(problem) => {
                // What keeps it from having an ID has usually been reported already.
                self.report(&declaration.properties, (!is_faulty).then_some(problem));
                return None;
            }
        };
        decision.may_be_refused = is_in_doubt;
        if let Some(adoption) = adopted.ok()? {
            adoption.finish(&mut decision);
        }
        self.declare(node, &decision);
        self.hold_back(node, &mut decision, relocates);
        self.note_early_delete(node, &decision);
        let predicted = self.annotate(node, &resource, &mut decision, is_faulty);
        let value = self.planned_value(node, &resource, &decision, predicted);
        Some((decision, value))
    }

    fn step(
        &mut self,
        node: NodeId,
        resource: &EvaluatedResource<'_>,
        record: Option<Arc<Record>>,
        desired: Desired,
    ) -> Result<Decision, Problem> {
        let key = &self.inputs.stack.nodes[node].key;
        let mut decision = Decision {
            resource_type: resource.resource_type.clone(),
            settings: resource.settings.clone(),
            record: record.clone(),
            desired,
            step: None,
            cause: None,
            cascaded: false,
            held: false,
            trigger: resource.trigger.clone(),
            name_omitted: resource.omitted_name().is_some(),
            uncompared: Vec::new(),
            erases: Vec::new(),
            may_be_refused: false,
        };
        let Some(record) = record else {
            let reason = self.inputs.vanished.contains(key.as_str()).then_some(Reason::Vanished);
            decision.step = Some(Step { reason, ..creation(&decision.desired.inputs) });
            return Ok(decision);
        };

        // State has only the hash of an asset, and not its files or its URL.
        let has_asset = |input: &Value| input.any(&mut |it| matches!(it, Value::Asset(_)));
        if !decision.desired.inputs.values().any(has_asset) {
            decision.desired.inputs.share(&record.inputs);
        }
        let mut diff = resource.diff(&record, &decision.desired);
        // Going back to the original of a replacement drops its successor: `--replace` consents.
        let is_requested = self.inputs.requested.contains(key.as_str()) && !record.retired;
        if is_requested && diff.replace != Some(Certainty::Certain) {
            (diff.replace, diff.forced) = (Some(Certainty::Certain), Some(ForcedBy::Request));
        }
        decision.uncompared = std::mem::take(&mut diff.uncompared);
        decision.cause = self.cause_of(resource, &diff);
        let cascade = self.cascade(resource, &record);
        decision.step = if diff.replace.is_some() || cascade.is_some() {
            Some(self.replacement(resource, &record, diff, cascade, &mut decision)?)
        } else {
            in_place(&record, diff.changes, &decision.desired.inputs)
        };
        if record.key != *key {
            let moved = decision.step.get_or_insert(Step { op: Op::Move, ..Step::default() });
            moved.moved_from = Some(record.key.clone());
        }
        let options = option_changes(&record, &resource.declaration.options);
        if !options.is_empty() {
            decision.step.get_or_insert(Step { op: Op::Update, ..Step::default() }).options =
                options;
        }
        Ok(decision)
    }

    /// The resource whose step a change follows from. One that forces a replacement comes first.
    fn cause_of(&self, resource: &EvaluatedResource<'_>, diff: &ResourceDiff) -> Option<NodeId> {
        let is_replaced = diff.replace.is_some();
        let mut decisive =
            diff.changes.iter().filter(|change| change.forces_replacement == is_replaced);
        decisive.find_map(|change| {
            let origin =
                self.origin(resource.declaration.properties.references_at(&change.path))?;
            let is_unknown = change.new.as_ref().is_some_and(Value::has_unknown);
            (is_unknown || self.is_replaced(origin)).then_some(origin)
        })
    }

    /// `--target` keeps to its targets, to what they need and lack, and to what they bring about.
    /// A resource `relocates` if even its present name would give another ID.
    fn hold_back(&mut self, node: NodeId, decision: &mut Decision, relocates: bool) {
        let Some(needed) = &self.constraints.needed else { return };
        let key = self.inputs.stack.nodes[node].key.as_str();
        let is_lacking = decision.step.as_ref().is_some_and(|step| match step.op {
            Op::Create | Op::Import => true,
            // What needs it may spell out all or part of its new ID.
            Op::Replace => step.old_id.is_some() && (relocates || !decision.desired.name_varies),
            Op::Update | Op::Delete | Op::Move | Op::Forget => false,
        });
        // A part that its holder lets go of would be left in nobody's state.
        let holder = decision.id().and_then(|id| self.inputs.part_holder(&id));
        let is_handed_over = holder.is_some_and(|holder| {
            let is_holder = |node: &NodeId| {
                self.matches[*node].is_some_and(|it| it.instance == holder.instance)
            };
            self.inputs.targets.contains(holder.key.as_str()) || needed.iter().any(is_holder)
        });
        let is_wanted = self.inputs.targets.contains(key)
            || is_handed_over
            || self.inputs.requested.contains(key)
            || (is_lacking && needed.contains(&node))
            || decision.cause.is_some();
        if is_wanted {
            return;
        }
        self.found.held_parts.extend(self.inputs.declared_parts(decision).known.into_keys());
        (decision.held, decision.step) = (true, None);
        decision.uncompared.clear();
        let instance = decision.record.take().map(|record| record.instance);
        decision.record = instance.and_then(|it| self.inputs.state.records.get(&it).cloned());
        if let Some(record) = &decision.record {
            decision.desired.inputs = record.inputs.clone();
            decision.desired.identity = Identity::Known(record.id.clone());
        }
    }

    /// An ID that is not known yet, with what each unknown refers to in its place. That tells which
    /// declaration is the parent of one that spells out its parent's name.
    fn outline(&self, node: NodeId, decision: &Decision) -> Option<ResourceId> {
        let (schema, mut inputs) =
            (decision.resource_type.schema(), decision.desired.inputs.clone());
        let properties = &self.inputs.stack.declaration(node)?.properties;
        for (name, value) in
            inputs.iter_mut().filter(|(_, value)| matches!(value, Value::Unknown(_)))
        {
            *value = format!("{:?}", properties.references_at(&PropertyPath::of(name))).into();
        }
        schema
            .id(decision.resource_type.describe(&decision.settings, &inputs, &Value::Null).id()?)
    }

    /// The claim of a type that plans itself. Two unknowns are alike if they are one reference.
    fn outlined_claim(&self, node: NodeId, decision: &Decision) -> Option<String> {
        let Decision { resource_type, settings, desired, .. } = decision;
        if desired.claim.is_some() || !desired.inputs.values().any(Value::has_unknown) {
            return desired.claim.clone();
        }
        let (properties, mut inputs) =
            (&self.inputs.stack.declaration(node)?.properties, desired.inputs.clone());
        for (name, value) in inputs.iter_mut().filter(|(_, it)| it.has_unknown()) {
            if let Some(reference) = properties.reference_at(name) {
                *value = format!("{} {:?}", reference.node, reference.path).into();
            }
        }
        resource_type.describe(settings, &inputs, &Value::Null).claim
    }

    /// Notes the ID that a declaration takes, and that of its parent.
    fn declare(&mut self, node: NodeId, decision: &Decision) {
        let schema = decision.resource_type.schema();
        if schema.plans_itself {
            let holders = decision.record.iter().flat_map(|it| self.inputs.places.holders_of(it));
            self.found.anchors.extend(holders.map(|id| (node, id)));
            let claim = self.outlined_claim(node, decision);
            if let Some(first) = claim.and_then(|it| self.found.claimed.insert(it, node)) {
                return self.report_doubled([first, node], "by one name in one place");
            }
        }
        let (text, id) = match (&decision.desired.identity, decision.id()) {
            (Identity::Under(above), _) => {
                self.found.outlines.extend(self.outline(node, decision).map(|id| (node, id)));

                return self.found.anchors.push((node, ResourceId::path(above)));
            }
            (_, Some(id)) if schema.existence == Existence::Shared => {
                return self.found.anchors.push((node, id));
            }
            (Identity::Known(text), Some(id)) if schema.has_own_id() => (text, id),
            _ => return,
        };
        if schema.id_format != IdFormat::Opaque {
            self.found
                .anchors
                .extend(id.ancestors().next().map(|above| (node, ResourceId::path(above))));
        }
        if let Some(first) = self.found.declared.insert(id, node) {
            self.report_doubled([first, node], &with_gaps_named(text));
        }
    }

    fn report_doubled(&mut self, [one, other]: [NodeId; 2], shown: &str) {
        let [first, second] =
            [one.min(other), one.max(other)].map(|it| &self.inputs.stack.nodes[it]);
        let message =
            format!("`{}` and `{}` declare the same resource, {shown}", first.key, second.key);
        let error =
            Diagnostic::error(second.span, message).related(first.span, "first declared here");
        self.found.diagnostics.push(error.hint("give one of them another name, or remove it"));
    }
}

/// The step for a resource that is not replaced.
fn in_place(record: &Record, changes: Vec<Change>, inputs: &Map) -> Option<Step> {
    let update = |reason| Step { op: Op::Update, reason, ..Step::default() };
    match record.status {
        Status::Ready if changes.is_empty() => None,
        Status::Ready => Some(Step { changes, ..update(None) }),
        Status::Failed => Some(Step { changes, ..update(Some(Reason::Repair)) }),
        Status::Updating(_) => Some(Step { changes, ..update(Some(Reason::Unfinished)) }),
        Status::Creating(_) | Status::Deleting(_) => {
            Some(Step { reason: Some(Reason::Unfinished), ..creation(inputs) })
        }
    }
}

/// The changes to the options that decide what a later plan may delete.
fn option_changes(record: &Record, options: &Options) -> Vec<Change> {
    let pairs = [
        ("protect", record.protect, options.protect == Some(true)),
        ("retainOnDelete", record.retain_on_delete, options.retain_on_delete),
    ];
    let change = |(name, old, new): (&str, bool, bool)| Change {
        path: PropertyPath::of("options").key(name),
        old: Some(old.into()),
        new: Some(new.into()),
        ..Change::default()
    };
    pairs.into_iter().filter(|(_, old, new)| old != new).map(change).collect()
}
