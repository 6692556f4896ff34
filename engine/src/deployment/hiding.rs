//! Masks private text in a plan, for its views.

use std::sync::Arc;

use crate::diff::Change;
use crate::path::{PropertyPath, Segment};
use crate::plan::{Plan, Planned, Reason};
use crate::provider::{Note, Packages, ResourceType};
use crate::state::PrivatePlaces;

pub(super) const HIDDEN: &str = "[hidden]";
const NOTE: &str =
    "text from a file that git ignores, or from outside the repository, is not shown";

/// The IDs that were taken out of a plan's steps, which the executor needs back.
#[derive(Default)]
pub(super) struct HiddenIds(Vec<(usize, [Option<String>; 2])>);

impl HiddenIds {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn put_back(self, plan: &mut Plan) {
        for (at, [id, old_id]) in self.0 {
            (plan.steps[at].id, plan.steps[at].old_id) = (id, old_id);
        }
    }
}

/// Makes what a plan shows at `places` look like a secret.
pub(super) fn hide_in(
    planned: &mut Planned,
    places: &PrivatePlaces,
    packages: &Packages,
) -> HiddenIds {
    let Planned { plan, operations, .. } = planned;
    let of = |key: &String| places.inputs.get(key).into_iter().flatten().cloned();
    let mut ids = HiddenIds::default();
    for own in operations.chunk_by(|one, other| one.step == other.step) {
        let Some(operation) = own.first() else { continue };
        let step = &mut plan.steps[operation.step];
        let mut paths: Vec<_> = step.moved_from.iter().chain([&step.key]).flat_map(of).collect();
        if let Some(Reason::TakenFrom(holder)) = &step.reason {
            // Its old values are those of an item in the holder's list.
            let in_item = |path: PropertyPath| {
                path.0.splitn(2, |it| *it == Segment::Any).nth(1).map(<[_]>::to_vec)
            };
            paths.extend(of(holder).map(|path| PropertyPath(in_item(path).unwrap_or_default())));
        }
        if hide(&mut step.changes, &paths) | hide(&mut step.adopted, &paths) {
            step.removes
                .iter_mut()
                .chain(&mut step.removes_entries)
                .for_each(|it| HIDDEN.clone_into(it));
            step.notes.push(Note::Info(NOTE.to_owned()));
        }
        if operation.resource_type.schema().signature.is_in_id(&paths) {
            let hidden = |id: &mut Option<String>| {
                id.as_mut().map(|id| std::mem::replace(id, HIDDEN.to_owned()))
            };
            let inside = step.unmanaged.iter_mut().chain(&mut step.removes);
            inside.for_each(|it| HIDDEN.clone_into(it));
            ids.0.push((operation.step, [hidden(&mut step.id), hidden(&mut step.old_id)]));
        }
    }
    for drift in &mut plan.drift {
        let paths: Vec<_> = of(&drift.key).collect();
        hide(&mut drift.changes, &paths);
        let is_in_id = |it: Arc<dyn ResourceType>| it.schema().signature.is_in_id(&paths);
        if !paths.is_empty() && packages.resource(&drift.token, None).is_ok_and(is_in_id) {
            HIDDEN.clone_into(&mut drift.id);
        }
    }
    hide(&mut plan.outputs, &places.outputs);
    ids
}

/// Whether any of the changes is at one of the paths.
pub(super) fn hide(changes: &mut Vec<Change>, paths: &[PropertyPath]) -> bool {
    let mut is_any = false;
    for path in paths {
        for change in changes.iter_mut().filter(|change| path.overlaps(&change.path)) {
            is_any = true;
            // The keys further down may be part of the text.
            if change.path.0.len() > path.0.len() {
                (change.path, change.neighbours) = (change.path.to(path.0.len()), None);
            }
            let further = path.0.get(change.path.0.len()..).unwrap_or_default();
            let around =
                change.neighbours.iter_mut().flat_map(|it| [&mut it.before, &mut it.after]);
            for value in [&mut change.old, &mut change.new].into_iter().chain(around).flatten() {
                value.mark_secret_at(further);
            }
        }
    }
    if is_any {
        changes.dedup_by(|next, kept| {
            let is_same =
                next.path == kept.path && !matches!(kept.path.0.last(), Some(Segment::Index(_)));
            kept.forces_replacement |= is_same && next.forces_replacement;
            is_same
        });
    }
    is_any
}
