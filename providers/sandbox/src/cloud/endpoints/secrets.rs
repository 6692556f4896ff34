//! A vault's own endpoint, under `/vault/{vault}/`.
//!
//! A secret's latest version is the resource that Resource Manager shows. Its versions, and what a
//! delete leaves of it, lie beside it under `$secrets`.

use axum::http::Method;
use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::http::{Answer, Call, ORIGIN, Reply};
use crate::id::Id;
use crate::json::{at, merge, remove, set, text, underlay};
use crate::kinds::VAULT;
use crate::store::Resource;
use crate::{TENANT, identity};

impl Cloud {
    pub(crate) fn vault_service(&mut self, call: &Call) -> Answer {
        let parts: Vec<&str> = call.id.text.split('/').skip(2).collect();
        let [vault, parts @ ..] = parts.as_slice() else { return Err(unsupported(call)) };
        let vault = self.named(VAULT, vault).ok_or_else(|| missing("Vault", vault))?;
        let secret = |name: &str| vault.child(&format!("secrets/{name}"));
        let body = match (&call.method, parts) {
            (&Method::GET, ["certificates", "contacts"]) => {
                return Err(missing("Contacts", "contacts"));
            }
            (&Method::DELETE, ["keys", name]) => {
                let key = vault.child(&format!("keys/{name}")).key;
                self.store.get(&key).ok_or_else(|| missing("Key", name))?;
                self.store.remove(&key);
                json!({"recoveryId": format!("{ORIGIN}/vault/{}/deletedkeys/{name}", vault.name())})
            }
            (&Method::GET, ["secrets"]) => {
                let all = vault.child("secrets");
                let listed = self.store.of_kind(&all.kind, &all.key, "").map(|(_, secret)| {
                    let mut item = bundle(secret);
                    merge(
                        &mut item,
                        json!({"id": at(&secret.body, "properties.secretUri"), "value": null}),
                    );
                    item
                });
                json!({"value": listed.collect::<Value>()})
            }
            (&Method::PUT, ["secrets", name]) => self.set_secret(call, &secret(name))?,
            (&Method::GET, ["secrets", name]) => bundle(&self.secret(&secret(name))?),
            (&Method::GET, ["secrets", name, "versions"]) => {
                let versions = history(&secret(name), "/versions");
                let listed =
                    self.store.under(&versions, "").map(|(_, it)| valueless(it.sent.clone()));
                json!({"value": listed.collect::<Value>()})
            }
            (&Method::GET, ["secrets", name, version]) => {
                self.secret(&secret(name))?;
                let kept = self.store.get(&history(&secret(name), &format!("/versions/{version}")));
                kept.ok_or_else(|| missing("Secret", name))?.sent.clone()
            }
            (&Method::PATCH, ["secrets", name, version @ ..]) => {
                self.update_secret(call, &secret(name), &version.concat())?
            }
            (&Method::DELETE, ["secrets", name]) => self.delete_secret(&secret(name))?,
            (&Method::GET, ["deletedsecrets", name]) => {
                remains(&self.deleted_secret(&secret(name))?)
            }
            (&Method::POST, ["deletedsecrets", name, "recover"]) => {
                let (id, deleted) = (secret(name), self.deleted_secret(&secret(name))?);
                self.store.remove(&history(&id, DELETED));
                self.store.insert(&id.key, deleted);
                valueless(bundle(&self.secret(&id)?))
            }
            (&Method::DELETE, ["deletedsecrets", name]) => {
                self.deleted_secret(&secret(name))?;
                self.store.remove(&history(&secret(name), ""));
                return Ok(Reply::empty(204));
            }
            _ => return Err(unsupported(call)),
        };
        Ok(Reply::json(200, &body))
    }

    /// Keeps a secret's latest version for when there is a later one.
    pub(super) fn keep_version(&mut self, id: &Id) -> Answer<Value> {
        let bundle = bundle(&self.secret(id)?);
        let key = history(id, &format!("/versions/{}", version_of(&bundle)));
        self.store.remove(&history(id, DELETED));
        self.store.insert(&key, Resource { sent: bundle.clone(), ..Resource::default() });
        Ok(bundle)
    }

    fn secret(&self, id: &Id) -> Answer<Resource> {
        self.store.get(&id.key).as_deref().cloned().ok_or_else(|| missing("Secret", id.name()))
    }

