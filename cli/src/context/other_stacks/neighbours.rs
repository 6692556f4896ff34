//! The stacks whose resources are not this one's drift: those that `cairn:stacks` lists, and
//! those that are in the same run.

use async_trait::async_trait;
use cairn_engine::refresh::Neighbours;
use cairn_engine::secrets::KeySource;
use cairn_engine::stack::Stack;
use cairn_engine::state::State;
use tokio::sync::OnceCell;

use crate::context::Workspace;
use crate::error::{Error, Result};

/// The stacks of one run, each with the place of its state. They are read once for all.
pub(in crate::context) struct Peers {
    places: Vec<(String, &'static Stack)>,
    states: OnceCell<Vec<State>>,
}

impl Peers {
    pub(in crate::context) fn new(places: Vec<(String, &'static Stack)>) -> Self {
        Self { places, states: OnceCell::new() }
    }
}

/// A stack's neighbours, of which each must be read.
struct KnownStacks<'a>(&'a Workspace<'a>);

impl Workspace<'_> {
    pub(crate) fn known_stacks(&self) -> impl Neighbours {
        KnownStacks(self)
    }

    async fn neighbouring_states(&self) -> Result<Vec<State>> {
        let others = &self.cloud.other_stacks;
        // IDs are not secret, and another stack may have another key.
        let keyless = async |place: &str, stack: &Stack| {
            let keys = KeySource { passphrase: None, key_file: None, may_generate: false };
            others.state_with(keys, place, stack).await
        };
        let mut states = Vec::new();
        for place in others.listed_places(self.stack)? {
            states.push(keyless(&place, self.stack).await?);
        }
        if let Some(peers) = others.peers.get() {
            let read = || {
                futures::future::try_join_all(
                    peers.places.iter().map(|(place, stack)| keyless(place, stack)),
                )
            };
            states.extend(peers.states.get_or_try_init(read).await?.iter().cloned());
        }
        Ok(states)
    }
}

fn doubt(error: &Error) -> String {
    format!("what another stack holds cannot be told from drift: {error}")
}

#[async_trait(?Send)]
impl Neighbours for KnownStacks<'_> {
    async fn states(&self) -> Result<Vec<State>, String> {
        self.0.neighbouring_states().await.map_err(|error| doubt(&error))
    }
}

/// A plan can do without them, since it deletes nothing undeclared without consent.
#[async_trait(?Send)]
impl Neighbours for Workspace<'_> {
    async fn states(&self) -> Result<Vec<State>, String> {
        let states = self.neighbouring_states().await;
        Ok(states.inspect_err(|error| self.context.console.warn(doubt(error))).unwrap_or_default())
    }
}
