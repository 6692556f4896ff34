//! What a real client asks before it calls Resource Manager: the cloud's endpoints, and a token.

use axum::http::Method;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::http::{Call, ORIGIN, Reply};
use crate::{CLIENT, PRINCIPAL, TENANT};

/// A bearer token shaped like Entra's, naming [`TENANT`], [`CLIENT`] and [`PRINCIPAL`].
/// The sandbox accepts any other token as well.
pub fn access_token() -> String {
    token(TENANT, CLIENT)
}

fn token(tenant: &str, client: &str) -> String {
    let claims = json!({"tid": tenant, "appid": client, "oid": PRINCIPAL, "idtyp": "app"});
    [r#"{"typ":"JWT","alg":"none"}"#, &claims.to_string(), "sandbox"]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part))
        .join(".")
}

/// The application that the call's token names.
pub(crate) fn application(call: &Call) -> String {
    let named = || {
        let claims =
            BASE64_URL_SAFE_NO_PAD.decode(call.header("authorization")?.split('.').nth(1)?).ok()?;
        Some(serde_json::from_slice::<Value>(&claims).ok()?["appid"].as_str()?.to_owned())
    };
    named().unwrap_or_else(|| CLIENT.to_owned())
}

pub(crate) fn answer(call: &Call) -> Option<Reply> {
    if call.id.key == "/metadata/endpoints" {
        return Some(Reply::json(200, &metadata(call.header("host").unwrap_or("localhost"))));
    }
    let tenant =
        call.id.key.strip_suffix("/oauth2/v2.0/token").filter(|_| call.method == Method::POST)?;
    let client = url::form_urlencoded::parse(&call.body).find(|(name, _)| name == "client_id");
    let token =
        token(tenant.trim_start_matches('/'), client.as_ref().map_or(CLIENT, |(_, value)| value));
    Some(Reply::json(
        200,
        &json!({
            "token_type": "Bearer",
            "expires_in": 3600,
            "ext_expires_in": 3600,
            "access_token": token,
        }),
    ))
}

/// Every service is this server or a name under `localhost`, so that a client never leaves
/// loopback.
fn metadata(host: &str) -> Value {
    let root = format!("{ORIGIN}/");
    let port = host.rsplit(':').next().unwrap_or_default();
    json!({
        "name": "Sandbox",
        "resourceManager": root,
        "microsoftGraphResourceId": root,
        "batch": root,
        "authentication": {
            "loginEndpoint": ORIGIN,
            "audiences": [root],
            "tenant": "common",
            "identityProvider": "AAD",
        },
        "suffixes": {
            "storage": format!("localhost:{port}"),
            "keyVaultDns": format!("vault.localhost:{port}"),
        },
    })
}
