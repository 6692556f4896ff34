//! The package `sim`, whose types each stand for a family of real ones.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::error::EngineError;
use cairn_engine::id::{self, IdFormat, ResourceId};
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    Action, AtStake, Call, Description, Entry, Forecast, Function, Identity, Observed, Package,
    PriorState, Proposal, ProviderError, ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::{
    ChildList, Existence, ForceNew, NameStrategy, Naming, ObjectShape, Order, Property,
    ResourceSchema, Shape,
};
use cairn_engine::value::{Map, Value};

use crate::cloud::{Cloud, FILE_IDS, FIXED, World, canonical};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Group,
    /// Holds data, and may list its parts.
    Item,
    Part,
    /// Its name is case-sensitive.
    File,
    /// Keeps files in an item, beside those of other declarations.
    Folder,
    /// Its ID is opaque.
    Key,
}

impl Kind {
    pub(crate) fn token(self) -> String {
        format!("sim:index:{self:?}")
    }

    /// Each collection in its ID, with the input that names the member.
    fn path(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Group => &[("groups", "name")],
            Self::Item => &[("groups", "group"), ("items", "name")],
            Self::Part => &[("groups", "group"), ("items", "item"), ("parts", "name")],
            Self::File => &[("groups", "group"), ("items", "item"), ("files", "name")],
            Self::Folder => &[("groups", "group"), ("items", "item")],
            Self::Key => &[("keys", "name")],
        }
    }

    fn schema(self) -> ResourceSchema {
        let mut schema = ResourceSchema { token: self.token(), ..ResourceSchema::default() };
        let text = || Property::new(Shape::String);
        let in_id =
            || Property { in_id: true, required: true, force_new: ForceNew::Always, ..text() };
        let mut inputs: Vec<_> = self.path().iter().map(|(_, input)| (*input, in_id())).collect();
        let member = |name: &str| (name.to_owned(), text());
        let listed = schema.signature.add(ObjectShape {
            properties: ["name", "size", "note"].map(member).into(),
            ..ObjectShape::default()
        });
        let list = Property {
            order: Order::Keyed(vec!["name".to_owned()]),
            ..Property::new(Shape::List(Box::new(Shape::Object(listed))))
        };
        if self == Self::Folder {
            inputs.push(("files", list.clone()));
            schema.existence = Existence::Shared;
        } else {
            inputs.extend(FIXED.map(|it| (it, Property { force_new: ForceNew::Always, ..text() })));
            inputs.extend([("note", text()), ("link", text())]);
            let is_suffixed = matches!(self, Self::Group | Self::Item);
            let strategy = if is_suffixed { NameStrategy::Suffix(8) } else { NameStrategy::Copy };
            schema.naming =
                Some(Naming { property: "name".to_owned(), strategy, ..Naming::default() });
        }
        match self {
            Self::Item => {
                inputs.push(("parts", Property { cloud_default: true, ..list }));
                let (path, keys) = (PropertyPath::of("parts"), &["name"]);
                schema.child_lists.push(ChildList {
                    collection_member: None,
                    path,
                    collection: "parts",
                    keys,
                    is_written: true,
                });
                (schema.inherits_location, schema.holds_data) = (true, true);
            }
            Self::File => schema.id_format = FILE_IDS,
            Self::Key => schema.id_format = IdFormat::Opaque,
            Self::Group | Self::Part | Self::Folder => {}
        }
        let signature = &mut schema.signature;
        signature.inputs.properties =
            inputs.into_iter().map(|(name, it)| (name.to_owned(), it)).collect();
        signature.outputs.properties = ["name", "uid", "note"].map(member).into();
        signature.is_id = Some(|text| text.starts_with('/') && !text.contains("/files/"));
        schema
    }
}

pub(crate) struct Sim(Vec<Arc<Type>>);

impl Sim {
    pub(crate) fn new(cloud: &Cloud) -> Self {
        let kinds = [Kind::Group, Kind::Item, Kind::Part, Kind::File, Kind::Folder, Kind::Key];
        Self(
            kinds
                .map(|kind| Arc::new(Type { kind, schema: kind.schema(), cloud: cloud.clone() }))
                .into(),
        )
    }
}

impl Package for Sim {
    fn resource(&self, token: &str, _: Option<&str>) -> Result<Arc<dyn ResourceType>, EngineError> {
        Ok(self.0.iter().find(|it| it.schema.token == token).unwrap().clone())
    }

    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError> {
        Err(EngineError::token(format!("no function {token}")))
    }

    fn resource_tokens(&self) -> Vec<String> {
        self.0.iter().map(|it| it.schema.token.clone()).collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        Vec::new()
    }
}

struct Type {
    kind: Kind,
    schema: ResourceSchema,
    cloud: Cloud,
}

/// What a resource's list holds: the ID of each member, and that member's own inputs.
pub(crate) fn listed(id: &str, inputs: &Map) -> Vec<(String, Map)> {
    let (owner, list) = id.strip_suffix("/folder").map_or((id, "parts"), |item| (item, "files"));
    let member = |item: &Value| {
        let mut own = item.as_object()?.clone();
        own.insert("group".to_owned(), inputs["group"].clone());
        own.insert("item".to_owned(), inputs.get("item").unwrap_or(&inputs["name"]).clone());
        Some((format!("{owner}/{list}/{}", item.get("name")?.as_str()?), own))
    };
    inputs[list].as_list().unwrap_or_default().iter().filter_map(member).collect()
}

