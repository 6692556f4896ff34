//! A strict little cloud in memory, and the package `sim` that reaches it.
//!
//! A group holds items, and an item holds parts. `size`, `location`, `anchor` and `stamp` cannot
//! be updated. Each resource gets a `uid` when it is made, and the name of an item is global.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_trait::async_trait;
use cairn_engine::diagnostic::Problem;
use cairn_engine::error::EngineError;
use cairn_engine::id;
use cairn_engine::provider::{
    Call, Effect, Function, Identity, Known, Observed, Package, ProviderError, ResourceType,
    Settings,
};
use cairn_engine::schema::{ForceNew, NameStrategy, Naming, Property, ResourceSchema, Shape};
use cairn_engine::state::MemoryStore;
use cairn_engine::value::{Map, Value};

const FIXED: [&str; 4] = ["size", "location", "anchor", "stamp"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Thing {
    pub(crate) inputs: Map,
    pub(crate) uid: String,
}

/// By folded ID.
pub(crate) type Things = BTreeMap<String, Thing>;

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
        let random = fastrand::Rng::with_seed(seed);
        let world = World {
            things,
            history: Vec::new(),
            violations: Vec::new(),
            failure_odds: 0,
            store,
            random,
        };
        Self(Arc::new(Mutex::new(world)))
    }

    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    /// Takes a random time, so that steps overlap in ever other ways.
    async fn delay(&self) {
        let millis = self.world().random.u64(1..50);
        tokio::time::sleep(Duration::from_millis(millis)).await;
    }

    async fn request(
        &self,
        change: impl FnOnce(&mut World) -> Result<(), String>,
    ) -> Result<(), ProviderError> {
        self.delay().await;
        let fault = {
            let world = &mut *self.world();
            let odds = world.failure_odds;
            let fails = odds > 0 && world.random.u32(..odds) == 0;
            let fault = world
                .random
                .choice([Effect::Refused, Effect::Failed, Effect::Uncertain])
                .filter(|_| fails);
            if fault.is_none_or(|effect| effect != Effect::Refused && world.random.bool()) {
                if let Err(violation) = change(world) {
                    world.violations.push(violation.clone());
                    return Err(ProviderError::refused(violation));
                }
                world.history.push((world.store.writes(), world.things.clone()));
            }
            fault
        };
        self.delay().await;
        fault.map_or(Ok(()), |effect| {
            Err(ProviderError { effect, ..ProviderError::refused("injected") })
        })
    }
}

impl World {
    fn put(&mut self, id: &str, inputs: &Map) -> Result<(), String> {
        let folded = id::fold(id);
        let needs = ["link", "anchor"].iter().filter_map(|name| inputs.get(*name)?.as_str());
        if let Some(missing) =
            parent(id).into_iter().chain(needs).find(|it| !self.things.contains_key(&id::fold(it)))
        {
            return Err(format!("{id} was written before {missing}"));
        }
        let rival = self.things.keys().find(|other| {
            **other != folded
                && global_name(other).is_some_and(|it| Some(it) == global_name(&folded))
        });
        if let Some(rival) = rival {
            return Err(format!("{id} was written while {rival} held its name"));
        }
        let uid = match self.things.get(&folded) {
            Some(old) if FIXED.iter().any(|name| old.inputs.get(*name) != inputs.get(*name)) => {
                return Err(format!("{id} cannot be updated from {:?} to {inputs:?}", old.inputs));
            }
            Some(old) => old.uid.clone(),
            None => format!("u{}", self.random.u32(..)),
        };
        self.things.insert(folded, Thing { inputs: inputs.clone(), uid });
        Ok(())
    }
}

fn parent(id: &str) -> Option<&str> {
    id::ancestors(id).nth(1).filter(|above| above.contains("/groups/"))
}

fn global_name(id: &str) -> Option<&str> {
    id.split_once("/items/").map(|(_, name)| name).filter(|name| !name.contains('/'))
}

pub(crate) struct Sim(Vec<Arc<Kind>>);

