//! A resource with a generated name or value has no ID to be found by, so renaming its key looks
//! like a delete and a create. Here the two are put together again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::decision::Decision;
use super::inputs::Inputs;
use crate::id;
use crate::provider::LOCATION;
use crate::schema::{Existence, NameStrategy, ResourceSchema};
use crate::stack::NodeId;
use crate::state::{Instance, Origin, Record, Status};
use crate::value::Map;

/// A generated name starts with this much of the logical name, however short it must be.
const TELLING_LETTERS: usize = 8;

/// How many declarations a record's key is compared with, which keeps the search linear.
const MOST_COMPARED: usize = 256;

/// The records of one type that nothing continues, and its declarations that have no record.
#[derive(Default)]
struct Unmatched<'a> {
    records: Vec<&'a Arc<Record>>,
    declarations: Vec<(NodeId, &'a Decision)>,
}

/// Records and declarations, by what they have in common.
type Pairs = HashMap<String, (Vec<Instance>, Vec<NodeId>)>;

fn unmatched<'a>(
    inputs: &Inputs<'a>,
    decisions: &'a [Option<Box<Decision>>],
    is_candidate: fn(&Decision) -> bool,
    is_rival: fn(&ResourceSchema, &Record) -> bool,
) -> Vec<Unmatched<'a>> {
    let mut by_type = HashMap::<&str, Unmatched<'a>>::new();
    let declared =
        || decisions.iter().enumerate().filter_map(|(node, it)| Some((node, &**it.as_ref()?)));
    for (node, decision) in declared().filter(|(_, it)| continued(it).is_none() && it.creates()) {
        let schema = decision.resource_type.schema();
        let has_vanished = inputs.vanished.contains(inputs.stack.nodes[node].key.as_str());
        if is_candidate(decision) && !has_vanished {
            by_type.entry(&schema.token).or_default().declarations.push((node, decision));
        }
    }
    if by_type.is_empty() {
        return Vec::new();
    }
    let kept: HashSet<_> = declared().filter_map(|(_, it)| Some(continued(it)?.instance)).collect();
    let is_dropped = |it: &&Arc<Record>| {
        !kept.contains(&it.instance)
            && !inputs.stack.lets_go_of(&it.key)
            && !it.retired
            && it.status == Status::Ready
    };
    for record in inputs.state.records.values().filter(is_dropped) {
        let Some(alike) = by_type.get_mut(record.token.as_str()) else { continue };
        let schema = alike.declarations.first().map(|(_, it)| it.resource_type.schema());
        alike.records.extend(schema.filter(|it| is_rival(it, record)).map(|_| record));
    }
    by_type.into_values().filter(|it| !it.records.is_empty()).collect()
}

/// The record of a declaration, unless that is of another type and merely has its key.
fn continued(decision: &Decision) -> Option<&Arc<Record>> {
    decision.record.as_ref().filter(|it| it.token == decision.resource_type.schema().token)
}

fn is_generated(decision: &Decision) -> bool {
    decision.name_omitted || decision.resource_type.schema().existence == Existence::Local
}

/// Whether a record's name was made from its logical name, by cairn or by Pulumi.
fn was_generated(schema: &ResourceSchema, record: &Record) -> bool {
    let Some(naming) = &schema.naming else { return true };
    let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    let (name, logical) =
        (record.inputs[&naming.property].as_str().unwrap_or_default(), letters(&record.name));
    let start: String = logical.chars().take(TELLING_LETTERS).collect();
    match naming.strategy {
        NameStrategy::Uuid => record.origin == Origin::Declared,
        NameStrategy::Copy => letters(name) == logical,
        NameStrategy::Suffix(length) => {
            letters(name).starts_with(&start) && name.len() >= start.len() + length
        }
    }
}

/// The inputs that tell one resource from another, in a form that can be looked up.
fn likeness(schema: &ResourceSchema, inputs: &Map) -> String {
    let name = schema.naming.as_ref().map(|naming| naming.property.as_str());
    let telling = inputs.iter().filter(|(key, _)| Some(key.as_str()) != name && *key != LOCATION);
    format!("{:?}", telling.collect::<Vec<_>>())
}

