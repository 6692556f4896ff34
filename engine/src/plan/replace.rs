//! A replacement: which half goes first, and what another's replacement takes with it.

use super::decide::{Decision, creation};
use super::pass::Pass;
use super::subject::{Certainty, Subject, Verdict};
use super::{Change, Op, Reason, Step};
use crate::diagnostic::Problem;
use crate::diff;
use crate::id;
use crate::path::PropertyPath;
use crate::schema::Existence;
use crate::stack::NodeId;
use crate::state::Record;
use crate::value::{Map, Value};

/// A deletion that comes before the resource is made anew, and takes all that is under it.
#[derive(Clone, Copy)]
pub(super) struct Wipe {
    node: NodeId,
    certainty: Certainty,
}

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
        subject: &Subject<'_>,
        record: &Record,
        verdict: Verdict,
        cascade: Option<Cascade>,
        decision: &mut Decision,
    ) -> Result<Step, Problem> {
        let desired = self.anew(subject, record.generation.wrapping_add(1))?;
        let certainty = verdict.replace.max(cascade.as_ref().map(|cascade| cascade.certainty));
        let conditional = certainty == Some(Certainty::Conditional);
        let delete_first = subject.collides(record, &desired)
            || self.lessons.evicted.contains(&record.instance)
            || subject.declaration.options.delete_before_replace == Some(true)
            || cascade.as_ref().is_some_and(|cascade| cascade.delete_first);
        let mut reason = verdict.reason;
        let changes = match reason {
            Some(Reason::Retyped(_)) => creation(&desired.inputs).changes,
            _ => with_renewed(verdict.changes, subject, &decision.desired.inputs, &desired.inputs),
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
        let keeps_id = id.as_deref().is_some_and(|id| id::same(id, &record.id));
        let has_old_id = !keeps_id && subject.schema().existence != Existence::Local;
        decision.desired = desired;
        Ok(Step {
            op: Op::Replace,
            id,
            old_id: Some(record.id.clone()).filter(|id| has_old_id && !id.is_empty()),
            changes,
            reason: reason.or(unfinished),
            delete_first,
            conditional,
            retained: record.retain_on_delete || subject.declaration.options.retain_on_delete,
            ..Step::default()
        })
    }

    pub(super) fn cascade(&self, subject: &Subject<'_>, record: &Record) -> Option<Cascade> {
        let of_wipe = |wipe: &Wipe, reason| Cascade {
            cause: wipe.node,
            reason,
            certainty: wipe.certainty,
            delete_first: true,
        };
        let mut found = Vec::new();
        if !self.wiped.is_empty() {
            let folded = id::fold(&record.id);
            let above = id::lineage(&folded).filter_map(|id| self.wiped.get(id));
            found.extend(above.map(|wipe| of_wipe(wipe, Reason::ParentDeleted)));
            let is_wiped = |text: &str| {
                let folded = id::looks_like_id(text).then(|| id::fold(text))?;
                id::lineage(&folded).find_map(|id| self.wiped.get(id))
            };
            let bound = diff::fixed_strings(&subject.schema().signature, &record.inputs, &is_wiped);
            let refers = |path: &PropertyPath| {
                !subject.declaration.properties.references_at(path).is_empty()
            };
            let bound = bound.into_iter().filter(|(path, _)| refers(path));
            found.extend(bound.map(|(path, wipe)| of_wipe(wipe, Reason::BoundTo(path))));
        }
        let options = &subject.declaration.options;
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

    pub(super) fn note_wipe(&mut self, node: NodeId, decision: &Decision) {
        let existence = decision.resource_type.schema().existence;
        if let (Some(step), Some(record)) = (decision.replacement(), &decision.record)
            && step.delete_first
            && !step.retained
            && existence == Existence::Created
        {
            self.wiped.insert(id::fold(&record.id), Wipe { node, certainty: certainty_of(step) });
        }
    }
}

fn certainty_of(replacement: &Step) -> Certainty {
    if replacement.conditional { Certainty::Conditional } else { Certainty::Certain }
}

/// Adds what a replacement changes besides: a generated name, an inherited location, and what
/// `ignoreChanges` held back. None of that is what forces it.
fn with_renewed(
    mut changes: Vec<Change>,
    subject: &Subject<'_>,
    kept: &Map,
    renewed: &Map,
) -> Vec<Change> {
    let mut more = diff::between_inputs(&subject.schema().signature, kept, renewed);
    more.retain(|change| !change.new.as_ref().is_some_and(Value::has_unknown));
    changes.extend(more.into_iter().map(|change| Change { forces_replacement: false, ..change }));
    changes
}
