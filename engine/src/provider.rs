//! The seam between the engine and what it manages.
//!
//! A [`Package`] hands out types on demand. Their synchronous methods are pure and may see
//! unknowns; their asynchronous ones see known values only, with secret marks left on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;

use crate::diagnostic::Problem;
use crate::error::EngineError;
use crate::files::Files;
use crate::path::PropertyPath;
use crate::plan::{Change, Note, Step};
use crate::schema::{FunctionSchema, ResourceSchema, Signature};
use crate::value::{Map, Value};

/// A provider's configuration, under Pulumi's names. The engine itself reads two members,
/// [`SUBSCRIPTION`] and [`LOCATION`].
pub type Settings = Map;

/// The setting that state records for each resource.
pub const SUBSCRIPTION: &str = "subscriptionId";
/// The setting, and the input, that holds a region.
pub const LOCATION: &str = "location";

/// All the types whose tokens start with one name, such as `azure-native`.
pub trait Package: Send + Sync {
    /// Resolves a token as the stack spells it. `recorded_version` is the API version in state,
    /// which holds unless the token names one. Called for each resource, so it must cache.
    fn resource(
        &self,
        token: &str,
        recorded_version: Option<&str>,
    ) -> Result<Arc<dyn ResourceType>, EngineError>;

    /// Resolves a function's token as the stack spells it.
    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError>;

    /// The properties of `pulumi:providers:<package>`, as inputs.
    fn settings(&self) -> Signature {
        Signature::default()
    }

    /// Every canonical resource token, for search and completion.
    fn resource_tokens(&self) -> Vec<String>;

    /// The tokens that types once had, and that still resolve.
    fn former_resource_tokens(&self) -> Vec<String> {
        Vec::new()
    }

    /// Every canonical function token.
    fn function_tokens(&self) -> Vec<String>;
}

/// The packages that a run can use, by name.
#[derive(Clone, Default)]
pub struct Packages(BTreeMap<String, Arc<dyn Package>>);

impl Packages {
    /// Adds a package.
    pub fn with(mut self, name: &str, package: Arc<dyn Package>) -> Self {
        self.0.insert(name.to_owned(), package);
        self
    }

    /// Each package, with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &dyn Package)> {
        self.0.iter().map(|(name, package)| (name.as_str(), package.as_ref()))
    }

    /// The package of a token, or of a bare package name.
    pub fn of(&self, token: &str) -> Result<&dyn Package, EngineError> {
        let name = package_name(token);
        let found = self.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, package)| package).ok_or_else(|| {
            let known: Vec<_> = self.0.keys().map(String::as_str).collect();
            EngineError::token(format!("cairn does not support the provider `{name}`"))
                .hint(format!("the providers are {}", known.join(", ")))
        })
    }

    /// See [`Package::resource`].
    pub fn resource(
        &self,
        token: &str,
        recorded_version: Option<&str>,
    ) -> Result<Arc<dyn ResourceType>, EngineError> {
        self.of(token)?.resource(token, recorded_version)
    }
}

/// The first part of a token.
pub fn package_name(token: &str) -> &str {
    token.split(':').next().unwrap_or(token)
}

/// What a run works against.
#[derive(Clone, Default)]
pub struct Environment {
    /// The types that can be used.
    pub packages: Packages,
    /// The settings of each package's default provider, by package name. An explicit provider's
    /// own properties are laid over them.
    pub settings: BTreeMap<String, Settings>,
    /// Names the cloud. State refuses any other than its own.
    pub cloud: String,
}

/// What is known of a resource's ID before it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// All of it.
    Known(String),
    /// It depends on an unknown, but lies under this ID.
    Under(String),
    /// Nothing.
    Unknown,
}

/// One resource type.
#[async_trait]
pub trait ResourceType: Send + Sync {
    /// Its inputs, outputs and habits.
    fn schema(&self) -> &ResourceSchema;

    /// The ID that these inputs give. An error is an input that cannot be part of an ID.
    fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem>;

    /// Faults that the schema cannot express, such as inputs that exclude each other.
    fn check(&self, _inputs: &Map) -> Vec<Problem> {
        Vec::new()
    }

    /// The outputs, other than `id`, that follow from the inputs for certain.
    fn predict(&self, _id: Option<&str>, _inputs: &Map) -> Map {
        Map::new()
    }

    /// What a reviewer should know about a step. For a delete, `inputs` are those in state.
    fn advise(&self, _step: &Step, _inputs: &Map) -> Vec<Note> {
        Vec::new()
    }

    /// Whether these inputs put something else in the place of an unreadable one, such as another
    /// kind of credential.
    fn supersedes(&self, _inputs: &Map, _unreadable: &PropertyPath) -> bool {
        false
    }

    /// Whether an update with these changes erases an input that is unreadable and undeclared.
    fn update_erases(&self, _unreadable: &PropertyPath, _changes: &[Change]) -> bool {
        true
    }

    /// Something, other than its ID, that no two resources can hold at once. Whatever holds it
    /// is deleted before its next holder is created.
    fn exclusive_claim(&self, _id: &str, _inputs: &Map) -> Option<String> {
        None
    }

    /// The input whose items include the child with this ID, if the type lists such children.
    fn child_list(&self, _child: &str) -> Option<PropertyPath> {
        None
    }

    /// What it keeps in another resource, whose ID its own lies under.
    fn share(&self, _inputs: &Map) -> Option<Share> {
        None
    }

    /// The ID of the resource whose location an omitted `location` is copied from.
    fn location_source(&self, _settings: &Settings, _inputs: &Map) -> Option<String> {
        None
    }

