//! Blob containers and queues, as their account's own endpoints show them. Each is the resource
//! that Resource Manager shows too.

use axum::http::Method;
use serde_json::{Value, json};

use super::blobs::{METADATA, account_and_path, copied, error, xml};
use crate::CLIENT;
use crate::cloud::Cloud;
use crate::http::{Answer, Call, Reply};
use crate::id::Id;
use crate::json::{members, set, text};
use crate::store::Resource;

const PUBLIC_ACCESS: &str = "x-ms-blob-public-access";
/// The settings of a new account's Queue service.
const QUEUE_SETTINGS: [(&str, &str); 4] = [
    (
        "Logging",
        "<Version>1.0</Version><Read>false</Read><Write>false</Write><Delete>false</Delete>",
    ),
    ("HourMetrics", "<Version>1.0</Version><Enabled>false</Enabled>"),
    ("MinuteMetrics", "<Version>1.0</Version><Enabled>false</Enabled>"),
    ("Cors", ""),
];

impl Cloud {
    pub(super) fn container(&mut self, call: &Call, id: &Id) -> Answer {
        let old = self.store.get(&id.key);
        let access = match call.header(PUBLIC_ACCESS) {
            Some("blob") => "Blob",
            Some("container") => "Container",
            _ => "None",
        };
        match (&call.method, call.parameter("comp"), old) {
            (&Method::PUT, None, None) => {
                let properties = json!({"metadata": metadata(call), "publicAccess": access});
                self.write_unchecked(id, json!({"properties": properties}), CLIENT);
                Ok(Reply::empty(201))
            }
            (&Method::PUT, None, Some(_)) => Err(error(409, "ContainerAlreadyExists")),
            (_, _, None) => Err(error(404, "ContainerNotFound")),
            (&Method::GET | &Method::HEAD, None | Some("metadata"), Some(container)) => {
                let reply = described(&container)
                    .with("x-ms-default-encryption-scope", "$account-encryption-key")
                    .with("x-ms-lease-state", "available")
                    .with("x-ms-lease-status", "unlocked");
                Ok(match text(&container.body, "properties.publicAccess").to_lowercase() {
                    access if ["", "none"].contains(&access.as_str()) => reply,
                    access => reply.with(PUBLIC_ACCESS, access),
                })
            }
            (&Method::PUT, Some("metadata"), _) => {
                self.change(id, "metadata", &metadata(call), 200)
            }
            (&Method::PUT, Some("acl"), _) => self.change(id, "publicAccess", &access.into(), 200),
            (&Method::DELETE, None, _) => {
                self.store.remove(&id.key);
                Ok(Reply::empty(202))
            }
            _ => Err(error(400, "UnsupportedQueryParameter")),
        }
    }

    /// Answers under `/queue/{account}/`. Queues hold no messages.
    pub(crate) fn queue_service(&mut self, call: &Call) -> Answer {
        let (account, name, rest) = account_and_path(self, call)?;
        let id = account.child(&format!("queueServices/default/queues/{name}"));
        match (&call.method, call.parameter("comp"), self.store.get(&id.key)) {
            (_, Some("properties"), _) if name.is_empty() => {
                Ok(self.queue_settings(call, &account))
            }
            _ if name.is_empty() || !rest.is_empty() => {
                Err(error(400, "UnsupportedQueryParameter"))
            }
            (&Method::PUT, None, None) => {
                self.write_unchecked(
                    &id,
                    json!({"properties": {"metadata": metadata(call)}}),
                    CLIENT,
                );
                Ok(Reply::empty(201))
            }
            (&Method::PUT, None, Some(_)) => Err(error(409, "QueueAlreadyExists")),
            (_, _, None) => Err(error(404, "QueueNotFound")),
            (&Method::GET | &Method::HEAD, Some("metadata"), Some(queue)) => Ok(described(&queue)),
            (&Method::PUT, Some("metadata"), _) => {
                self.change(&id, "metadata", &metadata(call), 204)
            }
            (&Method::DELETE, None, _) => {
                self.store.remove(&id.key);
                Ok(Reply::empty(204))
            }
            _ => Err(error(400, "UnsupportedQueryParameter")),
        }
    }

    /// A write replaces the settings that it holds, and leaves the others.
    fn queue_settings(&mut self, call: &Call, account: &Id) -> Reply {
        let request = String::from_utf8_lossy(&call.body);
        let mut shown = String::new();
        for (name, usual) in QUEUE_SETTINGS {
            let key = format!("{}/$queuesettings/{}", account.key, name.to_lowercase());
            let (start, end) = (format!("<{name}>"), format!("</{name}>"));
            let given = request.split_once(&start).and_then(|(_, rest)| rest.split_once(&end));
            if let Some((given, _)) = given.filter(|_| call.method == Method::PUT) {
                self.store.insert(&key, Resource { sent: given.into(), ..Resource::default() });
            }
            let stored = self.store.get(&key);
            let content = stored.as_ref().and_then(|it| it.sent.as_str()).unwrap_or(usual);
            shown.extend([&start, content, &end]);
        }
        match call.method {
            Method::PUT => Reply::empty(202),
            _ => xml(200, "StorageServiceProperties", &shown),
        }
    }

    fn change(&mut self, id: &Id, property: &str, value: &Value, status: u16) -> Answer {
        self.amend(id, |body| set(body, &format!("properties.{property}"), value.clone()))?;
        Ok(Reply::empty(status))
    }
}

fn metadata(call: &Call) -> Value {
    let named =
        |(name, value): (String, Value)| Some((name.strip_prefix(METADATA)?.to_owned(), value));
    copied(call, METADATA).filter_map(named).collect()
}

fn described(resource: &Resource) -> Reply {
    members(&resource.body, "properties.metadata").fold(
        Reply::empty(200),
        |reply, (name, value)| {
            reply.with(&format!("{METADATA}{name}"), value.as_str().unwrap_or_default())
        },
    )
}
