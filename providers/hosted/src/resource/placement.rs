//! Where the inputs put a resource of azurerm, though only the provider can spell its ID.

use cairn_engine::id;
use cairn_engine::provider::{SUBSCRIPTION, Settings};
use cairn_engine::value::{Map, Value};

use super::Resource;
use crate::protocol::Type;

/// How the attributes end that name a parent or a scope. One too many only hides that two
/// resources are the same, and one too few would take two for one.
const PLACING_ENDS: [&str; 3] = ["_name", "_id", "_url"];
/// The others that are part of some type's ID.
const PLACING: [&str; 7] = ["name", "scope", "key", "label", "path", "revision", "system_topic"];
/// Those that end so, and are part of no ID.
#[rustfmt::skip]
const NOT_PLACING: [&str; 15] = [
    "app_service_plan_id", "availability_set_id", "computer_name", "display_name", "friendly_name",
    "integration_runtime_name", "key_vault_reference_identity_id", "managed_resource_group_name",
    "proximity_placement_group_id", "service_plan_id", "sku_name", "source_image_id", "subnet_id",
    "tenant_id", "virtual_network_subnet_id",
];
/// The types, less `azurerm_`, whose `name` is only a label.
const LABELLED: [&str; 2] = ["application_insights_analytics_item", "lighthouse_definition"];
/// The types, less `azurerm_`, whose IDs may be URLs, and so not under those of what holds them.
#[rustfmt::skip]
const STORED: [&str; 13] = [
    "key_vault_certificate", "key_vault_key", "key_vault_secret", "storage_blob", "storage_container",
    "storage_data_lake_gen2_filesystem", "storage_data_lake_gen2_path", "storage_queue", "storage_share",
    "storage_share_directory", "storage_share_file", "storage_table", "storage_table_entity",
];
/// Their inputs that give the ID of what holds them.
const HOLDERS: [&str; 6] = [
    "storageContainerId",
    "storageShareId",
    "storageShareUrl",
    "storageTableId",
    "storageAccountId",
    "keyVaultId",
];

impl Resource {
    /// The same for two sets of inputs that are of one resource: a hash of the type, the name and
    /// the inputs that place it. `None` until all of those are known.
    pub(super) fn claim(&self, settings: &Settings, inputs: &Map) -> Option<String> {
        let own =
            self.terraform.name.strip_prefix("azurerm_").filter(|it| !LABELLED.contains(it))?;
        inputs["name"].as_str()?;
        let mut place = Map::from([
            (String::new(), own.into()),
            (SUBSCRIPTION.to_owned(), id::fold(settings[SUBSCRIPTION].as_str()?).into()),
        ]);
        for (name, field) in self.terraform.block.properties() {
            let (attribute, value) = (field.name.as_str(), &inputs[name]);
            let is_placing = PLACING.contains(&attribute)
                || (PLACING_ENDS.iter().any(|it| attribute.ends_with(it))
                    && !NOT_PLACING.contains(&attribute));
            if is_placing && matches!(field.kind, Type::String) && !value.is_blank() {
                let text = value.as_str()?;
                // Resource Manager ignores case. A service of its own, such as Blob Storage, may not.
                let text = if self.is_owner { id::fold(text) } else { text.to_owned() };
                place.insert(field.name.clone(), text.into());
            }
        }
        Some(super::hash_of([&place]))
    }

    /// See [`cairn_engine::provider::Description::inside`].
    pub(super) fn holders(&self, inputs: &Map) -> Vec<String> {
        if !STORED.contains(&self.terraform.name.trim_start_matches("azurerm_")) {
            return Vec::new();
        }
        let text =
            |name: &str| Some(&inputs[name]).filter(|it| !it.is_blank()).and_then(Value::as_str);
        // An account's name is unique in its cloud.
        let account = text("storageAccountName")
            .map(|name| format!("/providers/Microsoft.Storage/storageAccounts/{name}"));
        let container = account
            .as_ref()
            .zip(text("storageContainerName"))
            .map(|(account, name)| format!("{account}/blobServices/default/containers/{name}"));
        let by_id = HOLDERS.into_iter().filter_map(text).map(str::to_owned);
        container.into_iter().chain(by_id).chain(account).collect()
    }
}