/// The renames beyond doubt: one record and one declaration are alike, and no other is. A name that
/// is a copy of the key may be meant to change with it, so that is never beyond doubt.
pub(super) fn certain(
    inputs: &Inputs<'_>,
    decisions: &[Option<Box<Decision>>],
) -> Vec<(Instance, NodeId)> {
    let mut renames = by_written_name(inputs, decisions);
    for Unmatched { records, declarations } in
        unmatched(inputs, decisions, is_generated, was_generated)
    {
        let Some(schema) = declarations.first().map(|(_, it)| it.resource_type.schema()) else {
            continue;
        };
        let is_drawn =
            |it: &Decision| it.desired.name_varies || schema.existence == Existence::Local;
        let mut pairs = Pairs::new();
        for record in records {
            pairs.entry(likeness(schema, &record.inputs)).or_default().0.push(record.instance);
        }
        for (node, decision) in declarations.into_iter().filter(|(_, it)| is_drawn(it)) {
            pairs.entry(likeness(schema, &decision.desired.inputs)).or_default().1.push(node);
        }
        renames.extend(pairs.into_values().flat_map(|alike| paired(inputs, alike)));
    }
    renames
}

/// The keys of the loops that a resource is in: `a` and `b` of `spoke[a]/subnet[b]`.
fn loop_keys(key: &str) -> Vec<&str> {
    key.split('[').skip(1).filter_map(|rest| Some(rest.rsplit_once(']')?.0)).collect()
}

/// A loop's key is an identity, so what one key had is never handed to another.
fn keeps_loop_keys(old: &str, new: &str) -> bool {
    let (old, new) = (loop_keys(old), loop_keys(new));
    old.iter().all(|it| new.contains(it)) || new.iter().all(|it| old.contains(it))
}

/// Among several that are alike, a record goes to the one instance that has its key.
fn paired(
    inputs: &Inputs<'_>,
    (instances, nodes): (Vec<Instance>, Vec<NodeId>),
) -> Vec<(Instance, NodeId)> {
    let old = |instance| inputs.state.records.get(instance).map_or("", |it| it.key.as_str());
    let new = |node: &NodeId| inputs.stack.nodes[*node].key.as_str();
    if let ([instance], [node]) = (&instances[..], &nodes[..]) {
        return Vec::from_iter(
            keeps_loop_keys(old(instance), new(node)).then_some((*instance, *node)),
        );
    }
    let telling =
        |key: &str| if key.contains('[') { loop_keys(key).join("]") } else { key.to_owned() };
    let mut pairs = Pairs::new();
    instances.iter().for_each(|it| pairs.entry(telling(old(it))).or_default().0.push(*it));
    nodes.iter().for_each(|it| pairs.entry(telling(new(it))).or_default().1.push(*it));
    one_to_one(pairs).collect()
}

fn one_to_one(pairs: Pairs) -> impl Iterator<Item = (Instance, NodeId)> {
    pairs.into_values().filter_map(|(instances, nodes)| match (&instances[..], &nodes[..]) {
        (&[instance], &[node]) => Some((instance, node)),
        _ => None,
    })
}

