//! Refresh: reads each recorded resource, and says what changed outside cairn.
//!
//! The cloud's answer is held against its own earlier answer, never against the stack, so whatever
//! it respells, adds or withholds is the same on both sides.

mod compare;
mod keyless;
mod neighbours;

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures::StreamExt;

use self::compare::Update;
use self::neighbours::Held;
pub use self::neighbours::Neighbours;
use crate::diff::Drift;
use crate::error::EngineError;
use crate::events::{Controls, Event, Failure};
use crate::id::ResourceId;
use crate::mask::SecretTexts;
use crate::path::PropertyPath;
use crate::provider::{
    Call, Environment, Listed, Observed, ProviderError, ReadHint, ResourceType, Settings,
};
use crate::reads::READ_TIMEOUT;
use crate::resource::{Shares, inline_children, without_children};
use crate::schema::Shape;
use crate::schema::{Existence, ResourceSchema};
use crate::state::{Edit, Instance, Ledger, Record, State};
use crate::sweep::Sweep;
use crate::value::Map;

/// A cause such as a missing role fails every read alike, so reading stops after this many.
const MOST_FAILURES: usize = 20;

/// What a refresh found.
#[derive(Debug, Default)]
pub struct Refreshed {
    /// What makes state agree with the cloud.
    pub edits: Vec<Edit>,
    /// In the order of keys.
    pub drift: Vec<Drift>,
    /// The records in whose resources a neighbour's entries were passed over.
    pub shared: HashSet<Instance>,
}

/// What a refresh is for.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// To find all that has changed, other than what these stacks hold.
    Drift(&'a dyn Neighbours),
    /// The same, of what is about to be written. That keeps a neighbour's children, but not its
    /// entries, so those must be seen.
    DriftBeforeWrite(&'a dyn Neighbours),
    /// To find what a write would undo. It keeps the children that others have added to a list,
    /// so they are passed over, except for these, which it lists too.
    Write(&'a HashSet<ResourceId>),
}

/// Records that one call can read together.
struct Batch<'a> {
    resource_type: Arc<dyn ResourceType>,
    settings: Settings,
    records: Vec<&'a Record>,
}

/// Reads the resources in `state` that are `wanted`. It writes nothing, and one failed read fails
/// the whole.
pub async fn refresh(
    state: &State,
    environment: &Environment,
    wanted: &dyn Fn(&Record) -> bool,
    purpose: Purpose<'_>,
    controls: &Controls<'_>,
) -> Result<Refreshed, Vec<Failure>> {
    let whole = |message, hint| vec![Failure { key: "refresh".to_owned(), message, hint }];
    environment.admit(state).map_err(|error| whole(error.message, error.hint))?;
    let chosen: Vec<_> =
        state.records.values().filter(|it| !it.id.is_empty() && wanted(it)).collect();
    if chosen.is_empty() {
        return Ok(Refreshed::default());
    }
    let secrets = state.secret_texts();
    let failure = |(record, error): (&Record, ProviderError)| {
        let ProviderError { message, hint, .. } = secrets.redact_error(error);
        Failure { key: record.key.clone(), message, hint }
    };
    let batches = batches(&chosen, state, environment).map_err(|error| vec![failure(error)])?;
    let shares = Shares::of(state.records.values(), state, environment);
    let reading = read(&batches, environment, &secrets, &shares, purpose, controls);
    let updates = controls.stop.run_until_cancelled(reading).await;
    let updates = updates.ok_or_else(|| whole("interrupted".to_owned(), None))?;
    let mut updates =
        updates.map_err(|errors| errors.into_iter().map(failure).collect::<Vec<_>>())?;

    updates.sort_by_key(|(record, _)| (&record.key, record.instance));
    let mut refreshed = Refreshed::default();
    for (record, Update { edit, drift, is_shared }) in updates {
        refreshed.shared.extend(is_shared.then_some(record.instance));
        refreshed.edits.extend(edit);
        refreshed.drift.extend(drift);
    }
    Ok(refreshed)
}

impl Refreshed {
    /// Appends the edits to the ledger, unless they hold a secret and there is no key for it.
    pub fn record(&self, ledger: &Ledger) -> Result<(), EngineError> {
        ledger.require_key_for(&self.edits)?;
        if !self.edits.is_empty() {
            ledger.append(self.edits.clone());
        }
        Ok(())
    }
}

fn batches<'a>(
    records: &[&'a Arc<Record>],
    state: &State,
    environment: &Environment,
) -> Result<Vec<Batch<'a>>, (&'a Record, ProviderError)> {
    let mut alike: BTreeMap<_, Vec<&Record>> = BTreeMap::new();
    for record in records {
        let way = (&record.token, &record.version, &record.provider, &record.subscription);
        alike.entry(way).or_default().push(record);
    }
    let mut batches = Vec::new();
    for records in alike.into_values() {
        let Some(&first) = records.first() else { continue };
        let resource_type = environment.type_of(first).map_err(|error| (first, error))?;
        if resource_type.schema().existence != Existence::Local {
            let settings = environment.settings_of(first, state);
            batches.push(Batch { resource_type, settings, records });
        }
    }
    Ok(batches)
}

