//! The token that a child gets. It names who cairn runs as, and opens nothing.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cairn_arm::ClientConfig;
use serde_json::{Value as Json, json};

const SIGNATURE: &str = "stand-in";
const LIFETIME_SECONDS: u32 = 24 * 3600;

/// The reply of a managed identity's endpoint.
pub(super) fn grant(identity: &ClientConfig, audience: &str) -> Json {
    let claims = json!({"aud": audience, "oid": identity.object_id, "tid": identity.tenant_id, "appid": identity.client_id, "idtyp": "app"});
    let token = [r#"{"typ":"JWT","alg":"none"}"#, &claims.to_string(), SIGNATURE]
        .map(|it| BASE64_URL_SAFE_NO_PAD.encode(it));
    json!({"access_token": token.join("."), "token_type": "Bearer", "resource": audience, "expires_in": LIFETIME_SECONDS.to_string()})
}

/// What an `Authorization` header wants a real token for, if it holds a stand-in.
pub(super) fn audience(header: &str) -> Option<String> {
    let mut parts = header.split('.').skip(1).map(|it| BASE64_URL_SAFE_NO_PAD.decode(it).ok());
    let (claims, signature) = (parts.next()??, parts.next()??);
    let claims: Json =
        serde_json::from_slice(&claims).ok().filter(|_| signature == SIGNATURE.as_bytes())?;
    Some(claims["aud"].as_str()?.to_owned())
}
