//! A web app's settings and connection strings. They are written as lists in `siteConfig`, each
//! of which takes the place of all that the app had, and are read by an action of their own.

use std::collections::HashSet;

use cairn_arm::Method;
use cairn_engine::path::PropertyPath;
use cairn_engine::value::{Map, Value};
use serde_json::Value as Json;

use crate::resource::Target;

pub(super) const LISTS: [List; 2] = [
    List { input: "appSettings", child: "appsettings", value: "value" },
    List { input: "connectionStrings", child: "connectionstrings", value: "connectionString" },
];

pub(super) struct List {
    pub(super) input: &'static str,
    child: &'static str,
    /// The member of an item that holds its value.
    value: &'static str,
}

fn name_of(item: &Value) -> Option<String> {
    Some(item.get("name")?.as_str()?.to_lowercase())
}

impl List {
    pub(super) fn path(&self) -> PropertyPath {
        PropertyPath::of("siteConfig").key(self.input)
    }

    /// The app's items, by their names in lower case.
    async fn fetch(&self, target: &Target<'_>) -> cairn_arm::Result<Map> {
        let request = target.request_to(&format!("{}/config/{}/list", target.id, self.child));
        let answer = target.session.query(Method::POST, &request).await?;
        let item = |(name, entry): (&String, &Json)| {
            let members = [
                ("name", &name.as_str().into()),
                (self.value, entry.get("value").unwrap_or(entry)),
                ("type", &entry["type"]),
            ];
            let members = members.into_iter().filter(|(_, value)| !value.is_null());
            let item: Map = members
                .map(|(key, value): (_, &Json)| (key.to_owned(), value.clone().into()))
                .collect();
            (name.to_lowercase(), item.into())
        };
        Ok(answer["properties"].as_object().into_iter().flatten().map(item).collect())
    }

    /// The declared items as the app has them now. `None` if that cannot be told.
    pub(super) async fn read(
        &self,
        target: &Target<'_>,
        declared: &Map,
    ) -> cairn_arm::Result<Option<Value>> {
        let Some(Value::List(ours)) = self.path().find(declared) else { return Ok(None) };
        if ours.iter().any(|item| name_of(item).is_none()) {
            return Ok(None);
        }
        let live = match self.fetch(target).await {
            // A reader's role, or a read-only lock.
            Err(error) if matches!(error.status(), Some(403..=405 | 409)) => return Ok(None),
            live => live?,
        };
        let present = |ours: &Value| {
            let mut item = live.get(&name_of(ours)?)?.as_object()?.clone();
            item.retain(|member, value| {
                ours.get(member).is_some() || (member == self.value && !value.is_blank())
            });
            item.insert("name".to_owned(), ours.get("name")?.clone());
            if let Some(value) = item.get_mut(self.value).filter(|_| ours.has_secret()) {
                *value = Value::secret(std::mem::take(value));
            }
            Some(item.into())
        };
        Ok(Some(Value::List(ours.iter().filter_map(present).collect())))
    }

    /// The list for an update: the declared items, and those that the stack never declared.
    /// `None` if it is left alone.
    pub(super) async fn to_send(
        &self,
        target: &Target<'_>,
        inputs: &Map,
        previous: &Map,
    ) -> cairn_arm::Result<Option<Value>> {
        let [now, before] =
            [inputs, previous].map(|it| self.path().find(it).and_then(Value::as_list));
        if now.is_none() && before.is_none() {
            return Ok(None);
        }
        let ours: HashSet<_> =
            now.into_iter().chain(before).flatten().filter_map(name_of).collect();
        let live = crate::outcome::found(self.fetch(target).await)?.unwrap_or_default();
        let others =
            live.into_iter().filter(|(name, _)| !ours.contains(name)).map(|(_, item)| item);
        Ok(Some(Value::List(now.into_iter().flatten().cloned().chain(others).collect())))
    }
}
