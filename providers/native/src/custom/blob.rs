//! `storage:Blob`, which lives in the Blob service and not in Resource Manager.

use std::sync::Arc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_arm::{BlobRequest, Connections, Method, Reply, Session, id};
use cairn_engine::asset::Asset;
use cairn_engine::diagnostic::Problem;
use cairn_engine::path::PropertyPath;
use cairn_engine::plan::Change;
use cairn_engine::provider::{
    Call, Identity, Known, Observed, ProviderError, ResourceType, Settings,
};
use cairn_engine::schema::{Compare, ForceNew, Naming, Property, ResourceSchema, Shape, Signature};
use cairn_engine::value::{Map, Value};

use super::parts::{
    Address, Located, after_write, found, in_id, object, one_of, present, string, string_map, text,
    written,
};

const CONTAINER: Address = Address(
    "/subscriptions/{subscriptionId}/resourceGroups/{resourceGroupName}/providers/\
     Microsoft.Storage/storageAccounts/{accountName}/blobServices/default/containers/{containerName}",
);
const BLOBS: &str = "/blobs/";
const METADATA: &str = "x-ms-meta-";
/// Setting a blob's properties clears those that are not sent, and these have no input.
const KEPT_PROPERTIES: [&str; 5] =
    ["cache-control", "content-disposition", "content-encoding", "content-language", "content-md5"];

pub(super) struct Blob {
    schema: ResourceSchema,
    connections: Arc<Connections>,
}

/// Where a blob is. Unlike other names, its own may hold slashes.
struct Place {
    container: Located,
    name: String,
}

impl Place {
    fn of(id: &str) -> Result<Self, ProviderError> {
        let depth = CONTAINER.0.matches('/').count();
        let split = id.match_indices('/').nth(depth).and_then(|(at, _)| id.split_at_checked(at));
        let (container, rest) = split.ok_or_else(|| CONTAINER.misfit(id))?;
        match rest.split_at_checked(BLOBS.len()) {
            Some((blobs, name))
                if blobs.eq_ignore_ascii_case(BLOBS) && check_name(name).is_ok() =>
            {
                Ok(Self { container: CONTAINER.locate(container)?, name: name.to_owned() })
            }
            _ => Err(CONTAINER.misfit(id)),
        }
    }

    fn path(&self) -> String {
        format!("{}/{}", self.container.input("containerName"), self.name)
    }

    fn request(&self, method: Method) -> BlobRequest {
        BlobRequest::new(method, self.path())
    }

    async fn send(&self, session: &Session<'_>, request: BlobRequest) -> cairn_arm::Result<Reply> {
        session.account_blob(self.container.owner(), request).await
    }
}

fn check_name(name: &str) -> Result<(), &'static str> {
    name.split('/').try_for_each(id::check_name)
}

impl Blob {
    pub(super) fn new(token: &str, connections: Arc<Connections>) -> Self {
        let chosen_by_azure = |property| Property { cloud_default: true, ..property };
        let defaulting = |to: &str, property| Property { default: Some(to.into()), ..property };
        let kind = Property { force_new: ForceNew::Always, ..one_of(&["Block", "Append"]) };
        let inputs = object([
            ("accessTier", chosen_by_azure(one_of(&["Hot", "Cool", "Cold", "Archive"]))),
            ("accountName", in_id()),
            ("blobName", Property { required: false, compare: Compare::Exact, ..in_id() }),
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
            naming: Some(Naming { property: "blobName".to_owned(), ..Naming::default() }),
            holds_data: true,
            ..ResourceSchema::default()
        };
        Self { schema, connections }
    }
}

#[async_trait]
impl ResourceType for Blob {
    fn schema(&self) -> &ResourceSchema {
        &self.schema
    }

    fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        let name = text(inputs, "blobName");
        name.map_or(Ok(()), check_name).map_err(|reason| {
            let message = format!("each part of `blobName` between slashes {reason}");
            Problem::error(PropertyPath::of("blobName"), message)
        })?;
        Ok(match (CONTAINER.identify(settings, inputs)?, name) {
            (Identity::Known(container), Some(name)) => {
                Identity::Known(format!("{container}{BLOBS}{name}"))
            }
            (Identity::Known(container), None) => Identity::Under(container),
            (partial, _) => partial,
        })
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
        present([("name", text(inputs, "blobName").map(Value::from))])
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
        observe(&self.connections.open(call)?, &Place::of(id)?, inputs, uploaded.flatten()).await
    }

    async fn write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let (session, place) = (self.connections.open(call)?, Place::of(id)?);
        let content = |inputs: &Map| inputs.get("source").map(|source| source.exposed().clone());
        let unchanged = previous.filter(|previous| content(previous.inputs) == content(inputs));
        let current = match unchanged {
            Some(_) => found(place.send(&session, place.request(Method::HEAD)).await)?,
            None => None,
        };
        let uploaded = match current {
            Some(current) => {
                describe(&session, &place, inputs, &current).await?;
                unchanged.and_then(|previous| previous.private.as_str()).map(str::to_owned)
            }
            None => upload(&session, &place, inputs).await?,
        };
        written(id, observe(&session, &place, Some(inputs), uploaded.as_deref()).await)
    }

    async fn delete(&self, call: Call<'_>, id: &str, _: Known<'_>) -> Result<(), ProviderError> {
        let place = Place::of(id)?;
        let request = place.request(Method::DELETE).header("x-ms-delete-snapshots", "include");
        found(place.send(&self.connections.open(call)?, request).await)?;
        Ok(())
    }
}

/// The bytes of an asset, wherever they are.
pub(super) async fn content(
    session: &Session<'_>,
    asset: &Asset,
) -> Result<Vec<u8>, ProviderError> {
    match asset.url() {
        Some(url) => Ok(session.download(url).await?),
        None => asset.bytes().map_err(|error| ProviderError::refused(error.to_string())),
    }
}

/// Stands for content that is no longer what was uploaded.
pub(super) fn changed_content() -> Value {
    Value::Asset(Arc::new(Asset::from_sha256("0".repeat(64))))
}

fn with_metadata(request: BlobRequest, inputs: &Map) -> BlobRequest {
    let entries = inputs.get("metadata").and_then(Value::as_object).into_iter().flatten();
    entries.fold(request, |request, (name, value)| {
        request.header(format!("{METADATA}{name}"), value.as_str().unwrap_or_default())
    })
}

fn with_properties(request: BlobRequest, inputs: &Map) -> BlobRequest {
    let headers =
        [("contentType", "x-ms-blob-content-type"), ("contentMd5", "x-ms-blob-content-md5")];
    let given =
        headers.into_iter().filter_map(|(name, header)| Some((header, text(inputs, name)?)));
    given.fold(request, |request, (header, value)| request.header(header, value))
}

/// Writes the whole blob, and gives the MD5 that Azure now holds for a `source`.
async fn upload(
    session: &Session<'_>,
    place: &Place,
    inputs: &Map,
) -> Result<Option<String>, ProviderError> {
    let kind = format!("{}Blob", text(inputs, "type").unwrap_or("Block"));
    let mut request = with_metadata(with_properties(place.request(Method::PUT), inputs), inputs);
    if let Some(tier) = text(inputs, "accessTier") {
        request = request.header("x-ms-access-tier", tier);
    }
    let source = inputs.get("source").map(Value::exposed);
    if let Some(Value::Asset(asset)) = source {
        request = request.body(content(session, asset).await?);
    }
    let reply = place.send(session, request.header("x-ms-blob-type", kind)).await?;
    let md5 = text(inputs, "contentMd5").or(reply.header("content-md5"));
    Ok(source.and(md5).map(str::to_owned))
}

