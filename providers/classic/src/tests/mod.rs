mod checks;
mod round_trip;
mod tokens;

use std::sync::Arc;

use cairn_arm::Connections;
use cairn_engine::provider::Package;
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

fn classic() -> Arc<dyn Package> {
    crate::package(Arc::new(Connections::from_variables::<&str, &str>([])))
}

fn map(json: Json) -> Map {
    Value::from(json).as_object().unwrap().clone()
}
