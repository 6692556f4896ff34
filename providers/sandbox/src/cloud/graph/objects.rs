//! Making, reading, changing and deleting the directory's objects.
//!
//! Required members and defaults are those of Graph's reference for v1.0.

use axum::http::Method;
use serde_json::{Value, json};

use super::{DOMAIN, bad_request, listed, missing, passwords, unsupported};
use crate::cloud::Cloud;
use crate::http::{Answer, Call, Reply};
use crate::json::{at, is_blank, items, merge, remove, set, text, underlay};
use crate::store::Resource;
use crate::{CLIENT, PRINCIPAL, TENANT, invent};

#[derive(PartialEq)]
pub(super) struct Class {
    pub(super) collection: &'static str,
    name: &'static str,
    required: &'static [&'static str],
    /// The member in which no two siblings agree.
    unique: Option<&'static str>,
    /// The references to other objects that it keeps.
    pub(super) links: &'static [&'static str],
}

const APPLICATION: Class = Class {
    collection: "applications",
    name: "application",
    required: &["displayName"],
    unique: Some("appId"),
    links: &["owners"],
};
const SERVICE_PRINCIPAL: Class = Class {
    collection: "servicePrincipals",
    name: "servicePrincipal",
    required: &["appId"],
    unique: Some("appId"),
    links: &["owners"],
};
pub(super) const GROUP: Class = Class {
    collection: "groups",
    name: "group",
    required: &["displayName", "mailEnabled", "mailNickname", "securityEnabled"],
    unique: None,
    links: &["owners", "members"],
};
const USER: Class = Class {
    collection: "users",
    name: "user",
    required: &["accountEnabled", "displayName", "mailNickname", "userPrincipalName"],
    unique: Some("userPrincipalName"),
    links: &["manager"],
};
const FEDERATED_CREDENTIAL: Class = Class {
    collection: "federatedIdentityCredentials",
    name: "federatedIdentityCredential",
    required: &["audiences", "issuer", "name"],
    unique: Some("name"),
    links: &[],
};
const CLASSES: [&Class; 4] = [&APPLICATION, &SERVICE_PRINCIPAL, &GROUP, &USER];

impl Class {
    pub(super) fn of(collection: &str) -> Option<&'static Self> {
        CLASSES.into_iter().find(|class| class.collection.eq_ignore_ascii_case(collection))
    }

    pub(super) fn child(&self, collection: &str) -> Option<&'static Self> {
        (*self == APPLICATION && FEDERATED_CREDENTIAL.collection.eq_ignore_ascii_case(collection))
            .then_some(&FEDERATED_CREDENTIAL)
    }

    pub(super) fn key(&self, parent: &str, id: &str) -> String {
        format!("{parent}/{}/{id}", self.collection).to_lowercase()
    }

    fn claim(&self, parent: &str, value: &str) -> String {
        format!("directory {}", self.key(parent, value))
    }
}

impl Cloud {
    /// A user is also found by their principal name.
    pub(super) fn graph_key(&self, class: &Class, id: &str) -> String {
        let named = self.store.holder(&class.claim("", id)).filter(|_| *class == USER);
        named.map_or_else(|| class.key("", id), str::to_owned)
    }

    /// Its `body` is what a read returns, and its `sent` holds its links.
    pub(super) fn graph_object(&self, key: &str) -> Answer<Resource> {
        let id = key.rsplit('/').next().unwrap_or_default();
        let unstored = || {
            let body = self.unstored_principal(id).filter(|_| key == SERVICE_PRINCIPAL.key("", id));
            body.map(|body| Resource { body, ..Resource::default() })
        };
        self.store.get(key).as_deref().cloned().or_else(unstored).ok_or_else(|| missing(id))
    }

    pub(super) fn directory_object(&self, id: &str) -> Option<Value> {
        let stored = CLASSES.iter().find_map(|class| self.store.get(&class.key("", id)));
        stored.map(|object| object.body.clone()).or_else(|| self.unstored_principal(id))
    }

    /// The service principal of the caller, or of a managed identity.
    fn unstored_principal(&self, id: &str) -> Option<Value> {
        if id == PRINCIPAL {
            return Some(principal(id, CLIENT, "cairn", "Application"));
        }
        self.store.under("/subscriptions", "").find_map(|(_, Resource { body, .. })| {
            let is_assigned = text(body, "properties.principalId") == id;
            let client = match text(body, "properties.clientId") {
                client if is_assigned && !client.is_empty() => client.to_owned(),
                _ if text(body, "identity.principalId") == id => invent::guid(id),
                _ => return None,
            };
            Some(principal(id, &client, text(body, "name"), "ManagedIdentity"))
        })
    }

    pub(super) fn graph_objects(&self, class: &Class, parent: &str) -> Vec<&Resource> {
        let prefix = class.key(parent, "");
        let all = self.store.under(prefix.trim_end_matches('/'), "");
        let own = |key: &str| key.strip_prefix(&prefix).is_some_and(|id| !id.contains('/'));
        all.filter(|(key, _)| own(key)).map(|(_, object)| object).collect()
    }

    pub(super) fn graph_collection(&mut self, call: &Call, class: &Class, parent: &str) -> Answer {
        match call.method {
            Method::GET => {
                listed(call, self.graph_objects(class, parent).iter().map(|it| it.body.clone()))
            }
            Method::POST => self.create_object(call, class, parent),
            _ => Err(unsupported(call)),
        }
    }

