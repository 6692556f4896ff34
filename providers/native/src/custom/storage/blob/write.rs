//! Writing a blob: whole, or all but its content.

use cairn_arm::{BlobRequest, Method, Reply};
use cairn_engine::provider::ProviderError;
use cairn_engine::value::{Map, Value};

use super::{METADATA, NAME};
use crate::custom::base::Place;
use crate::members::text;
use crate::outcome::after_write;

/// Setting a blob's properties clears those that are not sent, and these have no input.
const KEPT_PROPERTIES: [&str; 5] =
    ["cache-control", "content-disposition", "content-encoding", "content-language", "content-md5"];

fn put(place: &Place<'_>) -> BlobRequest {
    place.blob_request(Method::PUT, place.input(NAME))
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
pub(super) async fn upload(
    place: &Place<'_>,
    inputs: &Map,
) -> Result<Option<String>, ProviderError> {
    let describe = |request| {
        let request = with_metadata(with_properties(request, inputs), inputs);
        text(inputs, "accessTier")
            .into_iter()
            .fold(request, |request, tier| request.header("x-ms-access-tier", tier))
    };
    let Some(Value::Asset(asset)) = inputs.get("source").map(Value::exposed) else {
        let kind = format!("{}Blob", text(inputs, "type").unwrap_or("Block"));
        place.send(describe(put(place)).header("x-ms-blob-type", kind)).await?;
        return Ok(None);
    };
    let md5 = place.upload(place.input(NAME), asset, describe).await?;
    Ok(Some(text(inputs, "contentMd5").map_or(md5, str::to_owned)))
}

/// Changes all but the content.
pub(super) async fn describe(
    place: &Place<'_>,
    inputs: &Map,
    current: &Reply,
) -> Result<(), ProviderError> {
    let set = |part: &str| put(place).query("comp", part);
    let kept = KEPT_PROPERTIES.iter().filter_map(|name| Some((name, current.header(name)?)));
    let properties = kept.fold(set("properties"), |request, (name, value)| {
        request.header(format!("x-ms-blob-{name}"), value)
    });
    // An archived blob takes no change but that of its tier.
    if current.header("x-ms-access-tier") != Some("Archive") {
        place.send(with_properties(properties, inputs)).await?;
        place.send(with_metadata(set("metadata"), inputs)).await.map_err(after_write)?;
    }
    let tier = text(inputs, "accessTier");
    if let Some(tier) = tier.filter(|_| tier != current.header("x-ms-access-tier")) {
        let request = set("tier").header("x-ms-access-tier", tier);
        place.send(request).await.map_err(after_write)?;
    }
    Ok(())
}
