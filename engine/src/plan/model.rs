//! A plan as plain data. Text, Markdown, JSON and the saved plan are views of it.

use crate::diagnostic::Diagnostic;
use crate::diff::{Change, Drift};
use crate::path::PropertyPath;
use crate::provider::Note;

/// What an apply would do.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// One for each resource that changes: declarations in dependency order, then deletions.
    pub steps: Vec<Step>,
    /// How many resources stay as they are.
    pub same: usize,
    /// Changes to the stack's outputs. The root of each path is an output's name.
    pub outputs: Vec<Change>,
    /// What changed outside cairn, if the plan was refreshed.
    pub drift: Vec<Drift>,
    /// The inputs that may have changed, though no step shows it.
    pub uncompared: Vec<Uncompared>,
    /// The stack's warnings, in the order of its files.
    pub warnings: Vec<Diagnostic>,
    /// What its steps expose, and which rules they break. The gravest is first, and the waived last.
    pub findings: Vec<super::Finding>,
    /// The keys of the steps whose requests cannot be looked into, and so have no findings.
    pub unchecked: Vec<String>,
    /// What lies among its resources and is in no known state, if that was looked for.
    pub strays: Option<Vec<Stray>>,
    /// How much of the cloud was read for it.
    pub evidence: Evidence,
}

/// A resource that nothing manages.
#[derive(Clone, Debug)]
pub struct Stray {
    /// Its ID.
    pub id: String,
    /// The type that it would be imported as.
    pub token: String,
    /// What it exposes.
    pub remarks: Vec<crate::provider::inspection::Remark>,
}

/// An input that could not be compared.
#[derive(Clone, Debug)]
pub struct Uncompared {
    /// Its resource's key.
    pub key: String,
    /// Its place.
    pub path: PropertyPath,
    /// What it is.
    pub kind: UncomparedKind,
}

/// What kept an input from being compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UncomparedKind {
    /// It is a secret, and there is no key.
    Secret,
    /// It is the content at a URL, which was not fetched.
    RemoteAsset,
    /// It comes from a file that git ignores, so that the base revision lacks it.
    IgnoredFile,
    /// It decides which instances there are, and follows from a read that was not made.
    Instances,
}

/// How much of the cloud a plan has read, beyond functions, `get` and `import`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Evidence {
    /// None of it.
    #[default]
    StateOnly,
    /// What its steps write or delete.
    Touched,
    /// Every resource in state.
    Refreshed,
}

/// What happens to one resource.
#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The resource's key in the stack file; for a delete, in state.
    pub key: String,
    /// Its type's canonical token.
    pub token: String,
    /// What is done to it.
    pub op: Op,
    /// The ID that it will have, if known; for a delete, the one that it has.
    pub id: Option<String>,
    /// The ID that a replacement deletes, where that is another.
    pub old_id: Option<String>,
    /// The key that its record had.
    pub moved_from: Option<String>,
    /// For a create, each input; for a delete, none.
    pub changes: Vec<Change>,
    /// For an import, each input that it is declared with and that does not change.
    pub adopted: Vec<Change>,
    /// Changes to `protect` and `retainOnDelete`, under the path `options`. They send nothing.
    pub options: Vec<Change>,
    /// Why, where the changes do not say it all.
    pub reason: Option<Reason>,
    /// The key of the step that brings this one about.
    pub caused_by: Option<String>,
    /// A replacement deletes the old resource before it creates the new one.
    pub delete_first: bool,
    /// A replacement that rests on an unknown, and is skipped if that turns out unchanged.
    pub conditional: bool,
    /// The old resource is only forgotten, and stays in the cloud.
    pub retained: bool,
    /// That it is retained follows from a base revision, which state may never have seen.
    pub is_presumed: bool,
    /// It deletes users' data.
    pub loses_data: bool,
    /// Keys of the managed resources that are deleted with it.
    pub takes: Vec<String>,
    /// IDs that it deletes and the stack never declared. What is inside a deleted resource is
    /// listed only if the plan's [`Evidence`] goes beyond state.
    pub unmanaged: Vec<String>,
    /// IDs of the children that an update deletes by no longer listing them.
    pub removes: Vec<String>,
    /// Names of the entries, such as files, that an update removes.
    pub removes_entries: Vec<String>,
    /// Why apply will refuse the whole plan, and the way out.
    pub blocked: Option<String>,
    /// What its provider, or the planner, has to add.
    pub notes: Vec<Note>,
    /// The file and line of its declaration.
    pub source: Option<(String, usize)>,
}

