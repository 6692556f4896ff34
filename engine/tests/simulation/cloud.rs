//! A strict little cloud in memory.
//!
//! A group holds items, and an item holds parts and files. `size`, `location`, `anchor` and `stamp`
//! cannot be updated. Each resource gets a `uid` when it is made, and the name of an item is global.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use cairn_engine::id::{self, IdFormat, ResourceId};
use cairn_engine::provider::{Effect, ProviderError};
use cairn_engine::state::MemoryStore;
use cairn_engine::value::Map;

pub(crate) const FIXED: [&str; 4] = ["size", "location", "anchor", "stamp"];
/// The message of a failure that the simulation brought about.
pub(crate) const INJECTED: &str = "injected";
/// The message of a create whose global name is held by something that no stack manages.
pub(crate) const NAME_TAKEN: &str = "a stranger has that name";
pub(crate) const FILE_IDS: IdFormat = IdFormat::ExactNameAfter(7);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Thing {
    pub(crate) inputs: Map,
    pub(crate) uid: String,
    /// A stranger made it, or a plan has said that it is retained.
    pub(crate) is_foreign: bool,
    /// It was last written as a member of a list, which cannot give all its inputs.
    is_listed: bool,
}

impl Thing {
    fn fixed(&self, id: &str) -> &'static [&'static str] {
        match (self.is_listed, id.contains("/files/")) {
            (false, _) => &FIXED,
            (true, false) => &["size"],
            (true, true) => &[],
        }
    }
}

/// By [`canonical`] ID.
pub(crate) type Things = BTreeMap<String, Thing>;

pub(crate) fn canonical(id: &str) -> String {
    let format = match id {
        _ if !id.starts_with('/') => IdFormat::Opaque,
        _ if id.contains("/files/") => FILE_IDS,
        _ => IdFormat::Path,
    };
    ResourceId::new(format, "sim:index:Key", id).as_str().to_owned()
}

pub(crate) struct World {
    pub(crate) things: Things,
    /// The things after each change, with how many writes the store had taken by then.
    pub(crate) history: Vec<(usize, Things)>,
    /// Requests that a correct engine never sends.
    pub(crate) violations: Vec<String>,
    /// One write in this many fails. Zero is none.
    pub(crate) failure_odds: u32,
    pub(crate) store: MemoryStore,
    random: fastrand::Rng,
}

#[derive(Clone)]
pub(crate) struct Cloud(Arc<Mutex<World>>);

impl Cloud {
    pub(crate) fn new(things: Things, store: MemoryStore, seed: u64) -> Self {
        let (history, violations, random) =
            (Vec::new(), Vec::new(), fastrand::Rng::with_seed(seed));
        let world = World { things, history, violations, failure_odds: 0, store, random };
        Self(Arc::new(Mutex::new(world)))
    }

    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    /// Takes a random time, so that steps overlap in ever other ways.
    pub(crate) async fn delay(&self) {
        let millis = self.world().random.u64(1..50);
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }

    pub(crate) async fn request(
        &self,
        change: impl FnOnce(&mut World) -> Result<(), String>,
    ) -> Result<(), ProviderError> {
        self.delay().await;
        let fault = {
            let world = &mut *self.world();
            let odds = world.failure_odds;
            let fails = odds > 0 && world.random.u32(..odds) == 0;
            let effects = [Effect::Refused, Effect::Failed, Effect::Uncertain];
            let fault = world.random.choice(effects).filter(|_| fails);
            if fault.is_none_or(|effect| effect != Effect::Refused && world.random.bool()) {
                if let Err(refusal) = change(world) {
                    world.violations.extend((refusal != NAME_TAKEN).then(|| refusal.clone()));
                    return Err(ProviderError::refused(refusal));
                }
                world.history.push((world.store.writes(), world.things.clone()));
            }
            fault
        };
        self.delay().await;
        fault.map_or(Ok(()), |effect| {
            Err(ProviderError { effect, ..ProviderError::refused(INJECTED) })
        })
    }
}

impl World {
    /// Writes a resource by a request of its own.
    pub(crate) fn put(&mut self, id: &str, inputs: &Map) -> Result<(), String> {
        let own = canonical(id);
        let mut needs = ["link", "anchor"].iter().filter_map(|name| inputs.get(name)?.as_str());
        if let Some(missing) = needs.find(|it| !self.things.contains_key(&canonical(it))) {
            return Err(format!("{id} was written before {missing}"));
        }
        let rival = self.things.iter().find(|(other, _)| {
            **other != own && global_name(other).is_some_and(|it| Some(it) == global_name(&own))
        });
        match (rival, self.things.get(&own)) {
            (Some((_, rival)), _) if rival.is_foreign => Err(NAME_TAKEN.to_owned()),
            (Some((rival, _)), _) => Err(format!("{id} was written while {rival} held its name")),
            (_, Some(old))
                if old.fixed(id).iter().any(|name| old.inputs.get(name) != inputs.get(name)) =>
            {
                Err(format!("{id} cannot be updated from {:?} to {inputs:?}", old.inputs))
            }
            _ => self.store(id, inputs.clone(), false),
        }
    }

    /// Writes a resource as a part of another's request.
    pub(crate) fn overwrite(&mut self, id: &str, inputs: Map) -> Result<(), String> {
        self.store(id, inputs, true)
    }

    fn store(&mut self, id: &str, inputs: Map, is_listed: bool) -> Result<(), String> {
        let own = canonical(id);
        if let Some(missing) = parent(&own).filter(|it| !self.things.contains_key(*it)) {
            return Err(format!("{id} was written before {missing}"));
        }
        let uid = format!("u{}", self.random.u32(..));
        let new = Thing { inputs: Map::new(), uid, is_foreign: false, is_listed };
        let thing = self.things.entry(own).or_insert(new);
        (thing.inputs, thing.is_listed) = (inputs, is_listed);
        Ok(())
    }

    /// Deletes a resource with all that is inside it.
    pub(crate) fn delete(&mut self, canonical_id: &str) {
        self.things.retain(|other, _| !id::and_ancestors(other).any(|it| it == canonical_id));
    }

    /// The things directly inside one, with their canonical IDs.
    pub(crate) fn children(&self, id: &str) -> impl Iterator<Item = (&String, &Thing)> {
        let own = canonical(id);
        self.things.iter().filter(move |(other, _)| parent(other) == Some(&own))
    }
}

pub(crate) fn parent(id: &str) -> Option<&str> {
    id::ancestors(id).nth(1).filter(|above| above.contains("/groups/"))
}

fn global_name(id: &str) -> Option<&str> {
    id.split_once("/items/").map(|(_, name)| name).filter(|name| !name.contains('/'))
}
