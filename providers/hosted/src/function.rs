//! A data source as a function.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_engine::provider::{Call, Function, ProviderError};
use cairn_engine::schema::FunctionSchema;
use cairn_engine::value::{Map, Value};

use crate::error::Error;
use crate::gateway::Role;
use crate::names::signature::{Side, signature};
use crate::names::translate;
use crate::protocol::{Kind, Schema};
use crate::provider::Provider;

pub(crate) struct DataSource {
    provider: Arc<Provider>,
    terraform: Schema,
    schema: FunctionSchema,
}

impl DataSource {
    pub(crate) fn new(provider: Arc<Provider>, token: String, terraform: Schema) -> Self {
        let schema = FunctionSchema {
            token,
            signature: signature(&terraform.block),
            ..FunctionSchema::default()
        };
        Self { provider, terraform, schema }
    }
}

#[async_trait]
impl Function for DataSource {
    fn schema(&self) -> &FunctionSchema {
        &self.schema
    }

    async fn call(&self, call: Call<'_>, arguments: &Map) -> Result<Value, ProviderError> {
        let config = translate::to_terraform(&self.terraform.block, arguments);
        let read = async {
            let child = self.provider.child(Role::Live, call.settings, false).await?;
            child.gateway.iter().for_each(|it| it.secrets.learn(arguments));
            child.plugin.validate(Kind::DataSource, &self.terraform, &config).await?;
            child.plugin.read_data(&self.terraform, &config).await
        };
        let object =
            tokio::time::timeout(call.timeout, read).await.map_err(|_| Error::Timeout)??;
        Ok(translate::from_terraform(&self.terraform.block, &object, Side::Outputs).into())
    }
}
