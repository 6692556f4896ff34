//! `web:WebApp` and `web:WebAppSlot`, whose `siteConfig` is read from a child.

use async_trait::async_trait;
use cairn_engine::provider::Description;
use cairn_engine::provider::{Observed, PriorState, ProviderError, ReadHint};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use super::web_app_lists::LISTS;
use crate::outcome::after_write;
use crate::properties::inner_input;
use crate::resource::{Hooks, Target};

/// The members of `siteConfig` that are never read.
const WITHHELD: [&str; 2] = [STORAGE, "metadata"];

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
    let mut observed = target.observe(&site, declared)?;
    for (list, declared) in LISTS.iter().filter_map(|list| Some((list, declared?))) {
        let items = list.read(target, declared).await?;
        config_of(&mut observed.live).into_iter().for_each(|config| {
            config.remove(list.input);
            config.extend(items.clone().map(|items| (list.input.to_owned(), items)));
        });
    }
    Ok(observed)
}

fn config_of(inputs: &mut Map) -> Option<&mut Map> {
    let config = inputs.get_or_insert_with("siteConfig", || Map::new().into());
    if let Value::Object(config) = config.exposed_mut() { Some(config) } else { None }
}

/// Azure adds words to a kind, such as `linux`, and lowers its case.
fn is_same_kind(declared: &str, answer: &str) -> bool {
    declared.split(',').all(|word| answer.split(',').any(|it| it.eq_ignore_ascii_case(word.trim())))
}

#[async_trait]
impl Hooks for WebApp {
    fn amend(&self, schema: &mut ResourceSchema) {
        if let Some(config) = schema.signature.inputs.properties.get_mut("siteConfig") {
            config.write_only = false;
        }
        if let Some(kind) = schema.signature.inputs.properties.get_mut("kind") {
            kind.respelled_as = Some(is_same_kind);
        }
        for list in &LISTS {
            if let Some(member) = inner_input(&mut schema.signature, "siteConfig", list.input) {
                member.write_only = false;
                schema.read_apart.push(list.path());
            }
        }
        for name in WITHHELD {
            if let Some(member) = inner_input(&mut schema.signature, "siteConfig", name) {
                member.write_only = true;
            }
        }
    }

    /// An app's files are its data, unless it runs from a package or an image.
    fn describe(&self, inputs: &Map, description: &mut Description) {
        let is_elsewhere = |text: &str| {
            text == "WEBSITE_RUN_FROM_PACKAGE"
                || ["DOCKER|", "COMPOSE|"].iter().any(|it| text.starts_with(it))
        };
        description.holds_data =
            !inputs["siteConfig"].any(&mut |it| it.as_str().is_some_and(is_elsewhere));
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
            let empty = if name == STORAGE { Map::new().into() } else { Value::List(Vec::new()) };
            config_of(&mut sent).map(|config| config.get_or_insert_with(name, || empty));
        }
        for (list, previous) in LISTS.iter().filter_map(|list| Some((list, previous?))) {
            if let Some(items) = list.to_send(target, inputs, previous.inputs).await? {
                config_of(&mut sent).map(|config| config.insert(list.input.to_owned(), items));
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
