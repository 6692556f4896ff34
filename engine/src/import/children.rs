//! Children that are also items of a list in their parent.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::context::{Candidate, Importer};
use crate::id;
use crate::state::Record;
use crate::value::Map;

impl Importer<'_> {
    /// A child that is also an item of its parent's list must be declared in one place only.
    pub(super) fn separate_children(&mut self) {
        let positions: HashMap<_, _> = self
            .candidates
            .iter()
            .enumerate()
            .map(|(at, it)| (id::fold(&it.record.id), at))
            .collect();
        let declared = self.declared_ids();
        let is_listed_by_parent = |child: &str| {
            let parent = self.decision(*declared.get(id::fold(parent_of(child)?).as_str())?)?;
            let items =
                parent.resource_type.schema().list_of(child)?.path.find(&parent.desired.inputs)?;
            let mut names = items.as_list()?.iter().filter_map(|it| it.get("name")?.as_str());
            names.any(|name| id::same(name, id::name(child))).then_some(())
        };
        let (mut inline, mut lists) = (HashSet::new(), BTreeSet::new());
        let arriving = self.candidates.iter().map(|it| (&it.record, it.declaration.is_none()));
        let recorded = self.state.records.values().map(|it| (&**it, false));
        for (Record { id, .. }, is_undeclared) in arriving.chain(recorded) {
            if is_undeclared && is_listed_by_parent(id).is_some() {
                inline.insert(id.clone());
            } else if let Some(&at) = parent_of(id).and_then(|it| positions.get(&id::fold(it))) {
                lists.extend(
                    self.candidates[at]
                        .resource_type
                        .schema()
                        .list_of(id)
                        .map(|list| (at, list.path.clone())),
                );
            }
        }
        for (at, list) in lists {
            let Candidate { record, declaration: None, .. } = &mut self.candidates[at] else {
                continue;
            };
            list.copy(&Map::new(), &mut record.inputs);
            list.copy(&Map::new(), &mut record.live);
            record.unreadable.retain(|path| !list.covers(path));
        }
        for candidate in std::mem::take(&mut self.candidates) {
            match inline.contains(&candidate.record.id) {
                true => self.leave_out(&candidate.record.id, "declared inside its parent"),
                false => self.candidates.push(candidate),
            }
        }
    }
}

fn parent_of(id: &str) -> Option<&str> {
    id::ancestors(id).nth(1)
}
