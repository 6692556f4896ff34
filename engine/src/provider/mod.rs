//! The seam between the engine and what it manages.
//!
//! A [`Package`] hands out each [`ResourceType`] and [`Function`] on demand.

mod call;
mod clock;
mod host;
pub mod inspection;
mod observed;
mod parameter;
mod planning;
mod resource_type;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;

pub use self::call::{Call, Effect, Progress, ProviderError, Timeouts, WRITE_TIMEOUT};
pub use self::clock::Clock;
pub use self::host::{DeclaredPackage, Host};
pub use self::observed::{Observed, PriorState};
pub use self::parameter::Parameter;
pub use self::planning::{
    Description, Entry, Forecast, Identity, Intent, Note, Proposal, ProposalContext, Request, Share,
};
pub use self::resource_type::{Action, AtStake, Listed, ReadHint, ResourceType};
use crate::error::EngineError;
use crate::files::Files;
use crate::schema::{FunctionSchema, Signature};
use crate::value::{Map, Value};

/// A provider's configuration, under Pulumi's names. The engine itself reads two members,
/// [`SUBSCRIPTION`] and [`LOCATION`].
pub type Settings = Map;

/// The member of a stack reference that names the `outputs` which hold the text of a private file.
pub const PRIVATE_OUTPUT_NAMES: &str = "privateOutputNames";
/// The setting that state records for each resource.
pub const SUBSCRIPTION: &str = "subscriptionId";
/// Stands for the subscription in a run that is given none and needs none.
pub const ANY_SUBSCRIPTION: &str = "{subscription}";
/// The setting, and the input, that holds a region.
pub const LOCATION: &str = "location";

/// All the types whose tokens start with one name.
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

    /// The subscription that a resource with this ID is in, if the ID says.
    fn subscription_of<'a>(&self, _id: &'a str) -> Option<&'a str> {
        None
    }

    /// The outputs whose text names a resource as its ID does, so that an import can refer to them.
    fn identifying_outputs(&self) -> &'static [&'static [&'static str]] {
        &[]
    }

    /// What people call the thing that a text stands for, if an import should say so beside it.
    fn name_of(&self, _text: &str) -> Option<String> {
        None
    }

    /// Every canonical resource token, for search and completion.
    fn resource_tokens(&self) -> Vec<String>;

    /// Whether a token resolves with no download.
    fn is_at_hand(&self, _token: &str) -> bool {
        true
    }

    /// The tokens that types once had, and that still resolve.
    fn former_resource_tokens(&self) -> Vec<String> {
        Vec::new()
    }

    /// Every canonical function token.
    fn function_tokens(&self) -> Vec<String>;
}

/// The packages that a run can use, by name.
#[derive(Clone, Default)]
pub struct Packages {
    named: BTreeMap<String, Arc<dyn Package>>,
    pub(crate) host: Option<Arc<dyn Host>>,
    pub(crate) inspector: Option<Arc<dyn inspection::Inspector>>,
}

impl Packages {
    /// Adds a package.
    pub fn with(mut self, name: &str, package: Arc<dyn Package>) -> Self {
        self.named.insert(name.to_owned(), package);
        self
    }

    /// Has the requests of every package reviewed.
    pub fn inspected_by(self, inspector: Arc<dyn inspection::Inspector>) -> Self {
        Self { inspector: Some(inspector), ..self }
    }

    /// Adds the packages that a project declares, once it is loaded.
    pub fn hosted_by(self, host: Arc<dyn Host>) -> Self {
        Self { host: Some(host), ..self }
    }

    /// Each package, with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &dyn Package)> {
        let declared = self.host.iter().flat_map(|it| it.packages()).map(|(name, it)| (name, it));
        self.named.iter().chain(declared).map(|(name, package)| (name.as_str(), package.as_ref()))
    }

    /// The package of a token, or of a bare package name.
    pub fn of(&self, token: &str) -> Result<&dyn Package, EngineError> {
        let name = package_name(token);
        let found = self.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, package)| package).ok_or_else(|| {
            let known: Vec<_> = self.iter().map(|(name, _)| name).collect();
            EngineError::token(format!("cairn does not support the provider `{name}`")).hint(
                format!(
                    "the providers are {}; list any Terraform provider under `packages`",
                    known.join(", ")
                ),
            )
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

/// `PACKAGE:MODULE/VERSION:NAME` for a token of the local package `PACKAGE_MODULE_VERSION`, by
/// which Pulumi pins an API version. Any other token stays as it is.
pub(crate) fn without_local_package(token: &str) -> Cow<'_, str> {
    let pinned = || {
        let (local, rest) = token.split_once(':')?;
        let (start, version) = local.rsplit_once('_').filter(|(_, it)| it.starts_with('v'))?;
        let (module, name) = rest.split_once(':')?;
        let (package, _) =
            start.split_once('_').filter(|(_, it)| it.eq_ignore_ascii_case(module))?;
        Some(format!("{package}:{module}/{version}:{name}"))
    };
    pinned().map_or(Cow::Borrowed(token), Cow::Owned)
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
    /// The `customTimeouts` of each declaration that has any, by key, for calls that start from
    /// a record.
    pub timeouts: BTreeMap<String, Timeouts>,
    /// The cloud's time.
    pub clock: Clock,
    /// The environment variable that chooses the subscription, for hints.
    pub subscription_variable: &'static str,
    /// What the stacks that are applied before this one will write.
    pub earlier_writes: Vec<Arc<Writes>>,
}

/// The IDs that one stack's plan writes.
pub struct Writes {
    pub(crate) created: std::collections::HashSet<crate::id::ResourceId>,
    pub(crate) updated: std::collections::HashSet<crate::id::ResourceId>,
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

    /// Its parameters in the order in which an expression gives them, if one can call it.
    fn parameters(&self) -> &'static [Parameter] {
        &[]
    }

    /// The result for an expression, with no object around it. An error quotes no argument, and
    /// an unknown result stands for one that the arguments do not decide yet.
    fn evaluate(
        &self,
        _arguments: Map,
        _files: &dyn Files,
        _folder: &std::path::Path,
    ) -> Result<Value, String> {
        Err("it cannot be called in an expression".to_owned())
    }

    /// The path of what it reads, so that the call can wait for a declared resource.
    fn subject(&self, _settings: &Settings, _arguments: &Map) -> Option<String> {
        None
    }

    /// Calls a function that [`Self::compute`] does not answer.
    async fn call(&self, call: Call<'_>, arguments: &Map) -> Result<Value, ProviderError>;
}
