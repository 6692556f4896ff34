//! Refresh: reads each recorded resource, and says what changed outside cairn.
//!
//! The cloud's answer is held against its own earlier answer, never against the stack, so whatever
//! it respells, adds or withholds is the same on both sides.

mod compare;
mod keyless;

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use futures::StreamExt;

use self::compare::Finding;
use crate::error::EngineError;
use crate::events::{Controls, Event, Failure};
use crate::mask::SecretTexts;
use crate::plan::Drift;
use crate::provider::{Call, Environment, Observed, ProviderError, ResourceType, Settings};
use crate::schema::Existence;
use crate::shares::Shares;
use crate::state::{Edit, Ledger, Record, State};
use crate::value::Value;

/// A cause such as a missing role fails every read alike, so reading stops after this many.
const MOST_FAILURES: usize = 20;

/// What a refresh found.
#[derive(Debug, Default)]
pub struct Refreshed {
    /// What makes state agree with the cloud.
    pub edits: Vec<Edit>,
    /// In the order of keys.
    pub drift: Vec<Drift>,
}

/// Records that one call can read together.
struct Batch<'a> {
    resource_type: Arc<dyn ResourceType>,
    settings: Settings,
    records: Vec<&'a Record>,
}

/// Reads the resources in `state`, or `only` those with these keys. It writes nothing, and one
/// failed read fails the whole.
pub async fn refresh(
    state: &State,
    environment: &Environment,
    only: Option<&[String]>,
    controls: &Controls<'_>,
) -> Result<Refreshed, Vec<Failure>> {
    let whole = |message, hint| vec![Failure { key: "refresh".to_owned(), message, hint }];
    environment.admit(state).map_err(|error| whole(error.message, error.hint))?;
    let secrets = secrets_in(state);
    let failure = |(record, error): (&Record, ProviderError)| {
        let ProviderError { message, hint, .. } = secrets.redact_error(error);
        Failure { key: record.key.clone(), message, hint }
    };
    let batches = batches(state, environment, only).map_err(|error| vec![failure(error)])?;
    let shares = Shares::of(state.records.values(), environment);
    let reading = read(&batches, &secrets, &shares, controls);
    let findings = controls.stop.run_until_cancelled(reading).await;
    let findings = findings.ok_or_else(|| whole("interrupted".to_owned(), None))?;
    let mut findings =
        findings.map_err(|errors| errors.into_iter().map(failure).collect::<Vec<_>>())?;

    findings.sort_by_key(|(record, _)| (&record.key, record.instance));
    let mut refreshed = Refreshed::default();
    for (_, Finding { edit, drift }) in findings {
        refreshed.edits.extend(edit);
        refreshed.drift.extend(drift);
    }
    Ok(refreshed)
}

impl Refreshed {
    /// Appends the edits to the ledger, unless they hold a secret and there is no key for it.
    pub fn record(&self, ledger: &Ledger) -> Result<(), EngineError> {
        require_key(&self.edits, ledger)?;
        if !self.edits.is_empty() {
            ledger.append(self.edits.clone());
        }
        Ok(())
    }
}

/// Without the key, the ledger would store the secrets in `edits` as withheld.
pub(crate) fn require_key(edits: &[Edit], ledger: &Ledger) -> Result<(), EngineError> {
    let has_secret = |edit: &Edit| match edit {
        Edit::Put(record) => record.values().any(Value::has_secret),
        Edit::Providers(all) => all.values().flat_map(Settings::values).any(Value::has_secret),
        Edit::Outputs(outputs) => outputs.values().any(Value::has_secret),
        Edit::Remove(_) | Edit::Cloud(_) | Edit::Seed(_) | Edit::Generation(..) => false,
    };
    if edits.iter().any(has_secret) { ledger.require_key() } else { Ok(()) }
}

/// Every secret that state holds open.
fn secrets_in(state: &State) -> SecretTexts {
    let records = state.records.values().flat_map(|record| record.values());
    SecretTexts::of(records.chain(state.providers.values().flat_map(Settings::values)))
}

fn batches<'a>(
    state: &'a State,
    environment: &Environment,
    only: Option<&[String]>,
) -> Result<Vec<Batch<'a>>, (&'a Record, ProviderError)> {
    let only: Option<HashSet<_>> = only.map(|keys| keys.iter().collect());
    let mut alike: BTreeMap<_, Vec<&Record>> = BTreeMap::new();
    for record in state.records.values() {
        if !record.id.is_empty() && only.as_ref().is_none_or(|keys| keys.contains(&record.key)) {
            let way = (&record.token, &record.version, &record.provider, &record.subscription);
            alike.entry(way).or_default().push(record);
        }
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
    secrets: &SecretTexts,
    shares: &Shares<'_>,
    controls: &Controls<'_>,
) -> Result<Vec<(&'a Record, Finding)>, Vec<(&'a Record, ProviderError)>> {
    let total = batches.iter().map(|batch| batch.records.len()).sum();
    let done = Cell::new(0);
    let parallel = controls.parallel.max(1);
    let listed: Vec<_> =
        futures::stream::iter(batches).map(Batch::list).buffer_unordered(parallel).concat().await;
    let finish = async |(batch, record, listed): (&Batch<'a>, &'a Record, Option<Observed>)| {
        let Batch { resource_type, .. } = batch;
        let mut answer = match listed {
            Some(observed) => Ok(Some(observed)),
            None => resource_type.read(batch.call(), &record.id, Some(record.known())).await,
        };
        if let Ok(Some(observed)) = &mut answer {
            shares.overlook(record, &mut observed.live);
        }
        done.set(done.get() + 1);
        (controls.observer)(Event::Read { done: done.get(), total });
        let schema = resource_type.schema();
        (record, answer.map(|answer| compare::compare(schema, record, answer, secrets)))
    };
    let mut outcomes = futures::stream::iter(listed).map(finish).buffer_unordered(parallel);
    let (mut findings, mut errors) = (Vec::new(), Vec::new());
    while errors.len() < MOST_FAILURES {
        match outcomes.next().await {
            Some((record, Ok(finding))) => findings.push((record, finding)),
            Some((record, Err(error))) => errors.push((record, error)),
            None => break,
        }
    }
    errors.sort_by_key(|(record, _)| &record.key);
    if errors.is_empty() { Ok(findings) } else { Err(errors) }
}

impl<'a> Batch<'a> {
    fn call(&self) -> Call<'_> {
        Call::to_read(&self.settings)
    }

    /// Each record, with its answer if a list holds one.
    async fn list(&self) -> Vec<(&Self, &'a Record, Option<Observed>)> {
        let wanted: Vec<_> = self.records.iter().map(|it| (it.id.as_str(), it.known())).collect();
        let mut answers = self.resource_type.read_many(self.call(), &wanted).await.into_iter();
        self.records.iter().map(|record| (self, *record, answers.next().flatten())).collect()
    }
}
