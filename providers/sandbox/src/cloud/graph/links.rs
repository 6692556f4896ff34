//! References between objects: owners, members and managers.

use axum::http::Method;
use serde_json::Value;

use super::objects::{Class, GROUP};
use super::{bad_request, listed, missing, unsupported};
use crate::cloud::Cloud;
use crate::http::{Answer, Call, Reply};
use crate::json::{items, set};

/// The one link that leads to a single object.
const MANAGER: &str = "manager";

impl Cloud {
    /// Answers a call to `{key}/{link}/{rest}`.
    pub(super) fn link(&mut self, call: &Call, key: &str, link: &str, rest: &[&str]) -> Answer {
        let mut object = self.graph_object(key)?;
        let mut ids = items(&object.sent, link).to_vec();
        // A reference to what has been deleted is gone with it.
        let mut linked = ids.iter().filter_map(|id| self.directory_object(id.as_str()?));
        match (&call.method, rest, link == MANAGER) {
            (&Method::GET, [], true) => {
                return Ok(Reply::json(200, &linked.next().ok_or_else(|| missing(link))?));
            }
            (&Method::GET, [], false) => return listed(call, linked),
            (&Method::PUT, ["$ref"], true) => {
                ids = vec![self.target(&call.object()?["@odata.id"])?]
            }
            (&Method::DELETE, ["$ref"], true) => ids.clear(),
            (&Method::POST, ["$ref"], false) => {
                self.add_link(link, &mut ids, &call.object()?["@odata.id"])?;
            }
            (&Method::DELETE, [id, "$ref"], false) => {
                ids.remove(ids.iter().position(|it| it == id).ok_or_else(|| missing(id))?);
            }
            _ => return Err(unsupported(call)),
        }
        set(&mut object.sent, link, ids);
        self.store.insert(key, object);
        Ok(Reply::empty(204))
    }

    /// Moves the references that a body binds, as in `owners@odata.bind`, to `links`.
    pub(super) fn bind(&self, class: &Class, body: &mut Value, links: &mut Value) -> Answer<()> {
        for link in class.links {
            let bound =
                body.as_object_mut().and_then(|it| it.remove(&format!("{link}@odata.bind")));
            let mut ids = items(links, link).to_vec();
            for url in bound.as_ref().and_then(Value::as_array).into_iter().flatten() {
                self.add_link(link, &mut ids, url)?;
            }
            set(links, link, ids);
        }
        Ok(())
    }

    pub(super) fn groups_of(&self, key: &str) -> Vec<Value> {
        let id = Value::from(key.rsplit('/').next());
        let groups = self.graph_objects(&GROUP, "").into_iter();
        groups
            .filter(|it| items(&it.sent, "members").contains(&id))
            .map(|it| it.body.clone())
            .collect()
    }

    fn add_link(&self, link: &str, ids: &mut Vec<Value>, url: &Value) -> Answer<()> {
        let id = self.target(url)?;
        if ids.contains(&id) {
            return Err(bad_request(format!(
                "One or more added object references already exist for the following modified properties: '{link}'."
            )));
        }
        ids.push(id);
        Ok(())
    }

    /// The ID of the object that a reference's URL names.
    fn target(&self, url: &Value) -> Answer<Value> {
        let url = url.as_str().ok_or_else(|| bad_request("A reference needs an '@odata.id'."))?;
        let id = url.rsplit('/').next().unwrap_or_default();
        Ok(self.directory_object(id).ok_or_else(|| missing(id))?["id"].take())
    }
}