impl Sim {
    pub(crate) fn new(cloud: &Cloud) -> Self {
        let kind = |token: &str, path: &'static [(&'static str, &'static str)], strategy| {
            let mut schema = ResourceSchema {
                token: token.to_owned(),
                inherits_location: path.len() == 2,
                ..Default::default()
            };
            let text = || Property::new(Shape::String);
            let in_id = path
                .iter()
                .map(|(_, input)| (*input, Property { in_id: true, required: true, ..text() }));
            let fixed =
                FIXED.map(|name| (name, Property { force_new: ForceNew::Always, ..text() }));
            let inputs = in_id.chain(fixed).chain([("note", text()), ("link", text())]);
            schema.signature.inputs.properties =
                inputs.map(|(name, it)| (name.to_owned(), it)).collect();
            schema.signature.outputs.properties =
                ["name", "uid", "note"].map(|name| (name.to_owned(), text())).into();
            schema.naming =
                Some(Naming { property: "name".to_owned(), strategy, ..Naming::default() });
            Arc::new(Kind { schema, path, cloud: cloud.clone() })
        };
        Self(vec![
            kind("sim:index:Group", &[("groups", "name")], NameStrategy::Suffix(8)),
            kind(
                "sim:index:Item",
                &[("groups", "group"), ("items", "name")],
                NameStrategy::Suffix(8),
            ),
            kind(
                "sim:index:Part",
                &[("groups", "group"), ("items", "item"), ("parts", "name")],
                NameStrategy::Copy,
            ),
        ])
    }
}

impl Package for Sim {
    fn resource(&self, token: &str, _: Option<&str>) -> Result<Arc<dyn ResourceType>, EngineError> {
        Ok(self.0.iter().find(|kind| kind.schema.token == token).unwrap().clone())
    }

    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError> {
        Err(EngineError::token(format!("no function {token}")))
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.0.iter().map(|kind| kind.schema.token.clone()).collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        Vec::new()
    }
}

struct Kind {
    schema: ResourceSchema,
    /// Each collection in its ID, with the input that names the member.
    path: &'static [(&'static str, &'static str)],
    cloud: Cloud,
}

impl Kind {
    fn observe(&self, id: &str) -> Option<Observed> {
        let thing = self.cloud.world().things.get(&id::fold(id))?.clone();
        let mut outputs = self.predict(None, &thing.inputs);
        outputs.insert("uid".to_owned(), thing.uid.into());
        outputs.extend(thing.inputs.get("note").map(|note| ("note".to_owned(), note.clone())));
        Some(Observed { id: id.to_owned(), live: thing.inputs, outputs, ..Observed::default() })
    }
}

#[async_trait]
impl ResourceType for Kind {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn identify(&self, _: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        let mut id = "/subscriptions/s".to_owned();
        for (collection, input) in self.path {
            let Some(name) = inputs.get(*input).and_then(Value::as_str) else {
                return Ok(Identity::Under(id));
            };
            id = format!("{id}/{collection}/{name}");
        }
        Ok(Identity::Known(id))
    }

    fn predict(&self, _: Option<&str>, inputs: &Map) -> Map {
        inputs.get("name").map(|name| ("name".to_owned(), name.clone())).into_iter().collect()
    }

    fn exclusive_claim(&self, id: &str, _: &Map) -> Option<String> {
        global_name(id).map(str::to_owned)
    }

    fn location_source(&self, _: &Settings, inputs: &Map) -> Option<String> {
        Some(format!("/subscriptions/s/groups/{}", inputs.get("group")?.as_str()?))
    }

    async fn read(
        &self,
        _: Call<'_>,
        id: &str,
        _: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        self.cloud.delay().await;
        Ok(self.observe(id))
    }

    async fn write(
        &self,
        _: Call<'_>,
        id: &str,
        inputs: &Map,
        _: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        self.cloud.request(|world| world.put(id, inputs)).await?;
        self.observe(id).ok_or_else(|| {
            self.cloud.world().violations.push(format!("{id} was deleted while it was written"));
            ProviderError::refused("gone")
        })
    }

    async fn delete(&self, _: Call<'_>, id: &str, _: Known<'_>) -> Result<(), ProviderError> {
        let folded = id::fold(id);
        let delete = |world: &mut World| {
            world.things.retain(|other, _| !id::lineage(other).any(|above| above == folded));
            Ok(())
        };
        self.cloud.request(delete).await
    }
}
