//! Which declaration holds each ID and each part once a plan has been applied.

use std::collections::HashMap;
use std::sync::Arc;

use super::decision::Decision;
use super::inputs::Inputs;
use crate::id::ResourceId;
use crate::path::PropertyPath;
use crate::provider::Share;
use crate::resource::{Parts, has_parts, listed_child};
use crate::schema::Existence;
use crate::stack::NodeId;
use crate::state::{Instance, Record};
use crate::value::{Map, Value};

pub(super) struct Holdings<'a> {
    inputs: &'a Inputs<'a>,
    decisions: &'a [Option<Box<Decision>>],
    parts: HashMap<NodeId, Parts>,
    no_parts: Parts,
    /// The declarations that have each part.
    listers: HashMap<ResourceId, Vec<NodeId>>,
    /// The declaration of each ID.
    owners: HashMap<ResourceId, NodeId>,
    /// The declaration that has, in a map of its own, each entry that a record keeps there.
    map_owners: HashMap<ResourceId, NodeId>,
    /// For each declaration, another that gives one of its entries other content, and that entry.
    disputes: HashMap<NodeId, (NodeId, Option<String>)>,
}

impl<'a> Holdings<'a> {
    /// A plan that neither changes nor drops a record needs little of this, and gets no more.
    pub(super) fn new(
        inputs: &'a Inputs<'a>,
        decisions: &'a [Option<Box<Decision>>],
        has_steps: bool,
    ) -> Self {
        let (parts, no_parts, listers, owners, map_owners, disputes) = Default::default();
        let mut holdings =
            Self { inputs, decisions, parts, no_parts, listers, owners, map_owners, disputes };
        if has_steps {
            holdings.add_declarations();
            holdings.add_map_owners();
            holdings.add_disputes();
        }
        holdings
    }

