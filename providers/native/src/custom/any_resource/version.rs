//! The API version for a resource that nothing declares yet.

use cairn_arm::id::Parts;
use cairn_arm::{Method, Request, Session};
use cairn_engine::provider::ProviderError;
use serde_json::Value as Json;

/// The catalog's version of its type, or else the newest that its resource provider lists.
pub(super) async fn any(session: &Session<'_>, parts: Parts<'_>) -> Result<String, ProviderError> {
    if let Some(known) = cairn_catalog::arm_type(&parts.resource_type) {
        return Ok(known.version.clone());
    }
    let (namespace, kind) = parts.resource_type.split_once('/').unwrap_or_default();
    let path = format!("/subscriptions/{}/providers/{namespace}", parts.subscription.unwrap_or(""));
    let provider = session.query(Method::GET, &Request::new(path, "2022-09-01")).await?;
    let mut types = provider["resourceTypes"].as_array().into_iter().flatten();
    let listed = types
        .find(|it| it["resourceType"].as_str().is_some_and(|it| it.eq_ignore_ascii_case(kind)));
    let versions = listed.and_then(|listed| listed["apiVersions"].as_array()).into_iter().flatten();
    let newest = versions.filter_map(Json::as_str).max_by_key(|it| (!it.contains("preview"), *it));
    newest.map(str::to_owned).ok_or_else(|| {
        ProviderError::refused(format!("Azure lists no API version for {}", parts.resource_type))
    })
}