/// An ID that is not known yet finds no record, though the resource's own name may.
fn by_written_name(
    inputs: &Inputs<'_>,
    decisions: &[Option<Box<Decision>>],
) -> Vec<(Instance, NodeId)> {
    let is_candidate = |it: &Decision| !is_generated(it) && it.desired.id().is_none();
    let mut renames = Vec::new();
    for Unmatched { records, declarations } in
        unmatched(inputs, decisions, is_candidate, |_, _| true)
    {
        let naming =
            declarations.first().and_then(|(_, it)| it.resource_type.schema().naming.as_ref());
        let name = |inputs: &Map| Some(inputs.get(&naming?.property)?.as_str()?.to_owned());
        // Where the provider chooses the ID, the same inputs are the same resource.
        let plans_itself =
            declarations.iter().any(|(_, it)| it.resource_type.schema().plans_itself);
        let mut alike = Pairs::new();
        if plans_itself {
            let whole = |inputs: &Map| format!("{inputs:?}");
            records
                .iter()
                .for_each(|it| alike.entry(whole(&it.inputs)).or_default().0.push(it.instance));
            declarations.iter().for_each(|(node, it)| {
                alike.entry(whole(&it.desired.inputs)).or_default().1.push(*node)
            });
        }
        let same: Vec<_> = alike.into_values().flat_map(|it| paired(inputs, it)).collect();
        let (instances, nodes): (HashSet<_>, HashSet<_>) = same.iter().copied().unzip();
        let records = records.iter().filter(|it| !instances.contains(&it.instance));
        let declarations = declarations.iter().filter(|(node, _)| !nodes.contains(node));
        renames.extend(same);
        let mut pairs = Pairs::new();
        for (name, record) in records.filter_map(|it| Some((name(&it.inputs)?, it))) {
            pairs.entry(name).or_default().0.push(record.instance);
        }
        for (name, node) in
            declarations.filter_map(|(node, it)| Some((name(&it.desired.inputs)?, node)))
        {
            pairs.entry(name).or_default().1.push(*node);
        }
        renames.extend(one_to_one(pairs));
    }
    renames
}

/// What a resource has in common with others of its kind: its type's token, or the collection
/// that it is in, since several tokens may manage one kind.
fn kinds(schema: &ResourceSchema, id: Option<&str>) -> impl Iterator<Item = String> {
    let id = id.and_then(|id| schema.id(id));
    let collection = id.and_then(|id| Some(id::name(id.ancestors().next()?).to_owned()));
    [schema.token.clone()].into_iter().chain(collection)
}

/// Each record that holds data or a secret and may have been renamed, with the likeliest
/// declaration.
pub(super) fn doubtful(
    inputs: &Inputs<'_>,
    decisions: &[Option<Box<Decision>>],
    dropped: &[&Arc<Record>],
) -> HashMap<Instance, NodeId> {
    let has_unknown_name = |it: &Decision| {
        let naming = it.resource_type.schema().naming.as_ref();
        naming.is_some_and(|naming| it.desired.inputs[&naming.property].has_unknown())
    };
    // By kind, and by whether the name is written in the stack.
    let (mut first, mut alike) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    let mut unnamed = HashMap::new();
    let declared = decisions.iter().enumerate().filter(|_| !dropped.is_empty());
    for (node, it) in declared.filter_map(|(node, it)| Some((node, &**it.as_ref()?))) {
        let has_vanished = inputs.vanished.contains(inputs.stack.nodes[node].key.as_str());
        let is_new = continued(it).is_none() && it.creates() && !has_vanished;
        let schema = it.resource_type.schema();
        if is_new && schema.plans_itself && schema.naming.is_none() {
            unnamed.entry(essence(schema, &it.desired.inputs)).or_insert(node);
        }
        if is_new && (is_generated(it) || has_unknown_name(it)) {
            for kind in kinds(schema, it.desired.id()) {
                first.entry((kind, !is_generated(it))).or_insert(node);
            }
            alike
                .entry((&schema.token, likeness(schema, &it.desired.inputs)))
                .or_default()
                .push(node);
        }
    }
    let doubt = |record: &&Arc<Record>| {
        let found = inputs
            .type_of(record)
            .ok()
            .filter(|_| !record.retired && record.status == Status::Ready)?;
        let schema = found.schema();
        if let Some(node) = unnamed.get(&essence(schema, &record.inputs)) {
            return is_precious(inputs, record).then_some((record.instance, *node));
        }
        let is_written = |is_written: &bool| *is_written || was_generated(schema, record);
        let mut rivals = kinds(schema, Some(&record.id)).flat_map(|kind| {
            [false, true].into_iter().filter(is_written).map(move |it| (kind.clone(), it))
        });
        let rival = rivals.find_map(|key| first.get(&key))?;
        let alike = alike.get(&(&record.token, likeness(schema, &record.inputs)));
        let likeliest = alike.and_then(|nodes| likeliest(inputs, record, nodes)).unwrap_or(*rival);
        is_precious(inputs, record).then_some((record.instance, likeliest))
    };
    if first.is_empty() && unnamed.is_empty() {
        return HashMap::new();
    }
    dropped.iter().filter_map(doubt).chain(doubtful_holders(inputs, decisions, dropped)).collect()
}

