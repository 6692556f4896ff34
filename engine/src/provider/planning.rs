//! What a resource type tells the planner, with no call to the cloud.

use super::{PriorState, Settings};
use crate::diagnostic::Problem;
use crate::diff::Change;
use crate::id::ResourceId;
use crate::path::PropertyPath;
use crate::value::{Map, Value};

/// What follows from one set of inputs.
#[derive(Clone, Debug)]
pub struct Description {
    /// The ID. An error is an input that cannot be part of one.
    pub identity: Result<Identity, Problem>,
    /// Faults that the schema cannot express, such as inputs that exclude each other.
    pub problems: Vec<Problem>,
    /// Something other than its ID that no two resources can hold at once, such as a global name.
    /// Whatever holds it is deleted before its next holder is created. For a type that plans
    /// itself, it stands in for the ID: whatever has the same claim is the same resource.
    pub claim: Option<String>,
    /// The path of the resource whose other children a write deletes, unless it names them itself.
    pub clears: Option<String>,
    /// What it keeps in a place that other declarations may use too, such as files in a container.
    pub entries: Vec<Entry>,
    /// What it keeps in a map of another resource, which is its parent.
    pub share: Option<Share>,
    /// The type and ID of the resource that an omitted `location` is copied from.
    pub location_source: Option<(&'static str, String)>,
    /// It cannot be created without a `location`, and has no resource to copy one from.
    pub needs_location: bool,
    /// It comes into being with its parent, though others of its type do not.
    pub exists_with_parent: bool,
    /// The path at and under which it keeps resources from being changed or deleted.
    pub guards: Option<String>,
    /// The name of something that outlives its delete, and that its create needs to be free.
    pub leaves_behind: Option<String>,
    /// It holds data, though the schema cannot say so of every resource of its type.
    pub holds_data: bool,
    /// The inputs hold all of its content, so a replacement loses no data.
    pub declares_content: bool,
    /// The path of the resource, where its ID is something else.
    pub also_known_as: Option<String>,
    /// The paths of the resources that it goes with, where its ID is not under theirs.
    pub part_of: Vec<String>,
    /// How the paths end of the resources that hold it, nearest first, where its ID is not under
    /// theirs. No other resource's path ends so.
    pub inside: Vec<String>,
}

impl Description {
    /// Its entries, those of its share included.
    pub(crate) fn all_entries(&self) -> impl Iterator<Item = Entry> {
        let shared = self.share.iter().flat_map(|share| {
            share.entries.iter().map(|(key, value)| Entry {
                id: share.entry_id(key),
                name: key.clone(),
                content: value.clone(),
            })
        });
        self.entries.iter().cloned().chain(shared)
    }

    /// The description of a resource that has an ID and nothing else to tell.
    pub fn new(identity: Result<Identity, Problem>) -> Self {
        Self {
            identity,
            problems: Vec::new(),
            claim: None,
            clears: None,
            entries: Vec::new(),
            share: None,
            location_source: None,
            needs_location: false,
            exists_with_parent: false,
            guards: None,
            leaves_behind: None,
            holds_data: false,
            declares_content: false,
            also_known_as: None,
            part_of: Vec::new(),
            inside: Vec::new(),
        }
    }

    /// The ID, if all of it is known.
    pub fn id(&self) -> Option<&str> {
        self.identity.as_ref().ok()?.known()
    }
}

/// What is known of a resource's ID before it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// All of it.
    Known(String),
    /// It depends on an unknown, but starts with this path.
    Under(String),
    /// Nothing.
    Unknown,
}

impl Identity {
    /// The ID, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        if let Self::Known(id) = self { Some(id) } else { None }
    }
}

/// Something that a resource's write makes and its delete removes, and that another declaration
/// could hold instead.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The same whichever declaration holds it.
    pub id: ResourceId,
    /// How a plan names it.
    pub name: String,
    /// Its value, or a digest of that. Two declarations may share an entry on which they agree.
    pub content: Value,
}

