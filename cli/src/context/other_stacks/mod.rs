//! Where stack references find the outputs of other stacks.

mod neighbours;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use async_trait::async_trait;
use cairn_builtin::{StackOutputs, StackReader};
use cairn_engine::deployment::Deployment;
use cairn_engine::files::{Disk, Folder};
use cairn_engine::load::{self, LoadOptions};
use cairn_engine::plan::Planned;
use cairn_engine::provider::ProviderError;
use cairn_engine::secrets::KeySource;
use cairn_engine::stack::Stack;
use cairn_engine::state::{Access, Ledger, State};
use cairn_engine::value::Map;

pub(super) use self::neighbours::Peers;
use super::storage::{
    configured_place, data_folder, default_place, existing_keys, expanded, from_folder, store_at,
};
use super::{Context, SANDBOX, instance_name};
use crate::console::Console;
use crate::error::{Error, Result};

pub(crate) struct OtherStacks {
    /// The states that have been read.
    seen: Mutex<Vec<State>>,
    /// The stacks that are in this run too, by the names that refer to them.
    linked: OnceLock<HashMap<String, SharedOutputs>>,
    /// All the stacks of this run, if it has several.
    peers: OnceLock<Arc<Peers>>,
    options: LoadOptions,
    folder: PathBuf,
    /// The place from the command line or the environment, if each stack gets its own from it.
    template: Option<String>,
    sandbox: bool,
    console: Console,
}

/// A stack's outputs as they are planned and, once it is applied, as they are.
#[derive(Clone, Default)]
pub(crate) struct SharedOutputs(Arc<Mutex<StackOutputs>>);

/// Where a stack that is referred to is found.
pub(super) enum Whereabouts {
    /// The place of its state.
    Place(String),
    /// The folder of its project, and its instance.
    Project(PathBuf, String),
}

impl SharedOutputs {
    pub(crate) fn set(&self, outputs: Map) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values = outputs;
    }

    /// Sets them as a plan has them.
    pub(crate) fn set_planned(&self, deployment: &Deployment, planned: &Planned) {
        let (values, private) = (planned.outputs().clone(), deployment.private_outputs(planned));
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = StackOutputs { values, private };
    }
}

impl OtherStacks {
    pub(super) fn new(context: &Context, options: &LoadOptions) -> Arc<Self> {
        Arc::new(Self {
            seen: Mutex::default(),
            linked: OnceLock::new(),
            peers: OnceLock::new(),
            // A place is never secret, and opening secrets is slow.
            options: LoadOptions { passphrase: None, ..options.clone() },
            folder: context.folder.clone(),
            template: context.given_place().filter(|it| it.contains("${pulumi.stack}")),
            sandbox: context.options.sandbox,
            console: context.console.clone(),
        })
    }

    /// Has these names stand for stacks of this run.
    pub(crate) fn link(&self, stacks: HashMap<String, SharedOutputs>) {
        self.linked.get_or_init(|| stacks);
    }

    pub(super) fn join(&self, peers: &Arc<Peers>) {
        self.peers.get_or_init(|| peers.clone());
    }

    async fn read(&self, name: &str) -> Result<StackOutputs> {
        let own = config_in(&self.folder, &self.options);
        let place = self.place(name, &own)?;
        let state = self.state_at(&place, &own).await?;
        if state == State::default() {
            let error = Error::new(format!("the stack `{name}` has no state at `{place}`"));
            return Err(
                error.hint("apply it first, or give its place in the config key `cairn:stacks`")
            );
        }
        if !self.sandbox && state.cloud.as_deref() == Some(SANDBOX) {
            return Err(Error::new(format!("the state of `{name}` at `{place}` is the sandbox's"))
                .hint("add --sandbox, or give the place of its real state in `cairn:stacks`"));
        }
        self.seen.lock().unwrap_or_else(PoisonError::into_inner).push(state.clone());
        Ok(StackOutputs { private: state.private_places.output_names(), values: state.outputs })
    }

    /// The states that stack references have read, and those that `cairn:stacks` lists.
    pub(crate) async fn states(&self, own: &Stack) -> Result<Vec<State>> {
        let mut states = self.seen.lock().unwrap_or_else(PoisonError::into_inner).clone();
        for place in self.listed_places(own)? {
            states.push(self.state_at(&place, own).await?);
        }
        Ok(states)
    }

    fn listed_places(&self, own: &Stack) -> Result<Vec<String>> {
        let mut places = Vec::new();
        for (name, place) in listed(own).into_iter().flatten() {
            let folder = self.folder.join(place.as_str().unwrap_or_default());
            let is_project = place.as_str().is_some_and(|it| it.contains("${pulumi.stack}"))
                || (folder.is_dir()
                    && name.rsplit('/').next()
                        == Some(&self.config_of(&folder, &own.instance).project));
            let name = if is_project { format!("{name}/{}", own.instance) } else { name.clone() };
            places.push(self.place(&name, own)?);
        }
        Ok(places)
    }

