//! What a plan does, as one list. The schedule, the checks and the views all derive from it.

use std::sync::Arc;

use crate::id::ResourceId;
use crate::path::PropertyPath;
use crate::provider::ResourceType;
use crate::stack::NodeId;
use crate::state::Record;
use crate::value::Map;

/// One thing that is done to one resource. A replacement is a create and a delete.
#[derive(Clone)]
pub struct Operation {
    /// The resource's key in the stack; for an undeclared one, in state.
    pub key: String,
    /// What is done.
    pub kind: OperationKind,
    /// The index in [`super::Plan::steps`] of the step that shows it.
    pub step: usize,
    /// The ID that it creates or updates, if that is known.
    pub writes: Option<ResourceId>,
    /// All that is gone from the cloud afterwards.
    pub removes: Vec<Removal>,
    /// What a write takes, or a delete gives up, that no two resources can hold.
    pub claim: Option<String>,
    /// False while it rests on an unknown, and may turn out needless.
    pub certain: bool,
    /// A delete has the type of its record.
    pub(crate) resource_type: Arc<dyn ResourceType>,
    /// The declaration of the resource, if there is one.
    pub(crate) node: Option<NodeId>,
    /// For the delete of a record that no declaration continues.
    pub(crate) key_holder: Option<KeyHolder>,
    /// The record that it changes or drops.
    pub(crate) record: Option<Arc<Record>>,
    /// What a write declares.
    pub(crate) inputs: Map,
    /// The resource's parts that have passed to other declarations, in order.
    pub(crate) spared: Vec<ResourceId>,
    /// For a delete, the resources that hold its own though its ID is not under theirs.
    pub(crate) inside: Vec<ResourceId>,
    /// The declarations that take something over from it, and so should go first.
    pub(crate) takers: Vec<NodeId>,
    /// It gives its resource, or a part, to another declaration, which may write to it.
    pub(crate) hands_over: bool,
    /// A write that deletes whatever else is in this scope.
    pub(crate) clears: Option<ResourceId>,
    /// A delete that lifts a guard on what is at and under this path.
    pub(crate) unguards: Option<ResourceId>,
    /// A delete that may be half of a rename to this key.
    pub(crate) maybe_renamed_to: Option<String>,
    /// A delete after which the cloud goes on holding the name that its replacement needs.
    pub(crate) keeps_needed_name: bool,
    /// A delete that loses users' data.
    pub(crate) loses_data: bool,
    pub(crate) obstacles: Vec<Obstacle>,
}

/// The declaration that has the key of a deleted record, and stands for another resource.
#[derive(Clone, Copy)]
pub(crate) struct KeyHolder {
    pub(crate) node: NodeId,
    /// It takes that record's place, and has not just moved to the key. So its guards hold for both.
    pub(crate) is_successor: bool,
}

/// The kind of an [`Operation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    /// A resource is made.
    Create,
    /// A resource is changed in place.
    Update,
    /// A resource is deleted.
    Delete,
    /// A record is dropped, and its resource stays.
    Forget,
    /// A record is added or changed, and nothing is sent: an import, a move, or new options.
    Record,
}

/// One thing that an operation removes from the cloud.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Removal {
    /// Its ID.
    pub id: ResourceId,
    /// How a plan names it. `None` if that would show a secret.
    pub name: Option<String>,
    /// Whose it is.
    pub kind: RemovalKind,
}

/// Whose a [`Removal`] is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemovalKind {
    /// The operation's own resource.
    Itself,
    /// A child that the resource's declaration listed.
    Child,
    /// An entry that the resource's declaration held, such as a file.
    Entry,
    /// The resource with this key, which the plan deletes or replaces too.
    Managed(String),
    /// The resource with this key, which is meant to exist afterwards.
    Kept(String),
    /// Something that the stack never declared, or has let go of.
    Unmanaged,
}

/// A fact that stands in the way of an operation. The checker says what follows from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    /// The write would lose this input, which the resource has and cairn has never seen.
    Erases(PropertyPath),
    /// The resource with this key lists the same child.
    AlsoListedBy(String),
    /// The resource with this key is, or has, a part that the write would set too.
    AlsoDeclaredBy { other: String, part: Option<String>, is_held: bool },
    /// The resource with this key stays, and holds a name or a range that the new one needs.
    ClaimHeldBy(String),
    /// Another stack has the resource too, under this key.
    HeldByStack(String),
    /// Another stack makes a new one like it under this key. The command would keep the old one.
    MayHaveMoved { to: String, command: String },
    /// The old half goes first, and the cloud is forecast to refuse the new one.
    MayBeRefused,
    /// A resource that state does not hold has the ID.
    IdTaken,
    /// The resource was changed outside cairn at these places, and the step would undo that.
    Drifted(Vec<PropertyPath>),
    /// The same, of a replacement that will probably be skipped.
    DriftedIfReplaced(Vec<PropertyPath>),
    /// The resource was deleted outside cairn.
    Vanished,
    /// The step follows from what changed outside cairn, and the plan did not have it.
    Unforeseen,
}

impl Operation {
    /// An operation that writes, removes and claims nothing.
    pub(super) fn new(
        key: &str,
        kind: OperationKind,
        step: usize,
        resource_type: &Arc<dyn ResourceType>,
    ) -> Self {
        Self {
            key: key.to_owned(),
            kind,
            step,
            writes: None,
            removes: Vec::new(),
            claim: None,
            certain: true,
            resource_type: resource_type.clone(),
            node: None,
            key_holder: None,
            record: None,
            inputs: Map::new(),
            spared: Vec::new(),
            inside: Vec::new(),
            takers: Vec::new(),
            hands_over: false,
            clears: None,
            unguards: None,
            maybe_renamed_to: None,
            keeps_needed_name: false,
            loses_data: false,
            obstacles: Vec::new(),
        }
    }

    /// The canonical token of the type that it works on.
    pub fn token(&self) -> &str {
        &self.resource_type.schema().token
    }

    pub(crate) fn is_write(&self) -> bool {
        matches!(self.kind, OperationKind::Create | OperationKind::Update)
    }

    /// Whether its record leaves state.
    pub(crate) fn drops_record(&self) -> bool {
        matches!(self.kind, OperationKind::Delete | OperationKind::Forget)
    }

    /// The ID of its record.
    pub(crate) fn recorded_id(&self) -> Option<ResourceId> {
        self.resource_type.schema().id(&self.record.as_ref()?.id)
    }

    pub(crate) fn removed(&self, kind: fn(&RemovalKind) -> bool) -> impl Iterator<Item = &Removal> {
        self.removes.iter().filter(move |removal| kind(&removal.kind))
    }
}