    pub(super) fn graph_item(&mut self, call: &Call, class: &Class, key: &str) -> Answer {
        let mut object = self.graph_object(key)?;
        match call.method {
            Method::GET => return Ok(Reply::json(200, &object.body)),
            Method::PATCH => {
                let mut patch = call.object()?;
                self.bind(class, &mut patch, &mut object.sent)?;
                for fixed in ["id", "appId", "passwordCredentials"] {
                    remove(&mut patch, fixed);
                }
                merge(&mut object.body, patch);
                self.keep_object(class, key, object)?;
            }
            Method::DELETE => {
                let principal = SERVICE_PRINCIPAL.claim("", text(&object.body, "appId"));
                if let Some(principal) = self.store.holder(&principal).map(str::to_owned) {
                    self.store.remove(&principal);
                }
                self.store.remove(key);
            }
            _ => return Err(unsupported(call)),
        }
        Ok(Reply::empty(204))
    }

    fn create_object(&mut self, call: &Call, class: &Class, parent: &str) -> Answer {
        let (mut object, mut sent) = (Resource::default(), call.object()?);
        self.bind(class, &mut sent, &mut object.sent)?;
        let passwords: Vec<Value> =
            items(&sent, "passwordCredentials").iter().map(passwords::issue).collect();
        merge(&mut object.body, sent);
        let id = uuid::Uuid::new_v4().to_string();
        set(&mut object.body, "id", id.as_str());
        let defaults = self.defaults(class, &object.body);
        underlay(&mut object.body, defaults);
        let has_passwords = object.body.get("passwordCredentials").is_some();
        if has_passwords {
            let kept: Value = passwords.iter().map(passwords::withheld).collect();
            set(&mut object.body, "passwordCredentials", kept);
        }
        let mut body = self.keep_object(class, &class.key(parent, &id), object)?;
        if has_passwords {
            set(&mut body, "passwordCredentials", passwords);
        }
        Ok(Reply::json(201, &body))
    }

    /// Checks an object and stores it. Gives what a read now returns.
    fn keep_object(&mut self, class: &Class, key: &str, mut object: Resource) -> Answer<Value> {
        if let Some(member) = class.required.iter().find(|it| is_blank(at(&object.body, it))) {
            let name = class.name;
            return Err(bad_request(format!(
                "A value is required for property '{member}' of resource '{name}'."
            )));
        }
        let parent = key.rsplitn(3, '/').last().unwrap_or_default();
        object.claim = class.unique.map(|member| class.claim(parent, text(&object.body, member)));
        let holder = object.claim.as_ref().and_then(|claim| self.store.holder(claim));
        if let Some(member) = class.unique.filter(|_| holder.is_some_and(|other| other != key)) {
            return Err(bad_request(format!(
                "Another object with the same value for property {member} already exists."
            )));
        }
        remove(&mut object.body, "passwordProfile");
        if text(&object.body, "groupMembershipClaims").is_empty() {
            remove(&mut object.body, "groupMembershipClaims");
        }
        object.body["@odata.type"] = format!("#microsoft.graph.{}", class.name).into();
        let body = object.body.clone();
        self.store.insert(key, object);
        Ok(body)
    }

    fn defaults(&self, class: &Class, body: &Value) -> Value {
        let created = format!("{:.0}", jiff::Timestamp::now());
        match *class {
            APPLICATION => json!({
                "api": {"knownClientApplications": [], "oauth2PermissionScopes": [], "preAuthorizedApplications": []},
                "appId": uuid::Uuid::new_v4().to_string(),
                "appRoles": [],
                "createdDateTime": created,
                "identifierUris": [],
                "info": {},
                "keyCredentials": [],
                "passwordCredentials": [],
                "publicClient": {"redirectUris": []},
                "publisherDomain": DOMAIN,
                "requiredResourceAccess": [],
                "signInAudience": "AzureADMyOrg",
                "spa": {"redirectUris": []},
                "tags": [],
                "web": {
                    "implicitGrantSettings": {"enableAccessTokenIssuance": false, "enableIdTokenIssuance": false},
                    "redirectUris": [],
                },
            }),
            SERVICE_PRINCIPAL => self.principal_of_application(body),
            GROUP => json!({"createdDateTime": created, "groupTypes": [], "proxyAddresses": []}),
            USER => json!({"businessPhones": [], "createdDateTime": created, "userType": "Member"}),
            _ => json!({}),
        }
    }

    /// An application that is not here is taken to be another tenant's.
    fn principal_of_application(&self, body: &Value) -> Value {
        let client = text(body, "appId");
        let key = self.store.holder(&APPLICATION.claim("", client));
        let Some(application) = key.and_then(|key| self.store.get(key)) else {
            return principal(text(body, "id"), client, client, "Application");
        };
        let application = &application.body;
        let mut principal =
            principal(text(body, "id"), client, text(application, "displayName"), "Application");
        let inherited = json!({
            "appDisplayName": application["displayName"],
            "appOwnerOrganizationId": TENANT,
            "appRoles": application["appRoles"],
            "oauth2PermissionScopes": application["api"]["oauth2PermissionScopes"],
            "signInAudience": application["signInAudience"],
        });
        merge(&mut principal, inherited);
        principal
    }
}

fn principal(id: &str, client: &str, name: &str, kind: &str) -> Value {
    json!({
        "@odata.type": "#microsoft.graph.servicePrincipal",
        "id": id,
        "accountEnabled": true,
        "appId": client,
        "displayName": name,
        "keyCredentials": [],
        "passwordCredentials": [],
        "servicePrincipalNames": [client],
        "servicePrincipalType": kind,
        "tags": [],
    })
}
