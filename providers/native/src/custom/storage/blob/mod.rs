//! `storage:Blob`, which lives in the Blob service and not in Resource Manager.

mod observe;
mod write;

use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::id::check_name;
use cairn_engine::asset::Asset;
use cairn_engine::diagnostic::Problem;
use cairn_engine::id::IdFormat;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    Action, Call, Description, Forecast, Intent, Observed, PriorState, Proposal, ProviderError,
    ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::{Compare, ForceNew, Naming, Property, ResourceSchema, Shape, Signature};
use cairn_engine::value::{Map, Value};

use self::observe::observe;
use super::changed_content;
use crate::custom::base::{Base, Place, path_in_group};
use crate::members::{present, text};
use crate::outcome::written;
use crate::properties::{in_id, object, one_of, string, string_map};
use crate::shared::Shared;

const PATH: &str = "Microsoft.Storage/storageAccounts/{accountName}/blobServices/default\
    /containers/{containerName}/blobs/{*blobName}";
/// The names in a path ignore case, up to the blob's own.
pub(super) const ID_FORMAT: IdFormat = IdFormat::ExactNameAfter(13);
const NAME: &str = "blobName";
/// These inputs are outputs too.
const IN_ID: [&str; 4] = ["accountName", NAME, "containerName", "resourceGroupName"];
const METADATA: &str = "x-ms-meta-";

pub(in crate::custom) struct Blob(Base);

