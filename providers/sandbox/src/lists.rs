//! Paged lists.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::http::{Answer, Call, ORIGIN, Reply};
use crate::id::{GROUP, Id, SUBSCRIPTION};
use crate::json::set;
use crate::store::Resource;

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
            let tracked =
                self.store.under(scope, &after).filter(|(key, resource)| is_tracked(key, resource));
            return Ok(self.page(call, tracked, summary));
        }
        // A subscription's list of a type reaches into its groups.
        let scope = if container == SUBSCRIPTION { scope } else { &id.key };
        Ok(self.page(call, self.store.of_kind(&id.kind, scope, &after), |resource| {
            resource.body.clone()
        }))
    }

    fn page<'a>(
        &self,
        call: &Call,
        mut items: impl Iterator<Item = (&'a str, &'a Resource)>,
        show: impl Fn(&Resource) -> Value,
    ) -> Reply {
        let top = call.parameter("$top").and_then(|top| top.parse().ok()).unwrap_or(usize::MAX);
        let page: Vec<_> = items.by_ref().take(self.page_size.min(top).max(1)).collect();
        let mut body = json!({});
        set(
            &mut body,
            "value",
            page.iter().map(|(_, resource)| show(resource)).collect::<Vec<_>>(),
        );
        if let (Some((last, _)), Some(_)) = (page.last(), items.next()) {
            let query = url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(
                    call.query.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("$skiptoken")),
                )
                .append_pair("$skiptoken", &BASE64_URL_SAFE_NO_PAD.encode(last))
                .finish();
            set(&mut body, "nextLink", format!("{ORIGIN}{}?{query}", call.path));
        }
        Reply::json(200, &body)
    }
}

/// Whether Resource Manager itself keeps track of the resource, and not only its provider.
fn is_tracked(key: &str, resource: &Resource) -> bool {
    let id = Id::parse(key);
    id.kind != GROUP
        && id.kind != "microsoft.resources/deployments"
        && resource.body["location"].is_string()
}

fn summary(resource: &Resource) -> Value {
    SUMMARY.iter().filter_map(|name| Some((*name, resource.body.get(name)?.clone()))).collect()
}
