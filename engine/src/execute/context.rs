//! What every call of a run shares: the working state, the secrets to hide, and the observer.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;

use super::working_state::{WorkingState, put};
use crate::events::{Activity, Controls, Event, Failure};
use crate::findings::shell_word;
use crate::mask::SecretTexts;
use crate::provider::WRITE_TIMEOUT;
use crate::provider::{Call, Environment, Observed, Progress, ProviderError, Settings};
use crate::schema::ResourceSchema;
use crate::state::{Edit, Instance, Ledger, Pending, Record, State, Status};
use crate::value::Value;

pub(super) struct Context<'a> {
    pub(super) state: WorkingState<'a>,
    pub(super) environment: &'a Environment,
    pub(super) controls: &'a Controls<'a>,
    pub(super) ledger: &'a Ledger,
    secrets: Mutex<SecretTexts>,
}

impl<'a> Context<'a> {
    pub(super) fn new(
        ledger: &'a Ledger,
        state: &State,
        environment: &'a Environment,
        controls: &'a Controls<'a>,
    ) -> Self {
        let secrets = Mutex::new(state.secret_texts());
        Self {
            state: WorkingState::open(ledger, state, environment),
            environment,
            controls,
            ledger,
            secrets,
        }
    }

    pub(super) fn secrets(&self) -> MutexGuard<'_, SecretTexts> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn require_key(&self) -> Result<(), ProviderError> {
        Ok(self.ledger.require_key()?)
    }

    pub(super) fn notice(&self, key: &str, text: &str) {
        (self.controls.observer)(Event::Notice { key, text });
    }

    pub(super) fn failure(&self, key: &str, error: ProviderError) -> Failure {
        let ProviderError { message, hint, .. } = self.secrets().redact_error(error);
        // A provider does not know the key.
        let hint = hint
            .map(|hint| hint.replace("--replace KEY", &format!("--replace {}", shell_word(key))));
        Failure { key: key.to_owned(), message, hint }
    }

    /// Runs `work`, and tells the observer when it starts and how it ends.
    pub(super) async fn watched<T>(
        &self,
        key: &str,
        activity: Activity,
        work: impl Future<Output = Result<T, ProviderError>>,
    ) -> Result<T, ProviderError> {
        let started = Instant::now();
        (self.controls.observer)(Event::Started { key, activity });
        let result = work.await;
        (self.controls.observer)(match result {
            Ok(_) => Event::Finished { key, activity, took: started.elapsed() },
            Err(_) => Event::Failed { key, activity },
        });
        result
    }

    /// Journals what is about to be written, and returns once that would survive a crash.
    /// If it cannot, the run stops.
    pub(super) async fn write_ahead(&self, intent: Vec<Edit>) -> Result<(), ProviderError> {
        self.state.apply(intent);
        self.ledger.flush().await.map_err(|error| {
            self.controls.stop.cancel();
            error.into()
        })
    }

    /// `record` with what the cloud answered for it, secrets marked.
    pub(super) fn with_answer(
        &self,
        schema: &ResourceSchema,
        record: Record,
        observed: Observed,
    ) -> Record {
        let failed = observed.failed || observed.fault.is_some();
        let Observed { id, mut live, mut outputs, private, .. } = observed;
        let signature = &schema.signature;
        let mut secrets = self.secrets();
        secrets.mark_after(&record.live, &mut live, signature, &signature.inputs, &record.inputs);
        secrets.mark_after(
            &record.live,
            &mut outputs,
            signature,
            &signature.outputs,
            &record.inputs,
        );
        secrets.learn(outputs.values());
        live.share(&record.inputs);
        let id = if record.id.is_empty() || schema.plans_itself { id } else { record.id };
        let status = if failed { Status::Failed } else { Status::Ready };
        Record { id, live, outputs, private, status, ..record }.with_private_marked(schema)
    }

    pub(super) fn pending(&self) -> Pending {
        Pending { since: self.environment.clock.now(), operation: None }
    }

    pub(super) fn tracker<'t>(&'t self, key: &'t str, instance: Instance) -> Tracker<'t> {
        Tracker { context: self, key, instance }
    }
}

/// Hears a provider's progress on one record.
pub(super) struct Tracker<'a> {
    context: &'a Context<'a>,
    key: &'a str,
    instance: Instance,
}

impl Tracker<'_> {
    pub(super) fn call<'c>(
        &'c self,
        settings: &'c Settings,
        timeout: Option<Duration>,
    ) -> Call<'c> {
        Call { settings, timeout: timeout.unwrap_or(WRITE_TIMEOUT), progress: self }
    }
}

impl Progress for Tracker<'_> {
    fn waiting(&self, reason: &str) {
        let reason = self.context.secrets().redact(reason);
        (self.context.controls.observer)(Event::Waiting { key: self.key, reason: &reason });
    }

    fn is_watched(&self) -> bool {
        true
    }

    fn may_write(&self) -> bool {
        self.context.ledger.holds_lock()
    }

    fn redact(&self, text: &str) -> String {
        self.context.secrets().redact(text)
    }

    fn intends(&self, private: Value) -> BoxFuture<'_, Result<(), ProviderError>> {
        Box::pin(async move {
            let gone = || ProviderError::refused("its record is gone");
            let record = self.context.state.get(self.instance).ok_or_else(gone)?;
            let found = self.context.environment.type_of(&record)?;
            let operation = record.status.pending().and_then(|it| it.operation.clone());
            let status = Status::Creating(Pending { operation, ..self.context.pending() });
            let record = Record { private, status, ..Record::clone(&record) };
            self.context.write_ahead(vec![put(record.with_private_marked(found.schema()))]).await
        })
    }

    fn accepted(&self, operation: &str) {
        let Some(record) = self.context.state.get(self.instance) else { return };
        let mut record = Record::clone(&record);
        if let Status::Creating(pending) | Status::Updating(pending) | Status::Deleting(pending) =
            &mut record.status
        {
            pending.operation = Some(operation.to_owned());
            self.context.state.apply([put(record)]);
        }
    }
}
