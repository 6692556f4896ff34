//! A replacement: which half goes first, and what another's replacement takes with it.

use super::decision::{Decision, creation};
use super::pass::{EarlyDelete, Pass};
use super::{Op, Reason, Step};
use crate::diagnostic::Problem;
use crate::diff::{self, Change};
use crate::id;
use crate::id::IdFormat;
use crate::id::ResourceId;
use crate::path::PropertyPath;
use crate::provider::Description;
use crate::provider::Identity;
use crate::resource::Desired;
use crate::resource::{Certainty, EvaluatedResource, ForcedBy, ResourceDiff};
use crate::schema::Existence;
use crate::stack::NodeId;
use crate::state::Record;
use crate::value::{Map, Value};

/// Another resource's replacement, where that forces this one's.
pub(super) struct Cascade {
    cause: NodeId,
    reason: Reason,
    certainty: Certainty,
    delete_first: bool,
}

impl Pass<'_> {
    pub(super) fn replacement(
        &self,
        resource: &EvaluatedResource<'_>,
        record: &Record,
        diff: ResourceDiff,
        cascade: Option<Cascade>,
        decision: &mut Decision,
    ) -> Result<Step, Problem> {
        let mut desired = self.new_resource(resource, record.generation.wrapping_add(1))?;
        if desired.id().is_none()
            && diff.forced != Some(ForcedBy::Id)
            && stays_in_place(resource, record, &desired)
        {
            desired.identity = Identity::Known(record.id.clone());
        }
        let certainty = diff.replace.max(cascade.as_ref().map(|cascade| cascade.certainty));
        let conditional = certainty == Some(Certainty::Conditional);
        let old_type =
            self.inputs.type_of(record).unwrap_or_else(|_| resource.resource_type.clone());
        let old_claim = || self.inputs.describe(&*old_type, record).claim;
        let delete_first = resource.keeps_id(record, &desired)
            || may_keep_its_id(resource, record, &desired)
            || (desired.claim.is_some() && desired.claim == old_claim())
            || self.constraints.evicted.contains(&record.instance)
            || resource.declaration.options.delete_before_replace == Some(true)
            || cascade.as_ref().is_some_and(|cascade| cascade.delete_first);
        let mut reason = diff.forced.map(|forced| match forced {
            ForcedBy::Type => Reason::Retyped(record.token.clone()),
            ForcedBy::Id => Reason::NewId,
            ForcedBy::Trigger => Reason::Trigger,
            ForcedBy::Request => Reason::Requested,
        });
        let changes = match reason {
            Some(Reason::Retyped(_)) => creation(&desired.inputs).changes,
            _ => with_renewed(diff.changes, resource, &decision.desired.inputs, &desired.inputs),
        };
        if let Some(cascade) = cascade {
            (decision.cause, decision.cascaded) = (Some(cascade.cause), true);
            let explained = changes.iter().any(|change| change.forces_replacement);
            let adds_nothing = explained && cascade.reason != Reason::ParentDeleted;
            reason = reason.or((!adds_nothing).then_some(cascade.reason));
        }
        let unfinished = record.status.pending().map(|_| Reason::Unfinished);
        // A name is generated only if the replacement happens, so until then it is not known.
        let id = desired.id().filter(|_| !(conditional && desired.name_varies)).map(str::to_owned);
        let keeps_id = id.is_some() && resource.keeps_id(record, &desired);
        let has_old_id = !keeps_id && old_type.schema().existence != Existence::Local;
        decision.desired = desired;
        Ok(Step {
            op: Op::Replace,
            id,
            old_id: Some(record.id.clone()).filter(|id| has_old_id && !id.is_empty()),
            changes,
            reason: reason.or(unfinished),
            delete_first,
            conditional,
            retained: record.retain_on_delete || resource.declaration.options.retain_on_delete,
            ..Step::default()
        })
    }

    pub(super) fn cascade(
        &self,
        resource: &EvaluatedResource<'_>,
        record: &Record,
    ) -> Option<Cascade> {
        let caused_by = |early: &EarlyDelete, reason| Cascade {
            cause: early.node,
            reason,
            certainty: early.certainty,
            delete_first: true,
        };
        let mut found = Vec::new();
        if !self.deleted_first.is_empty() {
            let mut ids = Vec::from_iter(self.inputs.environment.id_of(record));
            if resource.schema().plans_itself && record.token == resource.schema().token {
                let Description { also_known_as, part_of, .. } =
                    self.inputs.describe(&*resource.resource_type, record);
                ids.extend(also_known_as.iter().chain(&part_of).map(|it| ResourceId::path(it)));
                ids.extend(self.inputs.places.holders_of(record));
            }
            let above = ids
                .iter()
                .flat_map(ResourceId::and_ancestors)
                .filter_map(|id| self.deleted_first.get(id));
            found.extend(above.map(|early| caused_by(early, Reason::ParentDeleted)));

            let signature = &resource.schema().signature;
            let is_deleted = |text: &str| {
                self.deleted_first_texts.get(text).or_else(|| {
                    let id = signature.is_id(text).then(|| ResourceId::path(text))?;
                    id.and_ancestors().find_map(|id| self.deleted_first.get(id))
                })
            };
            let inputs = self.inputs.spelled_out(&record.inputs);
            let mut bound = diff::fixed_strings(signature, &inputs, &is_deleted);
            for (name, value) in inputs.iter().filter(|_| resource.schema().plans_itself) {
                let early = value.as_str().and_then(is_deleted);
                let early = early.filter(|_| cannot_change(resource, record, name));
                bound.extend(early.map(|early| (PropertyPath::of(name), early)));
            }
            let refers = |path: &PropertyPath| {
                !resource.declaration.properties.references_at(path).is_empty()
            };
            let bound = bound.into_iter().filter(|(path, _)| refers(path));
            found.extend(bound.map(|(path, early)| caused_by(early, Reason::BoundTo(path))));
        }
        found.extend(
            self.named_parents(resource, record)
                .iter()
                .map(|early| caused_by(early, Reason::ParentDeleted)),
        );
        let options = &resource.declaration.options;
        found.extend(options.deleted_with.iter().chain(&options.replace_with).filter_map(|tie| {
            let step = self.found.decisions[*tie].as_ref()?.replacement()?;
            Some(Cascade {
                cause: *tie,
                reason: Reason::TiedByOption,
                certainty: certainty_of(step),
                delete_first: step.delete_first,
            })
        }));
        let delete_first = found.iter().any(|cascade| cascade.delete_first);
        let strongest =
            found.into_iter().min_by_key(|cascade| std::cmp::Reverse(cascade.certainty))?;
        Some(Cascade { delete_first, ..strongest })
    }

    /// The ID of a type that plans itself need not be under its parent's, but its inputs name that.
    fn named_parents(&self, resource: &EvaluatedResource<'_>, record: &Record) -> Vec<EarlyDelete> {
        let schema = resource.schema();
        let is_asked = schema.plans_itself && record.token == schema.token;
        let parent = |(name, value): (&String, &Value)| {
            let node = self
                .origin(resource.declaration.properties.references_at(&PropertyPath::of(name)))?;
            let decision = self.found.decisions[node].as_ref()?;
            let step = decision.replacement().filter(|it| it.delete_first && !it.retained)?;
            let parent = decision.record.as_ref()?;
            let is_its_name = name.ends_with("Name")
                && value.as_str().is_some()
                && *value == parent.outputs["name"];
            (is_its_name && cannot_change(resource, record, name))
                .then(|| EarlyDelete { node, certainty: certainty_of(step) })
        };
        record.inputs.iter().filter(|_| is_asked).filter_map(parent).collect()
    }

    pub(super) fn note_early_delete(&mut self, node: NodeId, decision: &Decision) {
        if let (Some(step), Some(record)) = (decision.replacement(), &decision.record)
            && step.delete_first
            && !step.retained
            && let Ok(old_type) = self.inputs.type_of(record)
            && let Some(id) =
                old_type.schema().id(&record.id).filter(|_| old_type.schema().is_container())
        {
            let early = EarlyDelete { node, certainty: certainty_of(step) };
            self.deleted_first.insert(id, early);
            self.deleted_first_texts.insert(record.id.clone(), early);
        }
    }
}

