//! Web apps, whose configuration is written with the app and read from its children.

use serde_json::{Value, json};

use crate::bodies::Draft;
use crate::cloud::Cloud;
use crate::id::Id;
use crate::json::{merge, remove, set, text, underlay};

pub(super) const SITE: &str = "microsoft.web/sites";
pub(super) const SLOT: &str = "microsoft.web/sites/slots";

pub(crate) fn is_config(id: &Id) -> bool {
    matches!(id.kind.strip_suffix("/config"), Some(SITE | SLOT))
}

pub(super) fn complete(draft: &Draft, body: &mut Value) {
    let id = draft.id;
    let parent = || id.parent().map(|parent| parent.name().to_owned()).unwrap_or_default();
    let label = match id.kind.as_str() {
        SITE => id.name().to_lowercase(),
        SLOT => {
            set(body, "name", format!("{}/{}", parent(), id.name()));
            format!("{}-{}", parent(), id.name()).to_lowercase()
        }
        _ if is_config(id) && id.key.ends_with("/web") => {
            underlay(
                body,
                json!({"properties": {"numberOfWorkers": 1, "publishingUsername": "REDACTED"}}),
            );
            set(body, "properties.appSettings", Value::Null);
            set(body, "properties.connectionStrings", Value::Null);
            return;
        }
        _ => return,
    };
    let host = format!("{label}.azurewebsites.net");
    underlay(
        body,
        json!({
            "properties": {
                "defaultHostName": host,
                "enabled": true,
                "hostNames": [host],
                "state": "Running",
            },
        }),
    );
    set(
        body,
        "properties.siteConfig",
        json!({"appSettings": null, "connectionStrings": null, "numberOfWorkers": 1}),
    );
}

impl Cloud {
    /// Hands the parts of a `siteConfig` to the children that hold them.
    pub(super) fn configure_site(&mut self, site: &Id, config: &Value, author: &str) {
        if !config.is_object() {
            return;
        }
        let mut config = config.clone();
        let mut hand_over = |list: &str, child: &str, entry: fn(&Value) -> Value| {
            if let Value::Array(items) = remove(&mut config, list) {
                let entries: Value =
                    items.iter().map(|item| (text(item, "name"), entry(item))).collect();
                self.write_unchecked(&site.child(child), json!({"properties": entries}), author);
            }
        };
        hand_over("appSettings", "config/appsettings", |item| item["value"].clone());
        hand_over(
            "connectionStrings",
            "config/connectionstrings",
            |item| json!({"value": item["connectionString"], "type": item["type"]}),
        );
        let web = site.child("config/web");
        let mut sent = self.store.get(&web.key).map(|old| old.sent.clone()).unwrap_or_default();
        merge(&mut sent, json!({"properties": config}));
        self.write_unchecked(&web, sent, author);
    }
}
