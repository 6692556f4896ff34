//! From a blob's headers to what the engine records.

use base64::prelude::{BASE64_STANDARD, Engine};
use cairn_arm::Reply;
use cairn_engine::path::PropertyPath;
use cairn_engine::provider::{Observed, ProviderError};
use cairn_engine::value::{Map, Value};

use super::{METADATA, NAME};
use crate::custom::base::Place;
use crate::custom::storage::changed_content;
use crate::members::present;

/// Whether a blob holds the content whose MD5 is `uploaded`. `None` if cairn uploaded nothing.
pub(super) fn holds(blob: &Reply, uploaded: &Value) -> Option<bool> {
    // The MD5 of a secret cannot be read without the key.
    let md5 = blob.header("content-md5").unwrap_or_default();
    (*uploaded != Value::Null).then(|| uploaded.as_str().is_none_or(|uploaded| uploaded == md5))
}

/// `uploaded` is the MD5 of the content that `inputs` has as its source, if cairn uploaded that.
pub(super) async fn observe(
    place: &Place<'_>,
    inputs: Option<&Map>,
    uploaded: &Value,
) -> Result<Option<Observed>, ProviderError> {
    let name = place.input(NAME);
    let Some(reply) = place.find_blob(name).await? else { return Ok(None) };
    let header = |name| reply.header(name).map(Value::from);
    let md5 = reply.header("content-md5");
    let kind = reply.header("x-ms-blob-type").map(|kind| kind.trim_end_matches("Blob"));
    let mut outputs = present([
        ("accessTier", header("x-ms-access-tier")),
        ("contentType", header("content-type")),
        ("metadata", Some(metadata(&reply, inputs).into())),
        ("type", kind.map(Value::from)),
    ]);
    let source = holds(&reply, uploaded).and_then(|is_unchanged| match is_unchanged {
        true => inputs?.get("source").cloned(),
        false => Some(changed_content()),
    });
    let is_unreadable = source.is_none() && kind == Some("Block");
    let is_unreadable = is_unreadable && reply.header("content-length") != Some("0");
    let mut live = present([("contentMd5", header("content-md5")), ("source", source)]);
    live.extend(outputs.clone().into_iter().chain(place.inputs.clone()));
    let url = place.session.account_blob_url(place.owner(), &place.blob_path(name)).await?;
    let hex_md5 = md5.and_then(|md5| BASE64_STANDARD.decode(md5).ok()).map(hex::encode);
    outputs.extend(place.inputs.clone());
    outputs.extend(present([
        ("contentMd5", hex_md5.map(Value::from)),
        ("name", Some(name.into())),
        ("url", Some(url.into())),
    ]));
    Ok(Some(Observed {
        id: place.id.clone(),
        live,
        outputs,
        private: uploaded.clone(),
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
