//! The calls of Terraform's plug-in protocol, versions 5 and 6.

mod grpc;
mod messages;
pub(crate) mod objects;
mod schema;
mod values;

use bytes::Bytes;
use cairn_engine::value::{Map, Value};
use prost::Message;

pub(crate) use self::grpc::Channel;
pub(crate) use self::schema::{Block, Field, Form, Kind, Schema, Schemas, Type};
use self::values::{decode, encode};
use crate::diagnostic::{AttributePath, Diagnostic};
use crate::error::{Error, Result};
use crate::process::Process;

/// Some providers refuse to serve an older Terraform.
const TERRAFORM_VERSION: &str = "1.11.0";

/// A running provider.
pub(crate) struct Plugin {
    pub(crate) process: Process,
    pub(crate) protocol: u8,
    pub(crate) channel: Channel,
}

/// A resource as its provider holds it.
#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub(crate) object: Map,
    pub(crate) private: Vec<u8>,
}

pub(crate) struct Plan {
    pub(crate) planned: State,
    /// It may name attributes that do not change.
    pub(crate) replaces: Vec<AttributePath>,
}

/// An apply may give both a state and an error.
pub(crate) struct Applied {
    pub(crate) state: Option<State>,
    pub(crate) outcome: Result<()>,
}

impl Plugin {
    /// What [`Schemas::decode`] takes.
    pub(crate) async fn schemas(&self) -> Result<Vec<u8>> {
        let reply = self.send(["GetSchema", "GetProviderSchema"], &[]).await?;
        Ok([&[self.protocol][..], &reply].concat())
    }

    pub(crate) async fn configure(&self, block: &Block, config: &Map) -> Result<()> {
        let request = messages::ValidateProvider { config: encode(block, Some(config)) };
        let reply: messages::StateReply =
            self.call(["PrepareProviderConfig", "ValidateProviderConfig"], request).await?;
        refuse(reply.diagnostics)?;
        let request = messages::Configured {
            name: TERRAFORM_VERSION.to_owned(),
            config: encode(block, Some(config)),
        };
        let verdict: messages::Verdict =
            self.call(["Configure", "ConfigureProvider"], request).await?;
        refuse(verdict.diagnostics)
    }

    /// The errors in a configuration.
    pub(crate) async fn validate(&self, kind: Kind, schema: &Schema, config: &Map) -> Result<()> {
        let names = match kind {
            Kind::Resource => ["ValidateResourceTypeConfig", "ValidateResourceConfig"],
            Kind::DataSource => ["ValidateDataSourceConfig", "ValidateDataResourceConfig"],
        };
        let verdict: messages::Verdict = self.call(names, configured(schema, config)).await?;
        refuse(verdict.diagnostics)
    }

    /// An object that was stored under another version of the provider, in the present form.
    pub(crate) async fn upgrade(&self, schema: &Schema, version: i64, object: &Map) -> Result<Map> {
        let json = Value::from(object.clone()).to_revealed_json().to_string().into_bytes();
        let request = messages::Upgrade {
            type_name: schema.name.clone(),
            version,
            state: Some(messages::RawState { json }),
        };
        let state = state_of(schema, self.call(["UpgradeResourceState"; 2], request).await?)?;
        state.map(|it| it.object).ok_or_else(|| Error::protocol("an upgrade gave no state"))
    }

    pub(crate) async fn read(&self, schema: &Schema, state: &State) -> Result<Option<State>> {
        let request = messages::Read {
            type_name: schema.name.clone(),
            state: encode(&schema.block, Some(&state.object)),
            private: state.private.clone(),
        };
        state_of(schema, self.call(["ReadResource"; 2], request).await?)
    }

    pub(crate) async fn read_data(&self, schema: &Schema, config: &Map) -> Result<Map> {
        let state =
            state_of(schema, self.call(["ReadDataSource"; 2], configured(schema, config)).await?)?;
        state.map(|it| it.object).ok_or_else(|| Error::protocol("a data source gave nothing"))
    }

