//! Where stack references find the state of other stacks.

use super::storage::expanded;
use crate::console::Console;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use cairn_builtin::StackReader;
use cairn_engine::files::Disk;
use cairn_engine::load::{self, LoadOptions};
use cairn_engine::provider::ProviderError;
use cairn_engine::stack::Stack;
use cairn_engine::state::{Access, Ledger, State};
use cairn_engine::value::{Map, Value};

use super::storage::{default_place, existing_keys};
use super::{Context, SANDBOX, instance_name, store_at};
use crate::error::{Error, Result};

pub(crate) struct OtherStacks {
    /// The states that have been read.
    seen: Mutex<Vec<State>>,
    options: LoadOptions,
    data_folder: PathBuf,
    sandbox: bool,
    console: Console,
}

impl OtherStacks {
    pub(super) fn new(context: &Context, options: &LoadOptions) -> Arc<Self> {
        // A place is never secret, and opening secrets is slow.
        let options = LoadOptions { passphrase: None, ..options.clone() };
        Arc::new(Self {
            seen: Mutex::default(),
            options,
            data_folder: context.data_folder(),
            sandbox: context.options.sandbox,
            console: context.console.clone(),
        })
    }

    async fn read(&self, name: &str) -> Result<Map> {
        let own = load::load_config(&self.options, Arc::new(Disk));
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
        Ok(state.outputs)
    }

    /// The states that stack references have read, and those that `cairn:stacks` lists.
    pub(crate) async fn states(&self, own: &Stack) -> Result<Vec<State>> {
        let mut states = self.seen.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let listed = own.settings.get("cairn").and_then(|it| it.get("stacks")?.as_object());
        for name in listed.into_iter().flat_map(Map::keys) {
            states.push(self.state_at(&self.place(name, own)?, own).await?);
        }
        Ok(states)
    }

    async fn state_at(&self, place: &str, own: &Stack) -> Result<State> {
        let keys = existing_keys(
            place.strip_suffix(".state.json").map(|stem| format!("{stem}.key").into()),
        );
        Ok(Ledger::open(store_at(own, place, &self.console)?, keys, Access::Read).await?.state())
    }

    /// With `--sandbox`, what another project applied there, if its state is in the usual folder.
    fn on_sandbox(&self, place: &str) -> Option<String> {
        let place = Path::new(place);
        let data_folder = place.parent().filter(|it| self.sandbox && it.ends_with(".cairn"))?;
        let twin = data_folder.parent()?.join(&self.data_folder).join(place.file_name()?);
        // Real state serves for a project that was never tried on the sandbox.
        (twin.exists() || !place.exists()).then(|| twin.display().to_string())
    }

    /// The place that `cairn:stacks` gives, or else that of another instance of this project.
    fn place(&self, name: &str, own: &Stack) -> Result<String> {
        let setting = |stack: &Stack, key: &str| stack.settings.get("cairn")?.get(key).cloned();
        if let Some(place) =
            setting(own, "stacks").as_ref().and_then(|places| places.get(name)?.as_str())
        {
            return Ok(self.on_sandbox(place).unwrap_or_else(|| place.to_owned()));
        }
        let mut parts = name.rsplit('/');
        let instance = parts.next().unwrap_or(name);
        if instance_name(instance).is_err()
            || parts.next().is_some_and(|project| project != own.project)
        {
            let places = setting(own, "stacks").unwrap_or_default();
            let listed = places.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
            return Err(Error::new(format!("cairn does not know where the state of `{name}` is"))
                .hint(format!("add `{name}: PATH_OR_URL` to the config key `cairn:stacks`"))
                .or_meant(name, listed));
        }
        let options = LoadOptions {
            instance: instance.to_owned(),
            overrides: Vec::new(),
            ..self.options.clone()
        };
        let other = load::load_config(&options, Arc::new(Disk));
        if !other.is_read {
            return Err(Error::new(format!("the config of `{instance}` cannot be read"))
                .hint(format!("run `cairn validate -s {instance}`")));
        }
        Ok(match setting(&other, "state") {
            Some(Value::String(place)) if !self.sandbox => {
                expanded(&place, &other.project, instance)?
            }
            _ => default_place(&self.data_folder, instance),
        })
    }
}

#[async_trait]
impl StackReader for OtherStacks {
    async fn outputs(&self, name: &str) -> Result<Map, ProviderError> {
        self.read(name).await.map_err(|error| match error {
            Error::Failed { message, hint } => {
                ProviderError { hint, ..ProviderError::refused(message) }
            }
            other => ProviderError::refused(other.to_string()),
        })
    }
}
