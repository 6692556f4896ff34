//! Children that are also items of a list in their parent.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::intake::{Arrival, Intake};
use crate::id;
use crate::state::Record;
use crate::value::Map;

impl Intake<'_> {
    /// A child that is also an item of its parent's list must be declared in one place only.
    pub(super) fn separate_children(&mut self) {
        let positions: HashMap<_, _> = self
            .arrivals
            .iter()
            .enumerate()
            .map(|(at, it)| (id::fold(&it.record.id), at))
            .collect();
        let declared = self.declared_ids();
        let is_listed_by_parent = |child: &str| {
            let parent = self.decision(*declared.get(&id::fold(parent_of(child)?))?)?;
            let items = parent.resource_type.child_list(child)?.find(&parent.desired.inputs)?;
            let mut names = items.as_list()?.iter().filter_map(|it| it.get("name")?.as_str());
            names.any(|name| id::same(name, id::name(child))).then_some(())
        };
        let (mut inline, mut lists) = (HashSet::new(), BTreeSet::new());
        let arriving = self.arrivals.iter().map(|it| (&it.record, it.declaration.is_none()));
        let recorded = self.state.records.values().map(|it| (&**it, false));
        for (Record { id, .. }, is_undeclared) in arriving.chain(recorded) {
            if is_undeclared && is_listed_by_parent(id).is_some() {
                inline.insert(id.clone());
            } else if let Some(&at) = parent_of(id).and_then(|it| positions.get(&id::fold(it))) {
                lists.extend(self.arrivals[at].resource_type.child_list(id).map(|list| (at, list)));
            }
        }
        for (at, list) in lists {
            let Arrival { record, declaration: None, .. } = &mut self.arrivals[at] else {
                continue;
            };
            list.copy(&Map::new(), &mut record.inputs);
            list.copy(&Map::new(), &mut record.live);
            record.unreadable.retain(|path| !list.covers(path));
        }
        for arrival in std::mem::take(&mut self.arrivals) {
            match inline.contains(&arrival.record.id) {
                true => self.leave_out(&arrival.record.id, "declared inside its parent"),
                false => self.arrivals.push(arrival),
            }
        }
    }
}

fn parent_of(id: &str) -> Option<&str> {
    id::ancestors(id).nth(1)
}
