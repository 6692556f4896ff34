//! Paged lists.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use super::Cloud;
use crate::http::{Answer, Call, ORIGIN, Reply};
use crate::id::{GROUP, Id, SUBSCRIPTION};
use crate::json::{at, set};
use crate::kinds;
use crate::kinds::DEPLOYMENT;
use crate::store::Resource;

const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'#').add(b'%').add(b'?');

/// What a list of all resources shows of each.
const SUMMARY: [&str; 10] =
    ["id", "name", "type", "location", "tags", "kind", "sku", "identity", "managedBy", "plan"];

impl Cloud {
    pub(crate) fn list(&mut self, call: &Call) -> Answer {
        let id = &call.id;
        self.require_parents(id)?;
        let token = call.parameter("$skiptoken").unwrap_or_default();
        let after =
            BASE64_URL_SAFE_NO_PAD.decode(token).ok().and_then(|key| String::from_utf8(key).ok());
        let after = after
            .ok_or_else(|| Reply::error(400, "InvalidSkipToken", "The skip token is not valid."))?;
        let parent = id.parent();
        let scope = parent.as_ref().map_or("", |parent| &parent.key);
        let container = parent.as_ref().map_or("", |parent| &parent.kind);
        if [GROUP, SUBSCRIPTION].contains(&container) && id.key == format!("{scope}/resources") {
            let tracked = self
                .store
                .under(scope, &after)
                .filter(|(key, resource)| is_tracked(key, resource) && passes(call, key));
            return Ok(self.page(call, tracked, |_, resource| summary(call, resource)));
        }
        let show = |key: &str, resource: &Resource| self.show(&Id::parse(key), resource);
        // A subscription's list of a type reaches into its groups, and a group's list of locks or
        // assignments into its resources.
        let reaches_down = container == SUBSCRIPTION
            || container == GROUP && id.kind.starts_with("microsoft.authorization/");
        let stored =
            self.store.of_kind(&id.kind, if reaches_down { scope } else { &id.key }, &after);
        let singletons = kinds::singletons_in(id);
        if singletons.is_empty() {
            return Ok(self.page(call, stored, show));
        }
        let unwritten: Vec<_> = singletons
            .iter()
            .filter(|id| id.key > after)
            .map(|id| (id, self.unwritten(id)))
            .collect();
        let mut all: BTreeMap<_, _> = stored.collect();
        for (id, resource) in &unwritten {
            all.entry(&id.key).or_insert(resource);
        }
        Ok(self.page(call, all.into_iter(), show))
    }

    fn page<'a>(
        &self,
        call: &Call,
        mut items: impl Iterator<Item = (&'a str, &'a Resource)>,
        show: impl Fn(&str, &Resource) -> Value,
    ) -> Reply {
        let top = call.parameter("$top").and_then(|top| top.parse().ok()).unwrap_or(usize::MAX);
        let page: Vec<_> = items.by_ref().take(self.page_size.min(top).max(1)).collect();
        let mut body = json!({});
        set(
            &mut body,
            "value",
            page.iter().map(|(key, resource)| show(key, resource)).collect::<Vec<_>>(),
        );
        if let (Some((last, _)), Some(_)) = (page.last(), items.next()) {
            let query = url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(
                    call.query.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("$skiptoken")),
                )
                .append_pair("$skiptoken", &BASE64_URL_SAFE_NO_PAD.encode(last))
                .finish();
            set(
                &mut body,
                "nextLink",
                format!("{ORIGIN}{}?{query}", utf8_percent_encode(&call.path, UNSAFE)),
            );
        }
        Reply::json(200, &body)
    }
}

/// Whether Resource Manager itself keeps track of the resource, and not only its provider.
fn is_tracked(key: &str, resource: &Resource) -> bool {
    let id = Id::parse(key);
    id.kind != GROUP && id.kind != DEPLOYMENT && resource.body["location"].is_string()
}

/// Whether a resource has the type and the name that the list's filter asks for, if any.
fn passes(call: &Call, key: &str) -> bool {
    let (filter, id) =
        (call.parameter("$filter").unwrap_or_default().to_lowercase(), Id::parse(key));
    let wanted = |member: &str| filter.split_once(&format!("{member} eq '"))?.1.split('\'').next();
    wanted("resourcetype").is_none_or(|it| it == id.kind)
        && wanted("name").is_none_or(|it| it == id.name())
}

fn summary(call: &Call, resource: &Resource) -> Value {
    let mut summary =
        SUMMARY.iter().filter_map(|name| Some((*name, resource.body.get(name)?.clone()))).collect();
    if call.parameter("$expand").is_some_and(|names| names.contains("provisioningState")) {
        set(
            &mut summary,
            "provisioningState",
            at(&resource.body, "properties.provisioningState").clone(),
        );
    }
    summary
}
