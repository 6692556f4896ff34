//! How a record differs from what its declaration asks for, and whether that replaces it.

use super::{Desired, EvaluatedResource};
use crate::diff::Basis;
use crate::diff::{self, Change, Sides};
use crate::id;
use crate::mask::{SecretTexts, evidence};
use crate::path::PropertyPath;
use crate::provider::Forecast;
use crate::provider::PriorState;
use crate::provider::{Intent, Proposal};
use crate::schema::Signature;
use crate::state::Status;
use crate::state::{Origin, Record};
use crate::value::{Map, Value};

/// How a record differs from what is desired.
#[derive(Default)]
pub(crate) struct ResourceDiff {
    pub(crate) changes: Vec<Change>,
    pub(crate) uncompared: Vec<PropertyPath>,
    pub(crate) replace: Option<Certainty>,
    /// What forces the replacement, if no input does.
    pub(crate) forced: Option<ForcedBy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Certainty {
    /// Only if an unknown turns out changed.
    Conditional,
    Certain,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ForcedBy {
    Type,
    Id,
    Trigger,
    Request,
}

impl EvaluatedResource<'_> {
    pub(crate) fn baseline(&self, record: &Record, desired: &Map) -> Map {
        super::prior::baseline(&self.schema().signature, record, desired)
    }

    pub(crate) fn diff(&self, record: &Record, desired: &Desired) -> ResourceDiff {
        let schema = self.schema();
        if record.token != schema.token {
            let (replace, forced) = (Some(Certainty::Certain), Some(ForcedBy::Type));
            return ResourceDiff { replace, forced, ..ResourceDiff::default() };
        }
        let baseline = self.baseline(record, &desired.inputs);
        let diff::Diff { mut changes, uncompared } =
            diff::diff(&schema.signature, &baseline, &desired.inputs, Sides::Inputs);
        if record.origin == Origin::Imported || !record.unreadable.is_empty() {
            // An unreadable input takes the declared value, whatever that turns out to be.
            changes.retain(|change| change.old != change.new);
        }
        let keeps_id = self.keeps_id(record, desired);
        // With the ID unchanged, its parts differ in spelling alone.
        changes.retain(|change| !(keeps_id && self.is_in_id(change) && is_respelling(change)));
        if !changes.is_empty() || (schema.plans_itself && record.status == Status::Failed) {
            self.mark_replacing((record, &baseline), desired, &mut changes);
            // What was never seen may be the same, which is no ground for a replacement.
            changes.retain(|it| {
                !(it.forces_replacement && it.old.is_none() && record.unreadable.contains(&it.path))
            });
            show_preserved(record, &mut changes);
            hide_evident_secrets(&schema.signature, &baseline, &mut changes);
        }
        if let Some(property) = schema
            .version_output
            .filter(|_| schema.version_pinned && record.version != schema.version)
        {
            changes.push(Change {
                path: PropertyPath::of(property),
                old: record.version.clone().map(Value::from),
                new: schema.version.clone().map(Value::from),
                ..Change::default()
            });
        }

        let forcing = changes.iter().filter(|change| change.forces_replacement);
        let by_inputs = forcing.map(|change| Certainty::of(change.new.as_ref())).max();
        let (replace, forced) = match self.other_force(record, desired, keeps_id) {
            Some((certainty, forced)) if Some(certainty) > by_inputs => {
                (Some(certainty), Some(forced))
            }
            _ => (by_inputs, None),
        };
        ResourceDiff { changes, uncompared, replace, forced }
    }

    fn is_in_id(&self, change: &Change) -> bool {
        let inputs = &self.schema().signature.inputs.properties;
        change.path.root().and_then(|name| inputs.get(name)).is_some_and(|input| input.in_id)
    }

    /// Adds to the schema's verdict those of the ID, of `replaceOnChanges` and of the provider.
    fn mark_replacing(
        &self,
        (record, baseline): (&Record, &Map),
        desired: &Desired,
        changes: &mut Vec<Change>,
    ) {
        let Forecast { replaces: mut by_provider, unchanged, changed, .. } =
            self.forecast_update((record, baseline), &desired.inputs, changes);
        if self.schema().plans_itself {
            changes.retain(|it| !unchanged.iter().any(|name| it.path.root() == Some(name)));
            // An input that is declared for the first time overwrites what the resource has there.
            for change in changes.iter_mut().filter(|it| it.old.is_none() && it.path.0.len() == 1) {
                change.old = changed
                    .iter()
                    .find(|whole| whole.path == change.path)
                    .and_then(|it| it.old.clone());
            }
            let lacking = changed
                .into_iter()
                .filter(|whole| !changes.iter().any(|it| whole.path.covers(&it.path)));
            changes.extend(lacking.collect::<Vec<_>>());
            // The two may place a change differently, as among the items of a set.
            for pattern in &mut by_provider {
                if !changes.iter().any(|it| touches(pattern, it)) {
                    *pattern = pattern.to(1);
                }
            }
        }
        let patterns = self.declaration.options.replace_on_changes.iter().chain(&by_provider);
        for change in changes {
            // Writing down what the cloud has chosen changes nothing.
            change.forces_replacement &= !(change.old.is_none()
                && is_so_already(&self.schema().signature, record, &desired.inputs, &change.path));
            change.forces_replacement |=
                self.is_in_id(change) || patterns.clone().any(|pattern| touches(pattern, change));
            // A record that was made before this value was known takes it on trust.
            change.forces_replacement &= change.old != Some(Value::UNKNOWN);
        }
    }

    /// The provider's answer to an update of `record`, which stands for the inputs beside it.
    pub(crate) fn forecast_update(
        &self,
        (record, baseline): (&Record, &Map),
        inputs: &Map,
        changes: &[Change],
    ) -> Forecast {
        self.resource_type.plan(&Proposal {
            intent: Intent::Update,
            changes,
            private: &record.private,
            context: self.context(Some(PriorState { inputs: baseline, ..record.prior() })),
            ..Proposal::create(Some(&record.id), inputs)
        })
    }

    /// Those of these differences between a record's inputs and its read-back that are real. A type
    /// that plans itself knows its own spellings.
    pub(crate) fn confirmed(
        &self,
        record: &Record,
        mut paths: Vec<PropertyPath>,
    ) -> Vec<PropertyPath> {
        if self.schema().plans_itself && !paths.is_empty() {
            let changed =
                self.forecast_update((record, &record.inputs), &record.inputs, &[]).changed;
            paths.retain(|path| changed.iter().any(|it| it.path.covers(path)));
        }
        paths
    }

    /// What forces a replacement though no input does.
    fn other_force(
        &self,
        record: &Record,
        desired: &Desired,
        keeps_id: bool,
    ) -> Option<(Certainty, ForcedBy)> {
        if (desired.id().is_some() && !keeps_id && !record.id.is_empty())
            || self.leaves_its_subscription(record)
        {
            return Some((Certainty::Certain, ForcedBy::Id));
        }
        let [old, new] = [&record.trigger, &self.trigger];
        if *old == Value::Null || *new == Value::Null {
            return None;
        }
        let [old, new] = [old, new].map(|side| Map::from([(String::new(), side.clone())]));
        let changed = !diff::between_inputs(&Signature::default(), &old, &new).is_empty();
        changed.then(|| (Certainty::of(Some(&self.trigger)), ForcedBy::Trigger))
    }
}

impl Certainty {
    fn of(new: Option<&Value>) -> Self {
        if new.is_some_and(Value::has_unknown) { Self::Conditional } else { Self::Certain }
    }
}

fn is_so_already(
    signature: &Signature,
    record: &Record,
    desired: &Map,
    path: &PropertyPath,
) -> bool {
    let is_shown =
        path.find(&record.live).is_some() && path.find(desired).is_some_and(|it| !it.has_opaque());
    is_shown && {
        let seen = diff::reconcile(signature, desired, Basis::Unsent, &record.live);
        !diff::between_answers(signature, &seen, desired).iter().any(|it| it.path.overlaps(path))
    }
}

/// An input that is declared for the first time overwrites what somebody else had set there.
fn show_preserved(record: &Record, changes: &mut [Change]) {
    for change in changes.iter_mut().filter(|it| it.old.is_none() && it.neighbours.is_none()) {
        let preserved = change.path.find_marked(&record.preserved);
        change.old = preserved.filter(|preserved| Some(preserved) != change.new.as_ref());
    }
}

/// An earlier release, or an import, may have recorded a secret with no mark.
fn hide_evident_secrets(signature: &Signature, recorded: &Map, changes: &mut [Change]) {
    let mut marked = recorded.clone();
    evidence::mark(signature, &mut marked);
    if marked != *recorded {
        let secrets = SecretTexts::of(marked.values());
        let hide = |leaf: &Value| match leaf.as_str() {
            Some(text) if secrets.reveals(text) => Value::secret(leaf.clone()),
            _ => leaf.clone(),
        };
        changes
            .iter_mut()
            .filter_map(|change| change.old.as_mut())
            .for_each(|old| *old = old.map_leaves(&hide));
    }
}

fn is_respelling(change: &Change) -> bool {
    let [old, new] = [&change.old, &change.new].map(|side| side.as_ref().and_then(Value::as_str));
    old.zip(new)
        .is_none_or(|(old, new)| id::same(old.trim_start_matches('/'), new.trim_start_matches('/')))
}

/// Whether a change is at or under `pattern`, or is of something that holds such a place.
fn touches(pattern: &PropertyPath, change: &Change) -> bool {
    if !pattern.overlaps(&change.path) {
        return false;
    }
    let below = pattern.0.get(change.path.0.len()..).unwrap_or_default();
    let inner = PropertyPath([&PropertyPath::of("").0, below].concat());
    let [old, new] = [&change.old, &change.new].map(|side| {
        let whole: Map = side.iter().map(|value| (String::new(), value.clone())).collect();
        inner.matches(&whole).into_iter().cloned().collect::<Vec<_>>()
    });
    old != new || change.new.as_ref().is_some_and(Value::has_unknown)
}
