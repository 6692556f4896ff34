//! One read of the cloud, for a function, a `get` or an `import`, as plain data until it is made.

use std::sync::Arc;
use std::time::Duration;

use crate::mask::SecretTexts;
use crate::provider::{
    Call, Function, Observed, Progress, ProviderError, ReadHint, ResourceType, Settings,
};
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
    request: Request,
}

#[derive(Clone)]
enum Request {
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
    pub fn to_read(settings: &'a Settings) -> Self {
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
        let request = Request::Function(invoke.function.clone(), arguments);
        Self { settings, timeout: READ_TIMEOUT, request }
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
            request: Request::Resource(declaration.resource_type.clone(), id.to_owned(), declared),
        }
    }

    pub(crate) async fn make(&self) -> Result<Answer, ProviderError> {
        let call = Call { settings: &self.settings, timeout: self.timeout, progress: self };
        match &self.request {
            Request::Function(function, arguments) => {
                function.call(call, arguments).await.map(Answer::Result)
            }
            Request::Resource(resource_type, id, declared) => {
                match resource_type.read(call, id, ReadHint::Declared(declared)).await? {
                    Some(observed) => Ok(Answer::Resource(Box::new(observed))),
                    None => Err(ProviderError::refused(format!("{id} does not exist"))
                        .hint("check the ID and the subscription")),
                }
            }
        }
    }

    pub(crate) fn asks_the_same(&self, other: &Self) -> bool {
        self.settings == other.settings
            && match (&self.request, &other.request) {
                (Request::Function(_, ours), Request::Function(_, theirs)) => ours == theirs,
                (Request::Resource(_, ours, _), Request::Resource(_, theirs, _)) => ours == theirs,
                _ => false,
            }
    }
}

/// A function's argument may be a secret that ends up in the path of its request.
impl Progress for Read {
    fn redact(&self, text: &str) -> String {
        let (Request::Function(_, given) | Request::Resource(_, _, given)) = &self.request;
        SecretTexts::of(given.values().chain(self.settings.values())).redact(text)
    }
}
