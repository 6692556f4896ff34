mod checks;
mod round_trip;
mod tokens;

use std::sync::Arc;

use cairn_arm::Connections;
use cairn_engine::error::EngineError;
use cairn_engine::provider::{Function, Package, ResourceType};
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

fn classic() -> Arc<dyn Package> {
    crate::package(Arc::new(Connections::from_variables::<&str, &str>([])), Arc::new(NotInstalled))
}

/// The hosted types, on a machine that cannot get their provider.
struct NotInstalled;

impl Package for NotInstalled {
    fn resource(&self, token: &str, _: Option<&str>) -> Result<Arc<dyn ResourceType>, EngineError> {
        Err(EngineError::token(token).hint("install it"))
    }

    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError> {
        Err(EngineError::token(token))
    }

    fn resource_tokens(&self) -> Vec<String> {
        crate::types::TYPES.iter().map(|(token, _)| (*token).to_owned()).collect()
    }

    fn function_tokens(&self) -> Vec<String> {
        Vec::new()
    }
}

fn map(json: Json) -> Map {
    Value::from(json).as_object().unwrap().clone()
}