    fn declared(&self) -> impl Iterator<Item = (NodeId, &'a Decision)> + use<'a> {
        self.decisions.iter().enumerate().filter_map(|(node, it)| Some((node, &**it.as_ref()?)))
    }

    fn add_declarations(&mut self) {
        for (node, decision) in self.declared() {
            let schema = decision.resource_type.schema();
            self.owners.extend(decision.id().filter(|_| schema.has_own_id()).map(|id| (id, node)));
            if has_parts(schema) {
                let parts = self.inputs.declared_parts(decision);
                for part in parts.known.keys() {
                    self.listers.entry(part.clone()).or_default().push(node);
                }
                self.parts.insert(node, parts);
            }
        }
    }

    fn add_map_owners(&mut self) {
        for record in self.inputs.state.records.values() {
            let found = self.inputs.type_of(record).ok();
            let found = found.filter(|it| it.schema().existence == Existence::Shared);
            let share = found.and_then(|it| self.inputs.describe(&*it, record).share);
            self.map_owners
                .extend(share.and_then(|share| self.entries_of_owner(share)).into_iter().flatten());
        }
    }

    fn entries_of_owner(&self, share: Share) -> Option<Vec<(ResourceId, NodeId)>> {
        let node = *self.owners.get(&ResourceId::path(&share.owner))?;
        let map = self.decisions[node].as_ref()?.desired.inputs.get(&share.input);
        Some(
            map.and_then(Value::as_object)?.keys().map(|key| (share.entry_id(key), node)).collect(),
        )
    }

    fn add_disputes(&mut self) {
        let mut found = Vec::new();
        for (id, listers) in self.listers.iter().filter(|(_, listers)| listers.len() > 1) {
            let part = |node: &NodeId| self.parts_of(*node).known.get(id);
            let differ = |pair: &&[NodeId]| {
                let both = part(&pair[0]).zip(part(&pair[1]));
                both.is_some_and(|(one, other)| disagree(&one.content, &other.content))
            };
            if let Some(&[one, other]) = listers.windows(2).find(differ) {
                found.push((one, other, part(&one).and_then(|it| it.name.clone())));
            }
        }
        for (node, decision) in self.declared() {
            found.extend(self.dispute_with_owner(node, decision));
        }
        found.sort();
        for (one, other, name) in found {
            self.disputes.entry(one).or_insert((other, name.clone()));
            self.disputes.entry(other).or_insert((one, name));
        }
    }

    /// An entry that a declaration keeps in a map whose own declaration gives it another value.
    fn dispute_with_owner(
        &self,
        node: NodeId,
        decision: &Decision,
    ) -> Option<(NodeId, NodeId, Option<String>)> {
        let Decision { resource_type, settings, desired, .. } = decision;
        if resource_type.schema().existence != Existence::Shared {
            return None;
        }
        let share = resource_type.describe(settings, &desired.inputs, &Value::Null).share?;
        let owner = *self.owners.get(&ResourceId::path(&share.owner))?;
        let map = self.decisions[owner].as_ref()?.desired.inputs.get(&share.input)?.as_object()?;
        let ignored = &self.inputs.stack.declaration(owner)?.options.ignore_changes;
        let is_ignored = |key: &str| {
            ignored.iter().any(|it| it.covers(&PropertyPath::of(&share.input).key(key)))
        };
        map.iter().filter(|(key, _)| !is_ignored(key)).find_map(|(key, value)| {
            let part = self.parts_of(node).known.get(&share.entry_id(key))?;
            disagree(&part.content, value).then(|| (node, owner, part.name.clone()))
        })
    }

    /// Another declaration that a write of `node` would undo, and the part that they both have.
    /// `before` are the parts that it had already.
    pub(super) fn rival(&self, node: NodeId, before: &Parts) -> Option<(NodeId, Option<String>)> {
        let own = self.parts_of(node).known.iter();
        let mut gained =
            own.filter(|(id, it)| it.is_removed_if_omitted && !before.known.contains_key(*id));
        let owned = gained.find_map(|(id, part)| Some((self.continued_by(id)?, part.name.clone())));
        owned.or_else(|| self.disputes.get(&node).cloned())
    }

    /// Whether `--target` leaves a declaration as it was.
    pub(super) fn is_held(&self, node: NodeId) -> bool {
        self.decisions[node].as_ref().is_some_and(|it| it.held)
    }

    pub(super) fn parts_of(&self, node: NodeId) -> &Parts {
        self.parts.get(&node).unwrap_or(&self.no_parts)
    }

    /// A declaration that has this ID among its parts.
    pub(super) fn lister(&self, id: &ResourceId) -> Option<NodeId> {
        self.listers.get(id)?.first().copied()
    }

    /// The declaration of this ID, unless its resource is new.
    fn continued_by(&self, id: &ResourceId) -> Option<NodeId> {
        let is_continued =
            |node: &NodeId| self.decisions[*node].as_ref().is_some_and(|it| !it.creates());
        self.owners.get(id).copied().filter(is_continued)
    }

    /// What a declaration's list says of one child.
    pub(super) fn listed_child(&self, node: NodeId, child: &ResourceId) -> Option<Map> {
        let Decision { resource_type, desired, .. } = &**self.decisions[node].as_ref()?;
        listed_child(resource_type.schema(), desired.id()?, &desired.inputs, child)
    }

    /// Whether a declaration's resource is certain to be replaced, and its children with it.
    pub(super) fn is_replaced(&self, node: NodeId) -> bool {
        self.decisions[node]
            .as_ref()
            .and_then(|it| it.replacement())
            .is_some_and(|it| !it.conditional)
    }

    /// Whether an ancestor of this ID [is replaced](Self::is_replaced).
    pub(super) fn is_in_replaced(&self, id: &ResourceId) -> bool {
        id.ancestors()
            .filter_map(|above| self.owners.get(above))
            .any(|node| self.is_replaced(*node))
    }

    /// The parent of this ID, if it lists children whose names are not known yet.
    pub(super) fn possible_lister(&self, id: &ResourceId) -> Option<NodeId> {
        let parent = self.owners.get(id.ancestors().nth(1)?)?;
        self.parts_of(*parent).is_open.then_some(*parent)
    }

    /// A declaration, other than `besides`, that holds this ID in any way.
    pub(super) fn holder(&self, id: &ResourceId, besides: Option<NodeId>) -> Option<NodeId> {
        let listers = self.listers.get(id).into_iter().flatten();
        let all = self.owners.get(id).into_iter().chain(listers).chain(self.map_owners.get(id));
        all.copied().find(|node| Some(*node) != besides)
    }

    /// Every record, the imported ones too, with the key that it will have.
    pub(super) fn records(&self) -> impl Iterator<Item = (&'a str, &'a Arc<Record>)> + use<'a> {
        let Inputs { stack, state, .. } = *self.inputs;
        let mut all: HashMap<Instance, _> =
            state.records.values().map(|it| (it.instance, (it.key.as_str(), it))).collect();
        for (node, decision) in self.declared().filter(|(_, decision)| !decision.held) {
            let key = stack.nodes[node].key.as_str();
            all.extend(decision.record.as_ref().map(|record| (record.instance, (key, record))));
        }
        let mut all: Vec<_> = all.into_values().collect();
        all.sort_by_key(|(key, record)| (*key, record.instance));
        all.into_iter()
    }
}

/// Whether two declarations ask for different content of one entry.
fn disagree(one: &Value, other: &Value) -> bool {
    let is_told = |it: &Value| *it != Value::Null && !it.has_sealed();
    is_told(one) && is_told(other) && one.revealed() != other.revealed()
}
