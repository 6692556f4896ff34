//! The package `synced-folder`: a folder's files, kept in a blob container.
//!
//! The folder is one resource. Its private state maps the name of each uploaded file to the file's
//! SHA-256 and the blob's MD5, so that a write sends only what has changed on either side.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::Connections;
use cairn_engine::asset::Asset;
use cairn_engine::diagnostic::Problem;
use cairn_engine::error::EngineError;
use cairn_engine::id::ResourceId;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    Action, AtStake, Call, Description, Entry, Forecast, Function, Intent, Observed, Package,
    PriorState, Proposal, ProviderError, ReadHint, ResourceType, Settings,
};
use cairn_engine::schema::{Existence, Property, ResourceSchema, Shape, Signature};
use cairn_engine::value::{Map, Value};
use futures::{StreamExt, TryStreamExt, stream};

use super::blob;
use super::changed_content;
use crate::address::collection_of;
use crate::custom::base::{Base, Place, path_in_group};
use crate::outcome::after_write;
use crate::properties::{in_id, object, required};
use crate::shared::Shared;

const TOKEN: &str = "synced-folder:index:AzureBlobFolder";
const SPELLINGS: [&str; 3] =
    [TOKEN, "synced-folder:AzureBlobFolder", "synced-folder:index/azureBlobFolder:AzureBlobFolder"];
const PATH: &str = "Microsoft.Storage/storageAccounts/{storageAccountName}/blobServices/default\
    /containers/{containerName}/syncedFolder";
const FILES_AT_ONCE: usize = 16;

struct SyncedFolder(Arc<Folder>);

/// The package of `synced-folder:*`. Its settings are those of azure-native.
pub fn synced_folder_package(connections: Arc<Connections>) -> Arc<dyn Package> {
    let flag = || Property::new(Shape::Bool);
    let inputs = object([
        ("containerName", in_id()),
        ("disableManagedObjectAliases", flag()),
        ("includeHiddenFiles", flag()),
        ("managedObjects", flag()),
        (
            "path",
            required(Property {
                hidden_files_if: Some("includeHiddenFiles"),
                ..Property::new(Shape::Asset)
            }),
        ),
        ("resourceGroupName", in_id()),
        ("storageAccountName", in_id()),
    ]);
    let schema = ResourceSchema {
        token: TOKEN.to_owned(),
        signature: Signature { inputs, ..Signature::default() },
        existence: Existence::Shared,
        entries_are_files: true,
        ..ResourceSchema::default()
    };
    let base = Base { schema, path: path_in_group(PATH), shared: Shared::new(connections) };
    Arc::new(SyncedFolder(Arc::new(Folder(base))))
}

fn unsupported(token: &str) -> EngineError {
    EngineError::token(format!("cairn does not support `{token}`"))
        .hint(format!("of this package, it has `{TOKEN}`"))
}

impl Package for SyncedFolder {
    fn resource(&self, token: &str, _: Option<&str>) -> Result<Arc<dyn ResourceType>, EngineError> {
        let is_known = SPELLINGS.iter().any(|known| known.eq_ignore_ascii_case(token));
        if is_known { Ok(self.0.clone()) } else { Err(unsupported(token)) }
    }

    fn function(&self, token: &str) -> Result<Arc<dyn Function>, EngineError> {
        Err(unsupported(token))
    }

    fn subscription_of<'a>(&self, id: &'a str) -> Option<&'a str> {
        cairn_arm::id::subscription(id)
    }

    fn resource_tokens(&self) -> Vec<String> {
        vec![TOKEN.to_owned()]
    }

    fn function_tokens(&self) -> Vec<String> {
        Vec::new()
    }
}

struct Folder(Base);

/// The files to keep in the container. `None` unless `path` is a folder that has been read.
fn files(inputs: &Map) -> Option<BTreeMap<&str, &Asset>> {
    let Value::Asset(folder) = inputs.get("path")?.exposed() else { return None };
    let with_hidden = inputs.get("includeHiddenFiles").and_then(Value::as_bool) == Some(true);
    let shown = |name: &str| with_hidden || !name.split('/').any(|part| part.starts_with('.'));
    let entries = folder.entries().iter().map(|(name, file)| (name.as_str(), file.as_ref()));
    (!folder.entries().is_empty()).then(|| entries.filter(|(name, _)| shown(name)).collect())
}

fn uploads(private: &Value) -> Map {
    private.as_object().cloned().unwrap_or_default()
}

fn blob_id(folder: &str, name: &str) -> ResourceId {
    ResourceId::new(blob::ID_FORMAT, "", &format!("{}/blobs/{name}", collection_of(folder)))
}

