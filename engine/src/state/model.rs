//! State in memory, and the edits that change it.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use crate::path::PropertyPath;
use crate::provider::{PriorState, Settings};
use crate::value::{Map, Value};

/// Numbers a record for its whole life, whatever its key becomes.
pub type Instance = u64;

/// Everything that cairn knows of one stack instance. Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// The cloud that the records are in.
    pub cloud: Option<String>,
    /// The stack instance that it belongs to. Format 1 did not say.
    pub owner: Option<Owner>,
    /// Generated names derive from it.
    pub seed: Option<String>,
    /// By `TOKEN NAME`: the generation that a deleted resource's next generated name starts
    /// from, so that a name which is only soft-deleted is not drawn again.
    pub generations: BTreeMap<String, u32>,
    /// Every resource, the retired ones too.
    pub records: BTreeMap<Instance, Arc<Record>>,
    /// Long runs of [`Record::dependencies`] that records share, by a name that is no key.
    pub dependency_lists: BTreeMap<String, Vec<String>>,
    /// The own properties of each explicit provider that a record uses, by key.
    pub providers: BTreeMap<String, Settings>,
    /// The stack's outputs.
    pub outputs: Map,
    /// Where it holds the text of private files, which a plan must not show as an old value.
    pub private_places: PrivatePlaces,
    /// By key, the records that have changed project and whose declarations have yet to follow.
    pub moves: BTreeMap<String, Move>,
}

/// One end of a record's move, with the name of the project at the other.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Move {
    /// It has left this state, or has begun to.
    To(String),
    /// It has come into this state.
    From(String),
}

/// Places that hold the text of a file that git ignores, or that is outside the repository.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PrivatePlaces {
    /// By resource key.
    pub inputs: BTreeMap<String, Vec<PropertyPath>>,
    /// Among the stack's outputs.
    pub outputs: Vec<PropertyPath>,
}

impl PrivatePlaces {
    /// The stack's outputs, as they may be shown unasked.
    pub fn hide_outputs(&self, outputs: &Map) -> Map {
        let mut whole = Value::from(outputs.clone());
        self.outputs.iter().for_each(|path| whole.mark_secret_at(&path.0));
        whole.as_object().cloned().unwrap_or_default()
    }

    /// The names of the outputs that have one.
    pub fn output_names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.outputs.iter().filter_map(|it| Some(it.root()?.to_owned())).collect();
        names.dedup();
        names
    }

    /// These and the `others`.
    pub(crate) fn and(mut self, others: &Self) -> Self {
        for (key, paths) in &others.inputs {
            self.inputs.entry(key.clone()).or_default().extend(paths.iter().cloned());
        }
        self.outputs.extend(others.outputs.iter().cloned());
        self.tidy()
    }

    /// In order, and with each path once.
    pub(crate) fn tidy(mut self) -> Self {
        for paths in self.inputs.values_mut().chain([&mut self.outputs]) {
            paths.sort();
            paths.dedup();
        }
        self
    }

    /// The same, with the places of the resource `from` under the key `to` as well.
    pub(crate) fn following(mut self, from: &str, to: &str) -> Self {
        if let Some(paths) = self.inputs.get(from).cloned() {
            self.inputs.entry(to.to_owned()).or_default().extend(paths);
        }
        self
    }
}

/// A stack instance of a project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Owner {
    /// The project's name.
    pub project: String,
    /// The instance, such as `dev`.
    pub stack: String,
}

/// One resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// Its key in [`State::records`].
    pub instance: Instance,
    /// Its key in the stack. Unique among the records that are not retired.
    pub key: String,
    /// Its logical name.
    pub name: String,
    /// Its type's canonical token.
    pub token: String,
    /// Its ID in the cloud.
    pub id: String,
    /// The API version that it was written with.
    pub version: Option<String>,
    /// The subscription of the provider that wrote it.
    pub subscription: Option<String>,
    /// The key of its explicit provider.
    pub provider: Option<String>,
    /// Whether its last write is known to have ended well.
    pub status: Status,
    /// The old half of a replacement, or a record whose key another has taken. It awaits deletion.
    pub retired: bool,
    /// Where its `inputs` come from.
    pub origin: Origin,
    /// What was sent.
    pub inputs: Map,
    /// The inputs of later updates that may have landed, in whole or in part.
    pub attempts: Vec<Map>,
    /// `inputs`, with what others have set where the stack declares nothing. An update sends that
    /// back. Empty if there is none.
    pub preserved: Map,
    /// The children in `inputs` that a refresh or an import found, and no declaration ever named.
    pub unmanaged_children: Vec<String>,
    /// What the cloud returned for those inputs at the last write or refresh. Drift starts here.
    pub live: Map,
    /// What references see of it.
    pub outputs: Map,
    /// The provider's own data.
    pub private: Value,
    /// Inputs that the resource has and that cairn has never seen.
    pub unreadable: Vec<PropertyPath>,
    /// Until an apply has seen an import: the inputs that could not be read and were declared at
    /// the time, which are taken on trust. With `None`, all of them are.
    pub trusted: Option<Vec<PropertyPath>>,
    /// The keys of the resources that it needs, and names of [`State::dependency_lists`].
    pub dependencies: Vec<String>,
    /// How many times it has been replaced.
    pub generation: u32,
    /// The last value of its `replacementTrigger`.
    pub trigger: Value,
    /// A plan that would delete it is refused.
    pub protect: bool,
    /// A delete only drops the record.
    pub retain_on_delete: bool,
    /// The key of the resource whose deletion deletes it.
    pub deleted_with: Option<String>,
    /// Its `customTimeouts.delete`, which must outlive its declaration.
    pub delete_timeout: Option<Duration>,
}

