//! Loads and plans a stack from memory, with the packages that need no cloud.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use cairn_builtin::StackReader;
use cairn_engine::deployment::{Deployment, Source};
use cairn_engine::diagnostic::Diagnostic;
use cairn_engine::files::Files;
use cairn_engine::files::Hidden;
use cairn_engine::load::LoadOptions;
use cairn_engine::plan::PlanOptions;
use cairn_engine::provider::{Environment, Packages, ProviderError};
use cairn_engine::state::State;
use cairn_engine::value::Map;

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| Environment {
    packages: cairn_builtin::register(Packages::default(), Arc::new(NoStacks)),
    ..Environment::default()
});

struct NoStacks;

#[async_trait::async_trait]
impl StackReader for NoStacks {
    async fn outputs(&self, _: &str) -> Result<cairn_builtin::StackOutputs, ProviderError> {
        Ok(Default::default())
    }
}

struct Project {
    program: Vec<u8>,
    config: Vec<u8>,
}

impl Files for Project {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match path.to_str() {
            Some("cairn.yaml") => Ok(self.program.clone()),
            Some("cairn.dev.yaml") => Ok(self.config.clone()),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn walk(&self, _: &Path, _: Hidden) -> io::Result<Vec<PathBuf>> {
        Err(io::ErrorKind::NotFound.into())
    }
}

pub(super) fn load(program: impl Into<Vec<u8>>, config: impl Into<Vec<u8>>) -> Deployment {
    let options = LoadOptions { instance: "dev".to_owned(), ..LoadOptions::default() };
    let files = Project { program: program.into(), config: config.into() };
    Deployment::open(Path::new(""), Source::Other(Arc::new(files)), &options, &ENVIRONMENT.packages)
}

/// The outputs that a first plan shows, or its faults.
pub(super) fn outputs(deployment: &Deployment) -> Result<Map, Vec<Diagnostic>> {
    let plan =
        run(deployment.plan_against(&State::default(), &ENVIRONMENT, &PlanOptions::default()))?;
    let changes = plan.outputs.into_iter();
    Ok(changes.filter_map(|change| Some((change.path.to_string(), change.new?))).collect())
}

pub(super) fn run<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(future)
}
