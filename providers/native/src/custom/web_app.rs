//! `web:WebApp` and `web:WebAppSlot`, whose `siteConfig` is read from a child.

use async_trait::async_trait;
use cairn_arm::Session;
use cairn_engine::provider::{Call, Known, Observed, ProviderError};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::Map;
use serde_json::Value as Json;

use super::Peculiarities;
use super::parts::{after_write, inner_input};
use crate::resource::Generic;

/// The members of `siteConfig` that even the child leaves out.
const WITHHELD: [&str; 4] =
    ["appSettings", "azureStorageAccounts", "connectionStrings", "metadata"];

pub(super) struct WebApp;

/// Reads `site` together with its configuration, of which its own body has only a stub.
async fn observe(
    generic: &Generic,
    session: &Session<'_>,
    id: &str,
    mut site: Json,
    declared: Option<&Map>,
) -> Result<Observed, ProviderError> {
    let config = session.get(&generic.request(&format!("{id}/config/web"), None)).await?;
    if let Some(Json::Object(mut config)) = config.map(|config| config["properties"].clone())
        && let Some(Json::Object(properties)) = site.get_mut("properties")
    {
        config.retain(|name, value| name != "publishingUsername" || value != "REDACTED");
        properties.insert("siteConfig".to_owned(), config.into());
    }
    generic.observe(session, id, &site, declared)
}

#[async_trait]
impl Peculiarities for WebApp {
    fn amend(&self, schema: &mut ResourceSchema) {
        if let Some(config) = schema.signature.inputs.properties.get_mut("siteConfig") {
            config.write_only = false;
        }
        for name in WITHHELD {
            if let Some(member) = inner_input(&mut schema.signature, "siteConfig", name) {
                member.write_only = true;
            }
        }
    }

    async fn read(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        let (session, declared) = (generic.open(call)?, known.map(|known| known.inputs));
        let Some(site) = generic.fetch(&session, id, declared).await? else { return Ok(None) };
        observe(generic, &session, id, site, declared).await.map(Some)
    }

    async fn write(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let session = generic.open(call)?;
        let site = generic.send(&session, id, inputs, previous.map(|known| known.inputs)).await?;
        observe(generic, &session, id, site, Some(inputs)).await.map_err(after_write)
    }

    /// By default, Azure deletes a plan together with its last app.
    async fn delete(
        &self,
        generic: &Generic,
        call: Call<'_>,
        id: &str,
        _: Known<'_>,
    ) -> Result<(), ProviderError> {
        let request = generic.request(id, None).query("deleteEmptyServerFarm", "false");
        Ok(generic.open(call)?.delete(&request).await?)
    }
}
