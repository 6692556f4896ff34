//! The package `synced-folder`: a folder's files, kept in a blob container.
//!
//! The folder is one resource. Its private state maps the name of each uploaded file to the file's
//! SHA-256 and the blob's MD5, so that a write sends only what has changed on either side.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use cairn_arm::{Connections, Method};
use cairn_engine::asset::Asset;
use cairn_engine::diagnostic::Problem;
use cairn_engine::error::EngineError;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{
    Call, Function, Identity, Known, Observed, Package, ProviderError, ResourceType, Settings,
};
use cairn_engine::schema::{Existence, Property, ResourceSchema, Shape, Signature};
use cairn_engine::value::{Map, Value};
use futures::{StreamExt, TryStreamExt, stream};

use super::changed_content;
use crate::custom::base::{Base, Place, path_in_group};
use crate::outcome::after_write;
use crate::package::Shared;
use crate::properties::{in_id, object, required};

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
        ("path", required(Property::new(Shape::Asset))),
        ("resourceGroupName", in_id()),
        ("storageAccountName", in_id()),
    ]);
    let schema = ResourceSchema {
        token: TOKEN.to_owned(),
        signature: Signature { inputs, ..Signature::default() },
        existence: Existence::Shared,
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

fn uploads(known: Option<Known<'_>>) -> Map {
    known.and_then(|known| known.private.as_object()).cloned().unwrap_or_default()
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
    let request = (container.blob_request(Method::PUT, name))
        .header("x-ms-blob-type", "BlockBlob")
        .header("x-ms-blob-content-type", content_type)
        .body(container.content(file).await?);
    let reply = container.send(request).await?;
    let hashes = [("sha256", file.sha256()), ("md5", reply.header("content-md5").unwrap_or(""))];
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

async fn remove(container: &Place<'_>, uploads: &Map) -> Result<(), ProviderError> {
    let removed = all(uploads.keys().map(|name| container.delete_blob(name)).collect()).await;
    removed.map(drop).map_err(after_write)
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

    fn identify(&self, settings: &Settings, inputs: &Map) -> Result<Identity, Problem> {
        self.0.identify(settings, inputs)
    }

    fn check(&self, inputs: &Map) -> Vec<Problem> {
        match inputs.get("path").map(Value::exposed) {
            Some(Value::Asset(it)) if it.is_archive() && it.entries().is_empty() => {
                vec![no_files()]
            }
            _ => Vec::new(),
        }
    }

    /// A folder is nothing but its uploads, so there is none without a record.
    async fn read(
        &self,
        call: Call<'_>,
        id: &str,
        known: Option<Known<'_>>,
    ) -> Result<Option<Observed>, ProviderError> {
        let Some(Known { inputs, .. }) = known else { return Ok(None) };
        let (container, mut uploads) = (self.0.open(call, id)?, uploads(known));
        all(uploads.iter_mut().map(|(name, upload)| verify(&container, name, upload)).collect())
            .await?;
        Ok(Some(observe(container, inputs, uploads)))
    }

    async fn write(
        &self,
        call: Call<'_>,
        id: &str,
        inputs: &Map,
        previous: Option<Known<'_>>,
    ) -> Result<Observed, ProviderError> {
        let container = self.0.open(call, id)?;
        let files = files(inputs).ok_or_else(|| ProviderError::refused(no_files().message))?;
        let (mut uploads, stale): (Map, Map) =
            uploads(previous).into_iter().partition(|(name, _)| files.contains_key(name.as_str()));
        let changed = files.iter().filter(|(name, file)| {
            uploads.get(**name).and_then(|upload| hash(upload, "sha256")) != Some(file.sha256())
        });
        let sent = all(changed.map(|(name, file)| upload(&container, name, file)).collect()).await;
        uploads.extend(sent.map_err(after_write)?);
        remove(&container, &stale).await?;
        Ok(observe(container, inputs, uploads))
    }

    async fn delete(
        &self,
        call: Call<'_>,
        id: &str,
        known: Known<'_>,
    ) -> Result<(), ProviderError> {
        remove(&self.0.open(call, id)?, &uploads(Some(known))).await
    }
}