/// All that is left to know a resource by if it has no name: its type and its required inputs.
fn essence(schema: &ResourceSchema, inputs: &Map) -> String {
    let required = schema.signature.inputs.properties.iter().filter(|(_, it)| it.required);
    format!("{} {:?}", schema.token, required.map(|(name, _)| &inputs[name]).collect::<Vec<_>>())
}

fn is_precious(inputs: &Inputs<'_>, record: &Record) -> bool {
    inputs.type_of(record).is_ok_and(|found| {
        let schema = found.schema();
        schema.holds_data
            || (schema.existence == Existence::Local && schema.yields_secrets)
            || inputs.describe(&*found, record).holds_data
    })
}

/// The declaration whose key is most like a record's.
fn likeliest(inputs: &Inputs<'_>, record: &Record, nodes: &[NodeId]) -> Option<NodeId> {
    let old = record.key.to_lowercase();
    let score = |node: &&NodeId| {
        let new = inputs.stack.nodes[**node].key.to_lowercase();
        let shared: usize =
            loop_keys(&new).iter().filter(|it| old.contains(**it)).map(|it| it.len()).sum();
        (shared, (strsim::jaro(&old, &new) * 1000.0) as usize)
    };
    nodes.iter().take(MOST_COMPARED).rev().max_by_key(score).copied()
}

/// Each record with a generated name that holds something precious, where the same is declared again,
/// by its written name, inside a new resource with a generated name.
fn doubtful_holders(
    inputs: &Inputs<'_>,
    decisions: &[Option<Box<Decision>>],
    dropped: &[&Arc<Record>],
) -> Vec<(Instance, NodeId)> {
    let declared =
        decisions.iter().enumerate().filter_map(|(node, it)| Some((node, &**it.as_ref()?)));
    let new = declared.filter(|(_, it)| continued(it).is_none() && it.creates());
    let (generated, written): (Vec<_>, Vec<_>) = new
        .filter_map(|(node, it)| Some((node, it, id::fold(it.desired.id()?))))
        .partition(|it| is_generated(it.1));
    let generated: HashMap<_, _> =
        generated.iter().map(|(node, _, id)| (id.as_str(), *node)).collect();
    // By the path from the holder down, with the holder's own collection.
    let inside = |id: &str, holder: &str| {
        Some(format!("{}{}", id::name(id::ancestors(holder).next()?), id.get(holder.len()..)?))
    };
    let mut declared_inside = HashMap::<_, Vec<_>>::new();
    for (_, _, id) in &written {
        for (holder, node) in id::ancestors(id).filter_map(|it| Some((it, generated.get(it)?))) {
            declared_inside.entry(inside(id, holder)).or_default().push(*node);
        }
    }
    let was_drawn = |it: &&&Arc<Record>| {
        inputs.type_of(it).is_ok_and(|found| was_generated(found.schema(), it))
    };
    let candidates = dropped.iter().filter(|it| !declared_inside.is_empty() && !it.retired);
    let holders: HashMap<_, _> =
        candidates.clone().filter(was_drawn).map(|it| (id::fold(&it.id), *it)).collect();
    let doubt = |record: &&Arc<Record>| {
        let id = id::fold(&record.id);
        id::ancestors(&id).find_map(|above| {
            let (holder, nodes) = (holders.get(above)?, declared_inside.get(&inside(&id, above))?);
            Some((holder.instance, likeliest(inputs, holder, nodes)?))
        })
    };
    candidates.filter(|it| is_precious(inputs, it)).filter_map(doubt).collect()
}