/// Whether a record can be taken at its word.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Status {
    /// Its last write ended well.
    #[default]
    Ready,
    /// It exists, but its last write failed or is in doubt, so it needs another.
    Failed,
    /// A create may have been sent. `inputs` are the ones intended.
    Creating(Pending),
    /// An update may have been sent. `inputs` are still the old ones.
    Updating(Pending),
    /// A delete may have been sent.
    Deleting(Pending),
}

/// A write whose end was not seen.
#[derive(Clone, Debug, PartialEq)]
pub struct Pending {
    /// When it was journalled, just before it was sent.
    pub since: Timestamp,
    /// The provider's handle on it, once the cloud accepted it.
    pub operation: Option<String>,
}

/// Where a record's `inputs` come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// A declaration.
    #[default]
    Declared,
    /// An import whose declaration no apply has seen yet. It cannot be deleted as undeclared.
    Imported,
}

/// One change to state. Applying it twice is the same as applying it once.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Adds a record, or replaces the one with its instance number.
    Put(Arc<Record>),
    /// Drops a record.
    Remove(Instance),
    /// Sets [`State::cloud`].
    Cloud(String),
    /// Sets [`State::private_places`].
    PrivatePlaces(PrivatePlaces),
    /// Replaces [`State::moves`].
    Moves(BTreeMap<String, Move>),
    /// Replaces [`State::dependency_lists`].
    DependencyLists(BTreeMap<String, Vec<String>>),
    /// Sets [`State::owner`].
    Owner(Owner),
    /// Sets [`State::seed`].
    Seed(String),
    /// Sets an entry of [`State::generations`], or removes it.
    Generation(String, Option<u32>),
    /// Replaces [`State::providers`].
    Providers(BTreeMap<String, Settings>),
    /// Replaces [`State::outputs`].
    Outputs(Map),
}

impl State {
    /// Applies one edit.
    pub fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Put(record) => drop(self.records.insert(record.instance, record)),
            Edit::Remove(instance) => drop(self.records.remove(&instance)),
            Edit::Cloud(cloud) => self.cloud = Some(cloud),
            Edit::PrivatePlaces(places) => self.private_places = places,
            Edit::Moves(moves) => self.moves = moves,
            Edit::DependencyLists(lists) => self.dependency_lists = lists,
            Edit::Owner(owner) => self.owner = Some(owner),
            Edit::Seed(seed) => self.seed = Some(seed),
            Edit::Generation(name, Some(next)) => drop(self.generations.insert(name, next)),
            Edit::Generation(name, None) => drop(self.generations.remove(&name)),
            Edit::Providers(providers) => self.providers = providers,
            Edit::Outputs(outputs) => self.outputs = outputs,
        }
    }

    /// Every value in it that may hold a secret.
    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        let own = self.providers.values().chain([&self.outputs]).flat_map(Map::values);
        own.chain(self.records.values().flat_map(|record| record.values()))
    }

    /// Whether a key is needed to open all of it.
    pub(super) fn has_ciphertext(&self) -> bool {
        let mut is_ciphertext =
            |value: &Value| matches!(value, Value::Sealed(text) if !text.is_empty());
        self.values().any(|value| value.any(&mut is_ciphertext))
    }

    /// `names`, and all that is in the dependency lists among them, at any depth.
    pub(crate) fn reached_from<'a>(
        &'a self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> BTreeSet<&'a String> {
        let (mut reached, mut next) = (BTreeSet::new(), Vec::from_iter(names));
        while let Some(name) = next.pop() {
            if reached.insert(name) {
                next.extend(self.dependency_lists.get(name).into_iter().flatten());
            }
        }
        reached
    }

    /// The keys that a record's dependencies come to.
    pub fn keys_in(&self, dependencies: &[String]) -> Vec<String> {
        let reached = self.reached_from(dependencies).into_iter();
        reached.filter(|name| !self.dependency_lists.contains_key(*name)).cloned().collect()
    }

    /// A number that no record has.
    pub fn next_instance(&self) -> Instance {
        self.records.last_key_value().map_or(1, |(last, _)| last.saturating_add(1))
    }
}

impl Record {
    /// The part of it that its provider sees.
    pub fn prior(&self) -> PriorState<'_> {
        PriorState {
            inputs: &self.inputs,
            outputs: &self.outputs,
            private: &self.private,
            spared: &[],
        }
    }

    /// Every value in it that may hold a secret.
    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        let maps = [&self.inputs, &self.live, &self.outputs, &self.preserved];
        maps.into_iter()
            .chain(&self.attempts)
            .flat_map(Map::values)
            .chain([&self.private, &self.trigger])
    }
}

impl Status {
    /// The write whose end was not seen, if there is one.
    pub fn pending(&self) -> Option<&Pending> {
        match self {
            Self::Ready | Self::Failed => None,
            Self::Creating(pending) | Self::Updating(pending) | Self::Deleting(pending) => {
                Some(pending)
            }
        }
    }
}

/// The key in [`State::generations`] of all that has one type and logical name.
pub(crate) fn generation_key(token: &str, name: &str) -> String {
    format!("{token} {name}")
}
