//! The cloud that a command works against: its providers, its name and the default settings.

use std::path::Path;

use cairn_engine::plan::Plan;
use cairn_engine::provider::{Environment, Packages};
use cairn_engine::stack::LoadOptions;
use cairn_engine::state::State;
use cairn_sandbox::Sandbox;

use super::{Context, Workspace};
use crate::error::{Error, Result};

/// Whether a command may contact Azure, and so needs to know its subscription.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Offline,
    Azure,
}

/// The providers, aimed at Azure or at the embedded sandbox. They connect on first use.
pub(crate) struct Cloud {
    pub(crate) packages: Packages,
    sandbox: Option<Sandbox>,
}

impl Cloud {
    pub(super) fn start(context: &Context, options: &LoadOptions) -> Result<Self> {
        let sandbox =
            context.options.sandbox.then(|| start_sandbox(context, options)).transpose()?;
        Ok(Self { packages: Packages::default(), sandbox })
    }
}

fn start_sandbox(context: &Context, options: &LoadOptions) -> Result<Sandbox> {
    context.console.note("--sandbox is on: this runs against a local stand-in, not Azure");
    cairn_engine::state::create_folder(&context.data_folder())?;
    let beside = options.file.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
    Ok(Sandbox::start(cairn_sandbox::Options {
        data: Some(context.data_folder()),
        existing: Some(beside.join("sandbox.json")).filter(|file| file.exists()),
        record: false,
        ..Default::default()
    })?)
}

impl From<cairn_sandbox::Error> for Error {
    fn from(error: cairn_sandbox::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl Workspace<'_> {
    /// What the engine works against.
    pub(crate) async fn environment(&self, _state: &State, _reach: Reach) -> Result<Environment> {
        Ok(Environment { packages: self.cloud.packages.clone(), ..Environment::default() })
    }

    /// Lets the sandbox, if it is on, take undeclared groups to exist. Call it before planning.
    pub(crate) fn assume_groups(&self) {
        self.cloud.sandbox.iter().for_each(Sandbox::assume_groups);
    }

    /// Tells the sandbox what the stack declares, and the user which groups that leaves assumed.
    pub(crate) fn declare(&self, plan: &Plan, state: &State) -> Result<()> {
        let Some(sandbox) = &self.cloud.sandbox else { return Ok(()) };
        let planned = plan.steps.iter().filter_map(|step| step.id.as_deref());
        sandbox.declare(planned.chain(state.records.values().map(|record| record.id.as_str())));
        for id in sandbox.assumed_groups()? {
            let name = id.rsplit('/').next().unwrap_or(&id);
            self.context.console.note(format!(
                "the stack does not declare the resource group `{name}`, so the sandbox assumes that it exists"
            ));
        }
        Ok(())
    }
}
