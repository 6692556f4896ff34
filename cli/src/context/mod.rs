//! The set-up that commands share: the stack, its state, and the cloud that they work against.

mod cloud;
mod estate;
mod instances;
mod locked;
mod member;
mod options;
mod other_stacks;
mod passphrase;
mod projects;
mod revisions;
mod run;
mod runner;
mod storage;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use cairn_arm::Connections;
use cairn_engine::deployment::{Deployment, Source};
use cairn_engine::files::Disk;
use cairn_engine::files::Files;
use cairn_engine::load::LoadOptions;
use cairn_engine::load::load_config_with;
use cairn_engine::provider::Packages;
use cairn_engine::stack::Stack;
use cairn_engine::state::State;
use tokio::runtime::Handle;

use self::cloud::Cloud;
pub(crate) use self::cloud::Reach;
use self::cloud::Shared;
pub(crate) use self::estate::Estate;
pub(crate) use self::locked::{DEFAULT_PARALLEL, Locked};
pub(crate) use self::member::Member;
pub(crate) use self::options::{
    Options, SANDBOX, Writing, accept_overrides, instance_name, overrides_in,
};
pub(crate) use self::other_stacks::SharedOutputs;
pub(crate) use self::revisions::Revisions;
pub(crate) use self::runner::Runner;
pub(crate) use self::storage::{canonical, is_shared};
use crate::console::Console;
use crate::error::{Error, Result};

/// What every command starts from. Making it reads no file.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) options: Options,
    pub(crate) console: Console,
    /// For what must go on while the command computes: state, its lock, and Ctrl-C.
    background: Handle,
    /// The project's folder. It is empty for the working directory.
    pub(crate) folder: PathBuf,
    /// It is one of several projects, so its files are named from the working directory.
    is_one_of_several: bool,
    /// The revision that `--base` compares with. Only the providers that it names are run.
    pub(crate) base: Option<Arc<dyn Files>>,
    shared: Arc<OnceLock<Shared>>,
    /// For state in Blob Storage. They are used only in the background, and so never wait for a plan.
    state_connections: Arc<OnceLock<Arc<Connections>>>,
}

/// A loaded stack, with the way to its state and its cloud.
#[derive(Clone)]
pub(crate) struct Workspace<'a> {
    pub(crate) context: &'a Context,
    /// It is never dropped: freeing a large stack takes longer than leaving.
    pub(crate) deployment: &'static Deployment,
    /// The deployment's. It may hold errors, or be empty for want of a file.
    pub(crate) stack: &'static Stack,
    pub(crate) cloud: Cloud,
    reported_groups: RefCell<BTreeSet<String>>,
}

impl Context {
    /// Enters the directory of `-C`.
    pub(crate) fn new(mut options: Options, console: Console, background: Handle) -> Result<Self> {
        if let (None, Some(name)) = (&options.stack, variable("CAIRN_STACK")) {
            let invalid = |fix| Error::new("CAIRN_STACK is not the name of an instance").hint(fix);
            options.stack = Some(instance_name(&name).map_err(invalid)?);
        }
        passphrase::read_file()?;
        if let Some(directory) = &options.directory {
            std::env::set_current_dir(directory).map_err(|error| {
                Error::new(format!("cannot change to `{}`: {error}", directory.display()))
            })?;
        }
        let (folder, shared, state_connections) = Default::default();
        Ok(Self {
            options,
            console,
            background,
            folder,
            is_one_of_several: false,
            base: None,
            shared,
            state_connections,
        })
    }

    /// The context of the project in `folder`, on the same connections and the same sandbox.
    pub(crate) fn within(&self, folder: &Path) -> Self {
        let console = self.console.within(folder, &projects::label(folder));
        Self { console, folder: folder.to_owned(), is_one_of_several: true, ..self.clone() }
    }

