//! `resources:getResource`.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{Method, Request};
use cairn_catalog::Template;
use cairn_engine::provider::{Call, Function, ProviderError, Settings};
use cairn_engine::schema::FunctionSchema;
use cairn_engine::value::{Map, Value};

use super::{PATH, VERSION, base_signature, body, identify};
use crate::address;
use crate::custom::base::path_in_group;
use crate::members::text;
use crate::properties::string;
use crate::shared::Shared;

pub(in crate::custom) struct GetResource {
    schema: FunctionSchema,
    path: Template,
    shared: Arc<Shared>,
}

impl GetResource {
    pub(in crate::custom) fn new(token: &str, shared: Arc<Shared>) -> Self {
        let mut signature = base_signature();
        signature.outputs.properties.insert("id".to_owned(), string());
        let schema = FunctionSchema { token: token.to_owned(), signature, ..Default::default() };
        Self { schema, path: path_in_group(PATH), shared }
    }
}

#[async_trait]
impl Function for GetResource {
    fn schema(&self) -> &FunctionSchema {
        &self.schema
    }

    fn subject(&self, settings: &Settings, arguments: &Map) -> Option<String> {
        address::of_call(identify(&self.path, settings, arguments)).ok()
    }

    async fn call(&self, call: Call<'_>, arguments: &Map) -> Result<Value, ProviderError> {
        let id = address::of_call(identify(&self.path, call.settings, arguments))?;
        let version = text(arguments, VERSION).unwrap_or_default();
        let session = self.shared.connections.open(call)?;
        let answer = session.query(Method::GET, &Request::new(id, version)).await?;
        Ok(body::outputs(&self.schema.signature, &answer, version).into())
    }
}
