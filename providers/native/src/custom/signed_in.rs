//! The functions of `authorization` that ask about the signed-in identity.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{ClientConfig, Request};
use cairn_engine::provider::{Call, Function, ProviderError};
use cairn_engine::schema::{FunctionSchema, Property, Shape, Signature};
use cairn_engine::value::{Map, Value};

use crate::members::{present, text};
use crate::properties::{object, string};
use crate::shared::Shared;

const CONFIG: [&str; 4] = ["clientId", "objectId", "subscriptionId", "tenantId"];

#[derive(Clone, Copy)]
pub(super) enum Question {
    Config,
    Token,
    Subscriptions,
}

pub(super) struct SignedIn {
    question: Question,
    schema: FunctionSchema,
    shared: Arc<Shared>,
}

impl SignedIn {
    pub(super) fn new(question: Question, token: &str, shared: Arc<Shared>) -> Self {
        let (inputs, outputs) = match question {
            Question::Config => (object([]), object(CONFIG.map(|name| (name, string())))),
            Question::Token => {
                let token = Property { secret: true, ..string() };
                (object([("endpoint", string())]), object([("token", token)]))
            }
            Question::Subscriptions => {
                let value = ("value", Property::new(Shape::List(Box::default())));
                (object([("apiVersion", string())]), object([("nextLink", string()), value]))
            }
        };
        let signature = Signature { inputs, outputs, ..Signature::default() };
        let schema = FunctionSchema { token: token.to_owned(), signature, ..Default::default() };
        Self { question, schema, shared }
    }
}

#[async_trait]
impl Function for SignedIn {
    fn schema(&self) -> &FunctionSchema {
        &self.schema
    }

    async fn call(&self, call: Call<'_>, arguments: &Map) -> Result<Value, ProviderError> {
        let session = self.shared.connections.open(call)?;
        let answer = match self.question {
            Question::Config => {
                let ClientConfig { client_id, object_id, subscription_id, tenant_id } =
                    session.client_config().await?;
                let values = [client_id, object_id, subscription_id, tenant_id].map(Value::from);
                CONFIG.map(str::to_owned).into_iter().zip(values).collect()
            }
            Question::Token => {
                let token = session.access_token(text(arguments, "endpoint")).await?;
                present([("token", Some(Value::secret(token)))])
            }
            Question::Subscriptions => {
                let version = text(arguments, "apiVersion").unwrap_or("2022-12-01");
                let listed = session.list(&Request::new("/subscriptions", version)).await?;
                present([("value", Some(serde_json::Value::from(listed).into()))])
            }
        };
        Ok(answer.into())
    }
}
