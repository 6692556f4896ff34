//! What a run checks and records before its first step, and after its last.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::books::put;
use super::run::Run;
use crate::diff::{Basis, reconcile};
use crate::error::EngineError;
use crate::nodes;
use crate::plan::decide::{Decision, lineage};
use crate::plan::deletions::Deletion;
use crate::plan::{Planned, Work};
use crate::provider::Settings;
use crate::stack::NodeKind;
use crate::state::{Edit, Ledger, Origin, Record, State};
use crate::value::{Map, Value};

/// Refuses, before any write, a plan that cannot be carried out whole.
pub(super) fn check(planned: &Planned, ledger: &Ledger) -> Result<(), EngineError> {
    let Planned { plan, work } = planned;
    if let Some((key, why)) = plan.steps.iter().find_map(|it| Some((&it.key, it.blocked.as_ref()?)))
    {
        return Err(EngineError::state(format!("the step for `{key}` is blocked: {why}")));
    }
    let active = || work.decisions.iter().flatten().filter(|decision| !decision.held);
    let inputs = || active().flat_map(|it| it.desired.inputs.values().chain([&it.trigger]));
    let settings = work.state.providers.values().flat_map(Map::values);
    let stored = || inputs().chain(work.outputs.values()).chain(settings.clone());
    let mut writers = active().filter(|it| it.writes());
    let yielder = writers.find(|it| it.resource_type.schema().yields_secrets);
    let has_secret_output = |value: &Value| matches!(value, Value::Resource(it) if it.outputs.values().any(Value::has_secret));
    if !work.options.destroy
        && (yielder.is_some()
            || stored().any(Value::has_secret)
            || work.values.iter().any(has_secret_output))
    {
        ledger.require_key().map_err(|mut error| {
            if let Some(step) = yielder.and_then(|it| it.step.as_ref()) {
                error.message += &format!(" (the outputs of `{}` hold secrets)", step.key);
            }
            error
        })?;
    }
    if !work.options.destroy && (stored().any(Value::has_sealed) || !plan.uncompared.is_empty()) {
        return Err(EngineError::state(
            "some secrets cannot be opened, so it is not known whether they changed",
        )
        .hint("set CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE to the stack's passphrase"));
    }
    Ok(())
}

/// Records, in one piece, all that needs no call: the cloud, the seed, imports and moves.
pub(super) fn open(run: &Run<'_>, recorded_providers: &BTreeMap<String, Map>) {
    let Run { work, stack, environment, site, .. } = run;
    let mut edits = Vec::new();
    if work.decisions.iter().flatten().any(|decision| decision.step.is_some()) {
        edits.extend(
            (work.state.cloud.as_ref() != Some(&environment.cloud))
                .then(|| Edit::Cloud(environment.cloud.clone())),
        );
    }
    if work.state.seed.is_none() && work.decisions.iter().any(Option::is_some) {
        edits.push(Edit::Seed(work.seed.clone()));
    }
    if work.state.providers != *recorded_providers {
        edits.push(Edit::Providers(work.state.providers.clone()));
    }
    edits.extend(next_generations(run));
    edits.extend(rekeyed(work, |node| &stack.nodes[node].key).into_iter().map(put));
    site.books.enter(edits);
}

/// A soft-deleted resource keeps its name, so a generated name is never drawn twice: its
/// generation is noted before its record goes.
fn next_generations(run: &Run<'_>) -> Vec<Edit> {
    let Run { work, stack, .. } = run;
    let next = |record: &Record, generation| {
        Edit::Generation(lineage(&record.token, &record.name), Some(generation))
    };
    let replaced = work.decisions.iter().flatten().filter(|it| it.desired.name_varies);
    let replaced = replaced.filter_map(|it| Some(next(it.record.as_ref()?, it.desired.generation)));
    let deleted = work.deletions.iter().filter_map(|Deletion { record, resource_type, .. }| {
        let schema = resource_type.schema();
        let recorded = record.inputs.get(&schema.naming.as_ref()?.property)?.as_str()?;
        let name =
            stack.autonaming.generate(schema, &record.name, &work.seed, record.generation).ok()?;
        (name.varies && name.text == recorded)
            .then(|| next(record, record.generation.wrapping_add(1)))
    });
    replaced.chain(deleted).collect()
}

