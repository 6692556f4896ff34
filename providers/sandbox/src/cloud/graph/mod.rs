//! The part of Microsoft Graph that keeps applications, service principals, groups and users.
//!
//! `v1.0` and `beta` are alike here. An object is stored under its path, such as `/groups/{id}`.

mod filter;
mod links;
mod objects;
mod passwords;

use axum::http::Method;
use serde_json::{Value, json};

use self::objects::Class;
use crate::cloud::Cloud;
use crate::http::{Answer, Call, Reply};

const VERSIONS: [&str; 2] = ["v1.0", "beta"];
const DOMAIN: &str = "sandbox.onmicrosoft.com";

pub(crate) fn is_for(call: &Call) -> bool {
    call.id.key.split('/').nth(1).is_some_and(|version| VERSIONS.contains(&version))
}

/// The path of the object that is stored under `key`, if that is one of the directory's.
pub(crate) fn path_of(key: &str) -> Option<String> {
    match key.split('/').skip(1).collect::<Vec<_>>()[..] {
        [collection, id] => Some(format!("/{}/{id}", Class::of(collection)?.collection)),
        [collection, id, children, child] => {
            let class = Class::of(collection)?;
            Some(format!(
                "/{}/{id}/{}/{child}",
                class.collection,
                class.child(children)?.collection
            ))
        }
        _ => None,
    }
}

impl Cloud {
    pub(crate) fn graph(&mut self, call: &Call) -> Answer {
        let parts: Vec<&str> = call.id.key.split('/').skip(2).collect();
        let (class, rest) = match (&call.method, parts.as_slice()) {
            (&Method::GET, ["directoryobjects", id]) => {
                return Ok(Reply::json(
                    200,
                    &self.directory_object(id).ok_or_else(|| missing(id))?,
                ));
            }
            (&Method::GET, ["domains"]) => return listed(call, [domain()]),
            (_, [collection, rest @ ..]) => {
                (Class::of(collection).ok_or_else(|| unsupported(call))?, rest)
            }
            (_, []) => return Err(unsupported(call)),
        };
        let [id, rest @ ..] = rest else { return self.graph_collection(call, class, "") };
        let key = self.graph_key(class, id);
        self.graph_object(&key)?;
        match (&call.method, rest) {
            (_, []) => self.graph_item(call, class, &key),
            (&Method::POST, ["addpassword"]) => self.add_password(call, &key),
            (&Method::POST, ["removepassword"]) => self.remove_password(call, &key),
            (&Method::GET, ["memberof"]) => listed(call, self.groups_of(&key)),
            (_, [link, rest @ ..]) if class.links.contains(link) => {
                self.link(call, &key, link, rest)
            }
            (_, [collection, rest @ ..]) => match (class.child(collection), rest) {
                (Some(child), []) => self.graph_collection(call, child, &key),
                (Some(child), [id]) => self.graph_item(call, child, &child.key(&key, id)),
                _ => Err(unsupported(call)),
            },
        }
    }
}

fn domain() -> Value {
    json!({
        "id": DOMAIN,
        "authenticationType": "Managed",
        "isAdminManaged": true,
        "isDefault": true,
        "isInitial": true,
        "isRoot": true,
        "isVerified": true,
        "supportedServices": [],
    })
}

/// The objects that pass the call's `$filter`, on one page.
fn listed(call: &Call, objects: impl IntoIterator<Item = Value>) -> Answer {
    let filter = filter::Filter::parse(call.parameter("$filter").unwrap_or_default())?;
    let passed: Value = objects.into_iter().filter(|object| filter.passes(object)).collect();
    Ok(Reply::json(200, &json!({"value": passed})))
}

fn missing(id: &str) -> Reply {
    let message = format!(
        "Resource '{id}' does not exist or one of its queried reference-property objects are not present."
    );
    Reply::error(404, "Request_ResourceNotFound", message)
}

fn bad_request(message: impl AsRef<str>) -> Reply {
    Reply::error(400, "Request_BadRequest", message)
}

fn unsupported(call: &Call) -> Reply {
    let message = format!("The sandbox's Microsoft Graph has no {} {}.", call.method, call.path);
    Reply::error(400, "BadRequest", message)
}