    fn deleted_secret(&self, id: &Id) -> Answer<Resource> {
        let kept = self.store.get(&history(id, DELETED));
        kept.and_then(|it| serde_json::from_value(it.sent.clone()).ok())
            .ok_or_else(|| missing("Secret", id.name()))
    }

    fn set_secret(&mut self, call: &Call, id: &Id) -> Answer<Value> {
        if self.deleted_secret(id).is_ok() {
            let message = format!("Secret {} is in a deleted but recoverable state.", id.name());
            return Err(Reply::error(409, "Conflict", message));
        }
        let mut sent = as_resource(call)?;
        if !at(&sent, "properties.value").is_string() {
            return Err(Reply::error(400, "BadParameter", "The secret's value is missing."));
        }
        let now = jiff::Timestamp::now().as_second();
        underlay(
            &mut sent,
            json!({"properties": {"attributes": {"created": now, "updated": now}}}),
        );
        self.write_unchecked(id, sent, &identity::application(call));
        self.keep_version(id)
    }

    fn update_secret(&mut self, call: &Call, id: &Id, version: &str) -> Answer<Value> {
        if !["", version_of(&bundle(&self.secret(id)?))].contains(&version) {
            return Err(unsupported(call));
        }
        let mut patch = as_resource(call)?;
        remove(&mut patch, "properties.value");
        self.amend(id, |secret| {
            if patch.get("tags").is_some() {
                remove(secret, "tags");
            }
            merge(secret, patch.clone());
        })?;
        self.keep_version(id).map(valueless)
    }

    fn delete_secret(&mut self, id: &Id) -> Answer<Value> {
        let secret = self.secret(id)?;
        self.store.remove(&id.key);
        let kept = Resource { sent: json!(secret), ..Resource::default() };
        self.store.insert(&history(id, DELETED), kept);
        Ok(remains(&secret))
    }
}

const DELETED: &str = "/deleted/latest";

/// What a vault answers to a call with no token. Clients learn from it which token to get.
pub(crate) fn challenge(call: &Call) -> Reply {
    let domain = call.forwarded_host().and_then(|host| host.split_once('.'));
    let domain = domain.map_or("vault.azure.net", |(_, domain)| domain);
    Reply::error(401, "Unauthorized", "The request has no bearer token.").with(
        "www-authenticate",
        format!(r#"Bearer authorization="{ORIGIN}/{TENANT}", resource="https://{domain}""#),
    )
}

fn history(secret: &Id, path: &str) -> String {
    let vault = secret.parent().map(|vault| vault.key).unwrap_or_default();
    format!("{vault}/$secrets/{}{path}", secret.name()).to_lowercase()
}

/// A request's body, in the form that Resource Manager has for a secret.
fn as_resource(call: &Call) -> Answer<Value> {
    let mut properties = call.object()?;
    let tags = remove(&mut properties, "tags");
    let mut resource = json!({"properties": properties});
    if !tags.is_null() {
        set(&mut resource, "tags", tags);
    }
    Ok(resource)
}

/// A secret in the form that its vault has for it.
fn bundle(secret: &Resource) -> Value {
    let (shown, mut bundle) = (&secret.body["properties"], json!({}));
    let members = json!({
        "id": shown["secretUriWithVersion"],
        "value": at(&secret.sent, "properties.value"),
        "contentType": shown["contentType"],
        "attributes": shown["attributes"],
        "tags": secret.body["tags"],
    });
    merge(&mut bundle, members);
    bundle
}

fn valueless(mut bundle: Value) -> Value {
    remove(&mut bundle, "value");
    bundle
}

fn version_of(bundle: &Value) -> &str {
    text(bundle, "id").rsplit('/').next().unwrap_or_default()
}

fn remains(secret: &Resource) -> Value {
    let url = text(&secret.body, "properties.secretUri").rsplit_once("/secrets/");
    let mut bundle = valueless(bundle(secret));
    set(
        &mut bundle,
        "recoveryId",
        url.map(|(vault, name)| format!("{vault}/deletedsecrets/{name}")),
    );
    bundle
}

fn missing(kind: &str, name: &str) -> Reply {
    Reply::error(404, &format!("{kind}NotFound"), format!("'{name}' was not found."))
}

fn unsupported(call: &Call) -> Reply {
    let message = format!("The sandbox's vaults have no {} {}.", call.method, call.path);
    Reply::error(405, "MethodNotAllowed", message)
}