/// Whether the provider of a type that plans itself will choose the old ID again: it ends in the
/// name, and no input that could name a parent has changed.
fn stays_in_place(resource: &EvaluatedResource<'_>, record: &Record, desired: &Desired) -> bool {
    let (schema, (old, new)) = (resource.schema(), (&record.inputs, &desired.inputs));
    let mut places = old.keys().chain(new.keys()).filter(|name| may_name_a_parent(name));
    schema.plans_itself
        && schema.id_format == IdFormat::Path
        && record.token == schema.token
        && new["name"].as_str() == Some(id::name(&record.id))
        && places.all(|name| old[name] == new[name] && !new[name].has_unknown())
}

fn may_name_a_parent(input: &str) -> bool {
    input.ends_with("Name") || input.ends_with("Id") || input == "scope"
}

/// Where the provider chooses the ID, only another name shows that old and new can stand side by side.
fn may_keep_its_id(resource: &EvaluatedResource<'_>, record: &Record, desired: &Desired) -> bool {
    let schema = resource.schema();
    let [old, new] = [&record.inputs, &desired.inputs].map(|it| it["name"].as_str());
    schema.plans_itself
        && desired.id().is_none()
        && old.zip(new).is_none_or(|(old, new)| id::same(old, new))
}

/// Whether a type that plans itself is replaced by any other value of this input.
fn cannot_change(resource: &EvaluatedResource<'_>, record: &Record, name: &str) -> bool {
    let replaces = |value: Value| {
        let mut inputs = record.inputs.clone();
        inputs.insert(name.to_owned(), value);
        let forecast = resource.forecast_update((record, &record.inputs), &inputs, &[]);
        forecast.replaces.iter().any(|it| it.root() == Some(name))
    };
    // Some providers decide this by the value, and let an unknown one pass.
    let mut other = record.inputs[name].as_str().unwrap_or_default().to_owned();
    let last = other.pop();
    other.push(if last == Some('a') { 'b' } else { 'a' });
    replaces(Value::UNKNOWN) || replaces(other.into())
}

fn certainty_of(replacement: &Step) -> Certainty {
    if replacement.conditional { Certainty::Conditional } else { Certainty::Certain }
}

/// Adds what a replacement changes besides: a generated name, an inherited location, and what
/// `ignoreChanges` held back. None of that is what forces it.
fn with_renewed(
    mut changes: Vec<Change>,
    resource: &EvaluatedResource<'_>,
    kept: &Map,
    renewed: &Map,
) -> Vec<Change> {
    let mut more = diff::between_inputs(&resource.schema().signature, kept, renewed);
    more.retain(|change| !change.new.as_ref().is_some_and(Value::has_unknown));
    changes.extend(more.into_iter().map(|change| Change { forces_replacement: false, ..change }));
    changes
}