    async fn state_at(&self, place: &str, own: &Stack) -> Result<State> {
        let keys = existing_keys(
            place.strip_suffix(".state.json").map(|stem| format!("{stem}.key").into()),
        );
        self.state_with(keys, place, own).await
    }

    async fn state_with(&self, keys: KeySource, place: &str, own: &Stack) -> Result<State> {
        let store = store_at(own, place, || Arc::new(self.console.connections()))?;
        Ok(Ledger::open(store, keys, Access::Read).await?.state())
    }

    /// With `--sandbox`, what another project applied there, if its state is in the usual folder.
    fn on_sandbox(&self, place: &str) -> Option<String> {
        let place = Path::new(place);
        let project =
            place.parent().filter(|it| self.sandbox && it.ends_with(".cairn"))?.parent()?;
        let twin = data_folder(project, true).join(place.file_name()?);
        // Real state serves for a project that was never tried on the sandbox.
        (twin.exists() || !place.exists()).then(|| twin.display().to_string())
    }

    /// What `cairn:stacks` says of a name, or of its project. Else it is an instance of this one.
    pub(super) fn whereabouts(&self, name: &str, own: &Stack) -> Result<Whereabouts> {
        let (project, instance) = name.rsplit_once('/').unwrap_or((&own.project, name));
        let entry = |key: &str| listed(own)?.get(key)?.as_str();
        let bare = project.rsplit('/').next().unwrap_or(project);
        let is_instance = instance_name(instance).is_ok();
        // One state cannot stand for every instance of a project.
        let of_project = entry(project).or(entry(bare)).filter(|it| {
            is_instance && (it.contains("${pulumi.stack}") || self.folder.join(it).is_dir())
        });
        match entry(name).or(of_project) {
            Some(folder) if is_instance && self.folder.join(folder).is_dir() => Ok(Whereabouts::Project(self.folder.join(folder), instance.to_owned())),
            Some(place) => Ok(Whereabouts::Place(from_folder(&self.folder, &expanded(place, bare, instance)?))),
            None if is_instance && bare == own.project => Ok(Whereabouts::Project(self.folder.clone(), instance.to_owned())),
            None => Err(Error::new(format!("cairn does not know where the state of `{name}` is"))
                .hint(format!("add `{name}: PATH_OR_URL`, or `{project}: FOLDER`, to the config key `cairn:stacks`"))
                .or_meant(name, listed(own).into_iter().flat_map(Map::keys).map(String::as_str))),
        }
    }

    fn config_of(&self, folder: &Path, instance: &str) -> Stack {
        let file = self.options.file.clone().filter(|_| folder == self.folder);
        config_in(
            folder,
            &LoadOptions { file, instance: instance.to_owned(), ..LoadOptions::default() },
        )
    }

    fn place(&self, name: &str, own: &Stack) -> Result<String> {
        let (folder, instance) = match self.whereabouts(name, own)? {
            Whereabouts::Place(place) => return Ok(self.on_sandbox(&place).unwrap_or(place)),
            Whereabouts::Project(folder, instance) => (folder, instance),
        };
        let other = self.config_of(&folder, &instance);
        if !other.is_read {
            return Err(Error::new(format!("the config of `{name}` cannot be read"))
                .hint(format!("run `cairn validate -s {instance}` in its folder")));
        }
        Ok(match (&self.template, configured_place(&other)?.filter(|_| !self.sandbox)) {
            (Some(template), _) => expanded(template, &other.project, &instance)?,
            (None, Some(place)) => {
                from_folder(&folder, &expanded(place, &other.project, &instance)?)
            }
            (None, None) => default_place(&data_folder(&folder, self.sandbox), &instance),
        })
    }
}

fn config_in(folder: &Path, options: &LoadOptions) -> Stack {
    load::load_config(options, Arc::new(Folder::new(folder, Arc::new(Disk))))
}

fn listed(stack: &Stack) -> Option<&Map> {
    stack.settings.get("cairn")?.get("stacks")?.as_object()
}

#[async_trait]
impl StackReader for OtherStacks {
    async fn outputs(&self, name: &str) -> Result<StackOutputs, ProviderError> {
        self.read(name).await.map_err(|error| match error {
            Error::Failed { message, hint } => {
                ProviderError { hint, ..ProviderError::refused(message) }
            }
            other => ProviderError::refused(other.to_string()),
        })
    }

    fn planned(&self, name: &str) -> Option<StackOutputs> {
        Some(self.linked.get()?.get(name)?.0.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }
}
