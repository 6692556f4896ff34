//! The cloud that a command works against: its providers, its name and the default settings.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::OnceLock;

use cairn_arm::Connections;
use cairn_engine::disk;
use cairn_engine::files::Folder;
use cairn_engine::load::LoadOptions;
use cairn_engine::load::load_config_with;
use cairn_engine::plan::Planned;
use cairn_engine::provider::{
    ANY_SUBSCRIPTION, Environment, Packages, ProviderError, SUBSCRIPTION, Settings, package_name,
};
use cairn_engine::stack::Stack;
use cairn_engine::state::State;
use cairn_hosted::{Children, Project, Trust};
use cairn_sandbox::Sandbox;

use super::options::SANDBOX;
use super::other_stacks::OtherStacks;
use super::{Context, Workspace};
use crate::error::{Error, Result};

/// The packages that reach Azure.
const AZURE: [&str; 2] = ["azure-native", "azure"];
/// It reaches Azure with the settings of azure-native.
const SYNCED_FOLDER: &str = "synced-folder";

/// Whether a command may contact Azure, and so needs to know its subscription.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Offline,
    Azure,
}

impl Reach {
    /// What it takes to plan `stack` with no refresh.
    pub(crate) fn to_plan(stack: &Stack) -> Self {
        if AZURE.iter().any(|package| stack.reads_from(package)) {
            Self::Azure
        } else {
            Self::Offline
        }
    }
}

/// The providers, aimed at Azure or at the embedded sandbox. They connect on first use.
#[derive(Clone)]
pub(crate) struct Cloud {
    pub(crate) packages: Packages,
    pub(crate) connections: Arc<Connections>,
    pub(crate) other_stacks: Arc<OtherStacks>,
    sandbox: Option<Arc<Sandbox>>,
}

/// What all the stacks of one command have in common.
pub(super) struct Shared {
    packages: Packages,
    children: Arc<Children>,
    connections: Arc<Connections>,
    sandbox: Option<Arc<Sandbox>>,
    /// `az` takes a second to answer, so it is asked once, and only if need be.
    cli_subscription: OnceLock<String>,
}

impl Cloud {
    pub(super) fn start(context: &Context, options: &LoadOptions) -> Result<Self> {
        let beside = options.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let Shared { packages, children, connections, sandbox, .. } = context.connect(&[beside])?;
        let other_stacks = OtherStacks::new(context, options);
        let trust = if context.base.is_some() { Trust::BaseRevision } else { Trust::Files };
        let project = Arc::new(Project::new(children.clone(), trust));
        let packages = cairn_builtin::register(packages.clone(), other_stacks.clone())
            .with(
                "azure",
                cairn_classic::package(connections.clone(), project.classic_package("azure")),
            )
            .with("azuread", project.classic_package("azuread"))
            .hosted_by(project.clone());
        if let Some(base) = &context.base {
            load_config_with(
                options,
                Arc::new(Folder::new(&context.folder, base.clone())),
                &packages,
            );
            project.close();
        }
        Ok(Self {
            packages,
            connections: connections.clone(),
            other_stacks,
            sandbox: sandbox.clone(),
        })
    }
}

impl Context {
    /// The first call starts the sandbox, if it is on, with the `sandbox.json` of these folders.
    pub(super) fn connect(&self, folders: &[&Path]) -> Result<&Shared> {
        if let Some(shared) = self.shared.get() {
            return Ok(shared);
        }
        let mut connections = self.console.connections();
        let sandbox = self.options.sandbox.then(|| start_sandbox(self, folders)).transpose()?;
        if let Some(sandbox) = &sandbox {
            connections =
                connections.redirected(SANDBOX, sandbox.url(), &cairn_sandbox::access_token());
        }
        let (connections, sandbox) = (Arc::new(connections), sandbox.map(Arc::new));
        let console = self.console.clone();
        Ok(self.shared.get_or_init(|| Shared {
            packages: packages(&connections),
            children: Arc::new(Children::new(connections.clone(), move |it| console.note(it))),
            connections,
            sandbox,
            cli_subscription: OnceLock::new(),
        }))
    }