/// Entries of a map, such as tags, that belong to another declaration than the map does.
#[derive(Clone, Debug)]
pub struct Share {
    /// The path of the resource that has the map.
    pub owner: String,
    /// The owner's input that is the map.
    pub input: String,
    /// What this declaration keeps there.
    pub entries: Map,
}

impl Share {
    /// The ID of the entry with this key.
    pub fn entry_id(&self, key: &str) -> ResourceId {
        let map = ResourceId::path(&format!("{}/${}", self.owner, self.input));
        map.exact_child(&key.to_lowercase())
    }
}

/// One operation, as the planner proposes it. A replacement is a create and a delete.
#[derive(Clone, Copy)]
pub struct Proposal<'a> {
    /// What is to be done.
    pub intent: Intent,
    /// The resource's ID, if that is known.
    pub id: Option<&'a str>,
    /// What is declared. For a delete, what state holds.
    pub inputs: &'a Map,
    /// How that differs from state, for an update.
    pub changes: &'a [Change],
    /// Inputs that the present resource has, which cairn has never seen and the stack omits.
    pub unreadable: &'a [PropertyPath],
    /// That of the resource's record, or null.
    pub private: &'a Value,
    /// What a type that plans itself needs besides. Without it, such a type is not asked.
    /// A type whose entries are files gets it before another declaration writes some of them.
    pub context: Option<ProposalContext<'a>>,
}

/// See [`Proposal::context`].
#[derive(Clone, Copy)]
pub struct ProposalContext<'a> {
    /// Those of the resource's provider.
    pub settings: &'a Settings,
    /// What an update starts from.
    pub prior: Option<PriorState<'a>>,
}

impl<'a> Proposal<'a> {
    /// The create of a resource that replaces nothing.
    pub fn create(id: Option<&'a str>, inputs: &'a Map) -> Self {
        let intent = Intent::Create;
        Self {
            intent,
            id,
            inputs,
            changes: &[],
            unreadable: &[],
            private: &Value::Null,
            context: None,
        }
    }
}

/// The kind of a [`Proposal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// Make it.
    Create,
    /// Change it in place.
    Update,
    /// Delete it.
    Delete,
}

/// A provider's answer to a [`Proposal`].
#[derive(Clone, Debug, Default)]
pub struct Forecast {
    /// The outputs that are certain before the write. For an update by a type that plans itself,
    /// all that change, known or not, and `id` among them.
    pub outputs: Map,
    /// What a reviewer should know.
    pub notes: Vec<Note>,
    /// One of the notes says that the cloud will probably refuse the write.
    pub may_be_refused: bool,
    /// The changes that cannot be made in place, beyond those that the schema marks.
    pub replaces: Vec<PropertyPath>,
    /// Those of [`Proposal::unreadable`] that the write would lose.
    pub erases: Vec<PropertyPath>,
    /// The private state to journal before the write, if a killed run would need it to clean up.
    pub private: Option<Value>,
    /// Faults in the inputs, from a type that plans itself.
    pub problems: Vec<Problem>,
    /// The inputs that such a type leaves as they are, whatever their two spellings.
    pub unchanged: Vec<String>,
    /// The inputs that it changes, each whole. Those that the diff lacks are added to it.
    pub changed: Vec<Change>,
}

impl Forecast {
    /// What holds of any type: nothing is certain, and a write loses what it leaves out.
    pub fn of(proposal: &Proposal<'_>) -> Self {
        Self { erases: proposal.unreadable.to_vec(), ..Self::default() }
    }
}

/// Something that a reviewer should know about a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// Shown with the step.
    Info(String),
    /// Shown among the dangers.
    Warning(String),
}

/// What a write sends.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The cloud's own name for the type.
    pub kind: String,
    /// The API version.
    pub version: String,
    /// The body, with its unknowns and its secret marks.
    pub body: Value,
}
