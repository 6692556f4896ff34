//! `storage:StorageAccountStaticWebsite`: a switch among the Blob service's properties.

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{BlobRequest, Method};
use cairn_engine::provider::{
    Action, Call, Description, Forecast, Observed, Proposal, ProviderError, ReadHint, ResourceType,
    Settings,
};
use cairn_engine::schema::{ResourceSchema, Signature};
use cairn_engine::value::{Map, Value};
use serde::{Deserialize, Serialize};

use crate::custom::base::{Base, Place, path_in_group};
use crate::members::{present, text};
use crate::outcome::found;
use crate::properties::{in_id, object, string};
use crate::shared::Shared;

const PATH: &str = "Microsoft.Storage/storageAccounts/{accountName}/staticWebsite";

/// The service keeps the properties that a write leaves out.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
struct StorageServiceProperties {
    static_website: Website,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all = "PascalCase")]
struct Website {
    enabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    index_document: Option<String>,
    #[serde(rename = "ErrorDocument404Path", skip_serializing_if = "Option::is_none")]
    error_document: Option<String>,
}

pub(in crate::custom) struct StaticWebsite(Base);

impl StaticWebsite {
    pub(in crate::custom) fn new(token: &str, shared: Arc<Shared>) -> Self {
        let (index, error) = (("indexDocument", string()), ("error404Document", string()));
        let outputs = object([("containerName", string()), index.clone(), error.clone()]);
        let inputs =
            object([("accountName", in_id()), ("resourceGroupName", in_id()), index, error]);
        let signature = Signature { inputs, outputs, ..Signature::default() };
        let schema = ResourceSchema { token: token.to_owned(), signature, ..Default::default() };
        Self(Base { schema, path: path_in_group(PATH), shared })
    }
}

fn fixed_outputs() -> Map {
    present([("containerName", Some("$web".into()))])
}

fn request(method: Method) -> BlobRequest {
    BlobRequest::new(method, "").query("restype", "service").query("comp", "properties")
}

fn observe(place: Place<'_>, website: Website) -> Observed {
    let documents = present([
        ("indexDocument", website.index_document.map(Value::from)),
        ("error404Document", website.error_document.map(Value::from)),
    ]);
    let (mut live, mut outputs) = (place.inputs, fixed_outputs());
    live.extend(documents.clone());
    outputs.extend(documents);
    Observed { id: place.id, live, outputs, ..Observed::default() }
}

fn to_request(website: &StorageServiceProperties) -> Result<BlobRequest, ProviderError> {
    let xml = quick_xml::se::to_string(website);
    let xml = xml.map_err(|error| ProviderError::refused(error.to_string()))?;
    Ok(request(Method::PUT).header("content-type", "application/xml").body(xml))
}

async fn current(place: &Place<'_>) -> Result<Website, ProviderError> {
    let Some(reply) = found(place.send(request(Method::GET)).await)? else {
        return Ok(Website::default());
    };
    let properties: StorageServiceProperties = quick_xml::de::from_reader(reply.body.as_slice())
        .map_err(|error| {
            ProviderError::refused(format!("unreadable service properties: {error}"))
        })?;
    Ok(properties.static_website)
}

#[async_trait]
impl ResourceType for StaticWebsite {
    fn schema(&self) -> &ResourceSchema {
        &self.0.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, _: &Value) -> Description {
        self.0.describe(settings, inputs)
    }

    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        Forecast { outputs: fixed_outputs(), ..Forecast::of(proposal) }
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        _: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.0.open(call, id)?;
        let website = current(&place).await?;
        Ok(website.enabled.then(|| observe(place, website)))
    }

    /// There is no read-back: the service takes up to 30 seconds to show new properties.
    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.0.open(call, id)?;
        let Action::Write(inputs, _) = action else {
            found(place.send(to_request(&StorageServiceProperties::default())?).await)?;
            return Ok(None);
        };
        let static_website = Website {
            enabled: true,
            index_document: text(inputs, "indexDocument").map(str::to_owned),
            error_document: text(inputs, "error404Document").map(str::to_owned),
        };
        let properties = StorageServiceProperties { static_website };
        place.send(to_request(&properties)?).await?;
        Ok(Some(observe(place, properties.static_website)))
    }
}
