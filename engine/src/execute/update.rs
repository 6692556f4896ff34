//! An update in place.

use std::sync::Arc;

use super::books::put;
use super::resource::Job;
use super::site::{Tracker, pending};
use super::verify;
use crate::events::Activity;
use crate::plan::Change;
use crate::plan::subject::Desired;
use crate::provider::{Effect, Known, ProviderError};
use crate::schema::Existence;
use crate::shares::Shares;
use crate::state::{Record, Status};
use crate::value::Map;

impl Job<'_, '_> {
    pub(super) async fn update(
        &self,
        old: &Record,
        desired: Desired,
        changes: &[Change],
    ) -> Result<Arc<Record>, ProviderError> {
        self.check_complete(&desired)?;
        let update = self.send_update(old, desired.inputs, changes);
        self.run.site.watched(self.key, Activity::Update, update).await
    }

    async fn send_update(
        &self,
        old: &Record,
        inputs: Map,
        changes: &[Change],
    ) -> Result<Arc<Record>, ProviderError> {
        let Job { run, subject, key, .. } = self;
        let site = &run.site;
        let tracker = site.tracker(key, old.instance);
        let mut baseline = subject.baseline(old, &inputs).into_owned();
        let mut sent = inputs.clone();
        self.keep_ignored_live(&tracker, old, [&mut baseline, &mut sent]).await?;
        let shares = Shares::of(&site.books.under(&old.id), run.environment);
        shares.carry(&old.id, &subject.schema().signature, &mut sent);
        // Until the write is known to have landed, it may need what it needed before or needs now.
        let mut dependencies =
            [old.dependencies.clone(), self.declared(old.clone()).dependencies].concat();
        dependencies.sort();
        dependencies.dedup();
        let in_doubt =
            |status| Record { status, dependencies: dependencies.clone(), ..old.clone() };
        if subject.schema().existence != Existence::Local {
            site.write_ahead(vec![put(in_doubt(Status::Updating(pending())))]).await?;
        }
        let call = tracker.call(&subject.settings, subject.declaration.options.timeouts.update);
        let previous = Known { inputs: &baseline, ..old.known() };
        let mut observed =
            match subject.resource_type.write(call, &old.id, &sent, Some(previous)).await {
                Ok(observed) => observed,
                Err(error) => {
                    match error.effect {
                        Effect::Refused => site.books.enter([put(old.clone())]),
                        Effect::Failed => site.books.enter([put(in_doubt(Status::Failed))]),
                        Effect::Uncertain => {}
                    }
                    return Err(error);
                }
            };
        shares.overlook(old, &mut observed.live);
        let id = if subject.schema().existence == Existence::Local {
            String::new()
        } else {
            old.id.clone()
        };
        let written = Record { id, inputs, ..old.clone() };
        let mut record = self.declared(site.with_answer(subject.schema(), written, observed));
        for path in verify::not_made(&subject.schema().signature, old, &record, changes) {
            run.warn(key, format!("Azure accepted the update, but did not change `{path}`; the next plan shows it again"));
            path.before_index().copy(&baseline, &mut record.inputs);
        }
        let is_ignored = |path: &_| {
            subject.declaration.options.ignore_changes.iter().any(|it| it.overlaps(path))
        };
        for path in verify::drift_left(&subject.schema().signature, old, &record, changes) {
            if !is_ignored(&path) {
                path.before_index().copy(&old.live, &mut record.live);
            }
        }
        Ok(site.books.put(record))
    }

    /// Puts the live value at each ignored path, so that a write for another reason keeps it.
    async fn keep_ignored_live(
        &self,
        tracker: &Tracker<'_>,
        old: &Record,
        into: [&mut Map; 2],
    ) -> Result<(), ProviderError> {
        let subject = &self.subject;
        let options = &subject.declaration.options;
        if options.ignore_changes.is_empty() || subject.schema().existence == Existence::Local {
            return Ok(());
        }
        let call = tracker.call(&subject.settings, Some(subject.declaration.read_timeout()));
        let Some(observed) = subject.resource_type.read(call, &old.id, Some(old.known())).await?
        else {
            return Err(ProviderError::refused(format!("{} no longer exists", old.id))
                .hint("run `cairn apply --refresh` to make it again"));
        };
        let live = verify::present_inputs(&subject.schema().signature, old, &observed.live);
        for inputs in into {
            for pattern in &options.ignore_changes {
                pattern.copy(&live, inputs);
            }
        }
        Ok(())
    }
}
