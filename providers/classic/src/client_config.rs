//! `azure:core:getClientConfig`.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_arm::Connections;
use cairn_engine::provider::{Call, Function, ProviderError};
use cairn_engine::schema::{FunctionSchema, Signature};
use cairn_engine::value::{Map, Value};

use crate::table::{Block, text};

pub(crate) const TOKEN: &str = "azure:core:getClientConfig";
const RESULTS: [&str; 5] = ["id", "clientId", "objectId", "subscriptionId", "tenantId"];

pub(crate) struct ClientConfig {
    schema: FunctionSchema,
    connections: Arc<Connections>,
}

impl ClientConfig {
    pub(crate) fn new(connections: Arc<Connections>) -> Self {
        let mut signature = Signature::default();
        signature.outputs = Block::of(RESULTS.map(text)).shape(&mut signature);
        let schema = FunctionSchema {
            token: TOKEN.to_owned(),
            signature,
            unaffected_by_updates: true,
            file_argument: None,
        };
        Self { schema, connections }
    }
}

#[async_trait]
impl Function for ClientConfig {
    fn schema(&self) -> &FunctionSchema {
        &self.schema
    }

    async fn call(&self, call: Call<'_>, _arguments: &Map) -> Result<Value, ProviderError> {
        let cairn_arm::ClientConfig { client_id, object_id, subscription_id, tenant_id } =
            self.connections.open(call)?.client_config().await?;
        let id = BASE64_STANDARD.encode(format!(
            "clientConfigs/clientId={client_id};objectId={object_id};\
             subscriptionId={subscription_id};tenantId={tenant_id}"
        ));
        let values = [id, client_id, object_id, subscription_id, tenant_id].map(Value::from);
        Ok(Value::Object(RESULTS.map(String::from).into_iter().zip(values).collect()))
    }
}