/// The files whose content is not known to be in the container.
fn to_send<'a>(files: &BTreeMap<&'a str, &'a Asset>, uploads: &Map) -> Vec<(&'a str, &'a Asset)> {
    let sent = |name| uploads.get(name).and_then(|upload| hash(upload, "sha256"));
    let files = files.iter().map(|(name, file)| (*name, *file));
    files.filter(|(name, file)| sent(name) != Some(file.sha256())).collect()
}

fn hash<'a>(upload: &'a Value, name: &str) -> Option<&'a str> {
    upload.get(name)?.as_str()
}

async fn upload(
    container: &Place<'_>,
    name: &str,
    file: &Asset,
) -> Result<(String, Value), ProviderError> {
    let content_type = mime_guess::from_path(name).first_raw().unwrap_or("text/plain");
    let md5 = container
        .upload(name, file, |it| it.header("x-ms-blob-content-type", content_type))
        .await?;
    let hashes = [("sha256", file.sha256()), ("md5", &md5)];
    let hashes = hashes.map(|(name, hash)| (name.to_owned(), hash.into()));
    Ok((name.to_owned(), Map::from(hashes).into()))
}

/// Forgets an upload's hashes if its blob has changed or gone since.
async fn verify(
    container: &Place<'_>,
    name: &str,
    upload: &mut Value,
) -> Result<(), ProviderError> {
    let reply = container.find_blob(name).await?;
    let md5 = reply.as_ref().map(|reply| reply.header("content-md5").unwrap_or(""));
    if md5 != hash(upload, "md5") {
        *upload = Map::new().into();
    }
    Ok(())
}

/// The name again, if a blob has it whose content is not the file's.
async fn other_content(
    container: &Place<'_>,
    name: &str,
    file: &Asset,
) -> Result<Option<String>, ProviderError> {
    let Some(blob) = container.find_blob(name).await? else { return Ok(None) };
    let md5 = container.md5_of(file).await?;
    Ok((blob.header("content-md5") != Some(&md5)).then(|| name.to_owned()))
}

/// Deletes the blobs of these files, except those that have passed to another declaration.
async fn remove(
    container: &Place<'_>,
    uploads: &Map,
    prior: PriorState<'_>,
) -> Result<(), ProviderError> {
    let own = uploads.keys().filter(|name| !prior.spares(&blob_id(&container.id, name)));
    all(own.map(|name| container.delete_blob(name)).collect()).await.map(drop).map_err(after_write)
}

/// Sends the files that have changed, noting each in `uploads`, and then removes those that are
/// gone.
async fn sync(
    container: &Place<'_>,
    files: &BTreeMap<&str, &Asset>,
    prior: Option<PriorState<'_>>,
    uploads: &mut Map,
) -> Result<(), ProviderError> {
    let changed = to_send(files, uploads);
    uploads.extend(changed.iter().map(|(name, _)| in_doubt(name)));
    let sending: Vec<_> =
        changed.iter().map(|(name, file)| upload(container, name, file)).collect();
    let mut sending = stream::iter(sending).buffer_unordered(FILES_AT_ONCE);
    while let Some((name, hashes)) = sending.try_next().await.map_err(after_write)? {
        uploads.insert(name, hashes);
    }
    let mut gone = uploads.clone();
    gone.retain(|name, _| !files.contains_key(name.as_str()));
    if let Some(prior) = prior {
        remove(container, &gone, prior).await?;
    }
    uploads.retain(|name, _| !gone.contains_key(name));
    Ok(())
}

/// The entry of a file whose blob may hold anything, or may not exist.
fn in_doubt(name: &str) -> (String, Value) {
    (name.to_owned(), Map::new().into())
}

fn observe(container: Place<'_>, inputs: &Map, uploads: Map) -> Observed {
    let mut live = inputs.clone();
    if uploads.values().any(|upload| hash(upload, "md5").is_none()) {
        live.insert("path".to_owned(), changed_content());
    }
    Observed { id: container.id, live, private: uploads.into(), ..Observed::default() }
}

async fn all<T>(
    work: Vec<impl Future<Output = Result<T, ProviderError>>>,
) -> Result<Vec<T>, ProviderError> {
    stream::iter(work).buffer_unordered(FILES_AT_ONCE).try_collect().await
}

fn no_files() -> Problem {
    Problem::error(PropertyPath::of("path"), "`path` is not a folder with files in it")
}

#[async_trait]
impl ResourceType for Folder {
    fn schema(&self) -> &ResourceSchema {
        &self.0.schema
    }