    /// Which stack the command line names.
    pub(crate) fn load_options(&self) -> Result<LoadOptions> {
        let split = |setting: &String| {
            let (key, value) = setting.split_once('=').filter(|(key, _)| !key.is_empty())?;
            Some((key.to_owned(), value.to_owned()))
        };
        // The text is not quoted, since it may be a secret.
        let overrides = self.options.overrides.iter().map(split).collect::<Option<_>>();
        let overrides =
            overrides.ok_or_else(|| Error::new("-c takes KEY=VALUE, as in `-c size=3`"))?;
        Ok(LoadOptions {
            file: self.options.stack_file.clone(),
            instance: self.options.stack.as_deref().unwrap_or("dev").to_owned(),
            overrides,
            passphrase: passphrase::for_config(),
            ..LoadOptions::default()
        })
    }

    /// Loads the stack that the command line names, and starts the sandbox if it is asked for.
    pub(crate) fn workspace(&self) -> Result<Workspace<'_>> {
        self.workspace_from(&self.load_options()?, Source::Disk)
    }

    /// Runs `work` in the background, starting now.
    fn in_background<T: Send + 'static, W: Future<Output = T> + Send + 'static>(
        &self,
        work: W,
    ) -> impl Future<Output = Result<T>> + use<T, W> {
        let task = self.background.spawn(work);
        async { Ok(task.await.map_err(std::io::Error::from)?) }
    }

    /// Every package, for a command that needs no stack.
    pub(crate) fn packages(&self) -> Result<Packages> {
        let options = LoadOptions { passphrase: None, ..self.load_options()? };
        let packages = Cloud::start(self, &options)?.packages;
        // A project in the working directory may declare more.
        load_config_with(&options, Arc::new(Disk), &packages);
        Ok(packages)
    }

    /// Like [`Self::workspace`], for a stack that is kept somewhere else.
    pub(crate) fn workspace_from(
        &self,
        options: &LoadOptions,
        source: Source<'_>,
    ) -> Result<Workspace<'_>> {
        Ok(Workspace::load(self, Cloud::start(self, options)?, options, source))
    }
}

impl<'a> Workspace<'a> {
    fn load(context: &'a Context, cloud: Cloud, options: &LoadOptions, source: Source<'_>) -> Self {
        let deployment = Deployment::open(&context.folder, source, options, &cloud.packages);
        Self::of(context, cloud, deployment)
    }

    fn of(context: &'a Context, cloud: Cloud, mut deployment: Deployment) -> Self {
        for source in deployment.stack.sources.iter_mut().filter(|_| context.is_one_of_several) {
            source.name = context.folder.join(&source.name).display().to_string();
        }
        let deployment = &*Box::leak(Box::new(deployment));
        crate::console::log::redact_for(deployment);
        Self {
            context,
            deployment,
            stack: &deployment.stack,
            cloud,
            reported_groups: RefCell::default(),
        }
    }

    /// This stack, with the loops and conditions expanded that its files alone do not decide.
    /// Only `online` are functions called and other stacks read.
    pub(crate) async fn expanded(&self, state: &State, online: bool) -> Result<Self> {
        let mut expanded = None;
        if self.stack.is_open() {
            let environment = self
                .environment(
                    state,
                    if online { Reach::to_plan(self.stack) } else { Reach::Offline },
                )
                .await?;
            self.assume_groups();
            expanded = self.deployment.expanded(state, &environment, online).await;
        }
        Ok(expanded
            .map_or_else(|| self.clone(), |it| Self::of(self.context, self.cloud.clone(), it)))
    }

    /// The same, with stack references of its own.
    pub(crate) fn apart(&self, options: &LoadOptions) -> Result<Self> {
        Ok(Self { cloud: Cloud::start(self.context, options)?, ..self.clone() })
    }

    /// Another stack, or another version of this one, on the same cloud.
    pub(crate) fn reloaded(&self, options: &LoadOptions, source: Source<'_>) -> Self {
        Self::load(self.context, self.cloud.clone(), options, source)
    }
}

/// An environment variable. CI systems set a missing one to nothing, so that counts as unset.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