impl Blob {
    pub(in crate::custom) fn new(token: &str, shared: Arc<Shared>) -> Self {
        let chosen_by_azure = |property| Property { cloud_default: true, ..property };
        let defaulting = |to: &str, property| Property { default: Some(to.into()), ..property };
        let md5 = || Property { digest_of: Some("source"), ..string() };
        let kind = Property { force_new: ForceNew::Always, ..one_of(&["Block", "Append"]) };
        let inputs = object([
            ("accessTier", chosen_by_azure(one_of(&["Hot", "Cool", "Cold", "Archive"]))),
            ("accountName", in_id()),
            (NAME, Property { required: false, compare: Compare::Exact, ..in_id() }),
            ("containerName", in_id()),
            ("contentMd5", chosen_by_azure(md5())),
            ("contentType", defaulting("application/octet-stream", string())),
            ("metadata", string_map()),
            ("resourceGroupName", in_id()),
            ("source", Property::new(Shape::Asset)),
            ("type", defaulting("Block", kind)),
        ]);
        let mut outputs = object([
            ("accessTier", string()),
            ("contentMd5", Property { volatile: true, ..md5() }),
            ("contentType", string()),
            ("metadata", string_map()),
            ("name", string()),
            ("type", string()),
            ("url", string()),
        ]);
        outputs.properties.extend(IN_ID.map(|name| (name.to_owned(), string())));
        let schema = ResourceSchema {
            token: token.to_owned(),
            signature: Signature { inputs, outputs, ..Signature::default() },
            naming: Some(Naming { property: NAME.to_owned(), ..Naming::default() }),
            holds_data: true,
            id_format: ID_FORMAT,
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

/// Unlike other names, a blob's may hold slashes.
fn check_parts(inputs: &Map) -> Result<(), Problem> {
    let mut parts = text(inputs, NAME).into_iter().flat_map(|name| name.split('/'));
    parts.try_for_each(check_name).map_err(|reason| {
        let message = format!("each part of `{NAME}` between slashes {reason}");
        Problem::error(PropertyPath::of(NAME), message)
    })
}

fn misplaced_inputs(inputs: &Map) -> Vec<Problem> {
    let is_append = text(inputs, "type") == Some("Append");
    let misplaced = ["source", "contentMd5", "accessTier"].into_iter();
    let misplaced = misplaced.filter(|name| is_append && inputs.contains_key(name));
    let refuse = |name| {
        Problem::error(PropertyPath::of(name), format!("an append blob cannot have `{name}`"))
    };
    misplaced.map(refuse).collect()
}

/// Metadata and the content type travel in HTTP headers.
fn unsendable_headers(inputs: &Map) -> Vec<Problem> {
    let is_plain = |value: &Value| {
        value.as_str().is_none_or(|it| it.bytes().all(|byte| (b' '..=b'~').contains(&byte)))
    };
    let is_name = |name: &str| {
        !name.is_empty()
            && !name.starts_with(|it: char| it.is_ascii_digit())
            && name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
    };
    let entries = || inputs["metadata"].as_object().into_iter().flatten();
    let faults = [
        (
            "metadata",
            entries().any(|(name, _)| !is_name(name)),
            "a name in `metadata` can have only ASCII letters, digits and `_`, and no digit first",
        ),
        (
            "metadata",
            entries().any(|(_, value)| !is_plain(value)),
            "a value in `metadata` can have only printable ASCII; encode others, as with `std:urlencode`",
        ),
        (
            "contentType",
            !is_plain(&inputs["contentType"]),
            "`contentType` can have only printable ASCII",
        ),
    ];
    let faults = faults.into_iter().filter(|(_, is_faulty, _)| *is_faulty);
    faults.map(|(input, _, message)| Problem::error(PropertyPath::of(input), message)).collect()
}

fn remote_source(inputs: &Map) -> Option<&Asset> {
    match inputs["source"].exposed() {
        Value::Asset(asset) if asset.url().is_some() => Some(asset),
        _ => None,
    }
}

/// Uploads the content unless the blob is known to hold it already.
async fn write(
    place: &Place<'_>,
    inputs: &Map,
    prior: Option<PriorState<'_>>,
) -> Result<Value, ProviderError> {
    // A declared MD5 is all that tells one content at a URL from the next.
    let is_remote = remote_source(inputs).is_some();
    let content = |inputs: &Map| {
        [
            inputs["source"].revealed(),
            if is_remote { inputs["contentMd5"].revealed() } else { Value::Null },
        ]
    };
    if let Some(prior) = prior.filter(|prior| content(prior.inputs) == content(inputs))
        && let Some(current) = place.find_blob(place.input(NAME)).await?
        && observe::holds(&current, prior.private) != Some(false)
    {
        write::describe(place, inputs, &current).await?;
        // A declared MD5 has just been set, whatever the content is.
        let declared = inputs.get("contentMd5").filter(|_| *prior.private != Value::Null);
        return Ok(declared.unwrap_or(prior.private).clone());
    }
    Ok(write::upload(place, inputs).await?.map(Value::from).unwrap_or_default())
}

#[async_trait]
impl ResourceType for Blob {
    fn schema(&self) -> &ResourceSchema {
        &self.0.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, _: &Value) -> Description {
        Description {
            problems: misplaced_inputs(inputs)
                .into_iter()
                .chain(unsendable_headers(inputs))
                .collect(),
            declares_content: inputs.contains_key("source"),
            ..Description::new(check_parts(inputs).and(self.0.describe(settings, inputs).identity))
        }
    }

    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        let known = |name| text(proposal.inputs, name).map(Value::from);
        let mut outputs = present(IN_ID.map(|name| (name, known(name))));
        outputs.extend(present([("name", known(NAME))]));
        let mut forecast = Forecast { outputs, ..Forecast::of(proposal) };
        forecast.erases.retain(|_| proposal.intent != Intent::Update);
        forecast
    }

    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let uploaded = hint.prior().map_or(&Value::Null, |prior| prior.private);
        let place = self.open(call, id)?;
        let mut observed = observe(&place, hint.inputs(), uploaded).await?;
        let unpinned =
            hint.inputs().filter(|it| !it.contains_key("contentMd5")).and_then(remote_source);
        if let (Some(observed), Some(asset), Some(uploaded)) =
            (&mut observed, unpinned, uploaded.as_str())
            && place.md5_of(asset).await? != uploaded
        {
            observed.live.insert("source".to_owned(), changed_content());
        }
        Ok(observed)
    }

    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let place = self.open(call, id)?;
        match action {
            Action::Write(inputs, prior) => {
                let uploaded = write(&place, inputs, prior).await?;
                written(id, observe(&place, Some(inputs), &uploaded).await).map(Some)
            }
            Action::Delete(_) => place.delete_blob(place.input(NAME)).await.map(|()| None),
        }
    }
}
