//! What every hand-written type has: a schema, a path, and a way from an ID to a session.

use std::sync::Arc;

use cairn_arm::Session;
use cairn_catalog::Template;
use cairn_engine::id;
use cairn_engine::provider::{Call, Description, ProviderError, SUBSCRIPTION, Settings};
use cairn_engine::schema::ResourceSchema;
use cairn_engine::value::Map;

use crate::address::{self, Parsed};
use crate::members::text;
use crate::shared::Shared;

/// The path of a hand-written type. `rest` follows the group's `/providers/`.
pub(super) fn path_in_group(rest: &str) -> Template {
    const GROUP: &str = "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}";
    format!("{GROUP}/providers/{rest}").into()
}

pub(super) struct Base {
    pub(super) schema: ResourceSchema,
    pub(super) path: Template,
    pub(super) shared: Arc<Shared>,
}

/// One resource, during one call.
pub(super) struct Place<'a> {
    pub(super) session: Session<'a>,
    /// With its fixed parts in their usual case.
    pub(super) id: String,
    /// The inputs that the ID holds.
    pub(super) inputs: Map,
    pub(super) transfers: &'a tokio::sync::Semaphore,
}

impl Base {
    pub(super) fn describe(&self, settings: &Settings, inputs: &Map) -> Description {
        Description::new(address::fill(&self.path, settings, inputs))
    }

    pub(super) fn open<'a>(&'a self, call: Call<'a>, id: &str) -> Result<Place<'a>, ProviderError> {
        // Parsing passes over empty segments, which in a blob's name would lead to another blob.
        let parsed = address::parse(&self.path, id, None).filter(|it| id::same(&it.id, id));
        let Parsed { id, mut inputs } = parsed.ok_or_else(|| self.misfit(id))?;
        inputs.remove(SUBSCRIPTION);
        Ok(Place {
            session: self.shared.connections.open(call)?,
            id,
            inputs,
            transfers: &self.shared.transfers,
        })
    }

    pub(super) fn misfit(&self, id: &str) -> ProviderError {
        address::misfit(&self.schema.token, &self.path, id)
    }
}

impl Place<'_> {
    /// The top-level resource that it belongs to: a storage account or a vault.
    pub(super) fn owner(&self) -> &str {
        const SEGMENTS: usize = 8;
        self.id.match_indices('/').nth(SEGMENTS).map_or(&self.id, |(at, _)| &self.id[..at])
    }

    pub(super) fn input(&self, name: &str) -> &str {
        text(&self.inputs, name).unwrap_or_default()
    }
}
