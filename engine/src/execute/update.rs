//! An update in place.

use std::collections::HashSet;
use std::sync::Arc;

use super::context::Tracker;
use super::job::Job;
use super::resource::off_plan;
use super::verify;
use super::working_state::put;
use crate::diff::{self, Change};
use crate::events::Activity;
use crate::id::ResourceId;
use crate::provider::{Effect, Intent, PriorState, Proposal, ProviderError, ReadHint};
use crate::resource::{
    Desired, Parts, Shares, covering, declared_import, has_parts, has_recorded_asset,
    inline_children, without_children,
};
use crate::schema::{ChildList, Existence, ResourceSchema};
use crate::state::{Origin, Record, Status};
use crate::value::{Map, Value};

impl Job<'_, '_> {
    pub(super) async fn update(
        &self,
        old: &Record,
        desired: Desired,
        changes: &[Change],
    ) -> Result<Arc<Record>, ProviderError> {
        self.check_complete(&desired.inputs)?;
        self.check_allowed(&desired, Some(old))?;
        self.check_unforeseen(&desired, Some(old)).await?;
        let old = match old.origin {
            Origin::Imported => &declared_import(self.resource.schema(), old, &desired.inputs),
            Origin::Declared => old,
        };
        let update = self.send_update(old, desired.inputs, changes);
        self.run.context.watched(self.key, Activity::Update, update).await
    }

    async fn send_update(
        &self,
        old: &Record,
        inputs: Map,
        changes: &[Change],
    ) -> Result<Arc<Record>, ProviderError> {
        let Job { run, resource, key, .. } = self;
        let (context, schema) = (&run.context, resource.schema());
        let tracker = context.tracker(key, old.instance);
        let spared = self.spared_parts(old, &inputs)?;
        let is_spared = |child: &ResourceId| spared.binary_search(child).is_ok();

        let mut baseline = resource.baseline(old, &inputs);
        let preserving = |inputs: &Map| {
            diff::with_preserved(&schema.signature, &baseline, &old.preserved, inputs)
        };
        let (preserved, mut last) = (preserving(&inputs), preserving(&baseline));
        let mut sent = preserved.clone();
        self.keep_ignored_live(&tracker, old, [&mut baseline, &mut last, &mut sent]).await?;
        self.check_complete(&sent)?;
        let under = schema.id(&old.id).map(|id| context.state.under(&id)).unwrap_or_default();
        let shares = Shares::of(&under, &run.work.state, context.environment);
        shares.carry(&old.id, &schema.signature, &mut sent);
        let last =
            without_children(schema, &old.id, covering(&last, &old.attempts, &sent), is_spared);

        let in_doubt = self.in_doubt(old, &inputs, changes);
        if schema.existence != Existence::Local {
            context
                .write_ahead(vec![put(Record {
                    status: Status::Updating(context.pending()),
                    ..in_doubt.clone()
                })])
                .await?;
        }
        let call = tracker.call(&resource.settings, resource.declaration.options.timeouts.update);
        // A part that was taken over has never been read, so it is written like a new resource.
        let is_unread = !schema.plans_itself
            && old.status == Status::Failed
            && old.live.is_empty()
            && old.outputs.is_empty()
            && old.private == Value::Null;
        let prior =
            (!is_unread).then_some(PriorState { inputs: &last, spared: &spared, ..old.prior() });
        let mut observed = match self.write(call, &old.id, &sent, prior).await {
            Ok(observed) => observed,
            Err(mut error) => {
                match (error.partial.take(), error.effect) {
                    (Some(left), _) => {
                        _ = context.state.put(
                            Record { private: left.private, ..in_doubt }
                                .with_private_marked(schema),
                        )
                    }
                    (None, Effect::Refused) => _ = context.state.put(old.clone()),
                    (None, Effect::Failed) => _ = context.state.put(in_doubt),
                    (None, Effect::Uncertain) => {}
                }
                return Err(error);
            }
        };

        run.report_fault(key, &mut observed);
        let live = without_children(schema, &old.id, old.live.clone(), is_spared);
        shares
            .ignore_in(&Record { inputs: inputs.clone(), live, ..old.clone() }, &mut observed.live);
        observed.live = without_strangers(schema, old, &inputs, observed.live);
        let id = if schema.existence == Existence::Local { String::new() } else { old.id.clone() };
        let written = Record { id, inputs, attempts: Vec::new(), ..old.clone() };
        let mut record = self.declared(context.with_answer(schema, written, observed));
        // An entry that it gives up stays if another declaration has it.
        let is_carried = |it: &&Change| {
            it.new.is_none()
                && it.path.find(&sent).is_some()
                && shares.has_entries_in(&old.id)
                && it.path.find(&preserved).is_none()
        };
        let changes: Vec<_> = changes.iter().filter(|it| !is_carried(it)).cloned().collect();
        record.preserve(schema, preserved);
        self.keep_what_is_left(old, &baseline, &mut record, &changes);
        Ok(context.state.put(record))
    }