async fn read<'a>(
    batches: &[Batch<'a>],
    environment: &Environment,
    secrets: &SecretTexts,
    shares: &Shares<'_>,
    purpose: Purpose<'_>,
    controls: &Controls<'_>,
) -> Result<Vec<(&'a Record, Update)>, Vec<(&'a Record, ProviderError)>> {
    let total = batches.iter().map(|batch| batch.records.len()).sum();
    let (done, held) = (Cell::new(0), tokio::sync::OnceCell::new());
    let parallel = controls.parallel.max(1);
    let listed = list(batches, purpose, parallel).await;
    let judge = async |schema: &ResourceSchema, record: &Record, mut answer: Option<Observed>| {
        let (mut own, mut is_shared) = (Ok(None), false);
        if let Some(Observed { live, .. }) = &mut answer {
            shares.ignore_in(record, live);
            ignore_new_children(schema, record, purpose, live);
            if let Purpose::Drift(neighbours) | Purpose::DriftBeforeWrite(neighbours) = purpose
                && (*live != record.live || !record.unmanaged_children.is_empty())
            {
                let find =
                    async || Ok::<_, String>(Held::by(&neighbours.states().await?, environment));
                let held = held.get_or_init(find).await.as_ref();
                own = held.map(|it| it.set_aside(schema, record, live));
                is_shared = matches!(purpose, Purpose::Drift(_))
                    && held.is_ok_and(|it| it.ignore_entries(record, live));
            }
        }
        let recorded = own.as_ref().ok().and_then(Option::as_ref).unwrap_or(record);
        let Update { edit, drift, .. } = compare::compare(schema, recorded, answer, secrets);
        match own {
            Err(cause) if drift.is_some() => Err(ProviderError::refused(cause.clone())),
            Err(_) => Ok(Update { edit, drift, is_shared }),
            Ok(own) => {
                Ok(Update { edit: edit.or(own.map(|it| Edit::Put(it.into()))), drift, is_shared })
            }
        }
    };
    let update = async |batch: &Batch<'a>, record: &Record, listed: Option<Observed>| {
        let schema = batch.resource_type.schema();
        // A list may be behind, or not say who made a change, so a read has the last word.
        if listed.is_some()
            && let Ok(update) = judge(schema, record, listed).await
            && !update.matters(schema, record)
        {
            return Ok(update);
        }
        let timeout = environment.timeouts_of(record).read.unwrap_or(READ_TIMEOUT);
        let (call, hint) = (Call { timeout, ..batch.call() }, ReadHint::Recorded(record.prior()));
        judge(schema, record, batch.resource_type.read(call, &record.id, hint).await?).await
    };
    let finish = async |(batch, record, listed): (&Batch<'a>, &'a Record, Option<Observed>)| {
        let update = update(batch, record, listed).await;
        done.set(done.get() + 1);
        (controls.observer)(Event::Read { done: done.get(), total });
        (record, update)
    };
    let mut outcomes = futures::stream::iter(listed).map(finish).buffer_unordered(parallel);
    let (mut updates, mut errors) = (Vec::new(), Vec::new());
    while errors.len() < MOST_FAILURES {
        match outcomes.next().await {
            Some((record, Ok(finding))) => updates.push((record, finding)),
            Some((record, Err(error))) => errors.push((record, error)),
            None => break,
        }
    }
    errors.sort_by_key(|(record, _)| &record.key);
    if errors.is_empty() { Ok(updates) } else { Err(errors) }
}