    /// The location of a [`Self::location_source`] that is not in state, if it can be read.
    async fn location_of(&self, _call: Call<'_>, _id: &str) -> Option<String> {
        None
    }

    /// Reads a resource. `None` means that the cloud said, for certain, that it does not exist.
    /// `known` is what state holds of it, if anything.
    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError>;

    /// Reads a resource that has no record, given what the stack declares of it.
    async fn look_up(
        &self,
        call: Call<'_>,
        id: &str,
        _declared: &Map,
    ) -> Result<Option<Observed>, ProviderError> {
        self.read(call, id, None).await
    }

    /// Reads many resources in fewer calls than one each, where that loses nothing. The answer
    /// has a place for each; the engine reads those left `None` one by one.
    async fn read_many(
        &self,
        _call: Call<'_>,
        wanted: &[(&str, Known<'_>)],
    ) -> Vec<Option<Observed>> {
        vec![None; wanted.len()]
    }

    /// Creates the resource, or updates it if there is a `previous`, waits until that is over
    /// and reads it back. Repeating it is harmless. `id` is empty for a new local resource.
    async fn write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError>;

    /// Deletes the resource and waits until it is gone. One that is gone already is a success.
    async fn delete(&self, call: Call<'_>, id: &str, known: Known<'_>)
    -> Result<(), ProviderError>;

    /// Waits until whatever a dead run started on `id` is over, well or badly. `operation` is
    /// what it last gave to [`Progress::accepted`]. An error means that the wait itself failed.
    async fn settle(
        &self,
        _call: Call<'_>,
        _id: &str,
        _operation: Option<&str>,
    ) -> Result<(), ProviderError> {
        Ok(())
    }

    /// For a container such as a resource group: the IDs of what deleting it would delete, less
    /// what the cloud made and manages by itself.
    async fn contents(&self, _call: Call<'_>, _id: &str) -> Result<Vec<String>, ProviderError> {
        Ok(Vec::new())
    }
}

/// Entries of a map, such as tags, that belong to another declaration than the map does.
#[derive(Clone, Debug)]
pub struct Share {
    /// The ID of the resource that has the map.
    pub owner: String,
    /// The owner's input that is the map.
    pub input: String,
    /// What this declaration keeps there.
    pub entries: Map,
}

/// One function.
#[async_trait]
pub trait Function: Send + Sync {
    /// Its arguments and result.
    fn schema(&self) -> &FunctionSchema;

    /// The API version that it sends, if any.
    fn version(&self) -> Option<&str> {
        None
    }

    /// The result, for a function that needs no network. Relative paths start at `folder`.
    fn compute(
        &self,
        _arguments: &Map,
        _files: &dyn Files,
        _folder: &std::path::Path,
    ) -> Option<Result<Value, ProviderError>> {
        None
    }

    /// The ID of what it reads, so that the call can wait for a declared resource.
    fn subject(&self, _settings: &Settings, _arguments: &Map) -> Option<String> {
        None
    }

    /// Calls a function that [`Self::compute`] does not answer.
    async fn call(&self, call: Call<'_>, arguments: &Map) -> Result<Value, ProviderError>;
}

/// What surrounds one asynchronous call.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// Those of the provider that makes it.
    pub settings: &'a Settings,
    /// The whole call ends within this, waits and retries included.
    pub timeout: Duration,
    /// Hears what it is doing.
    pub progress: &'a dyn Progress,
}

/// How a provider tells the engine what a call is doing.
pub trait Progress: Send + Sync {
    /// The call is waiting, for this reason.
    fn waiting(&self, _reason: &str) {}

    /// The cloud accepted the write and is working on it. `operation` goes to the journal, and
    /// comes back to [`ResourceType::settle`] after a crash.
    fn accepted(&self, _operation: &str) {}
}

/// Progress that nobody watches.
impl Progress for () {}

/// What state holds of a resource.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    /// What was last sent.
    pub inputs: &'a Map,
    /// What the cloud last returned.
    pub outputs: &'a Map,
    /// The last [`Observed::private`].
    pub private: &'a Value,
}

/// A resource as the cloud returned it.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// The ID that was asked for, with its fixed parts in their usual case.
    pub id: String,
    /// Its writable fields, in the shape of inputs, the ones in its ID included.
    pub live: Map,
    /// What references see of it.
    pub outputs: Map,
    /// Kept in state for the provider. The engine does not look inside.
    pub private: Value,
    /// Inputs that it evidently has, and that the cloud did not return.
    pub unreadable: Vec<PropertyPath>,
    /// Its last operation failed, so it needs another write.
    pub failed: bool,
    /// When it was created, if the cloud says.
    pub created_at: Option<Timestamp>,
    /// Who created it, if the cloud shows that it was not the identity that cairn runs as.
    pub created_by_other: Option<String>,
}

/// A call that did not succeed. The engine removes secrets from its texts.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    /// What it may have done all the same.
    pub effect: Effect,
    /// What went wrong.
    pub message: String,
    /// What to try.
    pub hint: Option<String>,
}

/// What a failed write may have done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing: it was never sent, or every attempt was refused.
    Refused,
    /// It was accepted and has ended in failure. It may have left something.
    Failed,
    /// It may have landed, or may still be running.
    Uncertain,
}

impl ProviderError {
    /// An error of a call that changed nothing.
    pub fn refused(message: impl Into<String>) -> Self {
        Self { effect: Effect::Refused, message: message.into(), hint: None }
    }

    /// Adds what to try.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }
}
