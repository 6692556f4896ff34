//! `keyvault:Secret` and `keyvault:Key`, which only the vault's own endpoint can delete.

use async_trait::async_trait;
use cairn_engine::id;
use cairn_engine::provider::{Intent, Note, PriorState, Proposal, ProviderError};
use cairn_engine::schema::ResourceSchema;

use crate::address::parent_of;
use crate::properties::inner_input;
use crate::resource::{Deletion, Hooks, Target};

pub(super) enum VaultItem {
    Secret,
    Key,
}

#[async_trait]
impl Hooks for VaultItem {
    fn amend(&self, schema: &mut ResourceSchema) {
        schema.holds_data = true;
        // Each write makes a new version, which `properties` names.
        if let Some(properties) = schema.signature.outputs.properties.get_mut("properties") {
            properties.volatile = true;
        }
        // The specification does not mark a secret's value as one.
        if let Some(value) = inner_input(&mut schema.signature, "properties", "value") {
            (value.secret, value.write_only) = (true, true);
        }
    }

    fn deletion(&self) -> Option<Deletion> {
        Some(Deletion::Removes)
    }

    fn note(&self, write: &Proposal<'_>) -> Option<Note> {
        let ignored = "Resource Manager only creates keys, and leaves an existing one as it is";
        let is_update = write.intent == Intent::Update && !write.changes.is_empty();
        (is_update && matches!(self, Self::Key)).then(|| Note::Warning(ignored.to_owned()))
    }

    async fn delete(&self, target: &Target<'_>, _: PriorState<'_>) -> Result<(), ProviderError> {
        let vault_id = parent_of(&target.id);
        let Some(vault) = target.session.get(&target.request_to(vault_id)).await? else {
            return Ok(());
        };
        let address = vault["properties"]["vaultUri"].as_str();
        let address =
            address.ok_or_else(|| ProviderError::refused("its vault has no `vaultUri`"))?;
        let collection = if matches!(self, Self::Key) { "keys" } else { "secrets" };
        Ok(target
            .session
            .delete_from_vault(address, &format!("{collection}/{}", id::name(&target.id)))
            .await?)
    }
}
