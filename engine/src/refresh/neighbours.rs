//! What other stacks keep in this one's resources, such as a subnet in its network. That is not drift.

use std::collections::HashSet;

use async_trait::async_trait;

use crate::id::{self, ResourceId};
use crate::provider::Environment;
use crate::resource::{Shares, inline_children, without_children};
use crate::schema::ResourceSchema;
use crate::state::{Record, State};
use crate::value::Map;

/// The other stacks that one knows of.
#[async_trait(?Send)]
pub trait Neighbours {
    /// Their states, or why one cannot be read. It is asked only once a resource has changed.
    async fn states(&self) -> Result<Vec<State>, String>;
}

/// There are none.
#[async_trait(?Send)]
impl Neighbours for () {
    async fn states(&self) -> Result<Vec<State>, String> {
        Ok(Vec::new())
    }
}

/// What the neighbours hold.
pub(super) struct Held<'e> {
    /// Folded.
    ids: HashSet<String>,
    shares: Vec<Shares<'e>>,
}

impl<'e> Held<'e> {
    pub(super) fn by(states: &[State], environment: &'e Environment) -> Self {
        Self {
            ids: states
                .iter()
                .flat_map(|it| it.records.values())
                .map(|it| id::fold(&it.id))
                .collect(),
            shares: states
                .iter()
                .map(|it| Shares::of(it.records.values(), it, environment))
                .collect(),
        }
    }

    /// Takes their entries, such as tags, out of a new answer, and gives whether it had any.
    pub(super) fn ignore_entries(&self, record: &Record, live: &mut Map) -> bool {
        let whole = live.clone();
        self.shares.iter().for_each(|shares| shares.ignore_in(record, live));
        *live != whole
    }

    /// The same for their children. Gives the record without them, if that has any: a write's
    /// answer lists every child, and a refresh may have come before the neighbour's import.
    pub(super) fn set_aside(
        &self,
        schema: &ResourceSchema,
        record: &Record,
        live: &mut Map,
    ) -> Option<Record> {
        if self.shares.is_empty() || schema.child_lists.is_empty() {
            return None;
        }
        let [sent, present] =
            [&record.inputs, live].map(|it| inline_children(schema, &record.id, it).known);
        let is_theirs = |child: &ResourceId| {
            let is_held = self.ids.contains(&id::fold(child.as_str()));
            match sent.contains_key(child) {
                true => is_held && record.unmanaged_children.iter().any(|it| it == child.as_str()),
                // A child that a neighbour has deleted is in no state any more.
                false => is_held || !present.contains_key(child),
            }
        };
        let without = |lists: &Map| without_children(schema, &record.id, lists.clone(), is_theirs);
        let mut own = Record {
            inputs: without(&record.inputs),
            live: without(&record.live),
            preserved: without(&record.preserved),
            ..record.clone()
        };
        own.unmanaged_children.retain(|child| !is_theirs(&ResourceId::path(child)));
        *live = without(live);
        (own != *record).then_some(own)
    }
}