/// Changes all but the content.
async fn describe(
    session: &Session<'_>,
    place: &Place,
    inputs: &Map,
    current: &Reply,
) -> Result<(), ProviderError> {
    let set = |part: &str| place.request(Method::PUT).query("comp", part);
    let kept = KEPT_PROPERTIES.iter().filter_map(|name| Some((name, current.header(name)?)));
    let properties = kept.fold(set("properties"), |request, (name, value)| {
        request.header(format!("x-ms-blob-{name}"), value)
    });
    // An archived blob takes no change but that of its tier.
    if current.header("x-ms-access-tier") != Some("Archive") {
        place.send(session, with_properties(properties, inputs)).await?;
        place.send(session, with_metadata(set("metadata"), inputs)).await.map_err(after_write)?;
    }
    let tier = text(inputs, "accessTier");
    if let Some(tier) = tier.filter(|_| tier != current.header("x-ms-access-tier")) {
        let request = set("tier").header("x-ms-access-tier", tier);
        place.send(session, request).await.map_err(after_write)?;
    }
    Ok(())
}

/// `uploaded` is the MD5 of the content that `inputs` has as its source, if cairn uploaded that.
async fn observe(
    session: &Session<'_>,
    place: &Place,
    inputs: Option<&Map>,
    uploaded: Option<&str>,
) -> Result<Option<Observed>, ProviderError> {
    let Some(reply) = found(place.send(session, place.request(Method::HEAD)).await)? else {
        return Ok(None);
    };
    let header = |name| reply.header(name).map(Value::from);
    let md5 = reply.header("content-md5");
    let kind = reply.header("x-ms-blob-type").map(|kind| kind.trim_end_matches("Blob"));
    let mut outputs = present([
        ("accessTier", header("x-ms-access-tier")),
        ("contentType", header("content-type")),
        ("metadata", Some(metadata(&reply, inputs).into())),
        ("type", kind.map(Value::from)),
    ]);
    let source = uploaded.and_then(|uploaded| match md5.unwrap_or_default() == uploaded {
        true => inputs?.get("source").cloned(),
        false => Some(changed_content()),
    });
    let is_unreadable = source.is_none() && kind == Some("Block");
    let is_unreadable = is_unreadable && reply.header("content-length") != Some("0");
    let name = || Some(place.name.as_str().into());
    let mut live =
        present([("blobName", name()), ("contentMd5", header("content-md5")), ("source", source)]);
    live.extend(outputs.clone().into_iter().chain(place.container.inputs.clone()));
    let url = session.account_blob_url(place.container.owner(), &place.path()).await?;
    let hex_md5 = md5.and_then(|md5| BASE64_STANDARD.decode(md5).ok()).map(hex::encode);
    outputs.extend(present([
        ("contentMd5", hex_md5.map(Value::from)),
        ("name", name()),
        ("url", Some(url.into())),
    ]));
    Ok(Some(Observed {
        id: format!("{}{BLOBS}{}", place.container.id, place.name),
        live,
        outputs,
        private: uploaded.map(|_| md5.unwrap_or_default().into()).unwrap_or_default(),
        unreadable: is_unreadable.then(|| PropertyPath::of("source")).into_iter().collect(),
        ..Observed::default()
    }))
}

/// Header names lose their case, so each gets back the one that the stack gave it.
fn metadata(reply: &Reply, inputs: Option<&Map>) -> Map {
    let declared = inputs.and_then(|inputs| inputs.get("metadata")?.as_object());
    let entry = |(header, value): (&str, &str)| {
        let name = header.strip_prefix(METADATA)?;
        let mut spellings = declared.into_iter().flat_map(Map::keys);
        let spelled = spellings.find(|spelled| spelled.eq_ignore_ascii_case(name));
        Some((spelled.map_or(name, String::as_str).to_owned(), value.into()))
    };
    reply.headers().filter_map(entry).collect()
}
