//! Gives each candidate a key and a declaration, and puts them in an order with no cycle.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::context::{Candidate, Importer};
use super::generate::{Generated, tidy};
use super::keys::Keys;
use super::references::{Target, Targets, Writer};
use super::{Import, Imported};
use crate::edit::{Fragment, escape_ending};
use crate::graph::{Edge, Graph};
use crate::id;
use crate::path::PropertyPath;
use crate::provider::LOCATION;
use crate::resource;
use crate::schema::Property;
use crate::stack::NodeKind;
use crate::state::Origin;
use crate::state::{Edit, Owner, Record};
use crate::value::{Map, Value};

/// The node and the key of each candidate, by the name that its former tool gave it.
type FormerNames = HashMap<String, (usize, String)>;

impl Importer<'_> {
    pub(super) fn finish(mut self) -> Import {
        self.separate_children();
        self.assign_keys();
        let mut candidates = std::mem::take(&mut self.candidates);
        let drafts: Vec<_> = candidates.iter().map(draft).collect();
        let targets = self.targets(&candidates);
        let former = candidates.iter().enumerate().filter(|(_, it)| !it.record.retired);
        let former: FormerNames = former
            .map(|(at, it)| {
                (it.inherited.name.clone(), (self.node_of(at, it), it.record.key.clone()))
            })
            .collect();
        let ranks = self.ranks(&candidates, &drafts, &targets, &former);
        self.import.links = self.links(&candidates, &targets, &ranks);
        let mut ranked = Vec::new();
        for (at, (candidate, draft)) in candidates.drain(..).zip(drafts).enumerate() {
            ranked.push((ranks[self.node_of(at, &candidate)], candidate, draft));
        }
        ranked.sort_by_key(|(rank, ..)| *rank);
        let instances = self.state.next_instance()..;
        for (instance, (rank, mut candidate, draft)) in instances.zip(ranked) {
            candidate.record.instance = instance;
            let mut imported = self.summary(&candidate);
            candidate.record.trusted = self.trusted(&candidate);
            if let Some(Generated { properties, unwritten }) = draft {
                let is_earlier = |node: usize| ranks[node] < rank;
                let (properties, needs) =
                    self.write(&candidate, &properties, &targets, &is_earlier);
                let record = &mut candidate.record;
                record.dependencies = needs.into_iter().map(|(_, key)| key.to_owned()).collect();
                let earlier = |name: &String| {
                    former.get(name).filter(|(node, _)| is_earlier(*node)).map(|it| it.1.clone())
                };
                let mut depends_on: Vec<_> =
                    candidate.inherited.depends_on.iter().filter_map(earlier).collect();
                depends_on.retain(|key| !record.dependencies.contains(key));
                record.deleted_with = candidate.inherited.deleted_with.as_ref().and_then(earlier);
                record.dependencies.extend(depends_on.iter().cloned());
                record.dependencies.sort();
                // What the stack is not given must not be erased by its next write.
                record.unreadable.extend(unwritten.iter().cloned());
                imported.unwritten = unwritten;
                let entry = (record.key.clone(), declaration(&candidate, properties, &depends_on));
                self.import.declarations.push(entry);
            }
            self.import.imported.push(imported);
            self.import.edits.push(Edit::Put(Arc::new(candidate.record)));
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
        // `$<word>` is plain text only for as long as nothing has that key.
        let angled = self.stack.sources.iter().flat_map(|source| source.text.split("$<").skip(1));
        let angled = angled.filter_map(|rest| rest.split(['.', '[', '>', '\n']).next());
        let taken = named.map(|node| node.key.as_str()).chain(names).chain(angled);
        let mut keys = Keys::besides(taken.chain(records.clone().map(|it| it.key.as_str())));
        let mut by_id: HashMap<_, _> =
            records.map(|it| (id::fold(&it.id), it.key.clone())).collect();
        for candidate in self.candidates.iter_mut().filter(|it| it.record.key.is_empty()) {
            let preferred = candidate.preferred_key.clone().filter(|key| keys.claim(key));
            candidate.record.key = preferred.unwrap_or_default();
        }
        for Candidate { record, preferred_key, .. } in &mut self.candidates {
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

    /// The graph has the stack's nodes, and then a node for each candidate.
    pub(super) fn node_of(&self, position: usize, candidate: &Candidate) -> usize {
        let declared = candidate.declaration.filter(|_| !candidate.record.retired);
        declared.unwrap_or(self.stack.nodes.len() + position)
    }

    /// Whatever will be both declared and in state.
    fn targets(&self, candidates: &[Candidate]) -> Targets {
        let recorded = self.declarations().filter_map(|(node, own)| {
            // What the `import` option names has been read, and will be in state after an apply.
            let adopted =
                || self.decision(node)?.record.as_deref().filter(|_| own.options.import.is_some());
            Some((
                node,
                self.key_of(node),
                self.record_of(node).or_else(adopted)?,
                &own.resource_type,
            ))
        });
        let arriving = candidates.iter().enumerate().map(|(at, it)| {
            (self.node_of(at, it), it.record.key.clone(), &it.record, &it.resource_type)
        });
        let mut targets = Targets::default();
        for (node, key, record, resource_type) in recorded.chain(arriving) {
            let has_name = self.stack.nodes.get(node).is_none_or(|it| !it.is_expanded);
            if has_name && resource_type.schema().has_own_id() && !record.retired {
                let name = record.outputs.get("name").filter(|name| !name.has_secret());
                let name = name.and_then(Value::as_str).map(str::to_owned);
                let target = Target {
                    node,
                    key,
                    id: record.id.clone(),
                    name,
                    identifiers: self.identifiers(record),
                };
                targets.insert(resource_type.schema().id(&record.id), target);
            }
        }
        targets
    }

    /// The outputs that name a record's resource. One that repeats an input names another.
    fn identifiers(&self, record: &Record) -> Vec<(String, &'static [&'static str])> {
        let identifier = |output: &&'static [&'static str]| {
            let path = output.iter().fold(PropertyPath::default(), |path, name| path.key(name));
            let value = path
                .find(&record.outputs)
                .filter(|it| !it.has_secret() && path.find(&record.inputs).is_none())?;
            Some((value.as_str().filter(|it| !it.is_empty())?.to_lowercase(), *output))
        };
        let outputs =
            self.environment.packages.of(&record.token).map(|it| it.identifying_outputs());
        outputs.unwrap_or_default().iter().filter_map(identifier).collect()
    }

    /// Each node's place in an order that has parents first and, short of a cycle, whatever a
    /// resource names before it. A reference may only point to an earlier place.
    fn ranks(
        &self,
        candidates: &[Candidate],
        drafts: &[Option<Generated>],
        targets: &Targets,
        former: &FormerNames,
    ) -> Vec<usize> {
        let mut graph = Graph::with_nodes(self.stack.nodes.len() + candidates.len());
        for node in 0..self.stack.nodes.len() {
            let needs = self.survey.graph.needs(node);
            needs.for_each(|need| graph.add_edge(node, need, Edge::Required));
        }
        let declared = self.declared_ids();
        let placed = targets.iter().map(|(id, target)| (id.as_str(), target.node));
        let placed: BTreeMap<_, _> =
            declared.iter().map(|(id, node)| (id.as_str(), *node)).chain(placed).collect();
        for (id, node) in &placed {
            if let Some(above) = id::ancestors(id).find_map(|above| placed.get(above)) {
                graph.add_edge(*node, *above, Edge::Required);
            }
        }
        for (at, (candidate, draft)) in candidates.iter().zip(drafts).enumerate() {
            let Some(Generated { properties, .. }) = draft else { continue };
            let node = self.node_of(at, candidate);
            let (_, needs) = self.write(candidate, properties, targets, &|other| other != node);
            needs
                .into_iter()
                .for_each(|(need, _)| graph.add_edge(node, need, Edge::InferredReference));
            let inherited =
                candidate.inherited.depends_on.iter().chain(&candidate.inherited.deleted_with);
            inherited
                .filter_map(|name| former.get(name))
                .for_each(|(need, _)| graph.add_edge(node, *need, Edge::Dependency));
        }
        for (node, need) in self.literal_needs(candidates, targets) {
            graph.add_edge(node, need, Edge::InferredReference);
        }
        graph.break_cycles();
        let order = graph.order();
        let mut ranks = vec![0; order.len()];
        order.into_iter().enumerate().for_each(|(rank, node)| ranks[node] = rank);
        ranks
    }

    fn write<'t>(
        &self,
        candidate: &Candidate,
        properties: &Map,
        targets: &'t Targets,
        may_name: &dyn Fn(usize) -> bool,
    ) -> (Fragment, BTreeSet<(usize, &'t str)>) {
        let settings = &self.settings(&candidate.record.token, candidate.record.provider.as_ref());
        let resource_type = &*candidate.resource_type;
        let mut writer = Writer {
            resource_type,
            package: self.environment.packages.of(&candidate.record.token).ok(),
            settings,
            targets,
            may_name,
            named: BTreeSet::new(),
        };
        (Fragment::Map(writer.properties(properties)), writer.named)
    }

    /// See [`Record::trusted`].
    fn trusted(
        &self,
        Candidate { record, resource_type, declaration, .. }: &Candidate,
    ) -> Option<Vec<PropertyPath>> {
        let declared =
            declaration.and_then(|node| self.decision(node)).map(|it| &it.desired.inputs);
        let trusted =
            declared.map(|it| resource::unconfirmed(&resource_type.schema().signature, record, it));
        (record.origin == Origin::Imported || !record.unreadable.is_empty())
            .then(|| trusted.unwrap_or_default())
    }

    fn summary(&self, candidate: &Candidate) -> Imported {
        let Record { key, token, id, unreadable, .. } = &candidate.record;
        let decision = candidate.declaration.and_then(|node| self.decision(node));
        let is_missing = |path: &&PropertyPath| {
            decision.is_none_or(|decision| path.matches(&decision.desired.inputs).is_empty())
        };
        let (missing, assumed): (Vec<_>, Vec<_>) = unreadable.iter().partition(is_missing);
        Imported {
            key: key.clone(),
            token: token.clone(),
            id: id.clone(),
            is_declared: candidate.declaration.is_some(),
            unreadable: missing.into_iter().cloned().collect(),
            assumed: assumed.into_iter().cloned().collect(),
            unwritten: Vec::new(),
            is_broken: candidate.is_broken,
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
        let mut lists = self.state.dependency_lists.clone();
        lists.extend(self.survey.needs.lists(self.stack));
        if !self.import.edits.is_empty() && lists != self.state.dependency_lists {
            self.import.edits.push(Edit::DependencyLists(lists));
        }
        if !self.import.edits.is_empty() && self.state.owner.is_none() {
            let (project, stack) = (self.stack.project.clone(), self.stack.instance.clone());
            self.import.edits.push(Edit::Owner(Owner { project, stack }));
        }
        let cloud = &self.environment.cloud;
        if !self.import.edits.is_empty() && self.state.cloud.as_ref() != Some(cloud) {
            self.import.edits.push(Edit::Cloud(cloud.clone()));
        }
    }
}

/// The properties of an candidate that needs a declaration.
fn draft(candidate: &Candidate) -> Option<Generated> {
    if candidate.declaration.is_some() || candidate.record.retired {
        return None;
    }
    let signature = &candidate.resource_type.schema().signature;
    let mut inputs = candidate.declarable.as_ref().unwrap_or(&candidate.record.inputs).clone();
    if let Some(chosen) = &candidate.properties {
        inputs.retain(|name, _| {
            let is_needed = |it: &Property| it.required || it.in_id;
            chosen.contains(name)
                || name == LOCATION
                || signature.inputs.properties.get(name).is_some_and(is_needed)
        });
    }
    Some(tidy(signature, &inputs))
}

fn declaration(candidate: &Candidate, properties: Fragment, depends_on: &[String]) -> Fragment {
    let record = &candidate.record;
    let set = |flag: bool| flag.then_some(Fragment::Data(true.into()));
    let reference = |key: &String| Fragment::Expression(format!("${{{}}}", PropertyPath::of(key)));
    let mut options = present([
        ("protect", set(record.protect)),
        ("retainOnDelete", set(record.retain_on_delete)),
        ("provider", record.provider.as_ref().map(reference)),
        (
            "dependsOn",
            (!depends_on.is_empty())
                .then(|| Fragment::List(depends_on.iter().map(reference).collect())),
        ),
        ("deletedWith", record.deleted_with.as_ref().map(reference)),
    ]);
    if let Fragment::Map(entries) = &mut options {
        entries.extend(candidate.inherited.literal.iter().cloned());
    }
    let unless_empty = |it: Fragment| (it != Fragment::Map(Vec::new())).then_some(it);
    present([
        ("type", Some(Fragment::Expression(candidate.token.clone()))),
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
