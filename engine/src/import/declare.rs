//! Gives each arrival a key and a declaration, and puts them in an order with no cycle.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::intake::{Arrival, Intake};
use super::keys::Keys;
use super::references::{Target, Targets, Writer};
use super::tidy::{Tidied, tidy};
use super::{Import, Imported};
use crate::graph::{Graph, Strength};
use crate::id;
use crate::path::PropertyPath;
use crate::plan::matching::has_own_id;
use crate::provider::LOCATION;
use crate::schema::Property;
use crate::stack::NodeKind;
use crate::stack::edit::{Fragment, escape_ending};
use crate::state::{Edit, Record};
use crate::value::{Map, Value};

impl Intake<'_> {
    pub(super) fn finish(mut self) -> Import {
        self.separate_children();
        self.assign_keys();
        let mut arrivals = std::mem::take(&mut self.arrivals);
        let drafts: Vec<_> = arrivals.iter().map(draft).collect();
        let targets = self.targets(&arrivals);
        let ranks = self.ranks(&arrivals, &drafts, &targets);
        let mut ranked = Vec::new();
        for (at, (arrival, draft)) in arrivals.drain(..).zip(drafts).enumerate() {
            ranked.push((ranks[self.node_of(at, &arrival)], arrival, draft));
        }
        ranked.sort_by_key(|(rank, ..)| *rank);
        let instances = self.state.next_instance()..;
        for (instance, (rank, mut arrival, draft)) in instances.zip(ranked) {
            arrival.record.instance = instance;
            let mut imported = self.summary(&arrival);
            if let Some(Tidied { properties, unwritten }) = draft {
                let is_earlier = |node: usize| ranks[node] < rank;
                let (properties, needs) = self.write(&arrival, &properties, &targets, &is_earlier);
                let record = &mut arrival.record;
                record.dependencies = needs.into_iter().map(|(_, key)| key.to_owned()).collect();
                record.dependencies.sort();
                // What the stack is not given must not be erased by its next write.
                record.unreadable.extend(unwritten.iter().cloned());
                imported.unwritten = unwritten;
                let entry = (record.key.clone(), declaration(&arrival, properties));
                self.import.declarations.push(entry);
            }
            self.import.imported.push(imported);
            self.import.edits.push(Edit::Put(Arc::new(arrival.record)));
        }
        self.record_surroundings();
        self.import
    }

    /// Parents come before their children here, so a child's key can lean on its parent's.
    fn assign_keys(&mut self) {
        let records = self.state.records.values();
        let nodes = self.stack.nodes.iter();
        let named = nodes.filter(|node| !matches!(node.kind, NodeKind::Output(_)));
        let names = self.declarations().map(|(_, own)| own.name.as_str());
        let taken = named.map(|node| node.key.as_str()).chain(names);
        let mut keys = Keys::besides(taken.chain(records.clone().map(|it| it.key.as_str())));
        let mut by_id: HashMap<_, _> =
            records.map(|it| (id::fold(&it.id), it.key.clone())).collect();
        for arrival in self.arrivals.iter_mut().filter(|it| it.record.key.is_empty()) {
            let preferred = arrival.preferred_key.clone().filter(|key| keys.claim(key));
            arrival.record.key = preferred.unwrap_or_default();
        }
        for Arrival { record, preferred_key, .. } in &mut self.arrivals {
            let folded = id::fold(&record.id);
            if record.key.is_empty() {
                let parent = id::ancestors(&folded).find_map(|above| by_id.get(above));
                let name = preferred_key.as_deref().unwrap_or(id::name(&record.id));
                record.key = keys.make(name, &record.token, parent.map(String::as_str));
            }
            if record.name.is_empty() {
                record.name.clone_from(&record.key);
            }
            by_id.insert(folded, record.key.clone());
        }
    }

    /// The graph has the stack's nodes, and then a node for each arrival.
    fn node_of(&self, position: usize, arrival: &Arrival) -> usize {
        let declared = arrival.declaration.filter(|_| !arrival.record.retired);
        declared.unwrap_or(self.stack.nodes.len() + position)
    }

    /// Whatever will be both declared and in state.
    fn targets(&self, arrivals: &[Arrival]) -> Targets {
        let recorded = self.declarations().filter_map(|(node, own)| {
            Some((node, self.key_of(node), self.record_of(node)?, &own.resource_type))
        });
        let arriving = arrivals.iter().enumerate().map(|(at, it)| {
            (self.node_of(at, it), it.record.key.clone(), &it.record, &it.resource_type)
        });
        let mut targets = Targets::new();
        for (node, key, record, resource_type) in recorded.chain(arriving) {
            if has_own_id(resource_type.schema().existence) && !record.retired {
                let name = record.outputs.get("name").filter(|name| !name.has_secret());
                let name = name.and_then(Value::as_str).map(str::to_owned);
                targets.insert(
                    id::fold(&record.id),
                    Target { node, key, id: record.id.clone(), name },
                );
            }
        }
        targets
    }

    /// Each node's place in an order that has parents first and, short of a cycle, whatever a
    /// resource names before it. A reference may only point to an earlier place.
    fn ranks(
        &self,
        arrivals: &[Arrival],
        drafts: &[Option<Tidied>],
        targets: &Targets,
    ) -> Vec<usize> {
        let mut graph = Graph::with_nodes(self.stack.nodes.len() + arrivals.len());
        for node in 0..self.stack.nodes.len() {
            let needs = self.survey.graph.needs(node);
            needs.for_each(|need| graph.add_edge(node, need, Strength::Required));
        }
        let declared = self.declared_ids();
        let placed = targets.iter().map(|(id, target)| (id, target.node));
        let placed: BTreeMap<_, _> =
            declared.iter().map(|(id, node)| (id, *node)).chain(placed).collect();
        for (id, node) in &placed {
            if let Some(above) = id::ancestors(id).find_map(|above| placed.get(&above.to_owned())) {
                graph.add_edge(*node, *above, Strength::Required);
            }
        }
        for (at, (arrival, draft)) in arrivals.iter().zip(drafts).enumerate() {
            let Some(Tidied { properties, .. }) = draft else { continue };
            let node = self.node_of(at, arrival);
            let (_, needs) = self.write(arrival, properties, targets, &|other| other != node);
            needs.into_iter().for_each(|(need, _)| graph.add_edge(node, need, Strength::Weak));
        }
        graph.untangle();
        let order = graph.order();
        let mut ranks = vec![0; order.len()];
        order.into_iter().enumerate().for_each(|(rank, node)| ranks[node] = rank);
        ranks
    }

    fn write<'t>(
        &self,
        arrival: &Arrival,
        properties: &Map,
        targets: &'t Targets,
        may_name: &dyn Fn(usize) -> bool,
    ) -> (Fragment, BTreeSet<(usize, &'t str)>) {
        let settings = &self.settings(&arrival.record.token, arrival.record.provider.as_ref());
        let resource_type = &*arrival.resource_type;
        let mut writer =
            Writer { resource_type, settings, targets, may_name, named: BTreeSet::new() };
        (Fragment::Map(writer.properties(properties)), writer.named)
    }

    fn summary(&self, arrival: &Arrival) -> Imported {
        let Record { key, token, id, unreadable, .. } = &arrival.record;
        let decision = arrival.declaration.and_then(|node| self.decision(node));
        let is_missing = |path: &&PropertyPath| {
            decision.is_none_or(|decision| path.matches(&decision.desired.inputs).is_empty())
        };
        let (missing, assumed): (Vec<_>, Vec<_>) = unreadable.iter().partition(is_missing);
        Imported {
            key: key.clone(),
            token: token.clone(),
            id: id.clone(),
            is_declared: arrival.declaration.is_some(),
            unreadable: missing.into_iter().cloned().collect(),
            assumed: assumed.into_iter().cloned().collect(),
            unwritten: Vec::new(),
            is_broken: arrival.is_broken,
        }
    }

    /// The cloud, and the explicit providers that the new records use.
    fn record_surroundings(&mut self) {
        let mut providers = self.state.providers.clone();
        for edit in &self.import.edits {
            let Edit::Put(record) = edit else { continue };
            let used =
                record.provider.as_ref().and_then(|it| self.survey.providers.get_key_value(it));
            providers.extend(used.map(|(key, own)| (key.clone(), own.clone())));
        }
        if providers != self.state.providers {
            self.import.edits.push(Edit::Providers(providers));
        }
        let cloud = &self.environment.cloud;
        if !self.import.edits.is_empty() && self.state.cloud.as_ref() != Some(cloud) {
            self.import.edits.push(Edit::Cloud(cloud.clone()));
        }
    }
}