    /// Ends the Terraform providers that the command has started.
    pub(crate) fn end_providers(&self) {
        self.shared.get().iter().for_each(|shared| shared.children.shut_down());
    }

    /// Has the project of `member` use this one's sandbox from now on, if the sandbox is on.
    pub(crate) fn share_sandbox_with(&self, member: &Self) -> Result<()> {
        if self.options.sandbox {
            disk::create_folder(&member.data_folder())?;
            cairn_sandbox::join(&member.data_folder(), &self.data_folder())?;
        }
        Ok(())
    }
}

/// The packages that are the same for every project.
fn packages(connections: &Arc<Connections>) -> Packages {
    Packages::default()
        .inspected_by(cairn_review::inspector())
        .with("azure-native", cairn_native::package(connections.clone()))
        .with(SYNCED_FOLDER, cairn_native::synced_folder_package(connections.clone()))
}

fn start_sandbox(context: &Context, folders: &[&Path]) -> Result<Sandbox> {
    context.console.note("--sandbox is on: this runs against a local stand-in, not Azure");
    disk::create_folder(&context.data_folder())?;
    Ok(Sandbox::start(cairn_sandbox::Options {
        data: Some(context.data_folder()),
        existing: folders
            .iter()
            .map(|it| it.join("sandbox.json"))
            .filter(|file| file.exists())
            .collect(),
        record: false,
        ..Default::default()
    })?)
}

