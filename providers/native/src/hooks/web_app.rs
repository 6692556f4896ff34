//! `web:WebApp` and `web:WebAppSlot`, whose `siteConfig` is read from a child.

use async_trait::async_trait;
use cairn_engine::provider::{Observed, PriorState, ProviderError, ReadHint};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use crate::outcome::after_write;
use crate::properties::inner_input;
use crate::resource::{Hooks, Target};

/// The members of `siteConfig` that even the child leaves out.
const WITHHELD: [&str; 4] = ["appSettings", STORAGE, "connectionStrings", "metadata"];

/// The one of them that is a map.
const STORAGE: &str = "azureStorageAccounts";

pub(super) struct WebApp;

/// Reads `site` together with its configuration, of which its own body has only a stub.
async fn observe(
    target: &Target<'_>,
    mut site: Json,
    declared: Option<&Map>,
) -> Result<Observed, ProviderError> {
    let config =
        target.session.get(&target.request_to(&format!("{}/config/web", target.id))).await?;
    if let Some(Json::Object(mut config)) = config.map(|config| config["properties"].clone())
        && let Some(Json::Object(properties)) = site.get_mut("properties")
    {
        config.retain(|name, value| name != "publishingUsername" || value != "REDACTED");
        properties.insert("siteConfig".to_owned(), config.into());
    }
    target.observe(&site, declared)
}

#[async_trait]
impl Hooks for WebApp {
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
        target: &Target<'_>,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let declared = hint.inputs();
        let Some(site) = target.fetch(declared).await? else { return Ok(None) };
        observe(target, site, declared).await.map(Some)
    }

    async fn write(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: Option<PriorState<'_>>,
    ) -> Result<Observed, ProviderError> {
        // Azure keeps one of these lists if a write leaves it out.
        let mut sent = inputs.clone();
        let had =
            |name: &&str| previous.is_some_and(|it| it.inputs["siteConfig"].get(name).is_some());
        for name in WITHHELD.into_iter().filter(had) {
            let config = sent.get_or_insert_with("siteConfig", || Map::new().into());
            if let Value::Object(config) = config.exposed_mut() {
                let empty =
                    if name == STORAGE { Map::new().into() } else { Value::List(Vec::new()) };
                config.get_or_insert_with(name, || empty);
            }
        }
        let site = target.send(&sent, previous).await?;
        observe(target, site, Some(inputs)).await.map_err(after_write)
    }

    /// By default, Azure deletes a plan together with its last app.
    async fn delete(&self, target: &Target<'_>, _: PriorState<'_>) -> Result<(), ProviderError> {
        let request = target.request().query("deleteEmptyServerFarm", "false");
        Ok(target.session.delete(&request).await?)
    }
}
