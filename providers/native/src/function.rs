//! Any function of the catalog.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::Request;
use cairn_catalog::Method;
use cairn_engine::provider::{Call, Function, ProviderError, Settings};
use cairn_engine::schema::{ForceNew, FunctionSchema};
use cairn_engine::value::{Map, Value};

use crate::resource::{API_VERSION, envelope};
use crate::shared::Shared;
use crate::signature::signature;
use crate::version::Version;
use crate::{address, wire};

/// Parts of the names of actions whose result only a rotation changes.
const LISTS_CREDENTIALS: &[&str] = &["Credential", "Key", "SAS"];

const LISTS_SETTINGS: &[&str] = &["ApplicationSettings", "AppSettings"];

pub(crate) struct GenericFunction {
    entry: &'static cairn_catalog::Function,
    version: String,
    schema: FunctionSchema,
    shared: Arc<Shared>,
}

impl GenericFunction {
    pub(crate) fn new(
        entry: &'static cairn_catalog::Function,
        version: &Version,
        shared: Arc<Shared>,
    ) -> Self {
        let exact = version.name == entry.version;
        let mut signature = signature(&entry.path, entry.inputs, entry.outputs, exact);
        // A call's path is never stored, so it may hold a secret.
        for argument in signature.inputs.properties.values_mut() {
            (argument.in_id, argument.force_new) = (false, ForceNew::No);
        }
        // People put passwords among an app's settings under any name.
        if let Some(settings) = signature.outputs.properties.get_mut("properties") {
            settings.secret_unless_declared =
                LISTS_SETTINGS.iter().any(|part| entry.token.contains(part));
        }
        let schema = FunctionSchema {
            file_argument: None,
            token: entry.token.clone(),
            signature,
            unaffected_by_updates: entry.getter_of.is_none()
                && LISTS_CREDENTIALS.iter().any(|part| entry.token.contains(part)),
        };
        Self { entry, version: version.name.clone(), schema, shared }
    }

    fn path(&self, settings: &Settings, arguments: &Map) -> Result<String, ProviderError> {
        address::of_call(address::fill(&self.entry.path, settings, arguments))
    }
}

#[async_trait]
impl Function for GenericFunction {
    fn schema(&self) -> &FunctionSchema {
        &self.schema
    }

    fn version(&self) -> Option<&str> {
        Some(&self.version)
    }

    fn subject(&self, settings: &Settings, arguments: &Map) -> Option<String> {
        let path = self.path(settings, arguments).ok()?;
        let is_action = self.entry.getter_of.is_none();
        Some(if is_action { address::collection_of(&path).to_owned() } else { path })
    }

    async fn call(&self, call: Call<'_>, arguments: &Map) -> Result<Value, ProviderError> {
        let (inputs, shape) = (self.entry.inputs.get(), self.entry.outputs.get());
        let path = self.path(call.settings, arguments)?;
        let mut request =
            address::with_query(Request::new(&path, &self.version), inputs, arguments, |_| true);
        if self.entry.method == Method::Post {
            request = request.body(wire::body(inputs, arguments, Some(&path)).to_revealed_json());
        }
        let session = self.shared.connections.open(call)?;
        let response = session.query(address::method(self.entry.method), &request).await?;
        let mut outputs = wire::outputs(shape, &response);
        if let Some(resource) = self.entry.getter_of.as_deref() {
            if response.is_null() {
                return Err(ProviderError::refused(format!("{path} does not exist")));
            }
            let arm_type = cairn_catalog::resource(resource).map_or("", |it| &it.entry.arm_type);
            envelope::complete(&mut outputs, shape, &path, arm_type);
        }
        if shape.members.contains_key(API_VERSION) {
            outputs.insert(API_VERSION.to_owned(), self.version.as_str().into());
        }
        Ok(outputs.into())
    }
}