/// Each record, with its answer if a list or a parent holds one.
async fn list<'a, 'b>(
    batches: &'b [Batch<'a>],
    purpose: Purpose<'_>,
    parallel: usize,
) -> Vec<(&'b Batch<'a>, &'a Record, Option<Observed>)> {
    // The wider a list, the more it may lag, so what guards a write keeps to the narrowest.
    let sweep = matches!(purpose, Purpose::Drift(_)).then(Sweep::default);
    let (parents, others): (Vec<_>, _) =
        batches.iter().partition(|it| !it.resource_type.schema().child_lists.is_empty());
    let mut listed = Vec::new();
    for batches in [parents, others] {
        let lists = futures::stream::iter(batches).map(|batch| batch.list(sweep.as_ref()));
        listed.extend(lists.buffer_unordered(parallel).concat().await);
    }
    listed
}

/// Passes over the new children that no write of their parent would touch.
fn ignore_new_children(
    schema: &ResourceSchema,
    record: &Record,
    purpose: Purpose<'_>,
    live: &mut Map,
) {
    // Such a provider leaves alone a list that the stack omits, whose items have types of their own.
    for (name, input) in schema.signature.inputs.properties.iter().filter(|_| schema.plans_itself) {
        let is_of_objects =
            matches!(&input.shape, Shape::List(item) if matches!(**item, Shape::Object(_)));
        // A write that begins to declare it would undo what is new there, unless it keeps those.
        let is_safe = !matches!(purpose, Purpose::Write(_))
            || schema.child_lists.iter().any(|it| it.path.root() == Some(name));
        if is_of_objects
            && is_safe
            && input.cloud_default
            && !record.inputs.contains_key(name)
            && !record.live.is_empty()
        {
            PropertyPath::of(name).copy(&record.live, live);
        }
    }
    if schema.child_lists.is_empty() {
        return;
    }
    let known =
        [&record.inputs, &record.live].map(|it| inline_children(schema, &record.id, it).known);
    let is_new = |child: &ResourceId| !known.iter().any(|it| it.contains_key(child));
    let is_left_alone = |child: &ResourceId| match purpose {
        _ if schema.list_of(child.as_str()).is_some_and(|list| !list.is_written) => true,
        Purpose::Write(listed) => !listed.contains(child),
        Purpose::Drift(_) | Purpose::DriftBeforeWrite(_) => false,
    };
    *live = without_children(schema, &record.id, std::mem::take(live), |it| {
        is_new(it) && is_left_alone(it)
    });
}

impl<'a> Batch<'a> {
    fn call(&self) -> Call<'_> {
        Call::to_read(&self.settings)
    }

    async fn list(&self, sweep: Option<&Sweep>) -> Vec<(&Self, &'a Record, Option<Observed>)> {
        let wanted = self.records.iter().map(|it| (it.id.as_str(), ReadHint::Recorded(it.prior())));
        let listed = self.resource_type.list(self.call(), &wanted.collect::<Vec<_>>(), sweep).await;
        let mut answers = listed.into_iter().map(|listed| match listed {
            Listed::Whole(observed) => Some(*observed),
            Listed::Present | Listed::Missing | Listed::Unknown => None,
        });
        self.records.iter().map(|record| (self, *record, answers.next().flatten())).collect()
    }
}