fn as_member(inputs: &Map) -> Value {
    let mut member = inputs.clone();
    member.retain(|name, _| ["name", "size", "note"].contains(&name.as_str()));
    member.into()
}

fn file_id(id: &str) -> ResourceId {
    ResourceId::new(FILE_IDS, "", id)
}

impl Type {
    fn observe(&self, id: &str, declared: Option<&Map>) -> Option<Observed> {
        let world = self.cloud.world();
        if self.kind == Kind::Folder {
            let (mut live, files) = (declared?.clone(), listed(id, declared?));
            world.things.get(id::ancestors(&canonical(id)).next()?)?;
            let found = files.iter().filter_map(|(id, _)| world.things.get(&canonical(id)));
            live.insert(
                "files".to_owned(),
                Value::List(found.map(|it| as_member(&it.inputs)).collect()),
            );
            return Some(Observed { id: id.to_owned(), live, ..Observed::default() });
        }
        let thing = world.things.get(&canonical(id))?;
        let (mut live, mut outputs) = (thing.inputs.clone(), thing.inputs.clone());
        outputs.retain(|name, _| name == "name" || name == "note");
        outputs.insert("uid".to_owned(), thing.uid.as_str().into());
        // As with a network's subnets: a list that the stack leaves out belongs to others.
        if self.kind == Kind::Item && declared.is_none_or(|it| !it["parts"].is_blank()) {
            let parts = world.children(id).filter(|(id, _)| id.contains("/parts/"));
            live.insert(
                "parts".to_owned(),
                Value::List(parts.map(|it| as_member(&it.1.inputs)).collect()),
            );
        }
        Some(Observed { id: id.to_owned(), live, outputs, ..Observed::default() })
    }

    /// Deletes the members that `prior` lists, unless they have passed to another declaration.
    fn drop_listed(world: &mut World, id: &str, prior: PriorState<'_>, kept: &[(String, Map)]) {
        for (member, _) in listed(id, prior.inputs) {
            if !kept.iter().any(|(it, _)| *it == member) && !prior.spares(&file_id(&member)) {
                world.delete(&canonical(&member));
            }
        }
    }

    fn act(&self, world: &mut World, id: &str, action: Action<'_>) -> Result<(), String> {
        match action {
            Action::Write(inputs, prior) => {
                if self.kind != Kind::Folder {
                    let mut own = inputs.clone();
                    own.remove("parts");
                    world.put(id, &own)?;
                }
                let members = listed(id, inputs);
                prior.into_iter().for_each(|prior| Self::drop_listed(world, id, prior, &members));
                members.into_iter().try_for_each(|(id, inputs)| world.overwrite(&id, inputs))?;
            }
            Action::Delete(prior) if self.kind == Kind::Folder => {
                Self::drop_listed(world, id, prior, &[])
            }
            Action::Delete(_) => world.delete(&canonical(id)),
        }
        Ok(())
    }

    fn identify(&self, inputs: &Map) -> Identity {
        let mut id = "/subscriptions/s".to_owned();
        for (collection, input) in self.kind.path() {
            match (inputs[input].as_str(), self.kind) {
                (Some(name), Kind::Key) => return Identity::Known(name.to_owned()),
                (None, Kind::Key) => return Identity::Unknown,
                (Some(name), _) => id = format!("{id}/{collection}/{name}"),
                (None, _) => return Identity::Under(id),
            }
        }
        Identity::Known(if self.kind == Kind::Folder { id + "/folder" } else { id })
    }
}

#[async_trait]
impl ResourceType for Type {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn describe(&self, _: &Settings, inputs: &Map, _: &Value) -> Description {
        let plain = Description::new(Ok(self.identify(inputs)));
        let files = plain.id().filter(|_| self.kind == Kind::Folder).map(|id| listed(id, inputs));
        let entry = |(id, _): (String, _)| Entry {
            id: file_id(&id),
            name: id::name(&id).to_owned(),
            content: Value::Null,
        };
        let group = inputs["group"].as_str().map(|name| format!("/subscriptions/s/groups/{name}"));
        Description {
            claim: inputs["name"].as_str().filter(|_| self.kind == Kind::Item).map(str::to_owned),
            entries: files.into_iter().flatten().map(entry).collect(),
            location_source: group.map(|id| ("sim:index:Group", id)),
            ..plain
        }
    }

    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        let mut outputs = proposal.inputs.clone();
        outputs.retain(|name, _| name == "name");
        Forecast { outputs, ..Forecast::default() }
    }

    async fn read(
        &self,
        _: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        self.cloud.delay().await;
        Ok(self.observe(id, hint.inputs()))
    }

    async fn apply(
        &self,
        _: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        self.cloud.request(|world| self.act(world, id, action)).await?;
        let Action::Write(inputs, _) = action else { return Ok(None) };
        self.observe(id, Some(inputs)).map(Some).ok_or_else(|| {
            self.cloud.world().violations.push(format!("{id} was deleted while it was written"));
            ProviderError::refused("gone")
        })
    }

    async fn contents(
        &self,
        _: Call<'_>,
        id: &str,
        at_stake: AtStake<'_>,
    ) -> Result<Vec<String>, ProviderError> {
        let AtStake::Children(_) = at_stake else { return Ok(Vec::new()) };
        self.cloud.delay().await;
        let world = self.cloud.world();
        // Files are data, which no list of resources shows.
        let inside = world.children(id).filter(|(id, _)| !id.contains("/files/"));
        Ok(inside.map(|(id, _)| id.clone()).collect())
    }
}