impl From<cairn_sandbox::Error> for Error {
    fn from(error: cairn_sandbox::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<cairn_arm::Error> for Error {
    fn from(error: cairn_arm::Error) -> Self {
        ProviderError::from(error).into()
    }
}

impl Workspace<'_> {
    /// What the engine works against. A package's subscription is that of its config, else of
    /// the environment, else of state, else of the Azure CLI or, offline, a placeholder.
    pub(crate) async fn environment(&self, state: &State, reach: Reach) -> Result<Environment> {
        let mut settings = self.stack.settings.clone();
        let mut from_cli = None;
        for package in AZURE {
            let own = settings.entry(package.to_owned()).or_default();
            *own = self.cloud.connections.default_settings(own);
            if own.get(SUBSCRIPTION).is_some_and(|known| !known.is_blank()) {
                continue;
            }
            let subscription = match recorded_subscription(state, package) {
                Some(recorded) => Some(recorded),
                None if self.cloud.sandbox.is_some() => Some(cairn_sandbox::SUBSCRIPTION),
                None if reach == Reach::Offline => Some(ANY_SUBSCRIPTION),
                None => {
                    if from_cli.is_none() && (self.stack.uses(package) || !self.uses_azure()) {
                        from_cli = Some(self.cli_subscription(own).await);
                    }
                    from_cli.as_ref().and_then(Option::as_deref)
                }
            };
            own.extend(subscription.map(|id| (SUBSCRIPTION.to_owned(), id.into())));
        }
        self.refuse_unread_subscription(&settings, state)?;
        let native = settings.get(AZURE[0]).cloned().unwrap_or_default();
        settings.insert(SYNCED_FOLDER.to_owned(), native);
        let cloud = self.cloud_name(&settings)?;
        let (packages, subscription_variable) =
            (self.cloud.packages.clone(), "ARM_SUBSCRIPTION_ID");
        let clock = self.cloud.connections.clock.clone();
        Ok(Environment {
            packages,
            settings,
            cloud,
            clock,
            timeouts: self.stack.timeouts(),
            subscription_variable,
            earlier_writes: Vec::new(),
        })
    }

    /// Each package has its own subscription, so one that is set for the other package alone would
    /// send a new stack elsewhere.
    fn refuse_unread_subscription(
        &self,
        settings: &BTreeMap<String, Settings>,
        state: &State,
    ) -> Result<()> {
        let of = |all: &BTreeMap<String, Settings>, package: &str| {
            Some(all.get(package)?.get(SUBSCRIPTION)?.as_str()?.to_lowercase())
        };
        let [native, classic] = AZURE;
        for (used, other) in [(native, classic), (classic, native)] {
            let both = of(&self.stack.settings, other).zip(of(settings, used));
            let Some((written, real)) = both.filter(|(written, real)| {
                written != real && !real.eq_ignore_ascii_case(ANY_SUBSCRIPTION)
            }) else {
                continue;
            };
            let is_unread = self.stack.uses(used)
                && !self.stack.uses(other)
                && of(&self.stack.settings, used).is_none();
            if is_unread && self.cloud.sandbox.is_none() && state.records.is_empty() {
                return Err(Error::new(format!("`{other}:{SUBSCRIPTION}` is {written}, but the stack's types are of `{used}`, and would go to {real}"))
                    .hint(format!("rename the key to `{used}:{SUBSCRIPTION}`, or remove it")));
            }
        }
        Ok(())
    }

    /// A stack that does not may still be about to, by an import.
    fn uses_azure(&self) -> bool {
        AZURE.iter().any(|package| self.stack.uses(package))
    }

    /// With none, whatever needs a subscription says so. Explicit providers may have their own.
    async fn cli_subscription(&self, settings: &Settings) -> Option<String> {
        let known = &self.context.shared.get()?.cli_subscription;
        if let Some(known) =
            known.get().filter(|_| self.cloud.connections.signs_in_through_cli(settings))
        {
            return Some(known.clone());
        }
        let answer = self.cloud.connections.cli_subscription(settings).await;
        if let (Err(error), true) = (&answer, self.uses_azure()) {
            self.context.console.warn(error.to_string());
        }
        answer.ok().flatten().inspect(|answer| drop(known.set(answer.clone())))
    }

    /// State belongs to one cloud, so the packages that name one must agree.
    fn cloud_name(&self, settings: &BTreeMap<String, Settings>) -> Result<String> {
        let connections = &self.cloud.connections;
        let naming = AZURE.iter().filter_map(|package| settings.get(*package));
        let mut names =
            naming.filter(|own| own.contains_key("environment")).map(|own| connections.cloud(own));
        match (names.next().transpose()?, names.next().transpose()?) {
            (Some(native), Some(classic)) if native != classic => Err(Error::new(format!(
                "`azure-native:environment` is {native}, but `azure:environment` is {classic}"
            ))
            .hint("a stack lives in one cloud: give both the same")),
            (Some(name), _) => Ok(name),
            (None, _) => Ok(connections.cloud(&Settings::new())?),
        }
    }

    /// Lets the sandbox, if it is on, take undeclared groups to exist. Call it before planning.
    pub(super) fn assume_groups(&self) {
        self.cloud.sandbox.iter().for_each(|sandbox| sandbox.assume_groups());
    }

    /// Tells the sandbox, if it is on, which groups are the stack's own and so not assumed.
    pub(super) fn declare(&self, planned: &Planned) {
        self.cloud.sandbox.iter().for_each(|sandbox| sandbox.declare(planned.declared_ids()));
    }

    /// Names the groups that the sandbox has assumed, and that the user has not been told of.
    pub(crate) fn report_assumed_groups(&self) -> Result<()> {
        let Some(sandbox) = &self.cloud.sandbox else { return Ok(()) };
        for id in sandbox.assumed_groups()? {
            let name = cairn_engine::id::name(&id);
            if self.reported_groups.borrow_mut().insert(name.to_lowercase()) {
                self.context.console.note(format!(
                    "the stack does not declare the resource group `{name}`, so the sandbox \
                     assumes that it exists"
                ));
            }
        }
        Ok(())
    }
}

/// The subscription of the package's default provider in state, or else of the other's.
fn recorded_subscription<'a>(state: &'a State, package: &str) -> Option<&'a str> {
    let records = state.records.values();
    let mut candidates = records.filter(|it| it.provider.is_none() && it.subscription.is_some());
    let own = candidates.clone().find(|record| package_name(&record.token) == package);
    own.or_else(|| candidates.next())?.subscription.as_deref()
}
