//! What the plan holds for one declaration.

use super::{Op, Step};
use crate::diff::Change;
use crate::id::ResourceId;
use crate::path::PropertyPath;
use crate::provider::{ResourceType, Settings};
use crate::resource::Desired;
use crate::stack::NodeId;
use crate::state::Record;
use crate::value::{Map, Value};
use std::sync::Arc;

/// What the plan holds for one declaration.
pub(crate) struct Decision {
    pub(crate) resource_type: Arc<dyn ResourceType>,
    pub(crate) settings: Arc<Settings>,
    /// The record that it continues. For an import, one that state does not hold yet.
    pub(crate) record: Option<Arc<Record>>,
    pub(crate) desired: Desired,
    /// `None` if it stays as it is.
    pub(crate) step: Option<Step>,
    pub(crate) cause: Option<NodeId>,
    /// It goes with `cause` whatever its own inputs are.
    pub(crate) cascaded: bool,
    /// `--target` leaves it alone, so not even its record changes.
    pub(crate) held: bool,
    pub(crate) trigger: Value,
    pub(crate) name_omitted: bool,
    pub(crate) uncompared: Vec<PropertyPath>,
    /// The unreadable inputs that its write would lose.
    pub(super) erases: Vec<PropertyPath>,
    /// A warning forecasts that the cloud will not take its inputs.
    pub(super) may_be_refused: bool,
}

impl Decision {
    /// The ID that it will have, if that is known.
    pub(crate) fn id(&self) -> Option<ResourceId> {
        self.resource_type.schema().id(self.desired.id()?)
    }

    pub(crate) fn replacement(&self) -> Option<&Step> {
        self.step.as_ref().filter(|step| step.op == Op::Replace)
    }

    pub(crate) fn creates(&self) -> bool {
        self.step.as_ref().is_some_and(|step| matches!(step.op, Op::Create | Op::Replace))
    }

    /// Whether it has a resource that stays, with what that has at `path`.
    pub(crate) fn leaves_alone(&self, path: &PropertyPath) -> bool {
        let mut changes = self.step.iter().flat_map(|step| &step.changes);
        self.record.is_some()
            && !self.held
            && !self.creates()
            && !changes.any(|it| it.path.overlaps(path))
    }

    /// The inputs that are left alone because their URL is the same, and that no hash pins.
    pub(crate) fn remote_assets(&self) -> impl Iterator<Item = PropertyPath> {
        let (inputs, schema) =
            (&self.desired.inputs, &self.resource_type.schema().signature.inputs);
        let is_pinned = move |asset: &str| {
            inputs.keys().any(|name| {
                schema.properties.get(name).is_some_and(|it| it.digest_of == Some(asset))
            })
        };
        let remote =
            inputs.iter().filter(move |(name, value)| is_remote(value) && !is_pinned(name));
        remote.map(|(name, _)| PropertyPath::of(name)).filter(|path| self.leaves_alone(path))
    }

    /// Whether its step sends anything.
    pub(crate) fn writes(&self) -> bool {
        self.step.as_ref().is_some_and(Step::sends)
    }
}

fn is_remote(value: &Value) -> bool {
    matches!(value.exposed(), Value::Asset(asset) if asset.url().is_some())
}

pub(super) fn creation(inputs: &Map) -> Step {
    let set = |(name, value): (&String, &Value)| Change {
        path: PropertyPath::of(name),
        new: Some(value.clone()),
        ..Change::default()
    };
    Step { op: Op::Create, changes: inputs.iter().map(set).collect(), ..Step::default() }
}