    /// The little that an ID tells. The resource may not exist.
    pub(crate) async fn import(&self, schema: &Schema, id: &str) -> Result<Option<State>> {
        let request = messages::Import { type_name: schema.name.clone(), id: id.to_owned() };
        let reply: messages::ImportReply = self.call(["ImportResourceState"; 2], request).await?;
        refuse(reply.diagnostics)?;
        let Some(own) = reply.imported.into_iter().find(|it| it.type_name == schema.name) else {
            return Ok(None);
        };
        Ok(decode(&schema.block, own.state)?.map(|object| State { object, private: own.private }))
    }

    pub(crate) async fn plan(
        &self,
        schema: &Schema,
        prior: Option<&State>,
        config: &Map,
    ) -> Result<Plan> {
        let proposed =
            objects::proposed(&schema.block, prior.map_or(&Map::new(), |it| &it.object), config);
        let next = State {
            object: proposed,
            private: prior.map(|it| it.private.clone()).unwrap_or_default(),
        };
        let reply: messages::PlanReply = self
            .call(["PlanResourceChange"; 2], change(schema, prior, Some((&next, config))))
            .await?;
        refuse(reply.diagnostics)?;
        let object = decode(&schema.block, reply.planned)?
            .ok_or_else(|| Error::protocol("a plan gave no state"))?;
        Ok(Plan { planned: State { object, private: reply.private }, replaces: reply.replaces })
    }

    /// Carries out a plan, given with its configuration. With none, it deletes.
    pub(crate) async fn apply(
        &self,
        schema: &Schema,
        prior: Option<&State>,
        next: Option<(&State, &Map)>,
    ) -> Applied {
        let applied = async {
            let reply: messages::ApplyReply =
                self.call(["ApplyResourceChange"; 2], change(schema, prior, next)).await?;
            let state = decode(&schema.block, reply.state)?
                .map(|object| State { object: known(&object), private: reply.private });
            Ok(Applied { state, outcome: refuse(reply.diagnostics) })
        };
        applied.await.unwrap_or_else(|error| Applied { state: None, outcome: Err(error) })
    }

    async fn call<R: Message + Default>(
        &self,
        names: [&str; 2],
        request: impl Message,
    ) -> Result<R> {
        R::decode(self.send(names, &request.encode_to_vec()).await?).map_err(Error::protocol)
    }

    /// `names` are the call's in versions 5 and 6.
    async fn send(&self, [old, new]: [&str; 2], request: &[u8]) -> Result<Bytes> {
        let name = if self.protocol == 5 { old } else { new };
        match self
            .channel
            .call(&format!("/tfplugin{}.Provider/{name}", self.protocol), request)
            .await
        {
            Ok(reply) => Ok(reply),
            Err(grpc::Failure::Status(message)) => Err(Error::Protocol(message)),
            Err(grpc::Failure::Connection(_)) => Err(Error::Ended(self.process.last_words().await)),
        }
    }
}

/// An object with null in place of each unknown.
pub(crate) fn known(object: &Map) -> Map {
    object.map_leaves(&|leaf| if leaf.is_opaque() { Value::Null } else { leaf.clone() })
}

fn configured(schema: &Schema, config: &Map) -> messages::Configured {
    messages::Configured { name: schema.name.clone(), config: encode(&schema.block, Some(config)) }
}

fn change(
    schema: &Schema,
    prior: Option<&State>,
    next: Option<(&State, &Map)>,
) -> messages::Change {
    let (next, config) = next.unzip();
    messages::Change {
        type_name: schema.name.clone(),
        prior: encode(&schema.block, prior.map(|it| &it.object)),
        next: encode(&schema.block, next.map(|it| &it.object)),
        config: encode(&schema.block, config),
        private: next.or(prior).map(|it| it.private.clone()).unwrap_or_default(),
    }
}

fn state_of(schema: &Schema, reply: messages::StateReply) -> Result<Option<State>> {
    refuse(reply.diagnostics)?;
    Ok(decode(&schema.block, reply.state)?.map(|object| State { object, private: reply.private }))
}

fn refuse(mut diagnostics: Vec<Diagnostic>) -> Result<()> {
    diagnostics.retain(Diagnostic::is_error);
    if diagnostics.is_empty() { Ok(()) } else { Err(Error::Refusal(diagnostics)) }
}
