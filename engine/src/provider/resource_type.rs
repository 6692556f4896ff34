//! What a provider implements for each type of resource.

use async_trait::async_trait;

use super::{Call, Description, Forecast, Proposal, ProviderError, Request, Settings};
use super::{Observed, PriorState};
use crate::schema::ResourceSchema;
use crate::sweep::Sweep;
use crate::value::{Map, Value};

/// One resource type. The synchronous methods never reach the cloud, and may see unknowns. The
/// asynchronous ones see known values only, with their secret marks left on.
#[async_trait]
pub trait ResourceType: Send + Sync {
    /// Its inputs, outputs and fixed traits.
    fn schema(&self) -> &ResourceSchema;

    /// What follows from one set of inputs: the ID, faults, and what the resource holds.
    /// `private` is that of the resource's record, or null.
    fn describe(&self, settings: &Settings, inputs: &Map, private: &Value) -> Description;

    /// What one operation will do, beyond the diff that the engine has made from the schema.
    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        Forecast::of(proposal)
    }

    /// The request that makes the resource as `inputs` declare it, if it can be told.
    fn request(&self, _id: Option<&str>, _inputs: &Map) -> Option<Request> {
        None
    }

    /// Fails if `settings` lead somewhere else than to where the resource with this private state
    /// is. It reaches the cloud only if it `may_sign_in`. Only a type that plans itself is asked.
    async fn admit(
        &self,
        _settings: &Settings,
        _private: &Value,
        _may_sign_in: bool,
    ) -> Result<(), ProviderError> {
        Ok(())
    }

    /// Reads a resource. `None` means that the cloud said, for certain, that it does not exist.
    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError>;

    /// Looks for many resources in fewer calls than one each. The answer has a place for each.
    /// There is no sweep when the look is the last before a write.
    async fn list(
        &self,
        _call: Call<'_>,
        wanted: &[(&str, ReadHint<'_>)],
        _sweep: Option<&Sweep>,
    ) -> Vec<Listed> {
        vec![Listed::Unknown; wanted.len()]
    }

    /// Carries out an action and waits until it is over. A write returns the resource as it was
    /// read back, and a delete `None`. `id` is empty for a create that chooses its own.
    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError>;

    /// Waits until a write whose end was not seen is over, well or badly, and reads what it left.
    /// `operation` is what it last gave to [`super::Progress::accepted`]. For a create that
    /// chooses its own ID, `id` is empty.
    async fn recover(
        &self,
        call: Call<'_>,
        id: &str,
        prior: PriorState<'_>,
        _operation: Option<&str>,
    ) -> Result<Option<Observed>, ProviderError> {
        self.read(call, id, ReadHint::Recorded(prior)).await
    }

    /// What the cloud holds that an operation would destroy.
    async fn contents(
        &self,
        _call: Call<'_>,
        _id: &str,
        _at_stake: AtStake<'_>,
    ) -> Result<Vec<String>, ProviderError> {
        Ok(Vec::new())
    }
}

/// What [`ResourceType::contents`] is to look for.
#[derive(Clone, Copy)]
pub enum AtStake<'a> {
    /// The paths of the resources that a delete takes with it, less what the cloud made and manages
    /// by itself. The children of those need not be listed. These are its recorded inputs.
    Children(&'a Map),
    /// Those of these names of [`Description::entries`] that exist already, with other content
    /// than these inputs give them.
    Entries(&'a [&'a str], &'a Map),
    /// The paths of the resources that a write of these inputs may delete, less those that the
    /// resource itself made. The ID that is asked about is its [`Description::clears`].
    Cleared(&'a Map, Option<PriorState<'a>>),
}

/// What [`ResourceType::apply`] is to do.
#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// Create the resource or, given its prior state, update it.
    Write(&'a Map, Option<PriorState<'a>>),
    /// Delete it. One that is gone already is a success.
    Delete(PriorState<'a>),
}

/// What the engine knows of a resource that it reads.
#[derive(Clone, Copy)]
pub enum ReadHint<'a> {
    /// Only its ID.
    Nothing,
    /// The inputs that the stack declares. It has no record.
    Declared(&'a Map),
    /// Its record.
    Recorded(PriorState<'a>),
}

impl<'a> ReadHint<'a> {
    /// The declared or the recorded inputs.
    pub fn inputs(self) -> Option<&'a Map> {
        match self {
            Self::Nothing => None,
            Self::Declared(inputs) | Self::Recorded(PriorState { inputs, .. }) => Some(inputs),
        }
    }

    /// The record, if there is one.
    pub fn prior(self) -> Option<PriorState<'a>> {
        if let Self::Recorded(prior) = self { Some(prior) } else { None }
    }
}

/// What a list showed of one resource.
#[derive(Clone, Debug)]
pub enum Listed {
    /// All that a read would have given.
    Whole(Box<Observed>),
    /// Only that it exists.
    Present,
    /// The list lacks it. Lists lag, so this is no proof that it is gone.
    Missing,
    /// No list was made, or it failed.
    Unknown,
}
