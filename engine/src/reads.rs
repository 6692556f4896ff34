//! One read of the cloud, for a function, a `get` or an `import`, as plain data until it is made.

use std::sync::Arc;
use std::time::Duration;

use crate::provider::{Call, Function, Observed, ProviderError, ResourceType, Settings};
use crate::settings::Providers;
use crate::stack::{Declaration, Invoke};
use crate::value::{Map, Value};

/// How long a read may take, retries included.
pub(crate) const READ_TIMEOUT: Duration = Duration::from_secs(600);
pub(crate) const READS_AT_ONCE: usize = 32;

#[derive(Clone)]
pub(crate) struct Read {
    pub(crate) settings: Arc<Settings>,
    timeout: Duration,
    target: Target,
}

#[derive(Clone)]
enum Target {
    Function(Arc<dyn Function>, Map),
    /// With what the stack declares of it.
    Resource(Arc<dyn ResourceType>, String, Map),
}

#[derive(Clone)]
pub(crate) enum Answer {
    Result(Value),
    Resource(Box<Observed>),
}

impl<'a> Call<'a> {
    /// For a read that nobody watches.
    pub(crate) fn to_read(settings: &'a Settings) -> Self {
        Self { settings, timeout: READ_TIMEOUT, progress: &() }
    }
}

impl Declaration {
    pub(crate) fn read_timeout(&self) -> Duration {
        self.options.timeouts.read.unwrap_or(READ_TIMEOUT)
    }
}

impl Read {
    pub(crate) fn call(invoke: &Invoke, settings: Arc<Settings>, arguments: Map) -> Self {
        let target = Target::Function(invoke.function.clone(), arguments);
        Self { settings, timeout: READ_TIMEOUT, target }
    }

    /// The read behind `get` or `import`.
    pub(crate) fn resource(
        declaration: &Declaration,
        providers: &Providers<'_>,
        id: &str,
        declared: Map,
    ) -> Self {
        Self {
            settings: providers.settings(&declaration.token, declaration.options.provider),
            timeout: declaration.read_timeout(),
            target: Target::Resource(declaration.resource_type.clone(), id.to_owned(), declared),
        }
    }

    pub(crate) async fn make(&self) -> Result<Answer, ProviderError> {
        let call = Call { settings: &self.settings, timeout: self.timeout, progress: &() };
        match &self.target {
            Target::Function(function, arguments) => {
                function.call(call, arguments).await.map(Answer::Result)
            }
            Target::Resource(resource_type, id, declared) => {
                match resource_type.look_up(call, id, declared).await? {
                    Some(observed) => Ok(Answer::Resource(Box::new(observed))),
                    None => Err(ProviderError::refused(format!("{id} does not exist"))
                        .hint("check the ID and the subscription")),
                }
            }
        }
    }

    pub(crate) fn asks_the_same(&self, other: &Self) -> bool {
        self.settings == other.settings
            && match (&self.target, &other.target) {
                (Target::Function(_, ours), Target::Function(_, theirs)) => ours == theirs,
                (Target::Resource(_, ours, _), Target::Resource(_, theirs, _)) => ours == theirs,
                _ => false,
            }
    }
}