/// The properties of an arrival that needs a declaration.
fn draft(arrival: &Arrival) -> Option<Tidied> {
    if arrival.declaration.is_some() || arrival.record.retired {
        return None;
    }
    let signature = &arrival.resource_type.schema().signature;
    let mut inputs = arrival.record.inputs.clone();
    if let Some(chosen) = &arrival.properties {
        inputs.retain(|name, _| {
            let is_needed = |it: &Property| it.required || it.in_id;
            chosen.contains(name)
                || name == LOCATION
                || signature.inputs.properties.get(name).is_some_and(is_needed)
        });
    }
    Some(tidy(signature, &inputs))
}

fn declaration(arrival: &Arrival, properties: Fragment) -> Fragment {
    let record = &arrival.record;
    let set = |flag: bool| flag.then_some(Fragment::Data(true.into()));
    let provider = record.provider.as_ref().map(|key| format!("${{{}}}", PropertyPath::of(key)));
    let options = present([
        ("protect", set(record.protect)),
        ("retainOnDelete", set(record.retain_on_delete)),
        ("provider", provider.map(Fragment::Expression)),
    ]);
    let unless_empty = |it: Fragment| (it != Fragment::Map(Vec::new())).then_some(it);
    present([
        ("type", Some(Fragment::Expression(arrival.token.clone()))),
        (
            "name",
            (record.name != record.key).then(|| Fragment::Expression(escape_ending(&record.name))),
        ),
        ("properties", unless_empty(properties)),
        ("options", unless_empty(options)),
    ])
}

fn present<const N: usize>(entries: [(&str, Option<Fragment>); N]) -> Fragment {
    let entry = |(key, value): (&str, Option<Fragment>)| Some((key.to_owned(), value?));
    Fragment::Map(entries.into_iter().filter_map(entry).collect())
}