    /// The record of an update that may have landed. Until that is known, the resource may hold,
    /// and need, all that it did before and all that it does now.
    fn in_doubt(&self, old: &Record, inputs: &Map, changes: &[Change]) -> Record {
        let mut record = Record { status: Status::Failed, ..old.clone() };
        record.dependencies.extend(self.declared(old.clone()).dependencies);
        record.dependencies.sort();
        record.dependencies.dedup();
        if *inputs != old.inputs && !old.attempts.contains(inputs) {
            record.attempts.push(inputs.clone());
        }
        let proposal = Proposal {
            intent: Intent::Update,
            changes,
            private: &old.private,
            ..Proposal::create(Some(&old.id), inputs)
        };
        record.private =
            self.resource.resource_type.plan(&proposal).private.unwrap_or(record.private);
        record.with_private_marked(self.resource.schema())
    }

    /// The parts that the update gives up and must leave in place, in order. Fails if it would
    /// remove one that its operations do not.
    fn spared_parts(&self, old: &Record, inputs: &Map) -> Result<Vec<ResourceId>, ProviderError> {
        let (resource, schema) = (&self.resource, self.resource.schema());
        if !has_parts(schema) {
            return Ok(Vec::new());
        }
        let parts = |all: &[&Map], private: &Value| {
            let mut parts = Parts::default();
            for inputs in all {
                let description =
                    resource.resource_type.describe(&resource.settings, inputs, private);
                parts.add(schema, &old.id, inputs, &description);
            }
            parts.known
        };
        let after = parts(
            &[inputs],
            if has_recorded_asset(inputs, &old.inputs) { &old.private } else { &Value::Null },
        );
        let before = parts(
            &[&old.inputs].into_iter().chain(&old.attempts).collect::<Vec<_>>(),
            &old.private,
        );
        let operations = || {
            [&self.run.writes, &self.run.old_halves].into_iter().filter_map(|it| it.get(&self.node))
        };
        let removed: HashSet<_> =
            operations().flat_map(|it| &it.removes).map(|it| &it.id).collect();
        let mut spared = Vec::new();
        for (id, part) in before.into_iter().filter(|(id, _)| !after.contains_key(id)) {
            if operations().any(|it| it.spared.binary_search(&id).is_ok())
                || !self.run.context.state.at(&id).is_empty()
            {
                spared.push(id);
            } else if part.is_removed_if_omitted && !removed.contains(&id) {
                return Err(off_plan(format!(
                    "it would delete {}",
                    part.name.as_deref().unwrap_or("a part of it")
                )));
            }
        }
        Ok(spared)
    }

    /// Leaves in `record` what the update did not change, so that later plans and refreshes still
    /// show it.
    fn keep_what_is_left(
        &self,
        old: &Record,
        baseline: &Map,
        record: &mut Record,
        changes: &[Change],
    ) {
        let signature = &self.resource.schema().signature;
        for path in
            self.resource.confirmed(record, verify::not_made(signature, old, record, changes))
        {
            let text = format!("the update was accepted, but did not change `{path}`");
            self.run.fall_short(self.key, text);
            path.before_index().copy(baseline, &mut record.inputs);
        }
        let ignored = &self.resource.declaration.options.ignore_changes;
        for path in verify::drift_left(signature, old, record, changes) {
            if !ignored.iter().any(|pattern| pattern.overlaps(&path)) {
                path.before_index().copy(&old.live, &mut record.live);
            }
        }
    }

    /// Puts the live value at each ignored path, so that a write for another reason keeps it.
    async fn keep_ignored_live(
        &self,
        tracker: &Tracker<'_>,
        old: &Record,
        into: [&mut Map; 3],
    ) -> Result<(), ProviderError> {
        let resource = &self.resource;
        let options = &resource.declaration.options;
        if options.ignore_changes.is_empty() || resource.schema().existence == Existence::Local {
            return Ok(());
        }
        let call = tracker.call(&resource.settings, Some(resource.declaration.read_timeout()));
        let read = resource.resource_type.read(call, &old.id, ReadHint::Recorded(old.prior()));
        let Some(observed) = read.await? else {
            return Err(ProviderError::refused(format!("{} no longer exists", old.id))
                .hint("run `cairn apply --refresh` to create it again"));
        };
        if observed.is_forgotten {
            return Ok(());
        }
        let live = verify::present_inputs(&resource.schema().signature, old, &observed.live);
        for inputs in into {
            options.ignore_changes.iter().for_each(|pattern| pattern.copy(&live, inputs));
        }
        Ok(())
    }
}

/// An answer less the children that somebody else has added to a declared list. The update kept
/// them unseen, so they must stay drift.
fn without_strangers(schema: &ResourceSchema, old: &Record, inputs: &Map, live: Map) -> Map {
    if schema.child_lists.is_empty() || old.live.is_empty() {
        return live;
    }
    let known =
        [inputs, &old.inputs, &old.live].map(|it| inline_children(schema, &old.id, it).known);
    let is_declared = |list: &ChildList| {
        list.is_written && [inputs, &old.inputs].iter().all(|it| list.path.find(it).is_some())
    };
    without_children(schema, &old.id, live, |child| {
        schema.list_of(child.as_str()).is_some_and(is_declared)
            && known.iter().all(|it| !it.contains_key(child))
    })
}
