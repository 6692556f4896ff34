//! `storage:Blob`, which lives in the Blob service and not in Resource Manager.

mod observe;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::id::check_name;
use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::plan::Change;
use cairn_engine::provider::{
    Call, Identity, Known, Observed, ProviderError, ResourceType, Settings,
};
use cairn_engine::schema::{Compare, ForceNew, Naming, Property, ResourceSchema, Shape, Signature};
use cairn_engine::value::{Map, Value};

use self::observe::observe;
use crate::custom::base::{Base, Place, path_in_group};
use crate::members::{present, text};
use crate::outcome::written;
use crate::package::Shared;
use crate::properties::{in_id, object, one_of, string, string_map};

const PATH: &str = "Microsoft.Storage/storageAccounts/{accountName}/blobServices/default\
    /containers/{containerName}/blobs/{*blobName}";
const NAME: &str = "blobName";
const METADATA: &str = "x-ms-meta-";

pub(in crate::custom) struct Blob(Base);

impl Blob {
    pub(in crate::custom) fn new(token: &str, shared: Arc<Shared>) -> Self {
        let chosen_by_azure = |property| Property { cloud_default: true, ..property };
        let defaulting = |to: &str, property| Property { default: Some(to.into()), ..property };
        let kind = Property { force_new: ForceNew::Always, ..one_of(&["Block", "Append"]) };
        let inputs = object([
            ("accessTier", chosen_by_azure(one_of(&["Hot", "Cool", "Cold", "Archive"]))),
            ("accountName", in_id()),
            (NAME, Property { required: false, compare: Compare::Exact, ..in_id() }),
            ("containerName", in_id()),
            ("contentMd5", chosen_by_azure(string())),
            ("contentType", defaulting("application/octet-stream", string())),
            ("metadata", string_map()),
            ("resourceGroupName", in_id()),
            ("source", Property::new(Shape::Asset)),
            ("type", defaulting("Block", kind)),
        ]);
        let outputs = object([
            ("accessTier", string()),
            ("contentMd5", Property { volatile: true, ..string() }),
            ("contentType", string()),
            ("metadata", string_map()),
            ("name", string()),
            ("type", string()),
            ("url", string()),
        ]);
        let schema = ResourceSchema {
            token: token.to_owned(),
            signature: Signature { inputs, outputs, ..Signature::default() },
            naming: Some(Naming { property: NAME.to_owned(), ..Naming::default() }),
            holds_data: true,
            ..ResourceSchema::default()
        };
        Self(Base { schema, path: path_in_group(PATH), shared })
    }

    /// A request with no name would go to the container.
    fn open<'a>(&'a self, call: Call<'a>, id: &str) -> Result<Place<'a>, ProviderError> {
        let place = self.0.open(call, id)?;
        if place.input(NAME).is_empty() { Err(self.0.misfit(id)) } else { Ok(place) }
    }
}

#[async_trait]
impl ResourceType for Blob {
    fn schema(&self) -> &ResourceSchema {
        &self.0.schema
    }

    fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        // Unlike other names, it may hold slashes.
        let mut parts = text(inputs, NAME).into_iter().flat_map(|name| name.split('/'));
        parts.try_for_each(check_name).map_err(|reason| {
            let message = format!("each part of `{NAME}` between slashes {reason}");
            Problem::error(PropertyPath::of(NAME), message)
        })?;
        self.0.identify(settings, inputs)
    }

    fn check(&self, inputs: &Map) -> Vec<Problem> {
        let is_append = text(inputs, "type") == Some("Append");
        let misplaced = ["source", "contentMd5", "accessTier"].into_iter();
        let misplaced = misplaced.filter(|name| is_append && inputs.contains_key(*name));
        let refuse = |name| {
            Problem::error(PropertyPath::of(name), format!("an append blob cannot have `{name}`"))
        };
        misplaced.map(refuse).collect()
    }

    fn predict(&self, _id: Option<&str>, inputs: &Map) -> Map {
        present([("name", text(inputs, NAME).map(Value::from))])
    }

    fn update_erases(&self, _unreadable: &PropertyPath, _changes: &[Change]) -> bool {
        false
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        let (inputs, uploaded) = known.map(|known| (known.inputs, known.private.as_str())).unzip();
        observe(&self.open(call, id)?, inputs, uploaded.flatten()).await
    }

    async fn write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let place = self.open(call, id)?;
        let content = |inputs: &Map| inputs.get("source").map(|source| source.exposed().clone());
        let unchanged = previous.filter(|previous| content(previous.inputs) == content(inputs));
        let current = match unchanged {
            Some(_) => place.find_blob(place.input(NAME)).await?,
            None => None,
        };
        let uploaded = match current {
            Some(current) => {
                write::describe(&place, inputs, &current).await?;
                unchanged.and_then(|previous| previous.private.as_str()).map(str::to_owned)
            }
            None => write::upload(&place, inputs).await?,
        };
        written(id, observe(&place, Some(inputs), uploaded.as_deref()).await)
    }

    async fn delete(&self, call: Call<'_>, id: &str, _: Known<'_>) -> Result<(), ProviderError> {
        let place = self.open(call, id)?;
        place.delete_blob(place.input(NAME)).await
    }
}