    fn describe(&self, settings: &Settings, inputs: &Map, private: &Value) -> Description {
        let mut description = self.0.describe(settings, inputs);
        if let Some(Value::Asset(path)) = inputs.get("path").map(Value::exposed) {
            let is_empty = path.is_archive() && path.entries().is_empty();
            description.problems.extend(is_empty.then(no_files));
        }
        if let Some(id) = description.id() {
            let uploaded = private.as_object().into_iter().flat_map(Map::keys).map(String::as_str);
            let files = files(inputs).unwrap_or_default();
            let names: BTreeSet<_> = files.keys().copied().chain(uploaded).collect();
            let digest = |name: &str| {
                files
                    .get(name)
                    .map(|file| file.sha256())
                    .or_else(|| hash(private.get(name)?, "sha256"))
            };
            let entry = |name: &str| Entry {
                id: blob_id(id, name),
                name: name.to_owned(),
                content: digest(name).map_or(Value::Null, Value::from),
            };
            description.entries = names.into_iter().map(entry).collect();
        }
        description
    }

    /// Each file is journaled before it is sent, so that a killed run loses track of no blob.
    fn plan(&self, proposal: &Proposal<'_>) -> Forecast {
        // Another declaration is about to write the blobs that are spared for it.
        if let Some((id, prior)) = proposal
            .id
            .zip(proposal.context.and_then(|it| it.prior))
            .filter(|(_, prior)| !prior.spared.is_empty())
        {
            let mut uploads = uploads(prior.private);
            let spared = uploads.keys().filter(|name| prior.spares(&blob_id(id, name)));
            uploads.extend(spared.map(|name| in_doubt(name)).collect::<Vec<_>>());
            return Forecast { private: Some(uploads.into()), ..Forecast::of(proposal) };
        }
        let is_write = matches!(proposal.intent, Intent::Create | Intent::Update);
        let private = files(proposal.inputs).filter(|_| is_write).map(|files| {
            let mut uploads = uploads(proposal.private);
            uploads.extend(to_send(&files, &uploads).iter().map(|(name, _)| in_doubt(name)));
            uploads.into()
        });
        Forecast { private, ..Forecast::of(proposal) }
    }

    /// A folder is nothing but its uploads, so there is none without a record.
    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        hint: ReadHint<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let Some(PriorState { inputs, private, .. }) = hint.prior() else { return Ok(None) };
        let (container, mut uploads) = (self.0.open(call, id)?, uploads(private));
        all(uploads.iter_mut().map(|(name, upload)| verify(&container, name, upload)).collect())
            .await?;
        let observed = observe(container, inputs, uploads);
        // Without the key, the uploads of a secret folder can be neither read nor replaced.
        Ok(Some(if private.is_opaque() {
            Observed { private: private.clone(), ..observed }
        } else {
            observed
        }))
    }

    async fn apply(
        &self,
        call: Call<'_>,
        id: &str,
        action: Action<'_>,
    ) -> Result<Option<Observed>, ProviderError> {
        let container = self.0.open(call, id)?;
        let (inputs, prior) = match action {
            Action::Write(inputs, prior) => (inputs, prior),
            Action::Delete(prior) => {
                return remove(&container, &uploads(prior.private), prior).await.map(|()| None);
            }
        };
        let mut uploads = prior.map(|prior| uploads(prior.private)).unwrap_or_default();
        let files = match (files(inputs), prior) {
            (Some(files), _) => files,
            // Under `ignoreChanges`, the path is the recorded one, of which only a hash is left.
            (None, Some(prior)) if prior.inputs["path"] == inputs["path"] => {
                return Ok(Some(observe(container, inputs, uploads)));
            }
            (None, _) => return Err(ProviderError::refused(no_files().message)),
        };
        let outcome = sync(&container, &files, prior, &mut uploads).await;
        let observed = observe(container, inputs, uploads);
        match outcome {
            Ok(()) => Ok(Some(observed)),
            Err(error) => Err(ProviderError { partial: Some(observed.into()), ..error }),
        }
    }

    async fn contents(
        &self,
        call: Call<'_>,
        id: &str,
        at_stake: AtStake<'_>,
    ) -> Result<Vec<String>, ProviderError> {
        let AtStake::Entries(names, inputs) = at_stake else { return Ok(Vec::new()) };
        let (container, files) = (self.0.open(call, id)?, files(inputs).unwrap_or_default());
        let new = names.iter().filter_map(|name| files.get_key_value(name));
        let found =
            all(new.map(|(name, file)| other_content(&container, name, file)).collect()).await?;
        Ok(found.into_iter().flatten().collect())
    }
}
