//! What a run checks and records before its first step.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::run::Run;
use super::working_state::put;
use crate::error::EngineError;
use crate::plan::{Decision, Planned, Work};
use crate::provider::{PriorState, Proposal, ProposalContext, Settings};
use crate::resource::declared_import;
use crate::state::{Edit, Instance, Ledger, Origin, Owner, Record, Status, generation_key};
use crate::value::{Map, Value};

/// Refuses, before any write, a plan whose secrets cannot be opened or stored.
pub(crate) fn require_key(planned: &Planned, ledger: &Ledger) -> Result<(), EngineError> {
    let Planned { plan, work, .. } = planned;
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
    if !work.options.destroy && (stored().any(Value::has_sealed) || plan.lacks_key()) {
        return Err(EngineError::state(
            "some secrets cannot be opened, so it is not known whether they changed",
        )
        .hint("set CAIRN_PASSPHRASE or PULUMI_CONFIG_PASSPHRASE to the stack's passphrase"));
    }
    Ok(())
}

/// Records, in one piece: the cloud, the owner, the seed, imports, moves and new guards.
pub(super) fn record_what_needs_no_call(run: &Run<'_>, recorded_providers: &BTreeMap<String, Map>) {
    let Run { work, stack, context, .. } = run;
    let environment = context.environment;
    let mut edits = Vec::from_iter(new_owner(run).map(Edit::Owner));
    if work.declared().any(|(_, decision)| decision.step.is_some()) {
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
    edits.extend(dependency_lists(run));
    let records = rekeyed(work, |node| &stack.nodes[node].key).into_iter();
    let mut records = records.map(|record| (record.instance, record)).collect();
    doubt_givers(run, &mut records);
    add_guards(run, &mut records);
    edits.extend(records.into_values().map(put));
    context.state.apply(edits);
}

/// The lists that the records have, under the keys that they move to, and those that they will have.
fn dependency_lists(Run { work, stack, planned, .. }: &Run<'_>) -> Option<Edit> {
    let moves = planned.plan.steps.iter().filter_map(|it| Some((it.moved_from.as_ref()?, &it.key)));
    let moves: HashMap<_, _> = moves.collect();
    let mut lists =
        work.state.relinked_lists(|key| Some(moves.get(key).map_or(key, |to| *to).clone()));
    lists.extend(work.needs.lists(stack));
    (lists != work.state.dependency_lists).then_some(Edit::DependencyLists(lists))
}

/// Once another declaration has written to what a record hands over, that record is no longer
/// true. If the run ends there and the edit is taken back, it has to be written again.
fn doubt_givers(run: &Run<'_>, records: &mut BTreeMap<Instance, Record>) {
    let givers = run.planned.operations.iter().filter(|it| it.hands_over);
    for operation in givers {
        let Some(giver) = operation.record.as_ref().filter(|it| it.status == Status::Ready) else {
            continue;
        };
        let record = records.entry(giver.instance).or_insert_with(|| Record::clone(giver));
        record.status = Status::Failed;
        // With no earlier answer, what the other declaration wrote is not taken for drift.
        if operation.resource_type.schema().has_own_id() {
            record.live = Map::new();
        } else if operation.resource_type.schema().entries_are_files && !operation.spared.is_empty()
        {
            let prior = Some(PriorState { spared: &operation.spared, ..giver.prior() });
            let context = Some(ProposalContext { settings: &Settings::new(), prior });
            let proposal = Proposal { context, ..Proposal::create(Some(&giver.id), &giver.inputs) };
            if let Some(private) = operation.resource_type.plan(&proposal).private {
                record.private =
                    if giver.private.has_secret() { Value::secret(private) } else { private };
            }
        }
    }
}

/// A new `protect` or `retainOnDelete` holds even if its step fails, or is never reached.
fn add_guards(Run { work, stack, .. }: &Run<'_>, records: &mut BTreeMap<Instance, Record>) {
    for (node, decision) in work.declared().filter(|(_, it)| !it.held && it.replacement().is_none())
    {
        let Some((old, declaration)) = decision.record.as_ref().zip(stack.declaration(node)) else {
            continue;
        };
        let (protect, retain) =
            (declaration.options.protect == Some(true), declaration.options.retain_on_delete);
        if (protect && !old.protect) || (retain && !old.retain_on_delete) {
            let record = records.entry(old.instance).or_insert_with(|| Record::clone(old));
            record.protect |= protect;
            record.retain_on_delete |= retain;
        }
    }
}

/// State with no owner gets one with its next change. Another takes over only an empty one.
fn new_owner(run: &Run<'_>) -> Option<Owner> {
    let state = &run.work.state;
    let ours = Owner { project: run.stack.project.clone(), stack: run.stack.instance.clone() };
    let has_changes = run.planned.plan.has_changes();
    let is_due = match &state.owner {
        Some(owner) => *owner != ours && state.records.is_empty() && has_changes,
        None => has_changes,
    };
    is_due.then_some(ours)
}

/// A soft-deleted resource keeps its name, so a generated name is never drawn twice: its
/// generation is noted before its record goes.
fn next_generations(run: &Run<'_>) -> Vec<Edit> {
    let Run { work, stack, .. } = run;
    let next = |record: &Record, generation| {
        Edit::Generation(generation_key(&record.token, &record.name), Some(generation))
    };
    let replaced = work.decisions.iter().flatten().filter(|it| it.desired.name_varies);
    let replaced = replaced.filter_map(|it| Some(next(it.record.as_ref()?, it.desired.generation)));
    let deleted = run.planned.deleted().filter_map(|(operation, record)| {
        let schema = operation.resource_type.schema();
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
    let relinked = |record: &Record| record.relinked(|key| Some(follow(key)));
    let others = work.state.records.values().filter(|record| !instances.contains(&record.instance));
    let others = others.map(|record| match record.retired {
        // An old half stays with its successor.
        true => Record { key: follow(&record.key), ..relinked(record) },
        false => Record { retired: keys.contains(&record.key), ..relinked(record) },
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
    Some(Arc::new(declared_import(decision.resource_type.schema(), record, desired)))
}