/// The records that are imported, that move, that need one that moves, or that lose their key.
fn rekeyed<'a>(work: &Work, key_of: impl Fn(usize) -> &'a String) -> Vec<Record> {
    let active = work
        .decisions
        .iter()
        .enumerate()
        .filter_map(|(node, it)| Some((key_of(node), it.as_ref().filter(|it| !it.held)?)));
    let claimed: Vec<_> = active.clone().filter_map(|(key, it)| Some((key, seen(it)?))).collect();
    let is_settled = |(key, record): &(&String, Arc<Record>)| {
        **key == record.key
            && !record.retired
            && work.state.records.get(&record.instance).is_some_and(|it| Arc::ptr_eq(it, record))
    };
    if claimed.iter().all(is_settled) {
        return Vec::new();
    }
    let moves: HashMap<&String, &String> =
        claimed.iter().filter(|(_, it)| !it.retired).map(|(key, it)| (&it.key, *key)).collect();
    let keys: HashSet<&String> = active.map(|(key, _)| key).collect();
    let instances: HashSet<_> = claimed.iter().map(|(_, record)| record.instance).collect();
    let follow = |key: &String| moves.get(key).map_or(key, |new| *new).clone();
    let relinked = |record: &Record| Record {
        dependencies: record.dependencies.iter().map(follow).collect(),
        deleted_with: record.deleted_with.as_ref().map(follow),
        ..record.clone()
    };
    let others = work.state.records.values().filter(|record| !instances.contains(&record.instance));
    let others = others.map(|record| Record {
        retired: record.retired || keys.contains(&record.key),
        ..relinked(record)
    });
    claimed
        .iter()
        .map(|(key, record)| Record { key: (*key).clone(), retired: false, ..relinked(record) })
        .chain(others)
        .collect()
}

/// A declaration's record. An import has now been seen declared, even if its step is never
/// reached, so a later plan may delete it.
fn seen(decision: &Decision) -> Option<Arc<Record>> {
    let record = decision.record.as_ref()?;
    let desired = &decision.desired.inputs;
    if record.origin == Origin::Declared || desired.values().any(Value::has_unknown) {
        return Some(record.clone());
    }
    let signature = &decision.resource_type.schema().signature;
    let inputs = reconcile(signature, desired, Basis::Unsent, &record.inputs);
    Some(Arc::new(Record { origin: Origin::Declared, inputs, ..Record::clone(record) }))
}

/// Records the outputs, and lets go of what no record needs any more.
pub(super) fn close(run: &Run<'_>, state: State) {
    let Run { work, stack, site, .. } = run;
    let records = &state.records;
    let mut edits = Vec::new();
    let outputs = match work.options.destroy {
        true if records.is_empty() => Map::new(),
        true => work.state.outputs.clone(),
        false => nodes::outputs(stack, &run.values.borrow(), Some(&work.state.outputs)),
    };
    if outputs != work.state.outputs {
        edits.push(Edit::Outputs(outputs));
    }
    let providers = providers_in_use(run, &state);
    if providers != state.providers {
        edits.push(Edit::Providers(providers));
    }
    let is_wiped = work.options.destroy && records.is_empty() && !work.deletions.is_empty();
    edits.extend(is_wiped.then(|| Edit::Seed(uuid::Uuid::new_v4().simple().to_string())));
    if !state.generations.is_empty() {
        let alive: HashSet<_> = records.values().map(|it| lineage(&it.token, &it.name)).collect();
        let spent = state.generations.into_keys().filter(|name| is_wiped || alive.contains(name));
        edits.extend(spent.map(|name| Edit::Generation(name, None)));
    }
    site.books.enter(edits);
}

fn providers_in_use(run: &Run<'_>, state: &State) -> BTreeMap<String, Settings> {
    let values = run.values.borrow();
    let declared = run.stack.nodes.iter().zip(values.iter()).filter_map(|pair| match pair {
        (node, Value::Resource(own)) if matches!(node.kind, NodeKind::Provider { .. }) => {
            Some((node.key.clone(), Map::clone(&own.outputs)))
        }
        _ => None,
    });
    let mut providers = run.environment.providers_to_record(state, declared);
    let used: HashSet<_> = state.records.values().filter_map(|it| it.provider.as_ref()).collect();
    providers.retain(|key, _| used.contains(key));
    providers
}