/// The kind of a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    /// It is made.
    #[default]
    Create,
    /// It is changed in place.
    Update,
    /// It is deleted and created again, in either order.
    Replace,
    /// It is deleted or, if retained, forgotten.
    Delete,
    /// It is taken into state. With changes, it is then updated.
    Import,
    /// Only its key changes, or its project.
    Move,
    /// It leaves state, and stays in the cloud.
    Forget,
}

/// Why a step is there, beyond its own changes. `Display` gives a phrase.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// `--replace` names it.
    Requested,
    /// Its `replacementTrigger` changed.
    Trigger,
    /// Its ID changes, though none of its inputs does.
    NewId,
    /// Its parent, `caused_by`, is deleted.
    ParentDeleted,
    /// A property that cannot be updated holds the ID of `caused_by`, which is deleted first.
    BoundTo(PropertyPath),
    /// Its `deletedWith` or `replaceWith` names `caused_by`.
    TiedByOption,
    /// An earlier run started this and did not see it end.
    Unfinished,
    /// Its last write failed.
    Repair,
    /// It has vanished from the cloud.
    Vanished,
    /// The stack no longer declares it.
    Undeclared,
    /// The stack now only reads it, with `get`.
    ReadOnly,
    /// `cairn.removed` lists it.
    Removed,
    /// It is the old half of an earlier replacement.
    Leftover,
    /// It was recorded under this other type.
    Retyped(String),
    /// It was declared inside the resource with this key.
    TakenFrom(String),
    /// It is now declared inside the resource with this key.
    PassedTo(String),
    /// The edit that it was created for was taken back, and the original stays.
    Reverted,
    /// It passes to this project.
    MovesTo(String),
    /// It comes from this project.
    MovesFrom(String),
    /// Its project is gone, or no longer has the instance, so that nothing applies its state.
    Abandoned,
}

impl Plan {
    /// Whether a secret could not be compared.
    pub(crate) fn lacks_key(&self) -> bool {
        self.uncompared.iter().any(|it| it.kind == UncomparedKind::Secret)
    }

    /// How many steps are of one kind.
    pub fn count(&self, op: Op) -> usize {
        self.steps.iter().filter(|step| step.op == op).count()
    }

    /// Whether a resource or an output changes.
    pub fn has_changes(&self) -> bool {
        !self.steps.is_empty() || !self.outputs.is_empty()
    }
}

impl Step {
    /// Whether it sends anything to the cloud, or may.
    pub fn sends(&self) -> bool {
        match self.op {
            Op::Move | Op::Forget => false,
            Op::Import => {
                !self.changes.is_empty() || matches!(self.reason, Some(Reason::TakenFrom(_)))
            }
            Op::Update => !self.changes.is_empty() || self.reason.is_some(),
            Op::Delete => !self.retained,
            Op::Create | Op::Replace => true,
        }
    }

    /// Whether it changes nothing but `protect` or `retainOnDelete`.
    pub(crate) fn changes_only_options(&self) -> bool {
        self.op == Op::Update && !self.sends()
    }
}

impl Op {
    /// Whether its record leaves state for good.
    pub(crate) fn ends_record(self) -> bool {
        matches!(self, Self::Delete | Self::Forget)
    }

    /// Its name in every view.
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Replace => "replace",
            Self::Delete => "delete",
            Self::Import => "import",
            Self::Move => "move",
            Self::Forget => "forget",
        }
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let phrase = match self {
            Self::Requested => "--replace names it",
            Self::Trigger => "its replacementTrigger changed",
            Self::NewId => "its ID changes",
            Self::ParentDeleted => "it is deleted with its parent",
            Self::BoundTo(path) => {
                return write!(formatter, "{path} ties it to a resource that is deleted first");
            }
            Self::TiedByOption => "deletedWith or replaceWith ties it to another resource",
            Self::Unfinished => "an earlier run left it unfinished",
            Self::Repair => "its last write failed",
            Self::Vanished => "it was deleted outside cairn",
            Self::Undeclared => "it is no longer declared",
            Self::ReadOnly => "the stack now only reads it",
            Self::Removed => "`cairn.removed` lists it",
            Self::Leftover => "it is left over from an earlier replacement",
            Self::Reverted => "the resource that it was to replace stays",
            Self::Abandoned => "its project is gone, or no longer has this instance",
            Self::MovesTo(project) => {
                return write!(formatter, "it changes project, to `{project}`");
            }
            Self::MovesFrom(project) => {
                return write!(formatter, "it changes project, from `{project}`");
            }
            Self::TakenFrom(key) => return write!(formatter, "it was declared inside `{key}`"),
            Self::PassedTo(key) => return write!(formatter, "it is now declared inside `{key}`"),
            Self::Retyped(token) => return write!(formatter, "it was recorded as {token}"),
        };
        formatter.write_str(phrase)
    }
}
