//! The reads that a plan needs. The planner only asks for them; they are made here, and handed
//! back as facts.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;

use crate::provider::{Call, Function, Observed, ProviderError, ResourceType, Settings};
use crate::settings::Providers;
use crate::stack::{Declaration, Invoke, NodeId};
use crate::value::{Map, Value};

/// How long a read may take, retries included.
pub(crate) const READ_TIMEOUT: Duration = Duration::from_secs(600);
pub(super) const READS_AT_ONCE: usize = 32;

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

    fn asks_the_same(&self, other: &Self) -> bool {
        self.settings == other.settings
            && match (&self.target, &other.target) {
                (Target::Function(_, ours), Target::Function(_, theirs)) => ours == theirs,
                (Target::Resource(_, ours, _), Target::Resource(_, theirs, _)) => ours == theirs,
                _ => false,
            }
    }
}

/// Every read made so far, by the node that asked.
#[derive(Default)]
pub(super) struct Facts(HashMap<NodeId, Vec<Fact>>);

struct Fact {
    read: Read,
    answer: Result<Answer, ProviderError>,
}

impl Facts {
    pub(super) fn answer(
        &self,
        node: NodeId,
        read: &Read,
    ) -> Option<&Result<Answer, ProviderError>> {
        let fact = self.0.get(&node)?.iter().find(|fact| fact.read.asks_the_same(read))?;
        Some(&fact.answer)
    }

    pub(super) async fn gather(&mut self, reads: Vec<(NodeId, Read)>) {
        let make = async |(node, read): (NodeId, Read)| (node, read.make().await, read);
        let mut answers = futures::stream::iter(reads).map(make).buffer_unordered(READS_AT_ONCE);
        while let Some((node, answer, read)) = answers.next().await {
            self.0.entry(node).or_default().push(Fact { read, answer });
        }
    }
}
